package kit

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"acklab/internal/event"
	"acklab/internal/messaging"
	"acklab/internal/shop/ledger"
	"acklab/internal/shop/order"
)

// Conditions are what the command's flags do to the work, out of an exercise's sight.
type Conditions struct {
	WorkTime  time.Duration
	FailAll   bool
	FailFirst int           // deliveries of this run
	FailFor   time.Duration // from this run's first delivery
	FailUntil time.Time     // for an outage that outlasts one run
}

// Worker hands deliveries to handlers. Exercises never meet it.
type Worker struct {
	Session *messaging.Session
	Lane    order.Lane
	Ledger  *ledger.Ledger // where the work takes effect; nil when it is only announced
	Conditions

	deliveries int
	began      time.Time
}

// Errors that stand for the simulated faults, and become a ROLLBACK's reason.
var (
	errRequested = errors.New("requested")
	errTransient = errors.New("transient-failure")
	errOutage    = errors.New("outage")
)

var errUnsettled = errors.New("The handler returned without calling Commit or Rollback. " +
	"Every path through it must end in one of them, or the order just comes back.")

// Run calls the handler on one delivery.
func (w *Worker) Run(ctx context.Context, handle Handler, d *messaging.Delivery) error {
	if w.deliveries++; w.deliveries == 1 {
		w.began = time.Now()
	}
	t := &turn{Worker: w, ctx: ctx, delivery: d}
	err := Guard(func() error {
		if err := handle(t, newOrder(d)); err != nil {
			return handlerError{err, "To give an order back and carry on, return session.Rollback(err)."}
		}
		if !t.settled {
			return errUnsettled
		}
		return nil
	})
	return cmp.Or(t.fatal, err)
}

func newOrder(d *messaging.Delivery) *Order {
	return &Order{BusinessID: d.Label(order.BusinessID), MessageID: d.ID, delivery: d, draft: d.Message}
}

type handlerError struct {
	error
	advice string
}

func (e handlerError) Error() string {
	return fmt.Sprintf("The handler returned the error %q, which ends the run. %s", e.error.Error(), e.advice)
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

// turn is the Session that one call of a handler sees.
type turn struct {
	*Worker
	ctx      context.Context
	delivery *messaging.Delivery
	tried    bool  // Work was called
	doomed   error // the simulated fault of a delivery that was reported with no work to fail
	settled  bool
	fatal    error // the broker's or Ctrl-C's: it ends the run even if the handler ignores it
}

func (t *turn) do(step func() error) error {
	if t.fatal == nil {
		t.fatal = step()
	}
	return t.fatal
}

func (t *turn) Work(o *Order) error { return t.WorkOnce(o, "") }

func (t *turn) WorkOnce(o *Order, key string) error {
	fault, d := t.fault(), o.delivery
	t.tried = true
	if err := t.do(func() error { return t.Session.Spend(t.ctx, t.WorkTime) }); err != nil || fault != nil {
		return cmp.Or(err, fault)
	}
	switch {
	case t.Ledger == nil:
		t.Session.Worked(d)
		return nil
	case d.Field(order.Card) == order.Declined:
		return ErrDeclined
	}
	return t.do(func() error {
		applied, err := t.Ledger.Apply(ledger.Entry{BusinessID: d.Label(order.BusinessID), Name: d.Label(order.Name), MessageID: d.ID}, key)
		switch {
		case err != nil:
			return fmt.Errorf("The ledger cannot be written (%w), so the order goes back. Check the disk's free space.", err)
		case applied:
			t.Session.Worked(d, "effect", "applied")
		default:
			t.Session.Worked(d, "effect", "duplicate")
		}
		return nil
	})
}

func (t *turn) Report(o *Order, reason error) {
	if !t.tried {
		t.doomed = t.fault()
	}
	d, why := o.delivery, cmp.Or(reason, errRequested).Error()
	fields := map[string]string{
		order.BusinessID: d.Label(order.BusinessID), order.Name: d.Label(order.Name), order.PriorityClass: d.Label(order.PriorityClass),
		"reason": why, "about": d.ID,
	}
	body, _ := json.Marshal(fields)
	t.forward(d, order.Errors, messaging.NewMessage(order.Order{Headers: fields, Body: body}), func(sent messaging.Message) event.Event {
		return sent.Event("REPORT").With("JMSMessageID", sent.ID, "reason", why, "queue", t.Lane.Queue(order.Errors), "atomic", t.Session.Atomic())
	})
}

func (t *turn) forward(cause *messaging.Delivery, to order.Target, m messaging.Message, announce func(messaging.Message) event.Event) {
	if !t.settled { // Otherwise its transaction is over, and no other will commit it.
		t.Session.Forward(cause, t.Lane.Queue(to), m, announce)
	}
}

func (t *turn) Send(o *Order) {
	resend := o.draft
	resend.Expires = time.Time{}
	t.forward(o.delivery, order.Orders, resend, func(sent messaging.Message) event.Event {
		return sent.Event("REPLAY").With("JMSMessageID", sent.ID, "replaces", o.delivery.ID,
			order.PriorityClass, sent.Label(order.PriorityClass), "atomic", t.Session.Atomic()).With(sent.Options()...)
	})
}

func (t *turn) Commit() error {
	if t.doomed != nil {
		return t.Rollback(t.doomed)
	}
	return t.settle(func() error { return t.Session.Succeed(t.delivery) })
}

func (t *turn) Rollback(reason error) error {
	return t.settle(func() error { return t.Session.Fail(t.delivery, cmp.Or(reason, errRequested).Error()) })
}

// settle ends the transaction once; as in JMS, ending an empty one does nothing.
func (t *turn) settle(end func() error) error {
	if t.settled {
		return t.fatal
	}
	t.settled = true
	return t.do(end)
}
