package scenario

import (
	"context"
	"fmt"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"acklab/internal/event"
	"acklab/internal/messaging"
	"acklab/internal/order"
)

// ProduceOptions are the flags of produce.
type ProduceOptions struct {
	Count         int
	ID            string
	Invalid       int // the number of the order to spoil; 0 for none
	NonPersistent bool
	TTL           time.Duration
	Priority      int
	Duplicate     bool
	Transacted    bool
	Rollback      bool
}

// BusinessIDs lists the IDs that the orders get, in order.
func (o ProduceOptions) BusinessIDs() iter.Seq2[int, string] {
	stem := o.ID
	if stem == "" {
		stem = strings.ToUpper(uuid.NewString()[:8])
	}
	return func(yield func(int, string) bool) {
		if o.Count == 1 {
			yield(1, stem)
			return
		}
		for number := 1; number <= o.Count && yield(number, fmt.Sprint(stem, "-", number)); {
			number++
		}
	}
}

func (o ProduceOptions) messages(yield func(messaging.Message) bool) {
	for number, id := range o.BusinessIDs() {
		class := order.Standard
		if number == o.Invalid {
			class = order.Invalid
		}
		next := order.New(id, number, class)
		if !yield(o.message(next)) || (o.Duplicate && !yield(o.message(next))) {
			return
		}
	}
}

func (o ProduceOptions) message(next order.Order) messaging.Message {
	m := messaging.NewMessage(next)
	m.Persistent, m.Priority = !o.NonPersistent, o.Priority
	if o.TTL > 0 {
		m.Expires = time.Now().Add(o.TTL)
	}
	return m
}

// Produce sends orders.
func (r Run) Produce(ctx context.Context, o ProduceOptions) error {
	r.warnOfLeftovers(ctx)
	queue, session := r.Lane.Queue(order.Orders), r.session(messaging.Options{})
	if !o.Transacted && !o.Rollback {
		return session.Produce(ctx, queue, o.messages)
	}
	return session.ProduceTransacted(queue, slices.Collect(o.messages), func() (bool, error) {
		if o.Transacted {
			if err := r.showUncommitted(ctx, queue); err != nil {
				return false, err
			}
		}
		return !o.Rollback, ctx.Err()
	})
}

func (r Run) showUncommitted(ctx context.Context, queue string) error {
	outsider, err := r.Connect(ctx)
	if err != nil {
		return err
	}
	defer outsider.Close()
	stats, err := statsOrUnknown(ctx, outsider, queue)
	if err == nil {
		r.Emit(event.New("UNCOMMITTED", "visible", event.Count(stats.Visible), "queue", queue))
	}
	return err
}

func (r Run) warnOfLeftovers(ctx context.Context) {
	queues, _ := r.Broker.Queues(ctx, func(lane order.Lane) bool { return lane.Namespace == r.Lane.Namespace })
	left := 0
	for _, counts := range queues {
		left += counts.Total()
	}
	if name := r.Lane.Namespace.Name(); left > 0 {
		r.Say("Note: %s still holds %d earlier message(s). For a fresh start: lab clear --force --namespace %s", name, left, name)
	}
}
