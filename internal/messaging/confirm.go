package messaging

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/google/uuid"

	"acklab/internal/event"
	"acklab/internal/remote"
)

type pendingSend struct {
	Outgoing
	announce func(Message) event.Declared
}

// Forward adds to the transaction a new send that follows from a delivery. announce makes
// the event to print once it has committed, from the message with its new JMSMessageID.
func (s *Session) Forward(cause *Delivery, queue string, m Message, announce func(Message) event.Declared) {
	s.outbox = append(s.outbox, pendingSend{cause.FollowUp(queue, m), announce})
	cause.forwards++
}

// FollowUp is the message as the next send that follows from the delivery.
func (d *Delivery) FollowUp(queue string, m Message) Outgoing {
	// The broker's ID makes the key the same on a rerun, yet new when this message dies again.
	seed := d.Queue + "/" + d.BrokerID + "/" + d.ID + "/" + strconv.Itoa(d.forwards)
	return Outgoing{Message: m, Queue: queue}.Keyed(seed)
}

// Keyed gives the send a Key and a JMSMessageID that are the same whenever the seed is.
func (out Outgoing) Keyed(seed string) Outgoing {
	key := uuid.NewSHA1(uuid.NameSpaceURL, []byte(seed))
	out.ID, out.Key = messageID(key), key.String()
	return out
}

// Atomic reports whether a commit's sends and acknowledgements take effect together.
func (s *Session) Atomic() bool { return s.dialect.Atomic() }

// Succeed confirms a finished delivery in the way of the session's mode: a commit
// or an acknowledgement, at once or when the batch is full.
func (s *Session) Succeed(d *Delivery) error {
	s.finished = append(s.finished, d)
	if len(s.finished) < s.Batch {
		return nil
	}
	return s.Flush()
}

// Flush confirms what has succeeded, a part batch too. In every mode
// but Individual, that covers all else that the session holds.
func (s *Session) Flush() error {
	if err := s.giveBackOverdue(); err != nil {
		return err
	}
	var inTime []*Delivery
	var refusal error
	for _, d := range s.finished {
		if !d.timedOut {
			inTime = append(inTime, d)
			continue
		}
		s.emit(event.AckRefused{Subject: d.Subject(), Reason: "ack-timeout"})
		refusal = errLate
	}
	s.finished = nil
	if s.Mode == Individual {
		inTime = slices.DeleteFunc(inTime, func(d *Delivery) bool { return !slices.Contains(s.held, d) })
	} else if len(inTime) > 0 {
		inTime = s.held
	}
	return cmp.Or(s.confirm(inTime), refusal)
}

var errLate = errors.New(
	"The acknowledgement came after --ack-timeout, when the order was already back with the broker. " +
		"Its work will be repeated: raise --ack-timeout to avoid that.")

func (s *Session) confirm(deliveries []*Delivery) error {
	if len(deliveries) == 0 {
		return nil
	}
	operation := "acknowledgement"
	if s.Mode == Transacted {
		operation = "commit"
	}
	outbox, last := s.outbox, deliveries[len(deliveries)-1]
	s.outbox = nil
	err := s.stage(outbox, last)
	if _, tooLarge := errors.AsType[TooLarge](err); tooLarge {
		// The deliveries stay held, for the caller to set aside or give back.
		return fmt.Errorf("Nothing was committed, because a message cannot be sent: %w. Make it smaller.", err)
	}
	s.drop(deliveries)
	if err != nil {
		if s.Atomic() && errors.Is(err, remote.ErrLost) {
			return fmt.Errorf("Nothing was committed: %w. Check the broker with `lab broker status`, then run this again.", err)
		}
		// Nothing is acknowledged yet, so the refusal of an only send leaves no doubt.
		return s.failure(operation, messagesOf(deliveries), s.Atomic() || len(outbox) == 1, err)
	}
	if err := s.dialect.Commit(deliveries); err != nil {
		return s.failure(operation, messagesOf(deliveries), s.Atomic() || len(deliveries)+len(outbox) == 1, err)
	}
	for _, send := range outbox {
		s.emit(send.announce(send.Message))
	}
	for _, d := range deliveries {
		if s.Mode == Transacted {
			s.emit(event.Commit{Subject: d.Subject()})
		} else {
			s.emit(event.Ack{Subject: d.Subject()})
		}
	}
	s.reach(AfterConfirm, last)
	return nil
}

func (s *Session) stage(outbox []pendingSend, cause *Delivery) error {
	if len(outbox) == 0 {
		return nil
	}
	sends := make([]Outgoing, len(outbox))
	for i, send := range outbox {
		if err := s.dialect.CheckSize(send.Outgoing); err != nil {
			return err
		}
		sends[i] = send.Outgoing
	}
	if err := s.dialect.Stage(sends); err != nil {
		return err
	}
	s.reach(AfterSend, cause)
	return nil
}

// Fail handles a delivery whose work failed. A transaction rolls back whole. In the other
// modes nothing reaches the broker, unless a listener threw: then JMS redelivers.
func (s *Session) Fail(d *Delivery, reason string) error {
	s.reach(OnFailure, d)
	if s.Mode == Transacted {
		return s.Rollback(reason)
	}
	s.emit(event.Failed{Subject: d.Subject(), Reason: reason})
	switch {
	case s.Listener && (s.Mode == Auto || s.Mode == DupsOK):
		for _, other := range s.finished {
			s.emit(event.Failed{Subject: other.Subject(), Reason: "its-batch-failed"})
		}
		s.finished = nil
		return s.giveBack(s.held)
	case s.Mode == DupsOK:
		return s.Succeed(d) // The lazy acknowledgement follows receives, not work.
	default:
		return nil
	}
}

// Rollback undoes the transaction: its deliveries go back and its sends never happen.
func (s *Session) Rollback(reason string) error {
	held := s.held
	s.finished = nil
	if len(held) == 0 {
		return nil
	}
	if err := s.giveBack(held); err != nil {
		return err
	}
	for _, d := range held {
		s.emit(event.Rollback{Subject: d.Subject(), Reason: reason})
	}
	s.reach(AfterRollback, held[len(held)-1])
	return nil
}
