package kit

import (
	"context"
	"errors"
	"fmt"

	"acklab/internal/messaging"
	"acklab/internal/shop/order"
	"acklab/internal/shop/worker"
)

// The shop's worker calls exercises through this file. They need nothing of it.

// Worker is the shop's worker, taking the handlers of exercises.
// The lab no longer uses it, but a name that the kit has released stays.
type Worker worker.Worker

// Run calls the handler on one delivery.
func (w *Worker) Run(ctx context.Context, handle Handler, d *messaging.Delivery) error {
	return (*worker.Worker)(w).Handle(ctx, Adapt(handle), d)
}

// RunBatch calls the handler on several deliveries of a session in individual mode.
func (w *Worker) RunBatch(
	ctx context.Context, handle func(BatchSession, []*Order) error, deliveries []*messaging.Delivery,
) error {
	return AdaptBatch(handle).OnAll(ctx, (*worker.Worker)(w), deliveries)
}

// Conditions are what a command's flags do to the work.
type Conditions = worker.Conditions

// Adapt makes a worker's handler of an exercise's.
func Adapt(handle Handler) worker.Handler {
	return func(u *worker.UnitOfWork, d *messaging.Delivery) error {
		return Guard(func() error {
			if err := handle(session{u}, newOrder(d)); err != nil {
				return handlerError(err, "To give an order back and carry on, return session.Rollback(err).")
			}
			if !u.Settled() {
				return errors.New("The handler returned without calling Commit or Rollback. " +
					"Every path through it must end in one of them, or the order just comes back.")
			}
			return nil
		})
	}
}

// AdaptSequence makes a worker's handler of an exercise's for events.
// A message that is no valid event goes back unseen.
func AdaptSequence(handle SequenceHandler) worker.Handler {
	return Adapt(func(s Session, o *Order) error {
		e, isEvent := order.ParseEvent(o.BusinessID)
		if !isEvent || o.Validate() != nil {
			return s.Rollback(ErrInvalidOrder)
		}
		return handle(s.(session), &Event{e.OrderID, e.Name(), e.Sequence, o.delivery})
	})
}

// AdaptBatch makes a worker's routine of an exercise's handler for several deliveries.
func AdaptBatch(handle func(BatchSession, []*Order) error) worker.Routine {
	return worker.Routine{OnAll: func(ctx context.Context, w *worker.Worker, deliveries []*messaging.Delivery) error {
		var orders []*Order
		for _, d := range deliveries {
			orders = append(orders, newOrder(d))
		}
		return w.Do(ctx, nil, func(u *worker.UnitOfWork) error {
			return Guard(func() error {
				if err := handle(batchSession{u}, orders); err != nil {
					return handlerError(err, "To leave an order and go on with the next, use continue.")
				}
				return nil
			})
		})
	}}
}

func handlerError(err error, advice string) error {
	return fmt.Errorf("The handler returned the error %q, which ends the run. %s", err.Error(), advice)
}

func newOrder(d *messaging.Delivery) *Order {
	return &Order{BusinessID: d.Label(order.BusinessID), MessageID: d.ID, delivery: d, draft: d.Content}
}

type session struct{ unit *worker.UnitOfWork }

func (s session) Work(o *Order) error                 { return s.unit.Work(o.delivery, "") }
func (s session) WorkOnce(o *Order, key string) error { return s.unit.Work(o.delivery, key) }
func (s session) Report(o *Order, reason error)       { s.unit.Report(o.delivery, reason) }
func (s session) Send(o *Order)                       { s.unit.Resend(o.delivery, o.draft) }
func (s session) Commit() error                       { return s.unit.Commit() }
func (s session) Rollback(reason error) error         { return s.unit.Rollback(reason) }
func (s session) Apply(e *Event) error                { return s.unit.Work(e.delivery, "") }
func (s session) LastApplied(orderID string) int      { return s.unit.LastApplied(orderID) }

type batchSession struct{ unit *worker.UnitOfWork }

func (s batchSession) Work(o *Order) error        { return s.unit.WorkInBatch(o.delivery, o.Validate()) }
func (s batchSession) Acknowledge(o *Order) error { return s.unit.Acknowledge(o.delivery) }
