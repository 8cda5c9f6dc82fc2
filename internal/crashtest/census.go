package crashtest

import (
	"context"
	"slices"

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

// census finds each order's fate, by business ID. It reads the broker before the effects: whatever had left
// the broker by then has had its chance to take effect. The caller knows the faults.
func (g *ground) census(
	ctx context.Context, orders []*Order, countEffects func(context.Context) (map[string]int, error),
) (map[string]Fate, error) {
	held := map[order.Target]map[string]int{}
	for _, target := range []order.Target{order.Orders, order.DLQ, order.Errors} {
		counts, err := g.count(ctx, g.queue(target), orders)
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
func (g *ground) count(ctx context.Context, queue string, orders []*Order) (map[string]int, error) {
	listing, err := g.Broker.List(ctx, queue, messaging.AllHeaders)
	labelled := func(m messaging.Stored) bool {
		return slices.ContainsFunc(orders, func(o *Order) bool { return m.Headers[order.BusinessID] == o.ID })
	}
	unlabelled := slices.DeleteFunc(slices.Clone(listing.Ready), labelled)
	if err == nil && len(unlabelled) > 0 && queue != g.queue(order.Orders) {
		listing.Ready, err = g.read(ctx, queue)
	}
	counts := map[string]int{}
	for _, m := range slices.Concat(listing.Ready, listing.NotReady) {
		if labelled(m) {
			counts[m.Headers[order.BusinessID]]++
			continue
		}
		for _, o := range orders {
			if g.mentions(m, o) {
				counts[o.ID]++
			}
		}
	}
	return counts, err
}

// read returns a queue's ready messages, with their bodies.
func (g *ground) read(ctx context.Context, queue string) (messages []messaging.Stored, err error) {
	_, err = g.Broker.Scan(ctx, messaging.ScanOptions{Queue: queue, Bodies: true}, func(m messaging.Stored) error {
		messages = append(messages, m)
		return nil
	})
	return messages, err
}

func (g *ground) mentions(m messaging.Stored, o *Order) bool {
	for _, value := range m.Headers {
		if g.idForm.holds([]byte(value), o.ID) {
			return true
		}
	}
	return g.idForm.holds(m.Body, o.ID)
}
