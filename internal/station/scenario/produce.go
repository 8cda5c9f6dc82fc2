package scenario

import (
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/go-stomp/stomp/v3/frame"

	"github.com/google/uuid"

	"acklab/internal/event"
	"acklab/internal/messaging"
	"acklab/internal/shop/evidence"
	"acklab/internal/shop/order"
)

// ProduceOptions are the flags of produce.
type ProduceOptions struct {
	Count         int
	ID            string
	Invalid       int // the number of the order to spoil; 0 for none
	Declined      int // the number of the order whose card is declined; 0 for none
	NonPersistent bool
	TTL           time.Duration
	Priority      int
	Duplicate     bool
	Transacted    bool
	Rollback      bool
	Body          []byte // optional; in place of each order's own
	Headers       map[string]string
}

// Sends is how many messages the orders make.
func (o ProduceOptions) Sends() int {
	if o.Duplicate {
		return 2 * o.Count
	}
	return o.Count
}

// businessIDs yields each order's number and ID.
func (o ProduceOptions) businessIDs() iter.Seq2[int, string] {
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
	for number, id := range o.businessIDs() {
		class := order.Standard
		if number == o.Invalid {
			class = order.Invalid
		}
		next := o.customise(order.New(id, number, class))
		if number == o.Declined {
			next, _ = next.WithField(order.Card, order.Declined) // A body of the user's that is no JSON object stays as it is.
		}
		if !yield(o.message(next)) || (o.Duplicate && !yield(o.message(next))) {
			return
		}
	}
}

// customise gives an order the user's body and headers.
// The order's headers follow that body's fields, where no flag set them.
func (o ProduceOptions) customise(next messaging.Content) messaging.Content {
	if o.Body != nil {
		next.Body = o.Body
		if !json.Valid(o.Body) {
			delete(next.Headers, frame.ContentType)
		}
		flagged := map[string]bool{
			order.BusinessID: o.ID != "", order.Name: false,
			order.PriorityClass: next.Headers[order.PriorityClass] == order.Invalid,
		}
		for key, byFlag := range flagged {
			if field := next.Field(key); field != "" && !byFlag {
				next.Headers[key] = field
			}
		}
	}
	maps.Copy(next.Headers, o.Headers)
	return next
}

func (o ProduceOptions) message(next messaging.Content) messaging.Message {
	m := messaging.NewMessage(next)
	m.Persistent, m.Priority = !o.NonPersistent, o.Priority
	if o.TTL > 0 {
		m.Expires = time.Now().Add(o.TTL)
	}
	return m
}

// Produce sends orders.
func (r LaneRun) Produce(ctx context.Context, o ProduceOptions) error {
	r.warnOfLeftovers(ctx)
	r.warnOfReuse(o)
	queue, session := r.Lane.Queue(order.Orders), r.session(messaging.Options{})
	if !o.Transacted && !o.Rollback {
		return session.Produce(ctx, queue, o.messages, order.Sent)
	}
	return session.ProduceTransacted(queue, slices.Collect(o.messages), order.Sent, func() (bool, error) {
		if o.Transacted {
			if err := r.showUncommitted(ctx, queue); err != nil {
				return false, err
			}
		}
		return !o.Rollback, ctx.Err()
	})
}

func (r LaneRun) showUncommitted(ctx context.Context, queue string) error {
	outsider, err := r.Connect(ctx)
	if err != nil {
		return err
	}
	defer outsider.Close()
	visible, err := Visible(ctx, outsider, queue)
	if err == nil {
		r.Emit(event.Of(event.Uncommitted{Visible: event.Count(visible), Queue: queue}))
	}
	return err
}

func (r LaneRun) warnOfLeftovers(ctx context.Context) {
	queues, _ := order.QueuesIn(ctx, r.Broker, r.Lane.Namespace)
	left := 0
	for _, counts := range queues {
		left += counts.Total()
	}
	if name := r.Lane.Namespace.Name(); left > 0 {
		r.Say("Note: %s still holds %d earlier message(s). For a fresh start: lab clear --force --namespace %s",
			name, left, name)
	}
}

func (r LaneRun) warnOfReuse(o ProduceOptions) {
	if o.ID == "" {
		return
	}
	sentBefore := evidence.SentBefore(r.Home, r.Lane)
	for _, id := range o.businessIDs() {
		if sentBefore(id) {
			r.Say("Note: %s has seen the business ID %s before, so `lab evidence` will count both sends as one order.",
				r.Lane.Namespace.Name(), event.Quote(id))
			return
		}
	}
}
