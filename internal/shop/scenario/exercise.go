package scenario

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
)

// ConsumeBatch receives up to o.Count orders in individual mode, and hands them all to the course's handler.
func (r Run) ConsumeBatch(ctx context.Context, o ConsumeOptions) error {
	o.Session.Mode, o.Drain = messaging.Individual, true
	return r.work(ctx, o, func(worker *kit.Worker) error {
		deliveries, err := r.receiveAll(ctx, worker.Session, o)
		if err != nil {
			return err
		}
		return worker.RunBatch(ctx, r.Course.HandleBatch, deliveries)
	})
}

// The business IDs that SendWithOptions gives.
const (
	TheOrder = "the-order"
	TheQuote = "the-quote"
)

// SendWithOptions sends an order and then a quote, each as the course's answer says.
func (r Run) SendWithOptions(ctx context.Context) error {
	var chosen [2]kit.Delivery
	if err := kit.Guard(func() error {
		chosen[0], chosen[1] = r.Course.Options()
		return nil
	}); err != nil {
		return err
	}
	// A SEND shows when its message expires, which is not quite what was asked for.
	emit, lifetimes := r.Emit, map[string]time.Duration{TheOrder: chosen[0].TimeToLive, TheQuote: chosen[1].TimeToLive}
	r.Emit = func(e event.Event) {
		if lifetime := lifetimes[e.Get(order.BusinessID)]; e.Name == "SEND" && lifetime > 0 {
			e = e.With("ttlMs", lifetime.Milliseconds())
		}
		emit(e)
	}
	var messages []messaging.Message
	for i, id := range []string{TheOrder, TheQuote} {
		d := chosen[i]
		if d.Priority < 0 || d.Priority > 9 || (d.TimeToLive != 0 && d.TimeToLive < time.Millisecond) {
			return fmt.Errorf("%s has priority %d and a time to live of %v. Give a priority from 0 to 9, "+
				"and a time with its unit, such as 2 * time.Second.", id, d.Priority, d.TimeToLive)
		}
		options := ProduceOptions{NonPersistent: !d.Persistent, Priority: d.Priority, TTL: d.TimeToLive}
		messages = append(messages, options.message(order.New(id, i+1, order.Standard)))
	}
	return r.session(messaging.Options{}).Produce(ctx, r.Lane.Queue(order.Orders), slices.Values(messages))
}

// ApplyPolicy makes the course's answer the policy of the namespace.
func (r Run) ApplyPolicy(ctx context.Context) error {
	var chosen kit.Policy
	if err := kit.Guard(func() error {
		chosen = r.Course.Policy()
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
	return ChangePolicy(ctx, r.Broker, r.Home, policy.Scope{Namespace: r.Lane.Namespace}, func(policy.Overrides) policy.Overrides { return overrides })
}
