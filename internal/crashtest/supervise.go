package crashtest

import (
	"context"
	"fmt"
	"slices"
	"strings"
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

// exitedWith and a code are a FAULT that the worker brought on itself.
const exitedWith = "worker-exited-with-"

// supervision is what the campaign's own goroutine knows of the worker.
type supervision struct {
	started, everSubscribed bool
	staysDead               bool // after a kill of ours
	looked, lookedElsewhere time.Time

	connectionsBefore         int  // at this life's start
	connectionsWhenSubscribed int  // when the queue last had a consumer
	subscribed                bool // in this life
	hasWorked                 bool // in this life
	progressed                time.Time
	counts                    messaging.Counts
	changed                   time.Time // those, or what is expected
	emptySince                time.Time // zero while the queue has messages
	busyElsewhere             bool      // a message waits on one of the worker's own queues

	fewestQueued           int      // in this wave
	elsewhere              []string // the other queues to which it has subscribed instead
	answered               int      // orders that the shop has been called for
	retries                int      // as the campaign counts them
	idleExits, falseStarts int
}

func (s *supervision) drained() bool { return s.emptyFor(quietTime) }

func (s *supervision) emptyFor(quiet time.Duration) bool {
	return !s.emptySince.IsZero() && time.Since(s.emptySince) > quiet
}

// expect starts the clock anew, as so many more messages are sent.
func (s *supervision) expect(messages int) {
	s.fewestQueued, s.progressed, s.changed = s.counts.Total()+messages, time.Now(), time.Now()
	if messages > 0 {
		s.emptySince = time.Time{}
	}
}

// supervise keeps the worker running until done says so. It returns a finding if the worker gets nowhere.
func (c *campaign) supervise(ctx context.Context, done func() bool) (*Finding, error) {
	s := &c.observed
	for {
		if err := c.observe(ctx); err != nil {
			return nil, err
		}
		if stuck, err := c.keepRunning(ctx); stuck != nil || err != nil {
			return stuck, err
		}
		if done() {
			return nil, nil
		}
		if c.armed.striking() { // The time of a fault is not the worker's.
			s.progressed, s.idleExits, s.falseStarts = time.Now(), 0, 0
		}
		finding, owed := c.armed.left()
		if finding == nil {
			finding = c.foreignProtocol()
		}
		if limit := c.limit(); finding == nil && time.Since(s.progressed) > limit+owed {
			finding = c.explainStall(limit)
		}
		if finding != nil {
			return finding, nil
		}
		select {
		case <-time.After(c.pause()):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// pause is longer once nothing has changed for a while: a look at Artemis is a dozen requests.
func (c *campaign) pause() time.Duration {
	return min(max(pollInterval, time.Since(c.observed.changed)/8), quietTime/2)
}

func (c *campaign) limit() time.Duration {
	if c.observed.subscribed {
		return c.IdleTimeout
	} else if len(c.observed.elsewhere) > 0 {
		return min(c.IdleTimeout, c.StartTimeout)
	}
	return c.StartTimeout
}

// waitFor supervises until a condition holds, or the time is up, and says which. The wait is not the worker's.
func (c *campaign) waitFor(ctx context.Context, limit time.Duration, holds func() bool) (held bool, err error) {
	end := time.Now().Add(limit)
	_, err = c.supervise(ctx, func() bool {
		c.observed.progressed, held = time.Now(), holds()
		return held || time.Now().After(end)
	})
	return held, err
}

// superviseOneLife starts the worker, and leaves it dead once it has been killed.
func (c *campaign) superviseOneLife(ctx context.Context, killed <-chan struct{}) (*Finding, error) {
	if stuck, err := c.keepRunning(ctx); stuck != nil || err != nil {
		return stuck, err
	}
	c.observed.staysDead = true
	defer func() { c.observed.staysDead = false }()
	return c.supervise(ctx, func() bool {
		select {
		case <-killed:
			return true
		default:
			return false
		}
	})
}

func (c *campaign) observe(ctx context.Context) error {
	s := &c.observed
	// Little changes while the worker starts, and each look takes processor time that the start needs.
	if s.started && !c.connected() && time.Since(s.looked) < quietTime {
		return nil
	}
	s.looked = time.Now()
	stats, err := c.Broker.Stats(ctx, c.queue(order.Orders))
	if err == nil {
		err = c.lookAtOwnQueues(ctx)
	}
	if err != nil {
		return err
	}
	c.noteProgress(stats.Counts)
	if s.started && !s.everSubscribed && c.connected() && time.Since(s.lookedElsewhere) > time.Second {
		s.lookedElsewhere = time.Now()
		s.elsewhere, err = c.otherSubscriptions(ctx)
	}
	return err
}

func (c *campaign) lookAtOwnQueues(ctx context.Context) error {
	if len(c.habits.ownQueues) == 0 {
		return nil
	}
	queues, err := c.Broker.Queues(ctx, func(name string) bool { return slices.Contains(c.habits.ownQueues, name) })
	waiting := 0
	for _, counts := range queues {
		waiting += counts.Total()
	}
	c.observed.busyElsewhere = waiting > 0
	return err
}

// otherSubscriptions are the names that the worker listens on, beside the lab's.
func (c *campaign) otherSubscriptions(ctx context.Context) (names []string, err error) {
	isOther := func(name string) bool {
		return name != c.queue(order.Orders) && name != c.Output && !slices.ContainsFunc(
			[]string{order.QueuePrefix, "activemq.", "ActiveMQ.Advisory.", "$"},
			func(prefix string) bool { return strings.HasPrefix(name, prefix) })
	}
	queues, err := c.Broker.Queues(ctx, isOther)
	for name, counts := range queues {
		if counts.Consumers > 0 {
			names = append(names, name)
		}
	}
	if addressed, has := c.Broker.(messaging.Addressed); has && err == nil && len(names) == 0 {
		var addresses map[string]string // A STOMP client's unknown name becomes a topic, with a hidden queue.
		addresses, err = addressed.Addresses(ctx)
		for queue, address := range addresses {
			if _, listed := queues[queue]; !listed && queue != address && isOther(address) {
				names = append(names, address)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names), err
}

// noteProgress counts only what cannot go on for ever, so that a worker in a loop runs out of time too.
func (c *campaign) noteProgress(counts messaging.Counts) {
	s := &c.observed
	if counts != s.counts {
		s.counts, s.changed = counts, time.Now()
	}
	if counts.Consumers > 0 {
		s.connectionsWhenSubscribed = c.first.broker.Accepted()
	}
	c.holdsNothing.Store(counts.Total() == 0 && !s.busyElsewhere)
	if !c.holdsNothing.Load() {
		s.emptySince = time.Time{}
	} else if s.emptySince.IsZero() {
		s.emptySince = time.Now()
	}
	answered := 0
	for _, o := range c.sent {
		answered += min(c.shop.Visits(o.ID).Calls, 1)
	}
	if !s.subscribed && counts.Consumers > 0 && c.connected() {
		s.subscribed, s.everSubscribed, s.elsewhere, s.progressed = true, true, nil, time.Now()
	}
	if counts.Total() < s.fewestQueued || answered > s.answered {
		s.hasWorked = s.hasWorked || (s.subscribed && counts.Total() < s.fewestQueued)
		s.fewestQueued, s.answered = min(s.fewestQueued, counts.Total()), answered
		s.progressed, s.idleExits = time.Now(), 0
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.retries > s.retries { // An order's attempts run out.
		s.retries, s.progressed = c.retries, time.Now()
	}
}

func (c *campaign) connected() bool { return c.first.broker.Accepted() > c.observed.connectionsBefore }

// keepRunning starts the worker, and starts it again when it has ended, as a supervisor would.
func (c *campaign) keepRunning(ctx context.Context) (*Finding, error) {
	s := &c.observed
	if s.started {
		ended, byItself, code := c.first.ended()
		// A fault that kills has yet to end. In an outage, a worker that exits is started again as ever.
		if !ended || (!byItself && (s.staysDead || c.armed.striking())) {
			return nil, nil
		}
		if byItself {
			c.recordFault(nil, fmt.Sprint(exitedWith, code))
			s.idleExits, s.falseStarts = s.idleExits+1, s.falseStarts+1
			if c.connected() {
				s.falseStarts = 0
			}
			// To exit on an empty queue is no failure: the next order is for the next life.
			if s.falseStarts == mostFalseStarts || (s.idleExits >= mostIdleExits && s.emptySince.IsZero()) {
				return c.explainExits(code), nil
			}
		}
		if err := c.Broker.AwaitRedelivery(ctx, c.queue(order.Orders)); err != nil {
			return nil, err
		}
	}
	s.started, s.subscribed, s.hasWorked = true, false, false
	s.connectionsBefore = c.first.broker.Accepted()
	if s.idleExits < mostIdleExits {
		s.progressed = time.Now()
	}
	return nil, c.startInstance(c.first)
}
