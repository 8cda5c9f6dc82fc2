package crashtest

import (
	"bytes"
	"context"

	"acklab/internal/messaging"
	"acklab/internal/shop/order"
)

// Fate is what became of one order, once its worker had finished.
type Fate struct {
	Effects       int    // times that its work took effect
	Unreached     string // where it has no effect, though every clean order has; "" for nowhere
	Announcements int    // messages about it on the output queue
	Notices       int    // messages about it on the errors queue
	Dead          int    // its messages in the DLQ
	Queued        int    // its messages still on the orders queue
	Faults        int    // that may have hidden a finished delivery from the broker
}

// Census finds each order's fate, by business ID. It reads the broker before the effects: whatever had left
// the broker by then has had its chance to take effect. The caller knows the faults.
func (s *Stage) Census(
	ctx context.Context, orders []*Order, countEffects func(context.Context) (map[string]int, error),
) (map[string]Fate, error) {
	held := map[order.Target]map[string]int{}
	for _, target := range []order.Target{order.Orders, order.DLQ, order.Errors} {
		counts, err := s.count(ctx, target, orders)
		if err != nil {
			return nil, err
		}
		held[target] = counts
	}
	effects, err := countEffects(ctx)
	fates := map[string]Fate{}
	for _, o := range orders {
		fates[o.ID] = Fate{
			Effects: effects[o.ID],
			Queued:  held[order.Orders][o.ID], Dead: held[order.DLQ][o.ID], Notices: held[order.Errors][o.ID],
		}
	}
	return fates, err
}

// count counts a queue's messages by order. One that the worker wrote may have its business ID only in its body.
func (s *Stage) count(ctx context.Context, target order.Target, orders []*Order) (map[string]int, error) {
	byID, err := s.List(ctx, target, messaging.AllHeaders)
	if err == nil && len(byID[""]) > 0 && target != order.Orders {
		byID, err = s.List(ctx, target, messaging.ReadyBodies)
	}
	counts := map[string]int{}
	for _, o := range orders {
		counts[o.ID] = len(byID[o.ID])
		for _, m := range byID[""] {
			if bytes.Contains(m.Body, []byte(o.ID)) {
				counts[o.ID]++
			}
		}
	}
	return counts, err
}
