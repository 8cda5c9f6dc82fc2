package crashtest

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"sort"
	"sync"
	"sync/atomic"
	"time"

	"acklab/internal/event"
	"acklab/internal/platform/proxy"
	"acklab/internal/platform/supervisor"
)

const (
	// EarlyAckTime passes before a kill, so that an acknowledgement that was sent too early can land.
	EarlyAckTime = 300 * time.Millisecond
	// nextWriteTime is how long a worker gets for the write that is to be dropped. One that acknowledged early makes none.
	nextWriteTime = 1500 * time.Millisecond
	// graceTime passes between a SIGTERM and the kill.
	graceTime = 6 * time.Second
)

// point is where the wave's fault strikes.
func (w *wave) point() string {
	if w.fault.aim == everyHalf {
		return string(w.moment)
	}
	return w.fault.point
}

func (c *campaign) kill(w *wave) {
	c.killOver(w.victim, cmp.Or(w.point(), w.fault.trial))
	c.filterBroker(nil)
	w.end()
}

func (c *campaign) killOver(victim *Order, point string) {
	c.first.signal((*supervisor.Tree).Freeze)
	killed := event.Of(event.Crash{Subject: victim.subject(), Point: point})
	killed.Time = time.Now()
	c.countFault()
	c.catchUp()
	c.first.kill()
	c.log(killed)
}

// holdRetries keeps an impatient second try from slipping its effect in before the fault is over.
func holdRetries(w *wave) {
	w.lasts(func(s *step, moment half) bool {
		if s.key == "" || moment == answer {
			return true
		}
		<-w.over
		return false
	})
}

func killAtStep(c *campaign, w *wave) bool {
	holdRetries(w)
	time.Sleep(EarlyAckTime)
	c.kill(w)
	return false
}

func killAtNextWrite(c *campaign, w *wave) bool {
	wrote := make(chan struct{})
	noteWrite := sync.OnceFunc(func() { close(wrote) })
	c.filterBroker(func(direction proxy.Direction, _ []byte) bool {
		if direction == proxy.ToServer {
			noteWrite()
		}
		return direction != proxy.ToServer
	})
	go func() {
		select {
		case <-wrote:
		case <-time.After(nextWriteTime):
		}
		c.kill(w)
	}()
	return true
}

// killAtEvent cuts short the write that holds the victim's ID, so an acknowledgement just before it still arrives.
func killAtEvent(c *campaign, w *wave, written []byte) proxy.Verdict {
	holdsID := func(length int) bool { // Core has its strings in UTF-16.
		return c.IDs.holds(written[:length], w.victim.ID) ||
			c.IDs.holds(bytes.ReplaceAll(written[:length], []byte{0}, nil), w.victim.ID)
	}
	if !holdsID(len(written)) || !w.begin() {
		return proxy.Pass
	}
	time.AfterFunc(EarlyAckTime, func() { c.kill(w) })
	return proxy.DropAfter(sort.Search(len(written), holdsID) - 1)
}

func killChildren(c *campaign, w *wave) bool {
	c.countFault()
	c.record(event.Of(event.Crash{Subject: w.victim.subject(), Point: children}))
	c.first.current().KillChildren()
	time.Sleep(EarlyAckTime)
	w.end()
	return false
}

// isDelivery tells a message on its way to the worker from a heart-beat or a receipt.
func isDelivery(direction proxy.Direction, written []byte) bool {
	const shortestDelivery = 100
	return direction == proxy.ToClient && len(written) >= shortestDelivery
}

func killAtDelivery(_ context.Context, c *campaign, w *wave) brokerFilter {
	return func(direction proxy.Direction, written []byte) bool {
		if isDelivery(direction, written) && w.begin() {
			time.AfterFunc(EarlyAckTime, func() { c.kill(w) })
		}
		return direction == proxy.ToServer || !w.striking()
	}
}

func killAtFirstWrite(_ context.Context, c *campaign, w *wave) brokerFilter {
	var delivered atomic.Bool
	return func(direction proxy.Direction, written []byte) bool {
		if isDelivery(direction, written) {
			delivered.Store(true)
		} else if direction == proxy.ToServer && delivered.Load() && w.begin() {
			c.kill(w)
		}
		return true
	}
}

func killOnceEffectShows(ctx context.Context, c *campaign, w *wave) brokerFilter {
	return func(direction proxy.Direction, _ []byte) bool {
		if direction == proxy.ToClient || w.hasBegun() {
			return direction == proxy.ToClient
		}
		// Writes pass until the effect is there: the worker may need an answer before it can work.
		effects, err := c.listedEffects(ctx)
		if err != nil || effects[w.victim.ID] == 0 {
			return true
		}
		if w.begin() {
			c.kill(w)
		}
		return false
	}
}

// afterDelivery strikes where no step can be seen, half-way through the time that an order takes.
func afterDelivery(strike func(*campaign, *wave) bool) func(context.Context, *campaign, *wave) brokerFilter {
	return func(_ context.Context, c *campaign, w *wave) brokerFilter {
		return func(direction proxy.Direction, written []byte) bool {
			if isDelivery(direction, written) && w.begin() {
				time.AfterFunc(c.habits.timeInHand/2, func() { strike(c, w) })
			}
			return true
		}
	}
}

func (c *campaign) terminate(w *wave) (awaitExit func()) {
	life := c.first.current()
	c.recordFault(w.victim, "sigterm")
	c.first.signal((*supervisor.Tree).Terminate)
	return func() {
		select {
		case <-life.Done():
			w.end()
		case <-time.After(graceTime):
			w.doubt(fmt.Sprintf("what it does more than %v after a SIGTERM, when it was killed", graceTime))
			c.kill(w)
		}
	}
}

// terminateAndHold finds a worker that acknowledges the work which it gives up.
func terminateAndHold(c *campaign, w *wave) bool {
	holdRetries(w)
	c.terminate(w)()
	return false
}

// terminateAndGoOn finds one that finishes its order, and acknowledges those that wait behind it too.
func terminateAndGoOn(c *campaign, w *wave) bool {
	go c.terminate(w)()
	time.Sleep(EarlyAckTime)
	return true
}
