package crashtest

import (
	"context"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"acklab/internal/event"
	"acklab/internal/platform/proxy"
	"acklab/internal/shop/httpshop"
)

// wave is a few orders, and the one fault that falls on one of them.
type wave struct {
	Outcome
	Plan
	fault  *fault // nil for the clean wave
	victim *Order
	played bool

	began, struck atomic.Bool // the fault has begun; it is over
}

// fault strikes either when the shop is called or, for a worker that calls none, on the link to the broker.
type fault struct {
	trial, point string
	atShop       func(c *campaign, w *wave, work func() int) (status int)
	filter       func(ctx context.Context, c *campaign, w *wave) proxy.Filter
}

// The points at which a worker is killed.
const (
	beforeEffect = "before-effect"
	afterEffect  = "after-effect"
	writeDropped = "write-dropped"
	atDelivery   = "at-delivery"
	atFirstWrite = "at-first-write"
)

const (
	// earlyAckTime passes before a kill, so that an acknowledgement that was sent too early can land.
	earlyAckTime = 300 * time.Millisecond
	// nextWriteTime is how long a worker gets for the write that is to be dropped. One that acknowledged early makes none.
	nextWriteTime = 1500 * time.Millisecond
)

// faults are all that a campaign has, in the order in which they fall. A new one needs only its entry here.
var faults = []*fault{
	{trial: Crash, point: beforeEffect, atShop: func(c *campaign, w *wave, _ func() int) int {
		time.Sleep(earlyAckTime)
		c.kill(w)
		return http.StatusServiceUnavailable
	}},
	{trial: Crash, point: afterEffect, atShop: func(c *campaign, w *wave, work func() int) int {
		status := work()
		time.Sleep(earlyAckTime)
		c.kill(w)
		return status
	}},
	{trial: Crash, point: writeDropped, atShop: func(c *campaign, w *wave, work func() int) int {
		wrote := make(chan struct{})
		noteWrite := sync.OnceFunc(func() { close(wrote) })
		c.link.SetFilter(func(direction proxy.Direction) bool {
			if direction == proxy.ToServer {
				noteWrite()
			}
			return direction != proxy.ToServer
		})
		status := work()
		go func() {
			select {
			case <-wrote:
			case <-time.After(nextWriteTime):
			}
			c.kill(w)
		}()
		return status
	}},
	{trial: FailingWork, atShop: func(c *campaign, w *wave, _ func() int) int {
		c.countFault()
		c.record(event.Of(event.Failed{Subject: w.victim.subject(), Reason: "shop-answered-503"}))
		w.struck.Store(true)
		return http.StatusServiceUnavailable
	}},

	// These take the broker's first write after the send for the delivery.
	// If it was a heart-beat, the kill only comes sooner.
	{trial: Crash, point: atDelivery, filter: func(_ context.Context, c *campaign, w *wave) proxy.Filter {
		return func(direction proxy.Direction) bool {
			if direction == proxy.ToClient && w.begin() {
				time.AfterFunc(earlyAckTime, func() { c.kill(w) })
			}
			return direction != proxy.ToClient
		}
	}},
	{trial: Crash, point: atFirstWrite, filter: func(_ context.Context, c *campaign, w *wave) proxy.Filter {
		var delivered atomic.Bool
		return func(direction proxy.Direction) bool {
			if direction == proxy.ToClient {
				delivered.Store(true)
			} else if delivered.Load() && w.begin() {
				c.kill(w)
			}
			return true
		}
	}},
	{trial: Crash, point: writeDropped, filter: func(ctx context.Context, c *campaign, w *wave) proxy.Filter {
		return func(direction proxy.Direction) bool {
			if direction == proxy.ToClient || w.began.Load() {
				return direction == proxy.ToClient
			}
			// Writes pass until the effect is there: the worker may need an answer before it can work.
			effects, err := c.countEffects(ctx)
			if err != nil || effects[w.victim.ID] == 0 {
				return true
			}
			if w.begin() {
				c.kill(w)
			}
			return false
		}
	}},
}

// planTrials draws the waves of every trial, also of those that will be skipped, so that a seed gives each
// the same orders. Each fault falls on an order of each class.
func (c *campaign) planTrials() [][]*wave {
	trials := [][]*wave{{{Outcome: Outcome{Trial: Clean}, Plan: c.planner.EachPair(c.Promise)}}}
	points := 0
	for _, f := range faults {
		if (f.atShop == nil) != (c.Effects != "") {
			continue // A worker either calls the shop, or has its effects listed.
		}
		if f.trial == Crash {
			points++
		}
		waves := []*wave{c.planWave(f, 0, standard), c.planWave(f, 1, express)}
		for _, w := range waves {
			if f.trial == Crash {
				w.Point = points
			}
			if f.point != "" {
				w.Where = event.Point{Point: f.point, Order: w.victim.Name}
			}
		}
		trials = append(trials, waves)
	}
	return trials
}

// planWave sends the victim once, since a second copy would hide a loss. At the shop it has so many leaders, and a
// follower, whose acknowledgement may take the victim with it. On the link, no order can be told from another.
func (c *campaign) planWave(f *fault, leaders int, victimsClass class) *wave {
	followers := 1
	if f.atShop == nil {
		leaders, followers = 0, 0
	}
	before := c.planner.Plan(Times(leaders, Valid)...)
	victim := c.planner.order(Valid, victimsClass)
	after := c.planner.Plan(Times(followers, Valid)...)
	orders := slices.Concat(before.Orders, []*Order{victim}, after.Orders)
	return &wave{Outcome: Outcome{Trial: f.trial}, Plan: PlanOf(orders...), fault: f, victim: victim}
}

// begin is true for the first caller only.
func (w *wave) begin() bool { return w.began.CompareAndSwap(false, true) }

// striking is true between a fault's first step and its last.
func (w *wave) striking() bool { return w.began.Load() && !w.struck.Load() }

// intercept springs the armed fault on the first call about its victim.
func (c *campaign) intercept(orders []httpshop.Order, work func() int) int {
	c.mu.Lock()
	w := c.armed
	c.mu.Unlock()
	switch {
	case w.fault == nil || w.fault.atShop == nil ||
		!slices.ContainsFunc(orders, func(o httpshop.Order) bool { return o.BusinessID == w.victim.ID }):
		return work()
	case w.begin():
		return w.fault.atShop(c, w, work)
	case w.fault.point == beforeEffect && w.striking(): // An impatient retry must not slip its effect in before the kill.
		return http.StatusServiceUnavailable
	default:
		return work()
	}
}

func (c *campaign) countFault() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.faults++
}

func (c *campaign) kill(w *wave) {
	killed := event.Of(event.Crash{Subject: w.victim.subject(), Point: w.fault.point})
	c.countFault()
	c.catchUp()
	c.process.kill()
	c.log(killed)
	c.link.SetFilter(nil)
	w.struck.Store(true)
}

// TrialNames lists what --trial may name.
func TrialNames() []string {
	names := []string{Clean}
	for _, f := range faults {
		if !slices.Contains(names, f.trial) {
			names = append(names, f.trial)
		}
	}
	return append(names, EndlessFault)
}
