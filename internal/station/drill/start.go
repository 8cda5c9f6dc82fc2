package drill

import (
	"context"
	"fmt"
	"time"

	"acklab/internal/broker/policy"
	"acklab/internal/event"
	"acklab/internal/home"
	"acklab/internal/messaging"
	"acklab/internal/messaging/wire"
	"acklab/internal/shop/evidence"
	"acklab/internal/shop/ledger"
	"acklab/internal/shop/order"
	"acklab/internal/station/scenario"
)

// Lane is where a namespace's drill takes place.
func Lane(namespace order.Namespace) order.Lane {
	return order.Lane{Namespace: namespace, Scenario: order.OnceOnly}
}

// Stage is what starting a drill needs.
type Stage struct {
	Broker    messaging.Broker
	Home      home.Home
	Namespace order.Namespace
	OwnBroker bool
	Say       func(format string, args ...any)
	Tick      func() // called for each letter that is sent or received
}

// Ticks is how often a start calls Tick.
const Ticks = 2 * letterCount

const patience = 30 * time.Second

// Policy lets a failure reach the DLQ at once, both while staging and in the student's replays.
func Policy(policy.Overrides) policy.Overrides {
	return policy.Overrides{MaxAttempts: new(1), DelayMs: new(int64(0)), Discard: new(false)}
}

// Start sends the seed's orders and fails them, so that the broker itself dead-letters them, and evidence knows their
// story.
func (s Stage) Start(ctx context.Context, seed int) (started event.DrillStarted, err error) {
	lane, d := Lane(s.Namespace), Drill{Format: recordFormat, Seed: seed, Letters: lettersOf(seed)}
	if err := s.checkUnused(ctx); err != nil {
		return started, err
	}
	if err := claim(s.Home, s.Namespace); err != nil {
		return started, err
	}
	for _, step := range []func(context.Context, []letter) error{s.prepare, s.send, s.fail, s.awaitDeath} {
		if err := step(ctx, d.Letters); err != nil {
			s.Say("The drill did not start. %s", startAgain(s.Namespace))
			return started, err
		}
	}
	return event.DrillStarted{
		Seed: seed, Letters: len(d.Letters), Queue: lane.Queue(order.DLQ),
	}, d.save(s.Home, s.Namespace)
}

func (s Stage) checkUnused(ctx context.Context) error {
	if _, err := Load(s.Home, s.Namespace); err == nil {
		return inUse(s.Namespace, "a drill")
	}
	queues, err := order.QueuesIn(ctx, s.Broker, s.Namespace)
	if reader, refused := order.WithoutManage(s.Broker, err); refused {
		var ready map[string]messaging.Listing
		ready, err = order.Peek(ctx, reader, s.Namespace)
		queues = map[string]messaging.Counts{}
		for queue, listing := range ready {
			queues[queue] = messaging.Counts{Visible: listing.Visible}
		}
	}
	if err != nil {
		return err
	}
	for _, counts := range queues {
		if counts.Total() > 0 || counts.Consumers > 0 {
			return inUse(s.Namespace, "messages or a worker")
		}
	}
	entries, err := ledger.Read(s.Home, s.Namespace)
	if err == nil && (len(entries) > 0 || evidence.HasProduced(s.Home, s.Namespace)) {
		return inUse(s.Namespace, "earlier orders on record")
	}
	return err
}

func (s Stage) prepare(ctx context.Context, _ []letter) error {
	if err := scenario.ChangePolicy(ctx, s.Broker, s.Home, Lane(s.Namespace), Policy); err != nil {
		return err
	}
	return scenario.Prepare(ctx, s.Broker, s.Home, Lane(s.Namespace))
}

func (s Stage) record(command string) *evidence.Recorder {
	return evidence.Record(s.Home, Lane(s.Namespace), command, s.OwnBroker, s.Say)
}

func (s Stage) send(ctx context.Context, letters []letter) error {
	recorder := s.record(evidence.Produce)
	defer recorder.Close()
	messages := func(yield func(messaging.Message) bool) {
		for _, l := range letters {
			s.Tick()
			if !yield(messaging.NewMessage(l.content)) {
				return
			}
		}
	}
	return messaging.NewSession(s.Broker, recorder.Add, messaging.Options{}).
		Produce(ctx, Lane(s.Namespace).Queue(order.Orders), messages, order.Sent)
}

// fail takes every order in one transaction, does the work of those that are to be done already, and rolls back.
func (s Stage) fail(ctx context.Context, letters []letter) error {
	books, err := ledger.Open(s.Home, s.Namespace)
	if err != nil {
		return err
	}
	defer books.Close()
	recorder := s.record(evidence.Consume)
	defer recorder.Close()
	session, byID := messaging.NewSession(s.Broker, recorder.Add, messaging.Options{}), byBusinessID(letters)
	var last *messaging.Delivery
	for range letters {
		if last, err = session.Receive(ctx,
			messaging.ReceiveOptions{Queue: Lane(s.Namespace).Queue(order.Orders), Timeout: patience}); err != nil {
			return fmt.Errorf("The drill's orders could not all be received: %w.", err)
		}
		s.Tick()
		if l := byID[last.Label(order.BusinessID)]; l.Cause == alreadyDone {
			if _, err := books.Apply(ledger.Entry{BusinessID: l.BusinessID, Name: l.Name, MessageID: last.ID}, ""); err != nil {
				return err
			}
			session.Worked(last, event.Applied)
		}
	}
	return session.Fail(last, "incident")
}

func (s Stage) awaitDeath(ctx context.Context, letters []letter) error {
	dlq := Lane(s.Namespace).Queue(order.DLQ)
	arrived, err := wire.Poll(ctx, patience, func() (bool, error) {
		visible, err := scenario.Visible(ctx, s.Broker, dlq)
		return visible == len(letters), err
	})
	if err == nil && !arrived {
		return fmt.Errorf("The broker did not move all %d orders to %s. Run `lab doctor` to check it.", len(letters), dlq)
	}
	return err
}

func byBusinessID(letters []letter) map[string]letter {
	byID := map[string]letter{}
	for _, l := range letters {
		byID[l.BusinessID] = l
	}
	return byID
}
