package check

import (
	"context"
	"fmt"
	"slices"

	"acklab/internal/broker/policy"
	"acklab/internal/event"
	"acklab/internal/kit"
	"acklab/internal/messaging"
	"acklab/internal/shop/evidence"
	"acklab/internal/shop/ledger"
	"acklab/internal/shop/order"
	"acklab/internal/shop/worker"
	"acklab/internal/station/scenario"
	"acklab/internal/teach/training"
)

func orderingExercise() Exercise {
	return Exercise{
		Name: "ordering", Part: MainPart, Scenario: order.Ordering,
		Answer:  training.Answer{File: "ordering/worker.go", Function: "Handle", Signature: "(kit.SequenceSession, *kit.Event) error"},
		Promise: "Each order's events take effect once each, and in sequence, however they arrive, whatever crashes or is sent twice. None ends in the DLQ.",
		Run: func(ctx context.Context, r scenario.Run, p Practice) error {
			p.Routine = worker.HandleEach(kit.AdaptSequence(p.Course.Apply))
			return r.Consume(ctx, p.Consumer)
		},
		Role: evidence.Consume, faults: []string{FailingWork}, play: playOrdering,
	}
}

// patientRetries double the delay, so that even on a busy machine it comes to outlast the rollbacks of all
// early events, and lets the others pass. They add up to over eight seconds.
var patientRetries = policy.Overrides{
	MaxAttempts: new(11), DelayMs: new(int64(20)), Multiplier: new(2.0), MaxDelayMs: new(int64(2000)),
}

// The sequence numbers in which an order's events arrive.
var (
	shippedOvertakes = []int{1, 1, 3, 2}
	paidOvertakes    = []int{2, 1, 3, 1}
	backwards        = []int{3, 2, 1}
)

// drawEvents interleaves orders, one for each of these equally long arrivals.
func (p *planner) drawEvents(arrivals ...[]int) plan {
	var drawn plan
	var events [][]*planned // by order
	for _, o := range p.plan(times(len(arrivals), valid)...).orders {
		var own []*planned
		for _, e := range order.EventsOf(o.id) {
			content := e.Content(slices.Index(p.made, o)+1, order.Standard)
			own = append(own, &planned{Content: content, id: e.BusinessID(), name: o.name + "'s " + e.Name(), sends: 1})
		}
		drawn.orders, events = append(drawn.orders, own...), append(events, own)
	}
	for turn := range len(arrivals[0]) {
		for i, sequence := range arrivals {
			drawn.sends = append(drawn.sends, events[i][sequence[turn]-1])
		}
	}
	return drawn
}

// eventSteps are those that every event passes. How often one comes back depends on the clock,
// so a crash is aimed at a step of an event, and not at the point with some number.
var eventSteps = []messaging.Step{messaging.AfterReceive, messaging.AfterWork, messaging.AfterConfirm}

func playOrdering(ctx context.Context, t *trial) error {
	p := newPlanner(t.seed)
	drawn := p.drawEvents(shippedOvertakes, paidOvertakes)
	if err := t.broker.SetOverrides(ctx, t.lane.Scope(), patientRetries); err != nil {
		return err
	}
	if err := t.broker.Provision(ctx, t.lane.Queue(order.Orders)); err != nil {
		return err
	}
	var points []event.Point
	for _, o := range drawn.orders {
		for _, step := range eventSteps {
			points = append(points, event.Point{Point: string(step), Order: o.Label(order.Name)})
			if len(points) == t.Point {
				t.crashFlag = " --crash-on " + StepOf(step, o.id)
			}
		}
	}
	err := t.applyEvents(ctx, drawn)
	if err != nil || t.Trial != Clean {
		return err
	}
	t.points = points
	// A third order comes backwards, and each event of the others again, now that its order is complete.
	return t.applyEvents(ctx, planOf(append(p.drawEvents(backwards).sends, drawn.orders...)...))
}

// StepOf names one step of one message, as `lab exercise --crash-on` takes it.
func StepOf(step messaging.Step, businessID string) string { return string(step) + ":" + businessID }

func (t *trial) applyEvents(ctx context.Context, drawn plan) error {
	if err := t.send(ctx, order.Orders, drawn); err != nil {
		return err
	}
	if err := t.work(ctx, order.Orders, func(start int) string {
		if start == 0 && t.Trial == FailingWork {
			return "exercise ordering --fail-each"
		}
		return "exercise ordering"
	}); err != nil {
		return err
	}
	seen, err := t.observe(ctx, drawn.orders)
	if err != nil {
		return err
	}
	entries, err := ledger.Read(t.box.Home, t.lane.Namespace)
	if err != nil {
		return err
	}
	for i, entry := range entries { // First, since an event that overtakes can make another look like a repeat.
		e, _ := order.ParseEvent(entry.BusinessID)
		for _, earlier := range order.EventsOf(e.OrderID)[:e.Sequence-1] {
			if !slices.ContainsFunc(entries[:i], func(entry ledger.Entry) bool { return entry.BusinessID == earlier.BusinessID() }) {
				text := fmt.Sprintf("%s's %s took effect before its %s.", entry.Name, e.Name(), earlier.Name())
				return &Finding{Problem: OutOfOrder, Text: text, Hint: 1, about: entry.BusinessID}
			}
		}
	}
	for _, o := range drawn.orders {
		if finding := judgeEvent(o, seen.fateOf(o)); finding != nil {
			finding.Text, finding.about = o.name+finding.Text, o.id
			return finding
		}
	}
	return nil
}

// OutOfOrder is an event that took effect before an earlier one of its order.
const OutOfOrder Problem = "out-of-order"

func judgeEvent(o *planned, f fate) *Finding {
	switch (Promise{Once: true}).judge(o, f) {
	case Doubled:
		return found(Doubled, 2, " took effect %d times: it was sent twice, or came back after a crash.", f.effects)
	case Stuck:
		return found(Stuck, 0, " was never finished: it is still on the queue.")
	case Dead:
		if f.effects > 0 {
			return found(Dead, 2, " took effect, and yet it or its repeat was given back until it reached the DLQ. A repeat must be committed.")
		}
		return found(Dead, 1, " was given back until it reached the DLQ, although its turn had come. Only the ledger remembers across a crash.")
	case Lost:
		return found(Lost, 1, " was lost: it was committed without taking effect. An event that is early, or whose work fails, must go back.")
	}
	return nil
}
