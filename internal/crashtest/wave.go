package crashtest

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"acklab/internal/broker/policy"
	"acklab/internal/event"
	"acklab/internal/messaging"
	"acklab/internal/platform/exit"
	"acklab/internal/shop/order"
)

// wave is a few orders, and the one fault that falls on one of them.
type wave struct {
	Plan
	fault         *fault // nil for none
	victim        *Order // whose steps are counted; nil for nobody's
	isClean       bool
	surveys       bool
	followsOutage bool
	// aims is asked about each half of the victim's steps, one at a time, until it says yes.
	aims func(*step, half) bool

	turns map[string]int // the campaign's mutex guards these two
	steps []*step

	mu        sync.Mutex
	began     bool // the fault has; or the wave is over, and it never will
	untouched bool
	at        *step // where it struck; nil if that was at no step
	moment    half
	finding   *Finding      // that the fault itself made
	patience  time.Duration // that the worker is owed afterwards
	caveat    string        // what the fault could not show
	skipped   string

	meanwhile   atomic.Pointer[func(*step, half) bool] // has every step while the fault lasts
	sawChildren atomic.Bool
	over        chan struct{} // closes when the fault ends
	end         func()
	judged      chan struct{}
}

func newWave(f *fault, plan Plan, victim *Order) *wave {
	w := &wave{
		Plan: plan, fault: f, victim: victim, turns: map[string]int{},
		over: make(chan struct{}), judged: make(chan struct{}),
	}
	w.end = sync.OnceFunc(func() { close(w.over) })
	return w
}

func (w *wave) nextKey(kind string) string {
	w.turns[kind]++
	return fmt.Sprint(kind, " #", w.turns[kind])
}

func (w *wave) add(s *step) {
	w.steps = append(w.steps, s)
	s.number = len(w.steps)
}

// takesAim is true for one half of one step at most.
func (w *wave) takesAim(s *step, moment half) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.began || w.aims == nil || !w.aims(s, moment) {
		return false
	}
	w.began, w.at, w.moment = true, s, moment
	return true
}

// begin is true for the first caller only.
func (w *wave) begin() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	first := !w.began
	w.began = true
	return first
}

func (w *wave) hasBegun() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.began && !w.untouched
}

// striking is true between a fault's first move and its last. It is false for nil.
func (w *wave) striking() bool {
	if w == nil {
		return false
	}
	select {
	case <-w.over:
		return false
	default:
		return w.hasBegun()
	}
}

// conclude ends a wave whose orders are finished. It is false if the fault has begun since the caller looked.
func (w *wave) conclude(hadBegun bool) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.began != hadBegun {
		return false
	}
	w.began, w.untouched = true, !hadBegun
	return true
}

func (w *wave) lasts(meanwhile func(*step, half) bool) { w.meanwhile.Store(&meanwhile) }

// leave lets a fault hand the campaign something, as it ends.
func (w *wave) leave(finding *Finding, patience time.Duration) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.finding, w.patience = finding, patience
	w.end()
}

func (w *wave) doubt(caveat string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.caveat = caveat
}

func (w *wave) caveats() []string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.DeleteFunc([]string{w.caveat}, func(caveat string) bool { return caveat == "" })
}

func (w *wave) left() (*Finding, time.Duration) {
	if w == nil {
		return nil, 0
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.finding, w.patience
}

// How many attempts an order gets.
const (
	// Attempts are those with no fault, as at the stations.
	Attempts = 3
	// stationAttempts leave room for the campaign's own faults, which also charge whatever the worker has prefetched.
	stationAttempts = 10
	// serviceAttempts last over a minute, in which a pool can find its connections again, or a circuit breaker close.
	serviceAttempts = 40
	outageAttempts  = 8
)

// allow gives a service's orders a short, growing delay too, once they may meet a fault.
func (c *campaign) allow(ctx context.Context, f *fault) error {
	attempts := Attempts
	switch {
	case f != nil && f.attempts > 0:
		attempts = f.attempts
	case c.isThorough() && c.attempts > 0:
		attempts = serviceAttempts
	case f != nil:
		attempts = stationAttempts
	}
	if attempts == c.attempts {
		return nil
	}
	c.attempts = attempts
	if !c.isThorough() || attempts == Attempts {
		return c.retry(ctx, atOnce(attempts))
	}
	longestDelay := int64(2000)
	if attempts == outageAttempts {
		longestDelay = 200
	}
	return c.retry(ctx, policy.Overrides{
		MaxAttempts: new(attempts), DelayMs: new(int64(20)), Multiplier: new(2.0), MaxDelayMs: &longestDelay,
	})
}

// tryWave sends a wave with its fault armed, lets the worker finish, and judges it.
func (c *campaign) tryWave(ctx context.Context, w *wave) (finding *Finding, err error) {
	if err := c.allow(ctx, w.fault); err != nil {
		return nil, err
	}
	defer func() {
		if finding != nil { // What the worker does once the fault lets go would seem to belie the finding.
			c.catchUp()
			c.watch(nil)
		}
		c.disarm()
	}()
	c.arm(w)
	if c.leased != nil && !c.observed.everSubscribed { // Until then its queue may not be there.
		if stuck, err := c.supervise(ctx, func() bool { return c.observed.subscribed }); stuck != nil || err != nil {
			return stuck, err
		}
	}
	f := w.fault
	if f != nil && f.onBroker != nil {
		c.filterBroker(f.onBroker(ctx, c, w))
	}
	if f != nil && f.play != nil {
		if finding, err := f.play(ctx, c, w); finding != nil || err != nil {
			return finding, err
		}
	} else if err := c.send(ctx, w.Plan); err != nil {
		return nil, err
	}
	return c.awaitVerdict(ctx, w)
}

func (c *campaign) arm(w *wave) {
	c.output.mark()
	c.mu.Lock()
	defer c.mu.Unlock()
	c.armed = w
}

// disarm lets go of whatever a fault still holds.
func (c *campaign) disarm() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if w := c.armed; w != nil {
		w.end()
		close(w.judged)
	}
	c.armed, c.onBroker = nil, nil
}

// send puts orders on the queue, or further copies of some.
func (c *campaign) send(ctx context.Context, plan Plan) error {
	c.mu.Lock()
	for _, o := range plan.Orders {
		c.dress(o)
		c.sent = append(c.sent, &sentOrder{Order: o, faultsBefore: c.faults})
	}
	if slices.ContainsFunc(plan.Orders, func(o *Order) bool { return o.Kind == Poison }) {
		c.faults += Attempts // Each may fail a batch, whose other orders are then worked again.
	}
	c.mu.Unlock()
	c.observed.expect(len(plan.Sends))
	defer c.holdShowing()()
	began := time.Now()
	var messages []messaging.Message
	var confirms []func() error // Awaited afterwards, so that copies of an order arrive together.
	for _, o := range plan.Sends {
		m := messaging.NewMessage(o.Content)
		messages = append(messages, m)
		confirms = append(confirms, c.Broker.Send(messaging.Outgoing{Message: m, Queue: c.queue(order.Orders)}))
	}
	for i, m := range messages {
		if err := confirms[i](); err != nil {
			return exit.Errorf(exit.CodeOf(err), "An order could not be sent, so the check has no verdict. %w", err)
		}
		confirmed := event.Of(order.Sent(m))
		confirmed.Time = began // The worker may have had it before the receipt came.
		c.log(confirmed)
	}
	return ctx.Err()
}

const poisonBody = "<html><body><h1>502 Bad Gateway</h1>"

// dress makes an order the message that the service expects.
func (c *campaign) dress(o *Order) {
	if c.Body != nil {
		o.Body = bytes.ReplaceAll(c.Body, []byte(BodyPlaceholder), []byte(o.ID))
		if !json.Valid(o.Body) {
			o.Content = o.WithHeader("content-type", "text/plain")
		}
	}
	for name, value := range c.Headers.Headers {
		o.Content = o.WithTypedHeader(name, strings.ReplaceAll(value, BodyPlaceholder, o.ID), c.Headers.Types[name])
	}
	if o.Kind == Poison {
		o.Body = []byte(poisonBody)
	}
}
