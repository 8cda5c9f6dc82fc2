package scenario

import (
	"context"

	"acklab/internal/messaging"
	"acklab/internal/shop/order"
	"acklab/internal/shop/outbox"
)

// PlaceOptions are the flags of outbox place.
type PlaceOptions struct {
	Count int
	ID    string
	Way   outbox.Way
	Crash messaging.Step // of the last order; "" for none
}

// Place saves orders in the shop's database, and announces them in the chosen way.
func (r LaneRun) Place(ctx context.Context, o PlaceOptions) error {
	var orders []messaging.Content
	for number, id := range (ProduceOptions{Count: o.Count, ID: o.ID}).businessIDs() {
		orders = append(orders, order.New(id, number, order.Standard))
	}
	last := orders[len(orders)-1].Label(order.BusinessID)
	crashAt := func(p messaging.Point) bool { return p.Step == o.Crash && p.Delivery.Label(order.BusinessID) == last }
	return r.inShop(crashAt, func(shop outbox.Shop) error { return shop.Place(ctx, o.Way, orders) })
}

// RelayOptions are the flags of outbox relay.
type RelayOptions struct {
	Relay   func(*outbox.Pass) error
	Failing outbox.FailingSends
	CrashAt messaging.CrashPlan
}

// Relay announces the orders that wait in the shop's outbox.
func (r LaneRun) Relay(ctx context.Context, o RelayOptions) error {
	return r.inShop(o.CrashAt, func(shop outbox.Shop) error { return shop.Relay(ctx, o.Relay, o.Failing) })
}

func (r LaneRun) inShop(crashAt messaging.CrashPlan, action func(outbox.Shop) error) error {
	store, err := outbox.Open(r.Home, r.Lane.Namespace)
	if err != nil {
		return err
	}
	defer store.Close()
	return action(outbox.Shop{Store: store, Broker: r.Broker, Lane: r.Lane, Emit: r.Emit, CrashAt: crashAt, Die: r.Die})
}
