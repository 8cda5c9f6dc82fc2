package crashtest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"acklab/internal/event"
	"acklab/internal/shop/evidence"
)

// The ways in which a step fails, as FAILED gives them.
const (
	refusedByShop = "shop-answered-503"
	linkReset     = "connection-reset"
	answerLost    = "answer-lost"
)

func (c *campaign) recordFailure(w *wave, s *step, moment half) {
	reason := linkReset
	if moment == answer {
		reason = answerLost
	} else if s.atShop {
		reason = refusedByShop
	}
	c.countFault()
	c.record(event.Of(event.Failed{Subject: w.victim.subject(), Reason: reason}))
}

func failStep(c *campaign, w *wave) bool {
	c.recordFailure(w, w.at, w.moment)
	w.end()
	return false
}

// An outage ends after the most tries; or the fewest, once it has been long; or at the longest time.
const (
	mostTries, fewestTries    = 16, 5
	longOutage, longestOutage = 30 * time.Second, 60 * time.Second
	// triesPastDefaultLimit outlast the 20 redeliveries that a queue of the worker's own may have without asking.
	triesPastDefaultLimit = 24
)

// failForLong fails the victim's requests at one place, until it has left the queue or has been tried enough.
func failForLong(c *campaign, w *wave) bool {
	var tries atomic.Int32
	w.lasts(func(s *step, moment half) bool {
		// Where requests name their order, the others go on: a pool's own tries must not use the outage up.
		if moment == answer || s.place != w.at.place || s.key == "" || (w.at.named && !s.named) {
			return true
		}
		tries.Add(1)
		c.recordFailure(w, s, moment)
		return false
	})
	tries.Add(1)
	c.recordFailure(w, w.at, request)
	go func() {
		began, gaveUp, most := time.Now(), false, int32(mostTries)
		if c.leased != nil {
			most = triesPastDefaultLimit
		}
		awaitWithin(w, longestOutage, func() bool {
			gaveUp = c.hasGivenUp(c.story(w.victim))
			return gaveUp || tries.Load() >= most || (tries.Load() >= fewestTries && time.Since(began) > longOutage)
		})
		if gaveUp {
			w.end()
			return
		}
		w.doubt(fmt.Sprintf("an order that is dropped after more than %d tries, which the outage did not outlast",
			tries.Load()))
		w.leave(nil, 2*time.Since(began)) // Its next wait may be as long as all before it.
	}()
	return false
}

// hasGivenUp is true once the order has left the queue, and is tried no more.
func (c *campaign) hasGivenUp(story evidence.Order) bool {
	silence := time.Since(story.Steps[len(story.Steps)-1].Time)
	if Logged(story, event.DeadLetter{}) {
		return silence > EarlyAckTime
	}
	// One that stores an order and acknowledges it may be between two tries.
	return c.holdsNothing.Load() && silence > c.Settle
}

// awaitWithin polls until a condition holds, or the wave has been judged. It is false if the time ran out first.
func awaitWithin(w *wave, limit time.Duration, holds func() bool) bool {
	for end := time.Now().Add(limit); !holds(); {
		select {
		case <-w.judged:
			return true
		case <-time.After(2 * pollInterval):
		}
		if time.Now().After(end) {
			return false
		}
	}
	return true
}

// neverAnswer keeps the call open even once the worker seems to have moved on, which it must then show.
func neverAnswer(c *campaign, w *wave) bool {
	c.recordFault(w.victim, "no-answer")
	before := len(c.story(w.victim).Steps)
	movedOn := awaitWithin(w, c.HangLimit, func() bool {
		select {
		case <-w.at.gone:
			return true
		default:
			return slices.ContainsFunc(c.story(w.victim).Steps[before:], func(step evidence.OrderStep) bool {
				// It may be the broker that disconnects a worker whose heart-beats have stopped.
				gaveBack := step.Is(event.Rollback{}) && event.As[event.Rollback](step.Event).Reason != event.Disconnected
				return step.Is(event.Call{}) || gaveBack
			})
		}
	})
	if movedOn {
		w.end()
	} else {
		w.leave(c.explainHang(w), 0)
	}
	select {
	case <-w.at.gone:
	case <-w.judged:
	}
	return false
}

func (c *campaign) cut(o *Order) {
	c.recordFault(o, "broker-link-cut")
	c.first.broker.Cut()
}

func cutAtStep(c *campaign, w *wave) bool {
	c.cut(w.victim)
	time.Sleep(EarlyAckTime)
	w.end()
	return true
}

func cutWhenIdle(ctx context.Context, c *campaign, w *wave) (*Finding, error) {
	w.begin()
	c.cut(w.victim)
	time.Sleep(quietTime) // The broker must not take the order for the connection that is gone.
	w.end()
	return nil, c.send(ctx, w.Plan)
}

// restartBroker sends before the worker can be back, so that a queue which does not outlast a restart always shows.
func restartBroker(ctx context.Context, c *campaign, w *wave) (*Finding, error) {
	w.begin()
	c.recordFault(w.victim, "broker-restarted")
	began := time.Now()
	err := c.first.broker.Refuse(func() (string, error) {
		if err := c.restartBroker(ctx); err != nil {
			return "", err
		}
		endpoint, err := c.endpoint()
		return endpoint.Host, errors.Join(err, c.send(ctx, w.Plan))
	})
	w.leave(nil, 2*time.Since(began)) // Its waits between tries have grown meanwhile.
	return nil, err
}

func poisonAmongValid(c *campaign) Plan { return c.planner.Plan(Valid, Poison, Valid) }
