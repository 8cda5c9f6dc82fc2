package evidence

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"acklab/internal/event"
	"acklab/internal/messaging"
	"acklab/internal/order"
)

// Holdings are what the broker has of a namespace now.
type Holdings struct {
	Queues map[string]messaging.Counts

	places map[string][]place // by business ID
	ids    []string           // in the order found
}

type place struct {
	target order.Target
	name   string // order-N
}

// Survey lists every queue of the namespace. It makes none, and disturbs nothing.
func Survey(ctx context.Context, connect messaging.Connect, namespace order.Namespace) (*Holdings, error) {
	admin, err := connect(ctx)
	if err != nil {
		return nil, err
	}
	defer admin.Close()
	queues, err := admin.Queues(ctx, func(lane order.Lane) bool { return lane.Namespace == namespace })
	if err != nil {
		return nil, err
	}
	h := &Holdings{Queues: queues, places: map[string][]place{}}
	// Backwards, orders come first: a message that dies meanwhile is then seen twice rather than never.
	for _, queue := range slices.Backward(slices.Sorted(maps.Keys(queues))) {
		listing, err := admin.List(ctx, queue, messaging.AllHeaders)
		if err != nil {
			return nil, err
		}
		h.Queues[queue] = listing.Counts
		_, target, _ := order.ParseQueue(queue)
		for _, m := range slices.Concat(listing.Ready, listing.NotReady) {
			id := cmp.Or(m.Headers[order.BusinessID], event.Unknown)
			if len(h.places[id]) == 0 {
				h.ids = append(h.ids, id)
			}
			h.places[id] = append(h.places[id], place{target, m.Headers[order.Name]})
		}
	}
	return h, nil
}

func (h *Holdings) has(businessID string, target order.Target) bool {
	return slices.ContainsFunc(h.places[businessID], func(p place) bool { return p.target == target })
}
