package queuetool

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"acklab/internal/amqp"
	"acklab/internal/messaging"
	"acklab/internal/messaging/wire"
	"acklab/internal/platform/exit"
)

// Header is one that the user has given.
type Header struct {
	name, value string
	typed       bool // the value is a number or a boolean
}

// ParseHeaders reads a flag's NAME=VALUE and NAME:=VALUE texts. Of a repeated name, the last counts.
func ParseHeaders(flag string, texts []string) (headers []Header, err error) {
	for _, text := range texts {
		name, value, found := strings.Cut(text, "=")
		name, typed := strings.CutSuffix(name, ":")
		switch {
		case !found || name == "" || !utf8.ValidString(text):
			return nil, exit.Errorf(exit.Usage, "%.200q cannot follow %s. Write NAME=VALUE.", text, flag)
		case typed && !isBoolean(value) && !jsonNumber.MatchString(value):
			return nil, exit.Errorf(exit.Usage, "%.200q cannot follow %s. After := comes a number, true or false; "+
				"for a text, write NAME=VALUE.", text, flag)
		}
		headers = slices.DeleteFunc(headers, func(earlier Header) bool { return earlier.name == name })
		headers = append(headers, Header{name, value, typed})
	}
	return headers, nil
}

func isBoolean(text string) bool { return text == "true" || text == "false" }

// TextHeaders is for a command that sends over STOMP. It refuses a header that a frame cannot carry.
func TextHeaders(headers []Header) (map[string]string, error) {
	texts := map[string]string{}
	for _, h := range headers {
		if h.typed {
			return nil, exit.Errorf(exit.Usage, "A scenario's headers are all text, so := cannot be used here. "+
				"Write %.80s=%.80s, or use `lab queue`.", h.name, h.value)
		}
		if err := checkHeaderNames([]string{h.name}); err != nil {
			return nil, err
		}
		texts[h.name] = h.value
	}
	return texts, nil
}

// checkHeaderNames refuses a header that a sender cannot pass on.
func checkHeaderNames(names []string) error {
	for _, name := range names {
		if !wire.IsSendersOwn(name) {
			return exit.Errorf(exit.Usage,
				"The header %.80q describes one send or one delivery, and cannot be set here. Leave it out.", name)
		}
	}
	return nil
}

// refuseReservedHeaders lets an edit use a name such as priority only if some sender gave it to a property of its own.
func (t Tool) refuseReservedHeaders(ctx context.Context, queue string, edits Edits) error {
	unseen := slices.DeleteFunc(edits.headerNames(), wire.IsSendersOwn)
	if len(unseen) == 0 {
		return nil
	}
	_, err := t.Broker.Scan(ctx, messaging.ScanOptions{Queue: queue}, func(m messaging.Stored) error {
		unseen = slices.DeleteFunc(unseen, func(name string) bool { return m.Types[name] != "" })
		if len(unseen) == 0 {
			return messaging.ErrEnough
		}
		return nil
	})
	if err != nil {
		return err
	}
	return checkHeaderNames(unseen)
}

func (h Header) setOn(c messaging.Content) (messaging.Content, error) {
	old := c.Types[h.name]
	switch {
	case h.typed && isBoolean(h.value):
		return c.WithTypedHeader(h.name, h.value, amqp.Boolean), nil
	case h.typed:
		kind, text, err := fitNumber(h.value, old)
		if err != nil {
			return c, fmt.Errorf("in the header %.80s, %w", h.name, err)
		}
		return c.WithTypedHeader(h.name, text, kind), nil
	case old == amqp.String || !wire.IsSendersOwn(h.name): // The type marks it as the sender's own.
		return c.WithTypedHeader(h.name, h.value, amqp.String), nil
	default:
		return c.WithHeader(h.name, h.value), nil
	}
}
