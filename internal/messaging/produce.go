package messaging

import (
	"cmp"
	"context"
	"errors"
	"iter"

	"github.com/google/uuid"

	"acklab/internal/event"
)

// sendWindow is how many sends may await their receipts: enough to share disk syncs.
const sendWindow = 512

// NewMessage wraps content for one send, persistent and with a new JMSMessageID.
func NewMessage(content Content) Message {
	return Message{
		Content: content, ID: messageID(uuid.New()), Persistent: true, Priority: DefaultPriority, Text: content.IsText(),
	}
}

// messageID marks the UUID as version 1, since Artemis's JMS client does that to every ID that it reads.
func messageID(id uuid.UUID) string {
	id[6] = id[6]&0x0f | 0x10
	return "ID:" + id.String()
}

// Produce pipelines the sends, and reports each once the broker has confirmed it.
func (s *Session) Produce(
	ctx context.Context, queue string, messages iter.Seq[Message], announce func(Message) event.Declared,
) error {
	type unconfirmed struct {
		Message
		wait func() error
	}
	var pending []unconfirmed
	var failure, interrupted error
	awaitOldest := func() {
		if err := pending[0].wait(); err != nil {
			failure = cmp.Or(failure, s.failure("send", []Message{pending[0].Message}, true, err))
		} else {
			s.emit(announce(pending[0].Message))
		}
		pending = pending[1:]
	}
	window := 1 // A broker that refuses every send then leaves none in doubt.
	for m := range messages {
		interrupted = ctx.Err()
		if failure != nil || interrupted != nil {
			break
		}
		pending = append(pending, unconfirmed{m, s.dialect.Send(Outgoing{Message: m, Queue: queue})})
		if len(pending) == window {
			awaitOldest()
			window = sendWindow
		}
	}
	for len(pending) > 0 {
		awaitOldest()
	}
	return cmp.Or(failure, interrupted)
}

// ProduceTransacted issues the sends in one transaction, then asks decide whether to commit it.
func (s *Session) ProduceTransacted(
	queue string, messages []Message, announce func(Message) event.Declared, decide func() (commit bool, err error),
) error {
	sends := make([]Outgoing, len(messages))
	for i, m := range messages {
		sends[i] = Outgoing{Message: m, Queue: queue}
	}
	if err := s.dialect.Stage(sends); err != nil {
		return s.failure("send", messages, true, err)
	}
	commit, err := decide()
	if err != nil || !commit {
		if abortErr := s.dialect.Rollback(nil); abortErr != nil {
			return errors.Join(err, s.inDoubt("rollback", messages, abortErr))
		}
		reason := "requested"
		if err != nil {
			reason = "aborted"
		}
		for _, m := range messages {
			s.emit(event.Rollback{Subject: m.Subject(), Reason: reason})
		}
		return err
	}
	if err := s.dialect.Commit(nil); err != nil {
		return s.failure("send", messages, true, err)
	}
	for _, m := range messages {
		s.emit(announce(m))
	}
	for _, m := range messages {
		s.emit(event.Commit{Subject: m.Subject()})
	}
	return nil
}

// Options are the delivery options that differ from the defaults.
func (m Message) Options() (shown event.DeliveryOptions) {
	if !m.Persistent {
		shown.Persistent = new(false)
	}
	if m.Priority != DefaultPriority {
		shown.Priority = new(m.Priority)
	}
	if !m.Expires.IsZero() {
		shown.Expires = event.Moment(m.Expires)
	}
	return shown
}
