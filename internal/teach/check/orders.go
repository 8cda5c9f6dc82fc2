package check

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"

	"acklab/internal/event"
	"acklab/internal/messaging"
	"acklab/internal/shop/order"
)

// kind says where an order belongs in the end.
type kind int

const (
	valid      kind = iota
	invalid         // in the DLQ, with no effect
	declined        // on the errors queue, as a notice
	unworkable      // valid, but its work always fails: in the DLQ
)

// planned is one order of a check.
type planned struct {
	messaging.Content
	id, name string
	kind     kind
	sends    int
	flaw     string // what makes it invalid
}

// plan is a check's orders, all drawn from one seed, so that no answer can know them.
type plan struct {
	orders []*planned
	sends  []*planned // in the order of sending; an order that is sent twice is here twice
}

// flaw is one way of being invalid. A class of "" is left out.
type flaw struct{ header, body, told string }

var flaws = []flaw{
	{order.Invalid, order.Invalid, `its priorityClass is "invalid"`},
	{"overnight", "overnight", `its priorityClass is "overnight"`},
	{order.Standard, "urgent", `its body's priorityClass is "urgent"`},
	{"bulk", order.Standard, `its priorityClass header is "bulk"`},
	{"", "", "it has no priorityClass"},
}

func newRand(seed int) *rand.Rand { return rand.New(rand.NewPCG(uint64(seed), 0)) }

// plainFlaws show in the header and in the body alike, since another client's worker may read only one of them.
var plainFlaws = []flaw{
	{"overnight", "overnight", `its priorityClass is "overnight"`},
	{"urgent", "urgent", `its priorityClass is "urgent"`},
	{"bulk", "bulk", `its priorityClass is "bulk"`},
}

// planner makes a seed's orders. Their IDs have one length and differ only in their middles,
// so none is a prefix of another, and a key made of either end fails.
type planner struct {
	*rand.Rand
	stem, tail string
	numbers    []int
	flaws      []flaw
	express    bool
	made       int
}

func newPlanner(seed int, flaws []flaw) *planner {
	random := newRand(seed)
	p := &planner{Rand: random, stem: randomWord(random), tail: randomWord(random), numbers: random.Perm(900), flaws: slices.Clone(flaws)}
	p.Shuffle(len(p.flaws), func(i, j int) { p.flaws[i], p.flaws[j] = p.flaws[j], p.flaws[i] })
	p.express = p.IntN(2) == 0
	return p
}

// draw plans the orders that put a promise to the test. The first and the last are valid and sent once:
// a fault on them cannot hide behind a second copy, and every other order has good neighbours.
func (p *planner) draw(promise Promise) plan {
	middle := make([]kind, 3+p.IntN(2))
	if promise.Invalid {
		for i := range 1 + p.IntN(2) {
			middle[i] = invalid
		}
	}
	if promise.Declined {
		middle = append(middle, declined)
	}
	p.Shuffle(len(middle), func(i, j int) { middle[i], middle[j] = middle[j], middle[i] })
	drawn := p.plan(slices.Concat([]kind{valid}, middle, []kind{valid})...)
	if promise.Once {
		first := 1 + slices.Index(middle, valid)
		drawn.orders[first].sends++
		drawn.sends = slices.Insert(drawn.sends, first+1+p.IntN(len(middle)+1-first), drawn.orders[first])
	}
	return drawn
}

// plan makes an order of each kind: no flaw twice, and the two valid classes in turn.
func (p *planner) plan(kinds ...kind) plan {
	var drawn plan
	for _, k := range kinds {
		p.made++
		o := &planned{id: fmt.Sprint(p.stem, "-", 100+p.numbers[p.made], "-", p.tail), name: fmt.Sprint("order-", p.made), kind: k, sends: 1}
		class := flaw{order.Standard, order.Standard, ""}
		if k == invalid {
			class, p.flaws = p.flaws[0], p.flaws[1:]
		} else if p.express = !p.express; p.express {
			class = flaw{order.Express, order.Express, ""}
		}
		o.flaw, o.Content = class.told, o.write(class)
		drawn.orders = append(drawn.orders, o)
	}
	drawn.sends = slices.Clone(drawn.orders)
	return drawn
}

func (o *planned) subject() event.Subject { return event.Subject{BusinessID: o.id, Order: o.name} }

func (o *planned) write(class flaw) messaging.Content {
	written := messaging.Content{Headers: map[string]string{"content-type": "application/json"}, Body: []byte("{}")}
	headers := map[string]string{order.BusinessID: o.id, order.Name: o.name, order.PriorityClass: class.header}
	fields := map[string]string{order.BusinessID: o.id, order.Name: o.name, order.PriorityClass: class.body}
	if o.kind == declined {
		fields[order.Card] = order.Declined
	}
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		if fields[key] != "" {
			written, _ = written.WithField(key, fields[key]) // The body is a JSON object.
		}
		if headers[key] != "" {
			written = written.WithHeader(key, headers[key])
		}
	}
	return written
}

func randomWord(random *rand.Rand) string {
	const consonants, vowels = "bdfgklmnprstvz", "aeiou"
	var word strings.Builder
	for range 2 + random.IntN(2) {
		word.WriteByte(consonants[random.IntN(len(consonants))])
		word.WriteByte(vowels[random.IntN(len(vowels))])
	}
	return word.String()
}

func (p plan) find(id string) *planned {
	if i := slices.IndexFunc(p.orders, func(o *planned) bool { return o.id == id }); i >= 0 {
		return p.orders[i]
	}
	return nil
}
