package drivertest

import (
	"errors"
	"slices"
	"testing"
	"time"

	"acklab/internal/broker/policy"
	"acklab/internal/event"
	"acklab/internal/messaging"
)

// Fixture is one dialect under test, on queues of its own.
type Fixture struct {
	*testing.T
	Target
	Group string // the word that keeps these queues apart from other tests'

	Broker   messaging.Broker
	Observer messaging.Broker // a second connection

	Queue, DLQ, Expiry string
}

// Never is a delay that outlasts any test.
const Never = time.Hour

// due bounds the wait for what must come. It only turns a hang into a failure.
const due = time.Minute

// On connects, and provisions the queue whose name has these two words.
func On(t *testing.T, target Target, group, name string) Fixture {
	t.Helper()
	s := Fixture{T: t, Target: target, Group: group, Queue: string(target.Naming.Main.Fill(group, name))}
	s.DLQ, s.Expiry = target.Naming.Addresses(s.Queue)
	s.Broker, s.Observer = s.connect(), s.connect()
	must(t, s.Broker.Provision(s.Context(), s.Queue))
	return s
}

// again is another client on the same queue.
func (s Fixture) again() Fixture { return On(s.T, s.Target, s.Group, first) }

func (s Fixture) connect() messaging.Broker {
	s.Helper()
	broker, err := s.Connect(s.Context(), s.Endpoint(), s.Naming)
	must(s.T, err)
	s.Cleanup(broker.Close)
	return broker
}

// scope names the group's queue with that word or, for "", all of the group's.
func (s Fixture) scope(name string) policy.Scope { return s.Naming.Main.Fill(s.Group, name) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Retries is a policy with a fixed delay.
func Retries(attempts int, delay time.Duration) policy.Overrides {
	return policy.Overrides{MaxAttempts: &attempts, DelayMs: new(delay.Milliseconds())}
}

// SetPolicy replaces the queue's own settings.
func (s Fixture) SetPolicy(overrides policy.Overrides) {
	s.Helper()
	must(s.T, s.Broker.SetOverrides(s.Context(), policy.Scope(s.Queue), overrides))
}

func (s Fixture) outgoing(id string) messaging.Outgoing {
	content := messaging.Content{
		Headers: map[string]string{event.BusinessIDKey: id, "colour": "green"}, Body: []byte("hello"),
	}
	return messaging.Outgoing{Message: messaging.NewMessage(content), Queue: s.Queue}
}

func (s Fixture) put(out messaging.Outgoing) {
	s.Helper()
	must(s.T, s.Broker.Send(out)())
}

// Send puts a message with each business ID on the queue.
func (s Fixture) Send(ids ...string) {
	s.Helper()
	var waits []func() error
	for _, id := range ids {
		waits = append(waits, s.Broker.Send(s.outgoing(id)))
	}
	for _, wait := range waits {
		must(s.T, wait())
	}
}

// Receive waits for a delivery that must come.
func (s Fixture) Receive(want messaging.ReceiveOptions) *messaging.Delivery {
	s.Helper()
	want.Timeout = due
	d, err := s.Broker.Receive(s.Context(), want)
	must(s.T, err)
	return d
}

// Expect receives from the queue, and checks what came.
func (s Fixture) Expect(id string, attempt int) *messaging.Delivery {
	s.Helper()
	return s.expectFrom(messaging.ReceiveOptions{Queue: s.Queue}, id, attempt)
}

func (s Fixture) expectFrom(want messaging.ReceiveOptions, id string, attempt int) *messaging.Delivery {
	s.Helper()
	d := s.Receive(want)
	if got := d.Label(event.BusinessIDKey); got != id || d.Attempt != attempt || d.Redelivered != (attempt > 1) {
		s.Fatalf("want %s at attempt %d, got %s at attempt %d, redelivered=%v", id, attempt, got, d.Attempt, d.Redelivered)
	}
	return d
}

func (s Fixture) expectNothing(want messaging.ReceiveOptions) {
	s.Helper()
	want.Timeout = 100 * time.Millisecond
	if d, err := s.Broker.Receive(s.Context(), want); !errors.Is(err, messaging.ErrTimeout) {
		s.Fatalf("want a timeout, got %+v, %v", d, err)
	}
}

// Commit confirms the deliveries.
func (s Fixture) Commit(deliveries ...*messaging.Delivery) {
	s.Helper()
	must(s.T, s.Broker.Commit(deliveries))
}

func (s Fixture) rollback(deliveries ...*messaging.Delivery) {
	s.Helper()
	must(s.T, s.Broker.Rollback(deliveries))
}

// Drain commits these messages, each on its first attempt, and checks that there are no more.
func (s Fixture) Drain(ids ...string) {
	s.Helper()
	for _, id := range ids {
		s.Commit(s.Expect(id, 1))
	}
	s.AwaitCounts(s.Queue, messaging.Counts{})
}

// Stats asks over the second connection.
func (s Fixture) Stats(queue string) messaging.Stats {
	s.Helper()
	stats, err := s.Observer.Stats(s.Context(), queue)
	must(s.T, err)
	return stats
}

// AwaitCounts waits, because a broker's counts may trail its receipts.
func (s Fixture) AwaitCounts(queue string, want messaging.Counts) {
	s.Helper()
	for end := time.Now().Add(due); ; time.Sleep(5 * time.Millisecond) {
		if got := s.Stats(queue).Counts; got == want {
			return
		} else if time.Now().After(end) {
			s.Fatalf("%s: want %+v, got %+v", queue, want, got)
		}
	}
}

// List asks over the second connection.
func (s Fixture) List(queue string, depth messaging.Depth) messaging.Listing {
	s.Helper()
	listing, err := s.Observer.List(s.Context(), queue, depth)
	must(s.T, err)
	return listing
}

// BusinessIDs lists the messages' business IDs.
func BusinessIDs(messages []messaging.Stored) []string {
	var ids []string
	for _, m := range messages {
		ids = append(ids, m.Label(event.BusinessIDKey))
	}
	return ids
}

func (s Fixture) lists(messages []messaging.Stored, ids ...string) {
	s.Helper()
	if got := BusinessIDs(messages); !slices.Equal(got, ids) {
		s.Fatalf("want %q listed, got %q", ids, got)
	}
}

func same[T comparable](s Fixture, what string, got, want T) {
	s.Helper()
	if got != want {
		s.Errorf("%s: want %+v, got %+v", what, want, got)
	}
}
