//go:build full

package brokers_test

import (
	"context"
	"fmt"
	"slices"
	"time"

	"acklab/exercises/deadletters"
	"acklab/internal/broker/policy"
	"acklab/internal/driver/drivertest"
	"acklab/internal/e2e"
	"acklab/internal/kit"
	"acklab/internal/messaging"
	"acklab/internal/shop/order"
	"acklab/internal/shop/worker"
	"acklab/internal/station/scenario"
)

func pick[T any](p *player, choices ...T) T { return choices[p.random.IntN(len(choices))] }

func (p *player) oneIn(n int) bool { return p.random.IntN(n) == 0 }

// step runs one random command. None waits for a timeout, so a slow machine changes nothing.
func (p *player) step() {
	steps := []func(){p.produce, p.browse, p.changePolicy}
	if p.ready > 0 {
		steps = append(steps, slices.Repeat([]func(){p.consume}, 6)...)
	} else {
		steps = append(steps, p.produce, p.produce, p.produce)
	}
	if len(p.letters) > 0 {
		steps = append(steps, p.replay, p.replay)
	}
	pick(p, steps...)()
}

// changePolicy picks a delay of nothing or for ever: any other would race with the next step.
func (p *player) changePolicy() {
	attempts := pick(p, 1, 2, 2, 3, 3, 99)
	if p.ready > 0 { // The engines differ over a message that is already past a lowered limit.
		attempts = max(attempts, p.attempts)
	}
	p.attempts = attempts
	overrides := drivertest.Retries(attempts, pick[time.Duration](p, 0, 0, 0, 0, drivertest.Never))
	overrides.Discard = new(p.oneIn(6))
	p.note("$ policy %+v", policy.Resolve(overrides))
	p.SetPolicy(overrides)
}

func (p *player) produce() {
	p.batches++
	o := scenario.ProduceOptions{
		Count: 1 + p.random.IntN(4), ID: fmt.Sprint("b", p.batches), Invalid: p.random.IntN(4),
		Priority:      pick(p, 4, 4, 4, 0, 9),
		NonPersistent: p.oneIn(4), Transacted: p.oneIn(3), Rollback: p.oneIn(8),
	}
	p.note("$ produce %+v", o)
	p.command(func(r scenario.LaneRun, ctx context.Context) error { return r.Produce(ctx, o) })
}

func (p *player) consume() {
	o := scenario.Consumer{Intake: scenario.Intake{Count: 1 + p.random.IntN(min(p.ready, 4)), Timeout: e2e.Patience}}
	o.Session.Mode = pick(p, messaging.Transacted, messaging.Transacted, messaging.Transacted,
		messaging.Auto, messaging.DupsOK, messaging.Client, messaging.Individual)
	switch o.Session.Mode {
	case messaging.Transacted, messaging.DupsOK:
		o.Session.Batch = 1 + p.random.IntN(3)
	case messaging.Auto:
		o.Session.Listener = p.oneIn(2)
	default:
		if p.oneIn(3) {
			o.Session.AckTimeout = drivertest.Never // It never falls due, but makes each delivery Independent.
		}
	}
	o.Routine = worker.HandleEach(worker.Stock{Validate: true}.Handle)
	if o.Session.Mode == messaging.Transacted {
		o.Routine = worker.HandleEach(kit.Adapt(deadletters.Handle))
	}
	var crash []messaging.Step
	switch p.random.IntN(7) {
	case 0:
		o.Conditions.FailAll = true
	case 1:
		o.Conditions.FailFirst = 1 + p.random.IntN(2)
	case 2:
		o.Routine = worker.Routine{}
	case 3, 4:
		crash = pick(p, []messaging.Step{messaging.AfterReceive}, []messaging.Step{messaging.AfterWork, messaging.OnFailure})
		o.Session.CrashAt = func(at messaging.Point) bool {
			return at.Received == o.Intake.Count && slices.Contains(crash, at.Step)
		}
	}
	p.note("$ consume count=%d %s batch=%d listener=%v alone=%v noAck=%v crash=%q %+v",
		o.Intake.Count, o.Session.Mode, o.Session.Batch, o.Session.Listener, o.Session.AckTimeout > 0,
		o.Routine.OnEach == nil, crash, o.Conditions)
	p.command(func(r scenario.LaneRun, ctx context.Context) error { return r.Consume(ctx, o) })
}

func (p *player) browse() {
	o := scenario.BrowseOptions{Target: pick(p, order.Orders, order.DLQ)}
	o.Body = p.oneIn(2)
	if p.shuffled {
		o.Target = order.Orders
	}
	p.note("$ browse %+v", o)
	p.command(func(r scenario.LaneRun, ctx context.Context) error { return r.Browse(ctx, o) })
}

func (p *player) replay() {
	o := scenario.ReplayOptions{Count: 1, Timeout: e2e.Patience}
	if !p.oneIn(4) {
		o.Repair = kit.Adapt(deadletters.Replay)
	}
	switch {
	case p.shuffled || p.oneIn(3):
		o.ID = pick(p, p.letters...)
	case p.oneIn(2):
		o.All = true
	default:
		o.Count += p.random.IntN(len(p.letters))
	}
	run := func() {
		p.note("$ replay count=%d all=%v id=%q dryRun=%v rollback=%v repair=%v crash=%v",
			o.Count, o.All, o.ID, o.DryRun, o.Rollback, o.Repair != nil, o.CrashAt != nil)
		p.command(func(r scenario.LaneRun, ctx context.Context) error { return r.Replay(ctx, o) })
	}
	switch p.random.IntN(5) {
	case 0:
		o.DryRun = true
	case 1:
		o.Rollback = true
	case 2:
		// Only Artemis shows the copy before the rerun, so the engines are compared after it.
		o.CrashAt = func(at messaging.Point) bool { return at.Step == messaging.AfterSend }
		run()
		o.CrashAt, o.Count = nil, 1
	}
	run()
}
