package scenario

import (
	"context"
	"errors"
	"fmt"
	"time"

	"acklab/internal/kit"
	"acklab/internal/messaging"
	"acklab/internal/shop/ledger"
	"acklab/internal/shop/order"
)

// The values of --crash.
const (
	CrashBeforeWork = "before-work"
	CrashAfterWork  = "after-work"
)

// ConsumeOptions are the flags of consume.
type ConsumeOptions struct {
	Count             int // deliveries; 0 for no limit
	Timeout           time.Duration
	Follow            bool
	Drain             bool // end quietly once the queue is empty
	NoAck             bool
	Crash             string
	AckOnly           string // an order's name or business ID
	Dedupe, OnInvalid string
	Session           messaging.Options
	Work              kit.Conditions
}

func (o ConsumeOptions) crashPlan() messaging.CrashPlan {
	return func(p messaging.Point) bool {
		if p.Received != o.Count {
			return false
		}
		// An order that fails has no work to crash after, and must not be settled either.
		return (o.Crash == CrashBeforeWork && p.Step == messaging.AfterReceive) ||
			(o.Crash == CrashAfterWork && (p.Step == messaging.AfterWork || p.Step == messaging.OnFailure || p.Step == messaging.AfterSend))
	}
}

// Consume takes deliveries from the orders queue and hands them to a handler.
func (r Run) Consume(ctx context.Context, o ConsumeOptions) error {
	if o.Crash != "" {
		o.Session.CrashAt = o.crashPlan()
	}
	handler := r.handler(o)
	return r.work(ctx, o, func(worker *kit.Worker) error {
		if o.AckOnly != "" {
			return r.acknowledgeOne(ctx, worker, o, handler)
		}
		return r.receiveEach(ctx, worker.Session, o, func(d *messaging.Delivery) error {
			if o.NoAck {
				return nil
			}
			return worker.Run(ctx, handler, d)
		})
	})
}

// work gives the job a worker, and closes its session however the job ends.
func (r Run) work(ctx context.Context, o ConsumeOptions, job func(*kit.Worker) error) (err error) {
	worker := &kit.Worker{Session: r.session(o.Session), Lane: r.Lane, Conditions: o.Work}
	if r.Lane.Scenario == order.OnceOnly {
		if worker.Ledger, err = ledger.Open(r.Home, r.Lane.Namespace); err != nil {
			return err
		}
		defer worker.Ledger.Close()
	}
	err = r.closeAfter(worker.Session, job(worker))
	if errors.Is(err, messaging.ErrTimeout) {
		return r.timedOut(ctx, r.Lane.Queue(order.Orders))
	}
	return err
}

func (r Run) receiveAll(ctx context.Context, session *messaging.Session, o ConsumeOptions) ([]*messaging.Delivery, error) {
	var deliveries []*messaging.Delivery
	err := r.receiveEach(ctx, session, o, func(d *messaging.Delivery) error {
		deliveries = append(deliveries, d)
		return nil
	})
	return deliveries, err
}

func (r Run) acknowledgeOne(ctx context.Context, worker *kit.Worker, o ConsumeOptions, handler kit.Handler) error {
	deliveries, err := r.receiveAll(ctx, worker.Session, o)
	if err != nil {
		return err
	}
	for _, d := range deliveries {
		if d.Label(order.Name) == o.AckOnly || d.Label(order.BusinessID) == o.AckOnly {
			return worker.Run(ctx, handler, d)
		}
	}
	return fmt.Errorf("%q was not among the deliveries, so none was acknowledged. Raise --count, or check --ack-only against the RECEIVE lines.", o.AckOnly)
}

func (r Run) receiveEach(ctx context.Context, session *messaging.Session, o ConsumeOptions, handle func(*messaging.Delivery) error) error {
	want, receive := messaging.Want{Queue: r.Lane.Queue(order.Orders), Timeout: o.Timeout}, session.Receive
	if o.Drain {
		receive = func(ctx context.Context, want messaging.Want) (*messaging.Delivery, error) {
			return r.receiveUnlessEmpty(ctx, session, want)
		}
	}
	explained := false // why nothing comes, since the last delivery
	for received := 0; o.Count == 0 || received < o.Count; {
		want.More = received+1 != o.Count
		d, err := receive(ctx, want)
		if errors.Is(err, messaging.ErrTimeout) {
			if err := session.Flush(); err != nil || o.Drain {
				return err
			}
			r.emitTimeout(want.Queue, o.Timeout, received, o.Count)
			if o.Follow {
				if o.Count > 0 && !explained {
					explained = r.explainEmpty(ctx, want.Queue)
				}
				continue
			}
		}
		if err == nil {
			received, explained = received+1, false
			err = handle(d)
		}
		if err != nil {
			return err
		}
	}
	return session.Flush()
}

// receiveUnlessEmpty waits for as long as the queue has a message that could still come to this session.
// Where the broker gives no counts, an ordinary timeout must stand for empty.
func (r Run) receiveUnlessEmpty(ctx context.Context, session *messaging.Session, want messaging.Want) (*messaging.Delivery, error) {
	glance := want
	glance.Timeout = 50 * time.Millisecond
	for {
		if d, err := session.Receive(ctx, glance); !errors.Is(err, messaging.ErrTimeout) {
			return d, err
		}
		stats, err := r.Broker.Stats(ctx, want.Queue)
		switch {
		case errors.Is(err, messaging.ErrCannotManage):
			return session.Receive(ctx, want)
		case err != nil:
			return nil, err
		case stats.Total() <= session.Held():
			return nil, messaging.ErrTimeout
		}
	}
}
