package check

import (
	"context"
	"fmt"
	"slices"

	"acklab/internal/broker/policy"
	"acklab/internal/crashtest"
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
		Answer: training.Answer{
			File: "ordering/worker.go", Function: "Handle", Signature: "(kit.SequenceSession, *kit.Event) error",
		},
		Promise: "Each order's events take effect once each, and in sequence, however they arrive, " +
			"whatever crashes or is sent twice. None ends in the DLQ.",
		Run: func(ctx context.Context, r scenario.LaneRun, p ExerciseOptions) error {
			p.Routine = worker.HandleEach(kit.AdaptSequence(p.Course.Apply))
			return r.Consume(ctx, p.Consumer)
		},
		Role: evidence.Consume, faults: []string{crashtest.FailingWork}, play: playOrdering,
		program: asProgram{points: listenerCrashes, play: playListener},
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
func drawEvents(p *crashtest.Planner, arrivals ...[]int) crashtest.Plan {
	var drawn crashtest.Plan
	var events [][]*crashtest.Order // by order
	for _, o := range p.Plan(crashtest.Times(len(arrivals), crashtest.Valid)...).Orders {
		var own []*crashtest.Order
		for _, e := range order.EventsOf(o.ID) {
			content := e.Content(slices.Index(p.Made, o)+1, order.Standard)
			own = append(own, &crashtest.Order{Content: content, ID: e.BusinessID(), Name: o.Name + "'s " + e.Name(), Sends: 1})
		}
		drawn.Orders, events = append(drawn.Orders, own...), append(events, own)
	}
	for turn := range len(arrivals[0]) {
		for i, sequence := range arrivals {
			drawn.Sends = append(drawn.Sends, events[i][sequence[turn]-1])
		}
	}
	return drawn
}

// eventSteps are those that every event passes. How often one comes back depends on the clock,
// so a crash is aimed at a step of an event, and not at the point with some number.
var eventSteps = []messaging.Step{messaging.AfterReceive, messaging.AfterWork, messaging.AfterConfirm}

func playOrdering(ctx context.Context, t *trial) error {
	p := crashtest.NewPlanner(t.seed)
	drawn := drawEvents(p, shippedOvertakes, paidOvertakes)
	if err := t.Retry(ctx, patientRetries); err != nil {
		return err
	}
	var points []event.Point
	for _, o := range drawn.Orders {
		for _, step := range eventSteps {
			points = append(points, event.Point{Point: string(step), Order: o.Label(order.Name)})
			if len(points) == t.Point {
				t.crashFlag = " --crash-on " + StepOf(step, o.ID)
			}
		}
	}
	err := t.applyEvents(ctx, drawn)
	if err != nil || t.Trial != crashtest.Clean {
		return err
	}
	t.points = points
	// A third order comes backwards, and each event of the others again, now that its order is complete.
	return t.applyEvents(ctx, crashtest.PlanOf(append(drawEvents(p, backwards).Sends, drawn.Orders...)...))
}

// StepOf names one step of one message, as `lab exercise --crash-on` takes it.
func StepOf(step messaging.Step, businessID string) string { return string(step) + ":" + businessID }

func (t *trial) applyEvents(ctx context.Context, drawn crashtest.Plan) error {
	if err := t.Send(ctx, order.Orders, drawn); err != nil {
		return err
	}
	if err := t.work(ctx, order.Orders, func(start int) string {
		if start == 0 && t.Trial == crashtest.FailingWork {
			return "exercise ordering --fail-each"
		}
		return "exercise ordering"
	}); err != nil {
		return err
	}
	return t.judgeEvents(ctx, drawn)
}

func (t *trial) judgeEvents(ctx context.Context, drawn crashtest.Plan) error {
	seen, err := t.observe(ctx, drawn.Orders)
	if err != nil {
		return err
	}
	entries, err := ledger.Read(t.Box.Home, t.Lane.Namespace)
	if err != nil {
		return err
	}
	for i, entry := range entries { // First, since an event that overtakes can make another look like a repeat.
		e, _ := order.ParseEvent(entry.BusinessID)
		for _, earlier := range order.EventsOf(e.OrderID)[:e.Sequence-1] {
			if !slices.ContainsFunc(entries[:i], func(entry ledger.Entry) bool {
				return entry.BusinessID == earlier.BusinessID()
			}) {
				text := fmt.Sprintf("%s's %s took effect before its %s.", entry.Name, e.Name(), earlier.Name())
				return &crashtest.Finding{Problem: OutOfOrder, Text: text, Hint: 1, About: entry.BusinessID}
			}
		}
	}
	for _, o := range drawn.Orders {
		if finding := judgeEvent(o, seen.fates[o.ID]); finding != nil {
			finding.Text, finding.About = o.Name+finding.Text, o.ID
			return finding
		}
	}
	return nil
}

// OutOfOrder is an event that took effect before an earlier one of its order.
const OutOfOrder crashtest.Problem = "out-of-order"

func judgeEvent(o *crashtest.Order, f crashtest.Fate) *crashtest.Finding {
	switch (crashtest.Promise{Once: true}).Judge(o, f) {
	case crashtest.Doubled:
		return crashtest.Found(crashtest.Doubled, 2,
			" took effect %d times: it was sent twice, or came back after a crash.", f.Effects)
	case crashtest.Stuck:
		return crashtest.Found(crashtest.Stuck, 0, " was never finished: it is still on the queue.")
	case crashtest.Dead:
		if f.Effects > 0 {
			return crashtest.Found(crashtest.Dead, 2,
				" took effect, and yet it or its repeat was given back until it reached the DLQ. A repeat must be committed.")
		}
		return crashtest.Found(crashtest.Dead, 1,
			" was given back until it reached the DLQ, although its turn had come. Only the ledger remembers across a crash.")
	case crashtest.Lost:
		return crashtest.Found(crashtest.Lost, 1,
			" was lost: it was committed without taking effect. An event that is early, or whose work fails, must go back.")
	}
	return nil
}
