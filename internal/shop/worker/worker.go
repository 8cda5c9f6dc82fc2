// Package worker is the shop's work on a delivery: shipping or charging, notices, and the faults that flags inject.
package worker

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"sync"
	"time"

	"acklab/internal/messaging"
	"acklab/internal/shop/ledger"
	"acklab/internal/shop/order"
)

// Conditions are what the command's flags do to the work, out of an exercise's sight.
type Conditions struct {
	WorkTime  time.Duration
	SlowEvent string // the name of an order's event whose work takes slowWork longer
	FailAll   bool
	FailEach  bool          // the first work on each order in this run
	FailFirst int           // deliveries of this run
	FailFor   time.Duration // from this run's first delivery
	FailUntil time.Time     // for an outage that outlasts one run
}

// Worker hands deliveries to handlers.
type Worker struct {
	Session *messaging.Session
	Lane    order.Lane
	Ledger  *ledger.Ledger // where the work takes effect; nil when it is only announced
	Conditions

	deliveries int
	began      time.Time
	failed     sync.Map // of business IDs, for FailEach; a batch's handler may use goroutines
}

// The reasons for which an order cannot be worked, however often it is tried.
var (
	ErrInvalidOrder = errors.New("invalid-order")
	ErrDeclined     = errors.New("card-declined")
)

// Errors that stand for the simulated faults, and become a ROLLBACK's reason.
var (
	errRequested = errors.New("requested")
	errTransient = errors.New("transient-failure")
	errOutage    = errors.New("outage")
)

// Handler decides what happens to one delivery.
type Handler func(u *UnitOfWork, d *messaging.Delivery) error

// Handle calls the handler on one delivery.
func (w *Worker) Handle(ctx context.Context, handle Handler, d *messaging.Delivery) error {
	w.count()
	return w.Do(ctx, d, func(u *UnitOfWork) error { return handle(u, d) })
}

// Do runs a unit of work whose Commit or Rollback settles d, which is nil where each delivery is settled apart.
func (w *Worker) Do(ctx context.Context, d *messaging.Delivery, steps func(*UnitOfWork) error) error {
	u := &UnitOfWork{worker: w, ctx: ctx, delivery: d}
	err := steps(u)
	return cmp.Or(u.fatal, err)
}

func (w *Worker) count() {
	w.deliveries++
	if w.deliveries == 1 {
		w.began = time.Now()
	}
}

const slowWork = 2 * time.Second

func (w *Worker) timeFor(d *messaging.Delivery) time.Duration {
	if w.SlowEvent != "" && strings.HasSuffix(d.Label(order.BusinessID), "."+w.SlowEvent) {
		return w.WorkTime + slowWork
	}
	return w.WorkTime
}

// faultOfWork is what an order's work meets.
func (w *Worker) faultOfWork(d *messaging.Delivery) error {
	if w.FailEach {
		_, failedBefore := w.failed.LoadOrStore(d.Label(order.BusinessID), true)
		if !failedBefore {
			return errTransient
		}
	}
	return w.fault()
}

func (w *Worker) fault() error {
	switch {
	case w.FailAll:
		return errRequested
	case w.deliveries <= w.FailFirst:
		return errTransient
	case time.Since(w.began) < w.FailFor || time.Now().Before(w.FailUntil):
		return errOutage
	default:
		return nil
	}
}
