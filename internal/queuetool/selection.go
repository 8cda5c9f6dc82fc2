package queuetool

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"acklab/internal/event"
	"acklab/internal/messaging"
)

// selection is a filter at work on one queue, with what it has counted.
type selection struct {
	Tool
	options messaging.ScanOptions
	filter  Filter
	agreed  map[string]bool // after a question: the broker's IDs of the messages that it was about

	matched, kept, undecided int
	firstDoubt               error
	onUndecided              func(messaging.Stored, error)             // optional
	onOutcome                func(messaging.Stored, messaging.Outcome) // optional; hears also of what stayed
}

func (t Tool) selecting(options messaging.ScanOptions, filter Filter) *selection {
	options.Bodies, options.Headers = options.Bodies || filter.needsBody(), filter.headers()
	return &selection{Tool: t, options: options, filter: filter}
}

// confirm counts the matching messages, up to a limit unless that is 0, and asks the question about them.
// The selection then takes no others, such as one that came while the question waited.
func (s *selection) confirm(
	ctx context.Context, limit int, withBodies bool, each func(messaging.Stored), question func(share string) string,
) error {
	if s.Confirm == nil {
		return nil
	}
	quiet := Tool{Broker: s.Broker, Say: func(string, ...any) {}}
	count := quiet.selecting(messaging.ScanOptions{Queue: s.options.Queue, Bodies: withBodies}, s.filter)
	s.agreed = map[string]bool{}
	scanned, err := count.scan(ctx, func(m messaging.Stored) error {
		s.agreed[m.BrokerID] = true
		each(m)
		return nil
	})
	if err != nil {
		return err
	}
	picked := len(s.agreed)
	if limit > 0 {
		picked = min(picked, limit)
	}
	return s.Confirm(question(fmt.Sprintf("%d of %s", picked, Messages(scanned.Seen))))
}

// Messages words a count.
func Messages(count int) string {
	if count == 1 {
		return "1 message"
	}
	return fmt.Sprint(count, " messages")
}

// accepts counts a message on which the filter is undecided, and takes it for no match.
func (s *selection) accepts(ctx context.Context, m messaging.Stored) (bool, error) {
	s.tick()
	matches, err := s.filter.Matches(ctx, m)
	if !matches || (s.agreed != nil && !s.agreed[m.BrokerID]) {
		return false, s.excuse(m, err)
	}
	s.matched++
	return true, nil
}

func (s *selection) excuse(m messaging.Stored, err error) error {
	if !isUndecided(err) {
		return err
	}
	s.undecided++
	s.firstDoubt = cmp.Or(s.firstDoubt, err)
	if s.onUndecided != nil {
		s.onUndecided(m, err)
	}
	return nil
}

func (s *selection) keep(m messaging.Stored, why error) {
	s.kept++
	s.emit(event.Kept{Subject: m.Subject(), MessageID: m.ID, Reason: why.Error()})
}

// scan visits the messages that match.
func (s *selection) scan(ctx context.Context, visit func(messaging.Stored) error) (messaging.Scanned, error) {
	scanned, err := s.Broker.Scan(ctx, s.options, func(m messaging.Stored) error {
		if matches, err := s.accepts(ctx, m); !matches {
			return err
		}
		return visit(m)
	})
	if err == nil {
		s.explain(scanned)
	}
	return scanned, err
}

// transfer decides on the messages that match.
func (s *selection) transfer(ctx context.Context, t messaging.Transfer, enough func() bool) error {
	decide, done := t.Decide, t.Done
	t.Decide = func(m messaging.Stored) (messaging.Action, error) {
		if enough() {
			return messaging.Action{}, messaging.ErrEnough
		}
		if matches, err := s.accepts(ctx, m); !matches {
			return messaging.Action{}, err
		}
		return decide(m)
	}
	t.Done = func(m messaging.Stored, action messaging.Action, outcome messaging.Outcome) {
		if s.onOutcome != nil {
			s.onOutcome(m, outcome)
		}
		switch {
		case errors.Is(outcome.Kept, messaging.ErrTaken):
			s.matched-- // It is no longer on the queue, so it was neither moved nor kept.
		case outcome.Kept != nil:
			s.keep(m, outcome.Kept)
		default:
			done(m, action, outcome)
		}
	}
	scanned, err := s.Broker.Transfer(ctx, s.options, t)
	if err == nil {
		s.explain(scanned)
	}
	return err
}

// explain says what the events do not.
func (s *selection) explain(scanned messaging.Scanned) {
	if scanned.Held {
		s.Say("Note: Artemis has no other way to show these, so they were held for a moment and given back. " +
			"No attempt was counted, but a running worker may get them in another order.")
	}
	if scanned.Moving {
		s.Say("Note: the queue kept changing while it was read, so this list may miss a message.")
	}
	if s.undecided > 0 && s.filter.purpose == ToLook {
		s.Say("Note: the expression failed on %d message(s), which were left out. The first: %.300v",
			s.undecided, s.firstDoubt)
	}
	if s.matched+s.undecided == 0 && !s.filter.IsEmpty() {
		s.Say("Nothing matched, of the %d message(s) looked at on %s.", scanned.Seen, s.options.Queue)
	}
}

// leftError is the error for the messages that a command had to leave.
func (s *selection) leftError(verb string) error {
	var kept, undecided error
	if s.kept > 0 {
		kept = fmt.Errorf("%d message(s) could not be %s, and are still on %s. Each KEPT line says why.",
			s.kept, verb, s.options.Queue)
	}
	if s.undecided > 0 && s.filter.purpose == ToChange {
		undecided = UndecidedError(s.options.Queue, s.undecided, s.firstDoubt)
	}
	return errors.Join(kept, undecided)
}

// UndecidedError ends a change that left messages because its filter failed on them.
func UndecidedError(queue string, count int, first error) error {
	return fmt.Errorf("The filter failed on %d message(s), which are still on %s. The first: %.300v.",
		count, queue, first)
}
