package check

import (
	"context"
	"fmt"
	"slices"
	"time"

	"acklab/internal/broker/policy"
	"acklab/internal/event"
	"acklab/internal/kit"
	"acklab/internal/messaging"
	"acklab/internal/shop/order"
	"acklab/internal/shop/worker"
	"acklab/internal/station/scenario"
)

// ExerciseOptions is one run of `lab exercise`.
type ExerciseOptions struct {
	scenario.Consumer // with no routine
	Course            kit.Course
	Batch             int
	FailAfter         int // a relay's sends that go well before any fails
}

func runHandler(pick func(kit.Course) kit.Handler) func(context.Context, scenario.LaneRun, ExerciseOptions) error {
	return func(ctx context.Context, r scenario.LaneRun, p ExerciseOptions) error {
		p.Routine = worker.HandleEach(kit.Adapt(pick(p.Course)))
		return r.Consume(ctx, p.Consumer)
	}
}

func runBatch(ctx context.Context, r scenario.LaneRun, p ExerciseOptions) error {
	p.Intake.Count, p.Session.Mode, p.Routine = p.Batch, messaging.Individual, kit.AdaptBatch(p.Course.HandleBatch)
	return r.Consume(ctx, p.Consumer)
}

func runReplay(ctx context.Context, r scenario.LaneRun, p ExerciseOptions) error {
	return r.Replay(ctx, scenario.ReplayOptions{
		All: true, Timeout: p.Intake.Timeout, CrashAt: p.Session.CrashAt, Repair: kit.Adapt(p.Course.Replay),
	})
}

// The business IDs that runOptions gives.
const (
	theOrder = "the-order"
	theQuote = "the-quote"
)

// runOptions sends an order and then a quote, each as the course's answer says.
func runOptions(ctx context.Context, r scenario.LaneRun, p ExerciseOptions) error {
	var chosen [2]kit.Delivery
	if err := kit.Guard(func() error {
		chosen[0], chosen[1] = p.Course.Options()
		return nil
	}); err != nil {
		return err
	}
	var messages []messaging.Message
	for i, id := range []string{theOrder, theQuote} {
		d := chosen[i]
		if d.Priority < 0 || d.Priority > 9 || (d.TimeToLive != 0 && d.TimeToLive < time.Millisecond) {
			return fmt.Errorf("%s has priority %d and a time to live of %v. Give a priority from 0 to 9, "+
				"and a time with its unit, such as 2 * time.Second.", id, d.Priority, d.TimeToLive)
		}
		m := messaging.NewMessage(order.New(id, i+1, order.Standard))
		m.Persistent, m.Priority = d.Persistent, d.Priority
		if d.TimeToLive > 0 {
			m.Expires = time.Now().Add(d.TimeToLive)
		}
		messages = append(messages, m)
	}
	// A SEND shows when its message expires, which is not quite what was asked for.
	announce := func(m messaging.Message) event.Declared {
		sent := order.Sent(m).(event.Send)
		sent.TimeToLive = map[string]kit.Delivery{theOrder: chosen[0], theQuote: chosen[1]}[sent.BusinessID].TimeToLive
		return sent
	}
	return messaging.NewSession(r.Broker, r.Emit, messaging.Options{}).
		Produce(ctx, r.Lane.Queue(order.Orders), slices.Values(messages), announce)
}

// runPolicy makes the course's answer the policy of the namespace.
func runPolicy(ctx context.Context, r scenario.LaneRun, p ExerciseOptions) error {
	var chosen kit.Policy
	if err := kit.Guard(func() error {
		chosen = p.Course.Policy()
		return nil
	}); err != nil {
		return err
	}
	overrides := policy.Overrides{MaxAttempts: &chosen.MaxAttempts, DelayMs: new(chosen.Delay.Milliseconds())}
	if chosen.Multiplier != 0 {
		overrides.Multiplier = &chosen.Multiplier
	}
	if chosen.MaxDelay != 0 {
		overrides.MaxDelayMs = new(chosen.MaxDelay.Milliseconds())
	}
	if err := overrides.Check(); err != nil {
		return fmt.Errorf("No broker can follow this policy: %w. Change it, and run this again.", err)
	}
	if chosen.Delay%time.Millisecond != 0 || chosen.MaxDelay%time.Millisecond != 0 {
		return fmt.Errorf("The delay is %v and the maximum %v, but brokers count milliseconds. "+
			"Give each time its unit, as in 200 * time.Millisecond.", chosen.Delay, chosen.MaxDelay)
	}
	return setPolicy(ctx, r, overrides)
}

func setPolicy(ctx context.Context, r scenario.LaneRun, overrides policy.Overrides) error {
	namespace := order.Lane{Namespace: r.Lane.Namespace}
	if err := scenario.ChangePolicy(ctx, r.Broker, r.Home, namespace, func(policy.Overrides) policy.Overrides {
		return overrides
	}); err != nil {
		return err
	}
	return r.ShowPolicy(ctx, namespace)
}
