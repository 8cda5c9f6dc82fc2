package crashtest

import (
	"context"
	"fmt"
	"slices"
	"time"

	"acklab/internal/event"
	"acklab/internal/shop/evidence"
	"acklab/internal/shop/order"
)

// Play plays one trial, or the next point of one that sweeps.
func (c *campaign) Play(ctx context.Context, trial *Outcome, watch func(line string)) (err error) {
	c.watch(watch)
	f := trial.fault
	switch {
	case f == nil:
		err = c.playClean(ctx, trial)
	case c.isThorough() && c.failed[f.trial]: // Its other points would only say the same again.
		*trial = Outcome{}
	case f.unless != nil && f.unless(c) != "":
		trial.Skipped = f.unless(c)
	default:
		err = c.playFault(ctx, trial)
	}
	if err == nil && trial.Finding != nil {
		c.illustrate(trial.Finding)
		c.failed[trial.Trial], trial.sweeps = true, false
	}
	if f == nil || err != nil || !c.isThorough() {
		return err
	}
	if trial.Finding != nil || f.point == "burst" {
		c.stopSecond()
	}
	if trial.Finding != nil {
		trial.afresh = true
		return c.startAfresh(ctx)
	}
	return c.noteLateEffects(ctx)
}

// sweep is how far a fault with many points has come.
type sweep struct {
	struck map[string]bool
	class  int // of validClasses; the next takes over once an order of this one has finished untouched
}

// mostPoints ends a sweep over a link whose chatter cannot be told from work.
const mostPoints = 60

func (c *campaign) playFault(ctx context.Context, trial *Outcome) error {
	f := trial.fault
	if f.aim < everyHalf {
		return c.playPoint(ctx, trial)
	}
	if c.sweeps[f] == nil {
		c.sweeps[f] = &sweep{struck: map[string]bool{}}
	}
	sw, classes := c.sweeps[f], c.classes(f)
	if len(sw.struck) >= mostPoints {
		trial.Skipped = "its later steps were not tried, since one order makes over 30; an idle link that chatters " +
			"under TLS looks so"
		return nil
	}
	for ; sw.class < len(classes); sw.class++ {
		w := c.planWave(f, sw.class)
		w.aims = func(s *step, moment half) bool { return c.takesTurn(f, sw, s, moment) }
		if err := c.playWave(ctx, w, trial); err != nil || trial.Finding != nil {
			return err
		}
		if !w.hasBegun() {
			continue
		}
		trial.sweeps = c.onlyPoint == 0
		if sw.class+1 == len(classes) {
			return nil
		}
		again := c.planWave(f, sw.class+1) // The other class may take another way, and never come to this step.
		again.aims = func(s *step, moment half) bool { return s.key == w.at.key && moment == w.moment }
		return c.playWave(ctx, again, trial)
	}
	if len(sw.struck) == 0 {
		trial.Finding = Found(Untried, 0, "No step came for the fault to strike, so the promise is not shown to hold. "+
			"The clean orders had steps; these had none. Run it again with --trial %s, to watch.", f.trial)
	} else {
		*trial = Outcome{}
	}
	return nil
}

// takesTurn picks the first point that the sweep has not struck. With --crash-at it only counts the others.
func (c *campaign) takesTurn(f *fault, sw *sweep, s *step, moment half) bool {
	point := s.place
	switch {
	case f.aim == everyHalf:
		point = s.key + " " + string(moment)
	case moment != f.moment, f.aim == everyEndpoint && !s.atShop, c.habits.namesOrders && !s.named:
		return false
	}
	if sw.struck[point] {
		return false
	}
	sw.struck[point] = true
	return f.trial != Crash || c.countPoint()
}

// countPoint numbers a crash point, and reports whether it is to be played.
func (c *campaign) countPoint() bool {
	c.points++
	return c.onlyPoint == 0 || c.onlyPoint == c.points
}

// classes are those of order that each point is tried on. A service with a message or a link of its own knows none.
func (c *campaign) classes(f *fault) []class {
	knowsClasses := c.Body == nil && len(c.Links) == 0 && (f.trial == Crash || f.trial == FailingWork)
	if !c.isThorough() || knowsClasses {
		return validClasses
	}
	return validClasses[:1]
}

// playPoint plays a fault that has one point. A step that the clean orders had may not come every time.
func (c *campaign) playPoint(ctx context.Context, trial *Outcome) error {
	f := trial.fault
	if f.trial == Crash && c.isThorough() && !c.countPoint() {
		*trial = Outcome{}
		return nil
	}
	for class := range c.classes(f) {
		w := c.planWave(f, class)
		if f.strike != nil {
			w.aims = c.aimOf(f, class)
		}
		if err := c.playWave(ctx, w, trial); err != nil || trial.Finding != nil {
			return err
		}
		for f.aim == lastStep && !w.hasBegun() && c.expectFewerSteps(class) {
			w = c.planWave(f, class)
			w.aims = c.aimOf(f, class)
			if err := c.playWave(ctx, w, trial); err != nil || trial.Finding != nil {
				return err
			}
		}
		switch {
		case w.skipped != "":
			trial.Skipped = w.skipped
		case f.onWrite != nil && !w.hasBegun():
			trial.Skipped = "its event was not seen on its way to the broker, as when another process publishes it"
		case w.hasBegun() || (f.strike == nil && f.onBroker == nil):
		case c.Trails && f.onBroker != nil && f.point == writeDropped:
			trial.Skipped = "it works after its acknowledgement, so no write follows the effect; --link would show its steps"
		default:
			trial.Finding = explainUntried(w)
			return nil
		}
	}
	return nil
}

// expectFewerSteps is for a worker whose orders differ in length. It is false if one step was already too many.
func (c *campaign) expectFewerSteps(class int) bool {
	c.habits.stepsToCount[class]--
	return c.habits.stepsToCount[class] > 0
}

// aimOf takes a step that names the order for the first, where there is one: those before it only prepare.
func (c *campaign) aimOf(f *fault, class int) func(*step, half) bool {
	if f.aim == firstStep {
		return func(s *step, moment half) bool { return moment == f.moment && (s.named || !c.habits.namesOrders) }
	}
	answered, steps := 0, c.habits.stepsToCount[class]
	return func(s *step, moment half) bool {
		if moment == answer && (answered > 0 || s.named || !c.habits.namesOrders) {
			answered++
		}
		return moment == answer && answered == steps
	}
}

// planWave sends the victim once, since a second copy would hide a loss. At the shop it has leaders, and a follower,
// whose acknowledgement may take the victim with it. On a link, no order can be told from another.
func (c *campaign) planWave(f *fault, class int) *wave {
	if f.plan != nil {
		return newWave(f, f.plan(c), nil)
	}
	leaders, followers := 0, f.followers
	if f.strike != nil && len(c.Links) == 0 && !f.mayWait {
		leaders, followers = class, max(followers, 1)
	}
	before := c.planner.Plan(Times(leaders, Valid)...)
	victim := c.planner.order(Valid, validClasses[class])
	victim.MayWait = f.mayWait
	after := c.planner.Plan(Times(followers, Valid)...)
	return newWave(f, PlanOf(slices.Concat(before.Orders, []*Order{victim}, after.Orders)...), victim)
}

// playWave gives the trial its finding, if any, and the place where its fault struck.
func (c *campaign) playWave(ctx context.Context, w *wave, trial *Outcome) (err error) {
	if trial.Finding, err = c.getReady(ctx, w.fault); trial.Finding == nil && err == nil {
		trial.Finding, err = c.tryWave(ctx, w)
	}
	if w.fault.mayWait && w.hasBegun() && trial.Finding == nil && err == nil {
		// What an outage leaves behind, such as an open circuit breaker, must not meet the next fault.
		after := newWave(nil, c.planner.Plan(Valid), nil)
		after.followsOutage = true
		trial.Finding, err = c.tryWave(ctx, after)
	}
	trial.Caveats = append(trial.Caveats, w.caveats()...)
	if w.fault.trial == Crash && c.isThorough() {
		trial.Point = c.points
	}
	if isFirst := trial.Where.Order == ""; w.victim == nil || (!isFirst && trial.Finding == nil) || !w.hasBegun() {
		return err
	}
	if point := w.point(); point != "" || w.at != nil && c.isThorough() {
		trial.Where = event.Point{Point: point, Order: w.victim.Name}
	}
	if w.at != nil && c.isThorough() {
		trial.Step = w.at.String()
	}
	return err
}

// getReady brings the worker to where it waits for an order, with nothing of its start or its last fault under way.
func (c *campaign) getReady(ctx context.Context, f *fault) (*Finding, error) {
	s := &c.observed
	if !c.isThorough() && f.onBroker == nil {
		return nil, nil
	}
	s.expect(0)
	stuck, err := c.supervise(ctx, func() bool {
		return s.subscribed && s.counts.Consumers > 0 && (f.onBroker == nil || time.Since(s.progressed) > quietTime)
	})
	if stuck != nil || err != nil || len(c.Links) == 0 {
		return stuck, err
	}
	if !s.hasWorked { // A pool's set-up is many steps.
		if finding, err := c.tryWave(ctx, newWave(nil, c.planner.Plan(Valid), nil)); finding != nil || err != nil {
			return finding, err
		}
	}
	const quietLinks, longestWait = 120 * time.Millisecond, 2 * time.Second
	_, err = c.waitFor(ctx, longestWait, func() bool {
		c.mu.Lock()
		defer c.mu.Unlock()
		return time.Since(c.habits.lastStep) > quietLinks
	})
	return nil, err
}

// illustrate adds the worker's output, and the order's timeline.
func (c *campaign) illustrate(finding *Finding) {
	var about *Order
	for _, o := range c.orders() {
		if o.ID == finding.About {
			about = o
		}
	}
	finding.Output, finding.FirstError = c.output.String(), c.output.firstError(about)
	if c.isThorough() { // What it printed in an earlier trial would mislead.
		finding.Output = c.output.tailSinceMark()
	}
	if about == nil {
		return
	}
	finding.Story = c.story(about)
	const longest, shown = 200, 30
	if steps := len(finding.Story.Steps); steps > longest {
		finding.Story.Steps = finding.Story.Steps[:shown]
		finding.Text += fmt.Sprintf(" Of its %d steps, the first %d are shown.", steps, shown)
	}
	finding.Story.State, finding.Story.Why = evidence.State(finding.Problem), "as told above"
	finding.Timeline = finding.Story.Draw()
}

// startAfresh leaves the next trial nothing of one that failed.
func (c *campaign) startAfresh(ctx context.Context) error {
	c.first.kill()
	for _, o := range c.sent {
		o.failed = true
	}
	c.observed = supervision{}
	if err := c.Broker.Remove(ctx, []string{c.queue(order.Orders)}, nil); err != nil {
		return err
	}
	c.attempts = stationAttempts // anything but what the next wave needs
	return c.allow(ctx, nil)
}
