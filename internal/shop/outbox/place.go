package outbox

import (
	"context"
	"database/sql"
	"slices"

	"acklab/internal/event"
	"acklab/internal/messaging"
	"acklab/internal/shop/order"
)

// Way is how the shop gets an order into its database and to the broker.
type Way string

// The ways.
const (
	SaveThenSend Way = "save-then-send"
	SendThenSave Way = "send-then-save"
	ViaOutbox    Way = "outbox" // one transaction saves the order and its message; a relay sends that
)

// Where placing an order can die. Each way has two writes.
const (
	BetweenWrites messaging.Step = "between"
	AfterWrites   messaging.Step = "after"
)

// Shop is one command's surroundings.
type Shop struct {
	Store   *Store
	Broker  messaging.Broker // not needed to place orders ViaOutbox
	Lane    order.Lane
	Emit    event.Sink
	CrashAt messaging.CrashPlan // optional
	Die     func()
}

// Place takes the orders one by one. It takes none if the shop already has one of them.
func (s Shop) Place(ctx context.Context, way Way, orders []messaging.Content) error {
	saved, err := s.Store.orders()
	if err != nil {
		return err
	}
	known := map[string]bool{}
	for _, o := range saved {
		known[o.BusinessID] = true
	}
	for _, o := range orders {
		if id := o.Label(order.BusinessID); known[id] {
			return alreadySaved(id)
		}
	}
	for _, o := range orders {
		if err := ctx.Err(); err != nil {
			return err
		}
		// Ctrl-C waits for the order's second write: it is no crash.
		if err := s.place(context.WithoutCancel(ctx), way, o); err != nil {
			return err
		}
		s.reach(AfterWrites, o)
	}
	return nil
}

func (s Shop) place(ctx context.Context, way Way, o messaging.Content) error {
	s.Emit(event.Of(event.OrderPlaced{Subject: subjectOf(o), Way: string(way)}))
	switch way {
	case SaveThenSend:
		if err := s.save(o, None, nil); err != nil {
			return err
		}
		s.reach(BetweenWrites, o)
		return s.send(ctx, o)
	case SendThenSave:
		if err := s.send(ctx, o); err != nil {
			return err
		}
		s.reach(BetweenWrites, o)
		return s.save(o, None, nil)
	default:
		return s.save(o, Waiting, func(tx *sql.Tx, number int64) error {
			s.reach(BetweenWrites, o)
			return insertRow(tx, Row{o, number})
		})
	}
}

func (s Shop) save(o messaging.Content, status Status, alongside func(*sql.Tx, int64) error) error {
	if err := s.Store.save(subjectOf(o), alongside); err != nil {
		return err
	}
	s.Emit(event.Of(event.OrderSaved{Subject: subjectOf(o), Outbox: string(status)}))
	return nil
}

// send returns once the broker has confirmed the message.
func (s Shop) send(ctx context.Context, o messaging.Content) error {
	one := slices.Values([]messaging.Message{messaging.NewMessage(o)})
	return messaging.NewSession(s.Broker, s.Emit, messaging.Options{}).
		Produce(ctx, s.Lane.Queue(order.Orders), one, order.Sent)
}

func (s Shop) reach(step messaging.Step, o messaging.Content) {
	about := &messaging.Delivery{} // A crash plan reads the order's name from it.
	about.Content = o
	if s.CrashAt != nil && s.CrashAt(messaging.Point{Step: step, Delivery: about}) {
		s.Emit(event.Of(event.Crash{Subject: subjectOf(o), Point: string(step)}))
		s.Die()
	}
}

func subjectOf(o messaging.Content) event.Subject { return event.SubjectOf(o.Label) }
