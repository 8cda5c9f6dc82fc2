package worker

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"time"

	"acklab/internal/event"
	"acklab/internal/messaging"
	"acklab/internal/shop/ledger"
	"acklab/internal/shop/order"
)

// UnitOfWork is the session as one call of a handler sees it.
type UnitOfWork struct {
	worker   *Worker
	ctx      context.Context
	delivery *messaging.Delivery

	worked      bool  // Work was called
	unseenFault error // the injected fault of a delivery that was reported with no work to fail
	settled     bool
	fatal       error // the broker's or Ctrl-C's: it ends the run even if the handler ignores it
}

func (u *UnitOfWork) do(step func() error) error {
	if u.fatal == nil {
		u.fatal = step()
	}
	return u.fatal
}

// Work makes the order take effect, unless the ledger has seen the key; "" is no key.
func (u *UnitOfWork) Work(d *messaging.Delivery, key string) error {
	w := u.worker
	fault := w.faultOfWork(d)
	u.worked = true
	if err := u.do(func() error { return w.Session.Spend(u.ctx, w.timeFor(d)) }); err != nil || fault != nil {
		return cmp.Or(err, fault)
	}
	switch {
	case w.Ledger == nil:
		w.Session.Worked(d, "")
		return nil
	case d.Field(order.Card) == order.Declined:
		return ErrDeclined
	}
	return u.do(func() error {
		applied, err := w.Ledger.Apply(ledger.Entry{
			BusinessID: d.Label(order.BusinessID), Name: d.Label(order.Name), MessageID: d.ID,
		}, key)
		switch {
		case err != nil:
			return fmt.Errorf("The ledger cannot be written (%w), so the order goes back. Check the disk's free space.", err)
		case applied:
			w.Session.Worked(d, event.Applied)
		default:
			w.Session.Worked(d, event.Duplicate)
		}
		return nil
	})
}

// LastApplied is the sequence number of the order's event that took effect last; 0 for none.
func (u *UnitOfWork) LastApplied(orderID string) (sequence int) {
	_ = u.do(func() (err error) { // An error ends the run all the same.
		sequence, err = u.worker.Ledger.LastApplied(orderID)
		return err
	})
	return sequence
}

// WorkInBatch is Work for one of several deliveries, which fails by itself if it is invalid or meets a fault.
func (u *UnitOfWork) WorkInBatch(d *messaging.Delivery, invalid error) error {
	u.worker.count()
	err := invalid
	if err == nil {
		err = u.Work(d, "")
	}
	if err != nil {
		return cmp.Or(u.do(func() error { return u.worker.Session.Fail(d, err.Error()) }), err)
	}
	return nil
}

// Acknowledge confirms one of several deliveries.
func (u *UnitOfWork) Acknowledge(d *messaging.Delivery) error {
	return u.do(func() error { return u.worker.Session.Succeed(d) })
}

// Report puts a notice about the delivery on the errors queue, at the commit.
func (u *UnitOfWork) Report(d *messaging.Delivery, reason error) {
	if !u.worked {
		u.unseenFault = u.worker.fault()
	}
	why, queue := cmp.Or(reason, errRequested).Error(), u.worker.Lane.Queue(order.Errors)
	fields := map[string]string{
		order.BusinessID: d.Label(order.BusinessID), order.Name: d.Label(order.Name),
		order.PriorityClass: d.Label(order.PriorityClass),
		"reason":            why, "about": d.ID,
	}
	body, _ := json.Marshal(fields)
	u.forward(d, queue, messaging.NewMessage(messaging.Content{Headers: fields, Body: body}),
		func(sent messaging.Message) event.Declared {
			return event.Report{
				Subject: sent.Subject(), MessageID: sent.ID, Reason: why, Queue: queue, Atomic: u.worker.Session.Atomic(),
			}
		})
}

// Resend puts the delivery, with that content and a new JMSMessageID, on the orders queue at the commit.
func (u *UnitOfWork) Resend(d *messaging.Delivery, content messaging.Content) {
	resend := d.Message
	resend.Content, resend.Expires = content, time.Time{}
	u.forward(d, u.worker.Lane.Queue(order.Orders), resend, func(sent messaging.Message) event.Declared {
		return event.Replay{
			Subject: sent.Subject(), MessageID: sent.ID, Replaces: d.ID, PriorityClass: sent.Label(order.PriorityClass),
			Atomic: u.worker.Session.Atomic(), DeliveryOptions: sent.Options(),
		}
	})
}

func (u *UnitOfWork) forward(
	cause *messaging.Delivery, queue string, m messaging.Message, announce func(messaging.Message) event.Declared,
) {
	if !u.settled { // Otherwise its transaction is over, and no other will commit it.
		u.worker.Session.Forward(cause, queue, m, announce)
	}
}

// Commit confirms the delivery, in the way of the session's mode.
func (u *UnitOfWork) Commit() error {
	if u.unseenFault != nil {
		return u.Rollback(u.unseenFault)
	}
	return u.settle(func() error { return u.worker.Session.Succeed(u.delivery) })
}

// Rollback tells the session that the delivery failed.
func (u *UnitOfWork) Rollback(reason error) error {
	return u.settle(func() error { return u.worker.Session.Fail(u.delivery, cmp.Or(reason, errRequested).Error()) })
}

// Settled reports whether Commit or Rollback has been called.
func (u *UnitOfWork) Settled() bool { return u.settled }

// settle ends the transaction once; as in JMS, ending an empty one does nothing.
func (u *UnitOfWork) settle(end func() error) error {
	if u.settled {
		return u.fatal
	}
	u.settled = true
	return u.do(end)
}
