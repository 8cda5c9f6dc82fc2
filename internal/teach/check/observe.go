package check

import (
	"context"
	"slices"

	"acklab/internal/broker/policy"
	"acklab/internal/event"
	"acklab/internal/host/sandbox"
	"acklab/internal/messaging"
	"acklab/internal/shop/evidence"
	"acklab/internal/shop/order"
)

// stage is a lane on a throwaway broker.
type stage struct {
	box    *sandbox.Sandbox
	lane   order.Lane
	broker messaging.Broker
}

func (t *stage) connect(ctx context.Context) (messaging.Broker, error) {
	endpoint, err := t.box.Endpoint()
	if err != nil {
		return nil, err
	}
	return order.Connect(ctx, endpoint)
}

// allow gives each order so many attempts, with no delay, and makes the queues.
func (t *stage) allow(ctx context.Context, attempts int) error {
	if err := t.broker.SetOverrides(ctx, t.lane.Scope(), policy.Overrides{MaxAttempts: new(attempts), DelayMs: new(int64(0))}); err != nil {
		return err
	}
	return t.broker.Provision(ctx, t.lane.Queue(order.Orders))
}

// send puts the orders on a queue, logging each as evidence.
func (t *stage) send(ctx context.Context, target order.Target, drawn plan) error {
	recorder := evidence.Record(t.box.Home, t.lane, evidence.Produce, true, ignoreWarning)
	defer recorder.Close()
	var messages []messaging.Message
	for _, o := range drawn.sends {
		messages = append(messages, messaging.NewMessage(o.Content))
	}
	return messaging.NewSession(t.broker, recorder.Add, messaging.Options{}).Produce(ctx, t.lane.Queue(target), slices.Values(messages), order.Sent)
}

// facts are what the broker holds and what the workers logged, by business ID.
type facts struct {
	held    map[order.Target]map[string][]messaging.Stored
	stories map[string]evidence.Order
}

// observe gathers the facts. An order that was not placed is a finding.
func (t *trial) observe(ctx context.Context, placed []*planned) (seen facts, err error) {
	seen.held = map[order.Target]map[string][]messaging.Stored{}
	for _, target := range []order.Target{order.Orders, order.DLQ, order.Errors} {
		if seen.held[target], err = t.list(ctx, target, messaging.AllHeaders); err != nil {
			return seen, err
		}
	}
	if seen.stories, err = t.stories(nil); err != nil {
		return seen, err
	}
	for id := range seen.stories {
		if !slices.ContainsFunc(placed, func(o *planned) bool { return o.id == id }) {
			return seen, found(Altered, 0, "Your code sent an order with the business ID %s, which nobody placed.", event.Quote(id))
		}
	}
	return seen, nil
}

func (f facts) fateOf(o *planned) fate {
	return fate{
		effects: f.stories[o.id].Work, queued: len(f.held[order.Orders][o.id]),
		dead: len(f.held[order.DLQ][o.id]), notices: len(f.held[order.Errors][o.id]),
	}
}

func (t *stage) list(ctx context.Context, target order.Target, depth messaging.Depth) (map[string][]messaging.Stored, error) {
	listing, err := t.broker.List(ctx, t.lane.Queue(target), depth)
	byID := map[string][]messaging.Stored{}
	for _, m := range slices.Concat(listing.Ready, listing.NotReady) {
		id := m.Headers[order.BusinessID]
		byID[id] = append(byID[id], m)
	}
	return byID, err
}

// stories reads the evidence. Without holdings it has each order's steps and counts, but not its state.
func (t *stage) stories(holdings *evidence.Holdings) (map[string]evidence.Order, error) {
	logs := evidence.Logs{Home: t.box.Home, Namespace: t.lane.Namespace}
	if _, err := logs.Read(holdings); err != nil {
		return nil, err
	}
	byID := map[string]evidence.Order{}
	return byID, logs.Each(func(o evidence.Order) error {
		byID[o.BusinessID] = o
		return nil
	})
}

// story is one order's evidence, with its state.
func (t *stage) story(ctx context.Context, id string) (evidence.Order, error) {
	holdings, err := (&evidence.Logs{Home: t.box.Home, Namespace: t.lane.Namespace}).Survey(ctx, t.connect)
	if err != nil {
		return evidence.Order{}, err
	}
	stories, err := t.stories(holdings)
	return stories[id], err
}

func logged(o evidence.Order, kind event.Declared) bool {
	return slices.ContainsFunc(o.Steps, func(step evidence.Step) bool { return step.Is(kind) })
}

// cameBack reports whether the broker counted a second attempt for any of the order's messages.
func cameBack(o evidence.Order) bool {
	return slices.ContainsFunc(o.Steps, func(step evidence.Step) bool {
		return step.Is(event.Receive{}) && event.As[event.Receive](step.Event).Attempt > 1
	})
}

// workedAfterRollback tells a worker that carries on after its rollback from one that works first.
func workedAfterRollback(o evidence.Order) bool {
	if logged(o, event.Commit{}) || logged(o, event.Ack{}) {
		return false
	}
	rollbacks, works := 0, 0
	for _, step := range o.Steps {
		if step.Is(event.Rollback{}) {
			rollbacks++
		}
		if step.Is(event.Work{}) {
			works++
			if works <= rollbacks {
				return true
			}
		}
	}
	return false
}

// ignoreWarning drops the news that evidence cannot be written: no verdict can then be a pass.
func ignoreWarning(string, ...any) {}
