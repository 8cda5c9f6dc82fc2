package scenario

import (
	"cmp"
	"context"
	"errors"
	"time"

	"acklab/internal/kit"
	"acklab/internal/messaging"
	"acklab/internal/order"
)

// The values of --crash.
const (
	CrashBeforeWork = "before-work"
	CrashAfterWork  = "after-work"
)

// ConsumeOptions are the flags of consume.
type ConsumeOptions struct {
	Count   int // deliveries; 0 with Follow means no end
	Timeout time.Duration
	Follow  bool
	NoAck   bool
	Crash   string
	Session messaging.Options
	Work    kit.Conditions
}

func (o ConsumeOptions) crashPlan() messaging.CrashPlan {
	return func(p messaging.Point) bool {
		if p.Received != o.Count {
			return false
		}
		// An order that fails has no work to crash after, and must not be settled either.
		return (o.Crash == CrashBeforeWork && p.Step == messaging.AfterReceive) ||
			(o.Crash == CrashAfterWork && (p.Step == messaging.AfterWork || p.Step == messaging.OnFailure))
	}
}

// Consume takes deliveries from the orders queue and hands them to the course's handler.
func (r Run) Consume(ctx context.Context, o ConsumeOptions) error {
	if o.Crash != "" {
		o.Session.CrashAt = o.crashPlan()
	}
	session := r.session(o.Session)
	worker := &kit.Worker{Session: session, Lane: r.Lane, Conditions: o.Work}
	handler := r.handler()
	err := r.receiveEach(ctx, session, o, func(d *messaging.Delivery) error {
		if o.NoAck {
			return nil
		}
		return worker.Run(ctx, handler, d)
	})
	closeErr := session.Close()
	if errors.Is(err, messaging.ErrTimeout) {
		return cmp.Or(closeErr, r.timedOut(ctx, r.Lane.Queue(order.Orders)))
	}
	return cmp.Or(closeErr, err)
}

func (r Run) receiveEach(ctx context.Context, session *messaging.Session, o ConsumeOptions, handle func(*messaging.Delivery) error) error {
	want := messaging.Want{Queue: r.Lane.Queue(order.Orders), Timeout: o.Timeout}
	for received := 0; o.Count == 0 || received < o.Count; {
		want.More = received+1 != o.Count
		d, err := session.Receive(ctx, want)
		if errors.Is(err, messaging.ErrTimeout) {
			if err := session.Flush(); err != nil {
				return err
			}
			r.emitTimeout(want.Queue, o.Timeout, received, o.Count)
			if o.Follow {
				continue
			}
		}
		if err == nil {
			received++
			err = handle(d)
		}
		if err != nil {
			return err
		}
	}
	return session.Flush()
}

func (r Run) handler() kit.Handler {
	if r.Lane.Scenario == order.Acknowledgement {
		return workAndConfirm
	}
	return r.Course.Handle
}

// workAndConfirm does not validate: s05 is about acknowledgement alone.
func workAndConfirm(session kit.Session, o *kit.Order) error {
	if err := session.Work(o); err != nil {
		return session.Rollback(err)
	}
	return session.Commit()
}
