package crashtest

import (
	"context"
	"fmt"
	"sync"
	"time"
)

// startSecond says why a second instance is not there; "" if it is.
func (c *campaign) startSecond(ctx context.Context) (whyNot string, err error) {
	if c.second != nil {
		ended, _, _ := c.second.ended()
		return reasonIf(ended, "a second instance did not stay"), nil
	}
	entrance, err := c.shop.AddEntrance()
	if err != nil {
		return "", err
	}
	second, err := c.newInstance(entrance)
	c.mu.Lock()
	c.second = second
	c.mu.Unlock()
	if err == nil {
		err = c.startInstance(second)
	}
	if err != nil {
		return "", err
	}
	alone := c.observed.counts.Consumers
	var ended bool
	var code int
	joined, err := c.waitFor(ctx, c.StartTimeout, func() bool {
		ended, _, code = second.ended()
		return ended || (second.broker.Accepted() > 0 && c.observed.counts.Consumers > alone)
	})
	if ended {
		return fmt.Sprintf("a second instance exited with code %d, as it would on a fixed port; "+
			"--env could give it port 0", code), err
	}
	return reasonIf(!joined, "a second instance did not subscribe within --start-timeout"), err
}

func (c *campaign) stopSecond() {
	c.second.close()
	c.mu.Lock()
	defer c.mu.Unlock()
	c.second = nil
}

// lockstep holds each instance's request until the other has made one too.
type lockstep struct {
	mu       sync.Mutex
	waiting  map[*instance]bool
	gate     chan struct{}
	met      bool          // both have been at the gate together
	patience time.Duration // for the other, which may be finished, or wait for a lock
}

const (
	meetingTime = 5 * time.Second
	turnTime    = time.Second
)

func (l *lockstep) wait(by *instance) {
	l.mu.Lock()
	gate, patience := l.gate, l.patience
	if l.waiting[by] = true; len(l.waiting) > 1 {
		l.met = true
		l.open(turnTime)
	}
	l.mu.Unlock()
	select {
	case <-gate:
	case <-time.After(patience):
		l.mu.Lock()
		defer l.mu.Unlock()
		if gate == l.gate {
			l.open(quietTime)
		}
	}
}

func (l *lockstep) open(nextPatience time.Duration) {
	close(l.gate)
	l.gate, l.waiting, l.patience = make(chan struct{}), map[*instance]bool{}, nextPatience
}

func (l *lockstep) haveMet() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.met
}

// raceInStep sends copies of one order until each instance has one. Where requests name their order,
// only those are held, so that a cold instance's set-up does not put the two out of step.
func raceInStep(ctx context.Context, c *campaign, w *wave) (finding *Finding, err error) {
	if w.skipped, err = c.startSecond(ctx); w.skipped != "" || err != nil {
		return nil, err
	}
	pair := &lockstep{waiting: map[*instance]bool{}, gate: make(chan struct{}), patience: meetingTime}
	hold := func(s *step, moment half) bool {
		if s.key != "" && moment == request && (s.named || !c.habits.namesOrders) {
			pair.wait(s.by)
		}
		return true
	}
	w.begin()
	w.lasts(hold)
	defer w.end()
	c.recordFault(w.victim, "two-instances-held-in-step")
	w.sendAgain(w.victim, w.victim)
	const mostCopies, copyTime = 16, 250 * time.Millisecond
	for err = c.send(ctx, w.Plan); err == nil; err = c.send(ctx, Plan{Sends: []*Order{w.victim}}) {
		if met, err := c.waitFor(ctx, copyTime, pair.haveMet); met || err != nil || w.victim.Sends == mostCopies {
			break
		}
		w.victim.Sends++ // The broker may have given both to one instance's listeners.
	}
	if err == nil {
		_, err = c.waitFor(ctx, c.IdleTimeout, c.observed.drained)
	}
	w.skipped = reasonIf(!pair.haveMet(), "a second instance got no copy of the order, as with an exclusive consumer")
	return nil, err
}

func burstOfCopies(c *campaign) Plan {
	const orders = 12
	burst := c.planner.Plan(Times(orders, Valid)...)
	for _, o := range burst.Orders {
		burst.sendAgain(o, o)
	}
	return burst
}

// raceInBurst runs with one instance if it must: that may have several listeners.
func raceInBurst(ctx context.Context, c *campaign, w *wave) (*Finding, error) {
	if _, err := c.startSecond(ctx); err != nil {
		return nil, err
	}
	w.begin()
	w.end()
	return nil, c.send(ctx, w.Plan)
}
