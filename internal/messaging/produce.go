package messaging

import (
	"cmp"
	"context"
	"errors"
	"iter"

	"github.com/google/uuid"

	"acklab/internal/event"
	"acklab/internal/shop/order"
)

// sendWindow is how many sends may await their receipts: enough to share disk syncs.
const sendWindow = 512

// NewMessage wraps an order for one send, persistent and with a new JMSMessageID.
func NewMessage(o order.Order) Message {
	return Message{Order: o, ID: "ID:" + uuid.NewString(), Persistent: true, Priority: DefaultPriority}
}

// Produce pipelines the sends, and reports each once the broker has confirmed it.
func (s *Session) Produce(ctx context.Context, queue string, messages iter.Seq[Message]) error {
	type flight struct {
		Message
		wait func() error
	}
	var flights []flight
	var failure, interrupted error
	land := func() {
		if err := flights[0].wait(); err != nil {
			failure = cmp.Or(failure, s.failure("send", []Message{flights[0].Message}, true, err))
		} else {
			s.emit(sendEvent(flights[0].Message))
		}
		flights = flights[1:]
	}
	window := 1 // A broker that refuses every send then leaves none in doubt.
	for m := range messages {
		if interrupted = ctx.Err(); failure != nil || interrupted != nil {
			break
		}
		flights = append(flights, flight{m, s.dialect.Send(Outgoing{Message: m, Queue: queue})})
		if len(flights) == window {
			land()
			window = sendWindow
		}
	}
	for len(flights) > 0 {
		land()
	}
	return cmp.Or(failure, interrupted)
}

// ProduceTransacted issues the sends in one transaction, then asks decide whether to commit it.
func (s *Session) ProduceTransacted(queue string, messages []Message, decide func() (commit bool, err error)) error {
	sends := make([]Outgoing, len(messages))
	for i, m := range messages {
		sends[i] = Outgoing{Message: m, Queue: queue}
	}
	if err := s.dialect.Stage(sends); err != nil {
		return s.failure("send", messages, true, err)
	}
	commit, err := decide()
	if err != nil || !commit {
		if abortErr := s.dialect.Fail(nil); abortErr != nil {
			return errors.Join(err, s.inDoubt("rollback", messages, abortErr))
		}
		reason := "requested"
		if err != nil {
			reason = "aborted"
		}
		for _, m := range messages {
			s.emit(m.Event("ROLLBACK").With("reason", reason))
		}
		return err
	}
	if err := s.dialect.Commit(nil); err != nil {
		return s.failure("send", messages, true, err)
	}
	for _, m := range messages {
		s.emit(sendEvent(m))
	}
	for _, m := range messages {
		s.emit(m.Event("COMMIT"))
	}
	return nil
}

func sendEvent(m Message) event.Event {
	return m.Event("SEND").With("JMSMessageID", m.ID, order.PriorityClass, m.Label(order.PriorityClass)).With(m.Options()...)
}

// Options are the delivery options that differ from the defaults, as an event's keys and values.
func (m Message) Options() (pairs []any) {
	if !m.Persistent {
		pairs = append(pairs, "persistent", false)
	}
	if m.Priority != DefaultPriority {
		pairs = append(pairs, "priority", m.Priority)
	}
	if !m.Expires.IsZero() {
		pairs = append(pairs, "expires", m.Expires.UTC().Format("2006-01-02T15:04:05.000Z"))
	}
	return pairs
}
