package e2e

import (
	"errors"
	"slices"
	"testing"
	"time"

	"acklab/internal/broker/policy"
	"acklab/internal/messaging"
	"acklab/internal/shop/order"
)

// subject is one dialect under test, on a lane of its own.
type subject struct {
	lab
	broker   messaging.Broker
	observer messaging.Broker // a second connection
	own      order.Lane

	orders, dlq, expiry string
}

// never is a delay that outlasts any test.
const never = time.Hour

func newSubject(l lab) subject {
	lane := l.lane(order.Retry)
	s := subject{l, l.connect(), l.connect(), lane, lane.Queue(order.Orders), lane.Queue(order.DLQ), lane.Queue(order.Expiry)}
	must(l.T, s.broker.Provision(l.ctx(), lane))
	return s
}

func eachDialect(t *testing.T, test func(subject)) {
	eachEngine(t, func(l lab) { test(newSubject(l)) })
}

func retries(attempts int, delay time.Duration) policy.Overrides {
	return policy.Overrides{MaxAttempts: &attempts, DelayMs: new(delay.Milliseconds())}
}

func (s subject) setPolicy(overrides policy.Overrides) {
	s.Helper()
	must(s.T, s.broker.SetOverrides(s.ctx(), policy.Scope(s.own), overrides))
}

// outgoing is a valid order on its way to the orders queue.
func (s subject) outgoing(id string) messaging.Outgoing {
	return messaging.Outgoing{Message: messaging.NewMessage(order.New(id, 1, order.Standard)), Queue: s.orders}
}

func (s subject) put(out messaging.Outgoing) {
	s.Helper()
	must(s.T, s.broker.Send(out)())
}

func (s subject) send(ids ...string) {
	s.Helper()
	var waits []func() error
	for _, id := range ids {
		waits = append(waits, s.broker.Send(s.outgoing(id)))
	}
	for _, wait := range waits {
		must(s.T, wait())
	}
}

func (s subject) receive(want messaging.Want) *messaging.Delivery {
	s.Helper()
	want.Timeout = patience
	d, err := s.broker.Receive(s.ctx(), want)
	must(s.T, err)
	return d
}

// expect receives from the orders queue, and checks what came.
func (s subject) expect(id string, attempt int) *messaging.Delivery {
	s.Helper()
	return s.expectFrom(messaging.Want{Queue: s.orders}, id, attempt)
}

func (s subject) expectFrom(want messaging.Want, id string, attempt int) *messaging.Delivery {
	s.Helper()
	d := s.receive(want)
	if got := d.Label(order.BusinessID); got != id || d.Attempt != attempt || d.Redelivered != (attempt > 1) {
		s.Fatalf("want %s at attempt %d, got %s at attempt %d, redelivered=%v", id, attempt, got, d.Attempt, d.Redelivered)
	}
	return d
}

func (s subject) expectNothing(want messaging.Want) {
	s.Helper()
	want.Timeout = 100 * time.Millisecond
	if d, err := s.broker.Receive(s.ctx(), want); !errors.Is(err, messaging.ErrTimeout) {
		s.Fatalf("want a timeout, got %+v, %v", d, err)
	}
}

func (s subject) commit(deliveries ...*messaging.Delivery) {
	s.Helper()
	must(s.T, s.broker.Commit(deliveries))
}

func (s subject) fail(deliveries ...*messaging.Delivery) {
	s.Helper()
	must(s.T, s.broker.Fail(deliveries))
}

// drain commits these orders, each on its first attempt, and checks that there are no more.
func (s subject) drain(ids ...string) {
	s.Helper()
	for _, id := range ids {
		s.commit(s.expect(id, 1))
	}
	s.awaitCounts(s.orders, messaging.Counts{})
}

func (s subject) stats(queue string) messaging.Stats {
	s.Helper()
	stats, err := s.observer.Stats(s.ctx(), queue)
	must(s.T, err)
	return stats
}

// awaitCounts waits, because Artemis's counts trail its receipts.
func (s subject) awaitCounts(queue string, want messaging.Counts) {
	s.Helper()
	for end := time.Now().Add(patience); ; time.Sleep(5 * time.Millisecond) {
		if got := s.stats(queue).Counts; got == want {
			return
		} else if time.Now().After(end) {
			s.Fatalf("%s: want %+v, got %+v", queue, want, got)
		}
	}
}

func (s subject) list(queue string, depth messaging.Depth) messaging.Listing {
	s.Helper()
	listing, err := s.observer.List(s.ctx(), queue, depth)
	must(s.T, err)
	return listing
}

func businessIDs(messages []messaging.Stored) []string {
	var ids []string
	for _, m := range messages {
		ids = append(ids, m.Label(order.BusinessID))
	}
	return ids
}

func (s subject) lists(messages []messaging.Stored, ids ...string) {
	s.Helper()
	if got := businessIDs(messages); !slices.Equal(got, ids) {
		s.Fatalf("want %q listed, got %q", ids, got)
	}
}

func same[T comparable](s subject, what string, got, want T) {
	s.Helper()
	if got != want {
		s.Errorf("%s: want %+v, got %+v", what, want, got)
	}
}
