package crashtest

import (
	"context"
	"time"

	"acklab/internal/messaging"
	"acklab/internal/shop/order"
)

const (
	pollInterval = 20 * time.Millisecond
	// Exits in a row with no progress. A worker may exit to retry, as often as its invalid orders have attempts.
	mostIdleExits = 3*Attempts + 1
	// Those of a worker that did not even connect.
	mostFalseStarts = 3
)

// supervision is what the campaign's own goroutine knows of the worker.
type supervision struct {
	started bool

	connectionsBefore int  // at this life's start
	subscribed        bool // in this life
	progressed        time.Time
	counts            messaging.Counts
	emptySince        time.Time // zero while the queue has messages

	fewestQueued           int // in this wave
	answered               int // orders that the shop has been called for
	idleExits, falseStarts int
}

func (s *supervision) drained() bool {
	return !s.emptySince.IsZero() && time.Since(s.emptySince) > quietTime
}

// supervise keeps the worker running until done says so. It returns a finding if the worker gets nowhere.
func (c *campaign) supervise(ctx context.Context, done func() bool) (*Finding, error) {
	s := &c.observed
	for {
		stats, err := c.Broker.Stats(ctx, c.Lane.Queue(order.Orders))
		if err != nil {
			return nil, err
		}
		c.noteProgress(stats.Counts)
		if stuck, err := c.keepRunning(ctx); stuck != nil || err != nil {
			return stuck, err
		}
		if done() {
			return nil, nil
		}
		limit := c.StartTimeout
		if s.subscribed {
			limit = c.IdleTimeout
		}
		if time.Since(s.progressed) > limit {
			return c.explainStall(limit), nil
		}
		select {
		case <-time.After(pollInterval):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// noteProgress counts only what cannot go on for ever, so that a worker in a loop runs out of time too.
func (c *campaign) noteProgress(counts messaging.Counts) {
	s := &c.observed
	s.counts = counts
	if counts.Total() > 0 {
		s.emptySince = time.Time{}
	} else if s.emptySince.IsZero() {
		s.emptySince = time.Now()
	}
	answered := 0
	for _, o := range c.sent {
		answered += min(c.shop.Visits(o.ID).Calls, 1)
	}
	if counts.Total() < s.fewestQueued || answered > s.answered {
		s.fewestQueued, s.answered = min(s.fewestQueued, counts.Total()), answered
		s.progressed, s.idleExits = time.Now(), 0
	}
	if !s.subscribed && counts.Consumers > 0 && c.connected() {
		s.subscribed, s.progressed = true, time.Now()
	}
}

func (c *campaign) connected() bool { return c.link.Accepted() > c.observed.connectionsBefore }

// keepRunning starts the worker, and starts it again when it has ended, as a supervisor would.
func (c *campaign) keepRunning(ctx context.Context) (*Finding, error) {
	s := &c.observed
	if s.started {
		ended, byItself, code := c.process.ended()
		if !ended || c.armed.striking() {
			return nil, nil
		}
		if byItself {
			c.countFault()
			s.idleExits, s.falseStarts = s.idleExits+1, s.falseStarts+1
			if c.connected() {
				s.falseStarts = 0
			}
			// To exit on an empty queue is no failure: the next order is for the next life.
			if s.falseStarts == mostFalseStarts || (s.idleExits >= mostIdleExits && s.emptySince.IsZero()) {
				return c.explainExits(code), nil
			}
		}
		if err := c.Broker.AwaitRedelivery(ctx, c.Lane.Queue(order.Orders)); err != nil {
			return nil, err
		}
	}
	s.started, s.subscribed, s.connectionsBefore = true, false, c.link.Accepted()
	if s.idleExits < mostIdleExits {
		s.progressed = time.Now()
	}
	return nil, c.process.start()
}
