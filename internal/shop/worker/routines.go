package worker

import (
	"context"
	"fmt"
	"slices"

	"acklab/internal/messaging"
	"acklab/internal/shop/order"
)

// Routine is what a worker does with its deliveries. The zero value only holds them.
type Routine struct {
	OnEach func(context.Context, *Worker, *messaging.Delivery) error   // as each arrives
	OnAll  func(context.Context, *Worker, []*messaging.Delivery) error // once the last has
}

// HandleEach gives every delivery to the handler.
func HandleEach(handle Handler) Routine {
	return Routine{OnEach: func(ctx context.Context, w *Worker, d *messaging.Delivery) error {
		return w.Handle(ctx, handle, d)
	}}
}

// HandleOnly receives all, and then gives the handler the one with that name or business ID.
func HandleOnly(name string, handle Handler) Routine {
	return Routine{OnAll: func(ctx context.Context, w *Worker, deliveries []*messaging.Delivery) error {
		for _, d := range deliveries {
			if d.Label(order.Name) == name || d.Label(order.BusinessID) == name {
				return w.Handle(ctx, handle, d)
			}
		}
		return fmt.Errorf("%q was not among the deliveries, so none was acknowledged. "+
			"Raise --count, or check --ack-only against the RECEIVE lines.", name)
	}}
}

// Dedupe is the key by which the ledger spots a repeat.
type Dedupe string

// The keys.
const (
	ByBusinessID Dedupe = "business-id"
	ByMessageID  Dedupe = "message-id"
	NoDedupe     Dedupe = "none"
)

// Stock is the handler that flags shape, where no exercise's runs.
type Stock struct {
	Validate bool
	Dedupe   Dedupe
	Report   []error // the reasons that are committed with a notice, and not rolled back
}

// Handle is a Handler.
func (s Stock) Handle(u *UnitOfWork, d *messaging.Delivery) error {
	err := ErrInvalidOrder
	if !s.Validate || order.Valid(d.Content) {
		err = u.Work(d, map[Dedupe]string{ByBusinessID: d.Label(order.BusinessID), ByMessageID: d.ID}[s.Dedupe])
	}
	if slices.Contains(s.Report, err) {
		u.Report(d, err)
	} else if err != nil {
		return u.Rollback(err)
	}
	return u.Commit()
}

// ResendUnchanged is the Handler of a replay that repairs nothing.
func ResendUnchanged(u *UnitOfWork, letter *messaging.Delivery) error {
	u.Resend(letter, letter.Content)
	return u.Commit()
}
