package kit

import (
	"cmp"
	"context"

	"acklab/internal/messaging"
)

// RunBatch calls the handler on several deliveries of a session in individual mode.
func (w *Worker) RunBatch(ctx context.Context, handle func(BatchSession, []*Order) error, deliveries []*messaging.Delivery) error {
	t := batchTurn{&turn{Worker: w, ctx: ctx}}
	var orders []*Order
	for _, d := range deliveries {
		orders = append(orders, newOrder(d))
	}
	err := Guard(func() error {
		if err := handle(t, orders); err != nil {
			return handlerError{err, "To leave an order and go on with the next, use continue."}
		}
		return nil
	})
	return cmp.Or(t.fatal, err)
}

type batchTurn struct{ *turn }

func (t batchTurn) Work(o *Order) error {
	t.deliveries++
	err := o.Validate()
	if err == nil {
		err = t.turn.Work(o)
	}
	if err != nil {
		return cmp.Or(t.do(func() error { return t.Session.Fail(o.delivery, err.Error()) }), err)
	}
	return nil
}

func (t batchTurn) Acknowledge(o *Order) error {
	return t.do(func() error { return t.Session.Succeed(o.delivery) })
}
