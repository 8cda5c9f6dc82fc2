package crashtest

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/json"
	"maps"
	"math/big"
	"regexp"
	"slices"

	"acklab/internal/messaging"
	"acklab/internal/shop/order"
)

// findParked counts an unfinished order as dead-lettered if it waits, itself, on any queue that nobody works off.
// A notice that only names it is no parking, even in the DLQ.
func (c *campaign) findParked(ctx context.Context, fates map[string]Fate) error {
	for _, o := range c.sent {
		f := fates[o.ID]
		if o.Kind != Valid || f.Queued > 0 || (f.Effects > 0 && f.Unreached == "") || (f.Dead > 0 && !o.MayWait) {
			continue
		}
		if o.parkedOn == "" && !o.failed {
			if err := c.searchQueues(ctx, o); err != nil {
				return err
			}
		}
		if f.Dead = 0; o.parkedOn != "" {
			f.Dead = 1
		}
		fates[o.ID] = f
	}
	return nil
}

func (c *campaign) searchQueues(ctx context.Context, o *sentOrder) error {
	queues, err := c.Broker.Queues(ctx, func(name string) bool {
		return name != c.queue(order.Orders) && name != c.Output && !slices.Contains(c.habits.ownQueues, name)
	})
	if err != nil {
		return err
	}
	first := c.sent[0].Order
	for _, name := range slices.Sorted(maps.Keys(queues)) {
		if queues[name].Visible == 0 || queues[name].Consumers > 0 {
			continue
		}
		letters, err := c.read(ctx, name)
		if err != nil {
			return err
		}
		has := func(o *Order, is func(messaging.Stored, *Order) bool) bool {
			return slices.ContainsFunc(letters, func(m messaging.Stored) bool { return is(m, o) })
		}
		// What the first clean order left there too is an event or an audit, and tells nobody of a failure.
		if has(o.Order, c.isItself) && !has(first, c.isItself) {
			o.parkedOn = name
		} else if has(o.Order, c.mentions) && !has(first, c.mentions) {
			o.namedOn = name
		}
	}
	return nil
}

func (c *campaign) isItself(m messaging.Stored, o *Order) bool {
	if m.From == c.queue(order.Orders) {
		return c.mentions(m, o)
	}
	return wraps(m.Body, o.Body) && (c.IDs.holds(o.Body, o.ID) || c.mentions(m, o))
}

// wraps reports whether a body has all that another has: byte for byte, or as JSON that was written anew.
// An envelope may hold it as an object, a string or Base64.
func wraps(outer, inner []byte) bool {
	if bytes.Contains(outer, inner) {
		return true
	}
	found := valuesIn(outer)
	for _, value := range found {
		if len(value) < len(outer) && wraps([]byte(value), inner) {
			return true
		}
		if decoded, err := base64.StdEncoding.DecodeString(value); err == nil && len(value) > 0 && wraps(decoded, inner) {
			return true
		}
	}
	wanted := slices.DeleteFunc(valuesIn(inner), date.MatchString)
	return len(wanted) > 0 && !slices.ContainsFunc(wanted, func(v string) bool { return !slices.Contains(found, v) })
}

// date matches what each serializer spells its own way.
var date = regexp.MustCompile(`^\d{4}-\d\d-\d\d($|[T ])`)

// valuesIn lists the strings and numbers of a JSON text, with one spelling for each number. Names are left out.
func valuesIn(text []byte) (values []string) {
	var collect func(any)
	collect = func(value any) {
		switch value := value.(type) {
		case map[string]any:
			for _, member := range value {
				collect(member)
			}
		case []any:
			for _, item := range value {
				collect(item)
			}
		case json.Number:
			collect(value.String())
		case string:
			if decimal.MatchString(value) {
				number, _ := new(big.Rat).SetString(value)
				value = number.RatString()
			}
			values = append(values, value)
		}
	}
	var parsed any
	decoder := json.NewDecoder(bytes.NewReader(text))
	if decoder.UseNumber(); decoder.Decode(&parsed) == nil {
		collect(parsed)
	}
	return values
}

var decimal = regexp.MustCompile(`^-?\d+\.\d+$`)
