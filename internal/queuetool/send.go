package queuetool

import (
	"context"
	"strconv"

	"acklab/internal/event"
	"acklab/internal/messaging"
	"acklab/internal/platform/exit"
	"acklab/internal/stomp"
)

// Compose makes a message of a body and a user's headers. Those that STOMP clients use for delivery options set them.
func Compose(body []byte, headers map[string]string) (m messaging.Message, err error) {
	m = messaging.NewMessage(messaging.Content{Headers: map[string]string{}, Body: body})
	for name, value := range headers {
		switch name {
		case stomp.HeaderPersistent:
			m.Persistent, err = strconv.ParseBool(value)
		case stomp.HeaderPriority:
			if m.Priority, err = strconv.Atoi(value); m.Priority < 0 || m.Priority > 9 {
				err = strconv.ErrRange
			}
		default:
			m.Headers[name] = value
		}
		if err != nil {
			return m, exit.Errorf(exit.Usage,
				"%s=%.40s cannot be sent. Give persistent true or false, and a priority from 0 to 9.", name, value)
		}
	}
	return m, CheckHeaders(m.Headers)
}

// Send sends so many copies of a message, each under a JMSMessageID of its own.
func (t Tool) Send(ctx context.Context, queue string, m messaging.Message, count int) error {
	if err := t.Broker.CheckSize(messaging.Outgoing{Message: m, Queue: queue}); err != nil {
		return exit.Errorf(exit.Usage, "The message cannot be sent: %w. Make it smaller.", err)
	}
	if err := t.Ask("Send %s?", Messages(count)); err != nil {
		return err
	}
	copies := func(yield func(messaging.Message) bool) {
		for ; count > 0 && yield(m); count-- {
			m.ID = messaging.NewMessage(m.Content).ID
		}
	}
	session := messaging.NewSession(t.Broker, t.Emit, messaging.Options{})
	return session.Produce(ctx, queue, copies, func(m messaging.Message) event.Declared {
		t.tick()
		return sent(m, queue)
	})
}

func sent(m messaging.Message, queue string) event.MessageSent {
	return event.MessageSent{Subject: m.Subject(), MessageID: m.ID, Queue: queue, DeliveryOptions: m.Options()}
}
