package artemis

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"acklab/internal/amqp"
)

// unbrowsable says why a queue's bodies cannot be read. Its headers can still be listed.
type unbrowsable string

func (u unbrowsable) Error() string { return string(u) }

// browse visits whole messages over AMQP, which leaves them where they are. Those that AMQP cannot show come last.
// It returns unbrowsable before any visit.
func (s *source) browse(ctx context.Context, hint string, visit func(entry) error) error {
	conn, err := s.overAMQP(ctx)
	switch {
	case errors.Is(err, errNoAMQP):
		return unbrowsable("this port has only STOMP, which gives a body only to a consumer; " + s.amqpAdvice(ctx))
	case err != nil:
		return err
	case s.row.PurgeOnNoConsumers && s.Consumers == 0:
		return unbrowsable("it has purge-on-no-consumers, so Artemis would empty it after the read")
	}
	selector, leftOut, err := s.safeSelector(ctx, hint)
	if err != nil {
		return err
	}
	from := amqp.Source{Queue: s.row.Address + "::" + s.queue, Selector: selector, Browse: true}
	link, err := conn.NewReceiver(ctx, from)
	if amqp.Is(err, amqp.Unauthorized) {
		return unbrowsable("your login lacks the browse permission on " + s.row.Address)
	} else if err != nil {
		return fmt.Errorf("%s cannot be browsed: %w. Check it with `lab queue list`.", s.queue, err)
	}
	err = s.readCopies(ctx, link, s.Visible-len(leftOut), visit)
	if errors.Is(err, context.Canceled) {
		return err
	}
	if err = cmp.Or(err, link.Close()); err != nil {
		return err
	}
	for i := 0; err == nil && i < len(leftOut); i++ {
		err = visit(leftOut[i])
	}
	return err
}

// readCopies never gives credit beyond the messages that were checked.
func (s *source) readCopies(ctx context.Context, link *amqp.Receiver, expected int, visit func(entry) error) error {
	const windowBytes, mostInWindow, pause = 8 << 20, 1000, 100 * time.Millisecond
	window := min(max(1, windowBytes*s.Total()/max(1, s.size)), mostInWindow)
	identical := map[string]int32{}
	for emptyDrains := 0; emptyDrains < 2; {
		if expected <= 0 {
			if readOn, err := s.mayReadPastCount(ctx); err != nil || !readOn {
				return err
			}
			expected = window
		}
		if coming := link.Expected(); coming <= window/2 && coming < expected {
			link.Grant(min(window, expected) - coming)
		}
		delivery, err := link.Next(ctx, pause)
		if errors.Is(err, amqp.ErrSilence) { // A selector, or a consumer, may have taken the rest.
			var unread bool
			if unread, err = link.Drain(ctx); !unread {
				emptyDrains++
			}
		} else if err == nil {
			e := readPayload(delivery.Payload)
			key := e.Digest + "/" + e.Original
			e.BrokerID = key + "/" + strconv.Itoa(int(identical[key]))
			if e.Original == "" { // Artemis's ID from before the move is unique.
				identical[key]++
			}
			if err := visit(e); err != nil {
				return errors.Join(err, link.Close())
			}
			expected, emptyDrains = expected-1, 0
		}
		if err != nil {
			return cmp.Or(ctx.Err(), fmt.Errorf("%s could not be read to its end: %w. Run this again.", s.queue, err))
		}
	}
	return s.checkNoneKilled(ctx)
}

// mayReadPastCount is true while all that a paged queue holds was there at the check.
func (s *source) mayReadPastCount(ctx context.Context) (bool, error) {
	if !s.isPaging {
		return false, nil
	}
	var added int
	err := s.manage(ctx, attribute(s.queue, "MessagesAdded", &added))
	s.mayHaveMore = added != s.row.MessagesAdded
	return !s.mayHaveMore, err
}

func readPayload(payload []byte) entry {
	m, err := amqp.DecodeMessage(payload)
	e := readMessage(m)
	if err != nil {
		e.hideBody("it is not well-formed AMQP")
	}
	e.Digest, e.Footprint = e.digest(), footprint(len(payload))
	return e
}

// checkNoneKilled owns up to a message that Artemis could not convert, though nothing had shown that beforehand.
func (s *source) checkNoneKilled(ctx context.Context) error {
	if s.Consumers > 0 {
		return nil
	}
	now, err := s.describe(ctx, s.queue)
	if killed := now.MessagesKilled - s.row.MessagesKilled; err == nil && killed > 0 && now.ConsumerCount == 0 {
		return fmt.Errorf("Artemis dead-lettered %d message(s) of %s while it was read. Its log says why.", killed, s.queue)
	}
	return err
}
