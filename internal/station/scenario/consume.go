package scenario

import (
	"cmp"
	"context"
	"errors"
	"time"

	"acklab/internal/messaging"
	"acklab/internal/shop/ledger"
	"acklab/internal/shop/order"
	"acklab/internal/shop/worker"
)

// Consumer is one way of consuming. The CLI makes it from its flags.
type Consumer struct {
	Queue      string // "" for the lane's orders
	Intake     Intake
	Session    messaging.Options
	Conditions worker.Conditions
	Routine    worker.Routine
}

// Intake says how long a consumer goes on receiving.
type Intake struct {
	Count    int           // deliveries; 0 for no limit
	Timeout  time.Duration // for each
	WhenIdle IdleRule
}

// IdleRule is what a consumer does when nothing comes.
type IdleRule int

// The rules.
const (
	TimeOut IdleRule = iota // end with an error
	Follow                  // say so, and wait on
	Drain                   // end quietly once the queue is empty
)

// Consume takes deliveries and hands them to the consumer's routine.
func (r LaneRun) Consume(ctx context.Context, c Consumer) (err error) {
	w := &worker.Worker{Session: r.session(c.Session), Lane: r.Lane, Conditions: c.Conditions}
	if r.Lane.Scenario == order.OnceOnly || r.Lane.Scenario == order.Ordering {
		if w.Ledger, err = ledger.Open(r.Home, r.Lane.Namespace); err != nil {
			return err
		}
		defer w.Ledger.Close()
	}
	queue := cmp.Or(c.Queue, r.Lane.Queue(order.Orders))
	var held []*messaging.Delivery
	err = r.receiveEach(ctx, w.Session, queue, c.Intake, func(d *messaging.Delivery) error {
		if c.Routine.OnEach != nil {
			return c.Routine.OnEach(ctx, w, d)
		}
		held = append(held, d)
		return nil
	})
	if err == nil && c.Routine.OnAll != nil {
		err = c.Routine.OnAll(ctx, w, held)
	}
	if err = r.closeAfter(w.Session, err); errors.Is(err, messaging.ErrTimeout) {
		return r.timedOut(ctx, queue)
	}
	return err
}

func (r LaneRun) receiveEach(
	ctx context.Context, session *messaging.Session, queue string, o Intake, handle func(*messaging.Delivery) error,
) error {
	options, receive := messaging.ReceiveOptions{Queue: queue, Timeout: o.Timeout}, session.Receive
	if o.WhenIdle == Drain {
		receive = func(ctx context.Context, options messaging.ReceiveOptions) (*messaging.Delivery, error) {
			return r.receiveUnlessEmpty(ctx, session, options)
		}
	}
	explained := false // why nothing comes, since the last delivery
	for received := 0; o.Count == 0 || received < o.Count; {
		options.Prefetch = received+1 != o.Count
		d, err := receive(ctx, options)
		if errors.Is(err, messaging.ErrTimeout) {
			if err := session.Flush(); err != nil || o.WhenIdle == Drain {
				return err
			}
			r.emitTimeout(options.Queue, o.Timeout, received, o.Count)
			if o.WhenIdle == Follow {
				if o.Count > 0 && !explained {
					explained = r.explainEmpty(ctx, options.Queue)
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
func (r LaneRun) receiveUnlessEmpty(
	ctx context.Context, session *messaging.Session, options messaging.ReceiveOptions,
) (*messaging.Delivery, error) {
	brief := options
	brief.Timeout = 50 * time.Millisecond
	for {
		if d, err := session.Receive(ctx, brief); !errors.Is(err, messaging.ErrTimeout) {
			return d, err
		}
		stats, err := r.Broker.Stats(ctx, options.Queue)
		switch {
		case errors.Is(err, messaging.ErrCannotManage):
			return session.Receive(ctx, options)
		case err != nil:
			return nil, err
		case stats.Total() <= session.Held():
			return nil, messaging.ErrTimeout
		}
	}
}
