package scenario

import (
	"context"
	"sync"

	"golang.org/x/sync/errgroup"

	"acklab/internal/event"
	"acklab/internal/messaging"
	"acklab/internal/shop/order"
)

// EventOptions are the flags of ordering produce.
type EventOptions struct {
	Count   int // orders
	ID      string
	Group   bool
	Invalid string // the name of the event to spoil in the first order; "" for none
}

// ProduceEvents sends each order's events in sequence.
func (r LaneRun) ProduceEvents(ctx context.Context, o EventOptions) error {
	r.warnOfLeftovers(ctx)
	return r.session(messaging.Options{}).Produce(ctx, r.Lane.Queue(order.Orders), o.messages, order.Sent)
}

func (o EventOptions) messages(yield func(messaging.Message) bool) {
	for number, id := range (ProduceOptions{Count: o.Count, ID: o.ID}).businessIDs() {
		for _, e := range order.EventsOf(id) {
			class := order.Standard
			if number == 1 && e.Name() == o.Invalid {
				class = order.Invalid
			}
			content := e.Content(number, class)
			if o.Group {
				content = content.WithHeader("JMSXGroupID", id)
			}
			if !yield(messaging.NewMessage(content)) {
				return
			}
		}
	}
}

// ConsumeTogether runs several copies of a consumer, each on a connection of its own.
func (r LaneRun) ConsumeTogether(ctx context.Context, c Consumer, workers int) error {
	var printing sync.Mutex
	emit := r.Emit
	r.Emit = func(e event.Event) {
		printing.Lock()
		defer printing.Unlock()
		emit(e)
	}
	runs := []LaneRun{r}
	for len(runs) < workers {
		other, err := r.Connect(ctx)
		if err != nil {
			return err
		}
		defer other.Close()
		runs = append(runs, r)
		runs[len(runs)-1].Broker = other
	}
	group, ctx := errgroup.WithContext(ctx)
	for _, run := range runs {
		group.Go(func() error { return run.Consume(ctx, c) })
	}
	return group.Wait()
}
