package queuetool

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"acklab/internal/event"
	"acklab/internal/messaging"
	"acklab/internal/platform/exit"
	"acklab/internal/stomp"
)

// Compose makes a message of a body and a user's headers. Those that STOMP clients use for delivery options set them.
func Compose(body []byte, headers []Header) (m messaging.Message, err error) {
	m = messaging.NewMessage(messaging.Content{Headers: map[string]string{}, Body: body})
	for _, header := range headers {
		name, value := header.name, header.value
		switch name {
		case stomp.HeaderPersistent:
			m.Persistent, err = strconv.ParseBool(value)
		case stomp.HeaderPriority:
			if m.Priority, err = strconv.Atoi(value); m.Priority < 0 || m.Priority > 9 {
				err = strconv.ErrRange
			}
		default:
			if m.Content, err = header.setOn(m.Content); err != nil {
				return m, exit.Errorf(exit.Usage, "The message cannot be sent: %w. Write NAME=VALUE for a text.", err)
			}
		}
		if err != nil {
			return m, exit.Errorf(exit.Usage,
				"%s=%.40s cannot be sent. Give persistent true or false, and a priority from 0 to 9.", name, value)
		}
	}
	return m, checkHeaderNames(slices.Collect(maps.Keys(m.Headers)))
}

// Send sends so many copies of a message, each under a JMSMessageID of its own.
func (t Tool) Send(ctx context.Context, queue string, m messaging.Message, count int) error {
	sample := messaging.Outgoing{Message: m, Queue: queue}
	if large, isLarge := errors.AsType[messaging.TooLarge](t.Broker.CheckSize(sample)); isLarge {
		return exit.Errorf(exit.Usage, "The message cannot be sent: %w. Make it smaller.", large)
	}
	if err := t.Ask("Send %s?", Messages(count)); err != nil {
		return err
	}
	recount, err := t.admit(ctx, queue, messaging.Load{Messages: count, Bytes: count * sizeOf(m.Content)})
	if err != nil {
		return err
	}
	if _, mayDrop := t.Broker.(messaging.Gate); mayDrop {
		if _, err := t.Broker.Rehearse([]messaging.Outgoing{sample}); err != nil {
			return fmt.Errorf("Nothing was sent, since the broker would not take the message: %w.", err)
		}
	}
	copies := func(yield func(messaging.Message) bool) {
		for ; count > 0 && yield(m); count-- {
			m.ID = messaging.NewMessage(m.Content).ID
		}
	}
	session := messaging.NewSession(t.Broker, t.Emit, messaging.Options{})
	confirmed := 0
	err = session.Produce(ctx, queue, copies, func(m messaging.Message) event.Declared {
		t.tick()
		confirmed++
		return sent(m, queue)
	})
	if err != nil {
		return err
	}
	return recount(context.WithoutCancel(ctx), confirmed)
}

func sent(m messaging.Message, queue string) event.MessageSent {
	return event.MessageSent{Subject: m.Subject(), MessageID: m.ID, Queue: queue, DeliveryOptions: m.Options()}
}
