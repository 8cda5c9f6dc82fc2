package crashtest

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

// Stage is a lane on a throwaway lab home's broker.
type Stage struct {
	Box    *sandbox.Sandbox
	Lane   order.Lane
	Broker messaging.Broker
}

func (s *Stage) ground() *ground { return &ground{Lane: s.Lane, Broker: s.Broker} }

// Connect opens another connection to the broker.
func (s *Stage) Connect(ctx context.Context) (messaging.Broker, error) {
	return connect(ctx, s.Box)
}

func connect(ctx context.Context, box *sandbox.Sandbox) (messaging.Broker, error) {
	endpoint, err := box.Endpoint()
	if err != nil {
		return nil, err
	}
	return order.Connect(ctx, endpoint)
}

// Allow gives each order so many attempts, with no delay, and makes the queues.
func (s *Stage) Allow(ctx context.Context, attempts int) error { return s.Retry(ctx, atOnce(attempts)) }

// Retry gives the orders these settings, and makes the queues.
func (s *Stage) Retry(ctx context.Context, settings policy.Overrides) error {
	return s.ground().retry(ctx, settings)
}

// Census finds each order's fate, by business ID.
func (s *Stage) Census(
	ctx context.Context, orders []*Order, countEffects func(context.Context) (map[string]int, error),
) (map[string]Fate, error) {
	return s.ground().census(ctx, orders, countEffects)
}

// Send puts the orders on a queue, logging each as evidence.
func (s *Stage) Send(ctx context.Context, target order.Target, drawn Plan) error {
	recorder := evidence.Record(s.Box.Home, s.Lane, evidence.Produce, true, IgnoreWarning)
	defer recorder.Close()
	var messages []messaging.Message
	for _, o := range drawn.Sends {
		messages = append(messages, messaging.NewMessage(o.Content))
	}
	return messaging.NewSession(s.Broker, recorder.Add, messaging.Options{}).
		Produce(ctx, s.Lane.Queue(target), slices.Values(messages), order.Sent)
}

// List returns a queue's messages, by business ID.
func (s *Stage) List(
	ctx context.Context, target order.Target, depth messaging.Depth,
) (map[string][]messaging.Stored, error) {
	listing, err := s.Broker.List(ctx, s.Lane.Queue(target), depth)
	byID := map[string][]messaging.Stored{}
	for _, m := range slices.Concat(listing.Ready, listing.NotReady) {
		id := m.Headers[order.BusinessID]
		byID[id] = append(byID[id], m)
	}
	return byID, err
}

// Stories reads the evidence. Without holdings it has each order's steps and counts, but not its state.
func (s *Stage) Stories(holdings *evidence.Holdings) (map[string]evidence.Order, error) {
	logs := evidence.Logs{Home: s.Box.Home, Namespace: s.Lane.Namespace}
	if _, err := logs.Read(holdings); err != nil {
		return nil, err
	}
	byID := map[string]evidence.Order{}
	return byID, logs.Each(func(o evidence.Order) error {
		byID[o.BusinessID] = o
		return nil
	})
}

// Story is one order's evidence, with its state.
func (s *Stage) Story(ctx context.Context, id string) (evidence.Order, error) {
	holdings, err := (&evidence.Logs{Home: s.Box.Home, Namespace: s.Lane.Namespace}).Survey(ctx, s.Connect)
	if err != nil {
		return evidence.Order{}, err
	}
	stories, err := s.Stories(holdings)
	return stories[id], err
}

// Illustrate gives a finding the timeline of the order that it is about, if any.
func (s *Stage) Illustrate(ctx context.Context, finding *Finding) error {
	if finding == nil || finding.About == "" {
		return nil
	}
	story, err := s.Story(ctx, finding.About)
	finding.Timeline = story.Draw()
	return err
}

// Logged reports whether the order has a step of that kind.
func Logged(o evidence.Order, kind event.Declared) bool {
	return slices.ContainsFunc(o.Steps, func(step evidence.OrderStep) bool { return step.Is(kind) })
}

// cameBack reports whether the broker counted a second attempt for any of the order's messages.
func cameBack(o evidence.Order) bool {
	return slices.ContainsFunc(o.Steps, func(step evidence.OrderStep) bool {
		return step.Is(event.Receive{}) && event.As[event.Receive](step.Event).Attempt > 1
	})
}

// WorkedAfterRollback tells a worker that carries on after its rollback from one that works first.
func WorkedAfterRollback(o evidence.Order) bool {
	if Logged(o, event.Commit{}) || Logged(o, event.Ack{}) {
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

// IgnoreWarning drops the news that evidence cannot be written: no verdict can then be a pass.
func IgnoreWarning(string, ...any) {}
