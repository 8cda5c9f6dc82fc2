package drill

import (
	"context"
	"time"

	"acklab/internal/event"
	"acklab/internal/messaging"
	"acklab/internal/shop/order"
	"acklab/internal/shop/worker"
	"acklab/internal/station/scenario"
)

// Work drains the lane's orders with a worker that does not deduplicate, and counts what it confirmed.
func Work(ctx context.Context, run scenario.LaneRun) (counts event.DrillWorked, err error) {
	emit := run.Emit
	run.Emit = func(e event.Event) {
		emit(e)
		if e.Is(event.Work{}) {
			counts.Worked++
		} else if e.Is(event.Rollback{}) {
			counts.Rejected++
		}
	}
	err = run.Consume(ctx, scenario.Consumer{
		Intake:  scenario.Intake{Timeout: 2 * time.Second, WhenIdle: scenario.Drain},
		Routine: worker.HandleEach(handle),
	})
	return counts, err
}

// handle also rejects an order that was repaired to the wrong class, which the ledger could not show.
func handle(u *worker.UnitOfWork, d *messaging.Delivery) error {
	if d.Field(order.PriorityClass) != d.Headers[order.PriorityClass] {
		return u.Rollback(worker.ErrInvalidOrder)
	}
	return worker.Stock{Validate: true, Dedupe: worker.NoDedupe}.Handle(u, d)
}
