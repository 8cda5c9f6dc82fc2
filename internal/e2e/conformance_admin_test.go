package e2e

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"sync"
	"testing"
	"time"

	"acklab/internal/broker/policy"
	"acklab/internal/messaging"
	"acklab/internal/shop/order"
)

var defaultPolicy = policy.Policy{MaxAttempts: 3, Delay: 500 * time.Millisecond, Multiplier: 1, MaxDelay: 5 * time.Second}

// oneOfEach leaves a message in every state, and returns the queue's counts.
func (s subject) oneOfEach() messaging.Counts {
	s.setPolicy(retries(3, never))
	s.send("done", "delayed", "held", "ready-1", "ready-2")
	s.commit(s.expect("done", 1))
	s.fail(s.expect("delayed", 1))
	s.expect("held", 1)
	counts := messaging.Counts{Visible: 2, Scheduled: 1, Delivering: 1, Consumers: 1}
	s.awaitCounts(s.orders, counts)
	return counts
}

func (s subject) queuesOf(namespace order.Namespace) map[string]messaging.Counts {
	s.Helper()
	queues, err := s.observer.Queues(s.ctx(), func(lane order.Lane) bool { return lane.Namespace == namespace })
	must(s.T, err)
	return queues
}

func (s subject) setOverrides(scope policy.Scope, overrides policy.Overrides) {
	s.Helper()
	must(s.T, s.broker.SetOverrides(s.ctx(), scope, overrides))
	s.hasOverrides(scope, overrides)
}

func (s subject) hasOverrides(scope policy.Scope, want policy.Overrides) {
	s.Helper()
	got, err := s.observer.Overrides(s.ctx(), scope)
	must(s.T, err)
	if !reflect.DeepEqual(got, want) {
		s.Errorf("%s: want overrides that give %+v, got %+v", scope.Match(), policy.Resolve(want), policy.Resolve(got))
	}
}

func TestConformanceProvisionIsRepeatableAndConcurrent(t *testing.T) {
	eachDialect(t, func(s subject) {
		s.send("a")
		fresh := order.Lane{Namespace: s.own.Namespace, Scenario: order.Acknowledgement}
		var terminals sync.WaitGroup
		for _, lane := range []order.Lane{s.own, fresh, fresh, fresh} {
			broker, ctx := s.connect(), s.ctx()
			terminals.Go(func() {
				if err := broker.Provision(ctx, lane); err != nil {
					s.Error(err)
				}
			})
		}
		terminals.Wait()
		s.drain("a")
		same(s, "queues", len(s.queuesOf(s.own.Namespace)), 2*len(order.Targets()))
	})
}

func TestConformanceStatsAndQueues(t *testing.T) {
	eachDialect(t, func(s subject) {
		want := messaging.Stats{Durable: true, DeadLetterAddress: s.dlq, ExpiryAddress: s.expiry, Policy: defaultPolicy}
		same(s, "a new queue", s.stats(s.orders), want)
		want.Counts, want.Added, want.Policy = s.oneOfEach(), 5, policy.Resolve(retries(3, never))
		same(s, "a used queue", s.stats(s.orders), want)

		queues := map[string]messaging.Counts{s.orders: want.Counts}
		for _, target := range []order.Target{order.DLQ, order.Expiry, order.Errors} {
			queue := s.own.Queue(target)
			queues[queue] = messaging.Counts{}
			stats := s.stats(queue)
			same(s, queue+" attempts", stats.Policy.MaxAttempts, policy.Unlimited)
			same(s, queue+" delay", stats.Policy.Delay, 0)
			same(s, queue+" addresses", stats.DeadLetterAddress+stats.ExpiryAddress, "")
		}
		if got := s.queuesOf(s.own.Namespace); !maps.Equal(got, queues) {
			s.Errorf("want %+v, got %+v", queues, got)
		}
	})
}

func TestConformanceListingDepths(t *testing.T) {
	eachDialect(t, func(s subject) {
		counts := s.oneOfEach()
		var first messaging.Stored
		for _, depth := range []messaging.Depth{messaging.ReadyHeaders, messaging.AllHeaders, messaging.ReadyBodies} {
			listing := s.list(s.orders, depth)
			same(s, "Counts", listing.Counts, counts)
			same(s, "Moving", listing.Moving, false)
			same(s, "Held", listing.Held, depth == messaging.ReadyBodies && s.engine == "artemis")
			s.lists(listing.Ready, "ready-1", "ready-2")
			first = listing.Ready[0]
			same(s, "order", first.Headers[order.Name], "order-1")
			same(s, "priorityClass", first.Headers[order.PriorityClass], order.Standard)
			same(s, "Persistent", first.Persistent, true)
			if depth != messaging.AllHeaders {
				s.lists(listing.NotReady)
			} else if got := slices.Sorted(slices.Values(businessIDs(listing.NotReady))); !slices.Equal(got, []string{"delayed", "held"}) {
				s.Errorf("not ready: %q", got)
			}
		}
		s.awaitCounts(s.orders, counts)
		d := s.expect("ready-1", 1)
		s.unchanged(first.Message, d.Message)
		same(s, "BrokerID", first.BrokerID, d.BrokerID)
		s.expect("ready-2", 1)
	})
}

func TestConformanceADeepListingIsComplete(t *testing.T) {
	eachDialect(t, func(s subject) {
		ids := make([]string, 1200) // Artemis's own page is 200.
		for i := range ids {
			ids[i] = fmt.Sprint(i)
		}
		s.send(ids...)
		for _, depth := range []messaging.Depth{messaging.ReadyBodies, messaging.ReadyHeaders, messaging.AllHeaders} {
			s.awaitCounts(s.orders, messaging.Counts{Visible: len(ids)})
			s.lists(s.list(s.orders, depth).Ready, ids...)
		}
	})
}

func TestConformanceRemoveTakesOneNamespaceWhole(t *testing.T) {
	eachDialect(t, func(s subject) {
		neighbour := newSubject(lab{T: s.T, box: s.box, engine: s.engine, prefix: s.prefix + "x"})
		neighbour.setPolicy(retries(7, 0))
		neighbour.send("kept")
		wide := policy.Scope{Namespace: s.own.Namespace}
		unused := policy.Scope{Namespace: s.own.Namespace, Scenario: order.OnceOnly}
		s.setOverrides(wide, policy.Overrides{Discard: new(true)})
		s.setOverrides(unused, retries(9, 0))
		s.oneOfEach()
		s.broker.Close()
		s.awaitCounts(s.orders, messaging.Counts{Visible: 2, Scheduled: 2})

		for range 2 { // The second finds nothing, which is no error.
			must(s.T, s.observer.Remove(s.ctx(), s.own.Namespace))
			same(s, "queues left", len(s.queuesOf(s.own.Namespace)), 0)
		}
		for _, scope := range []policy.Scope{wide, unused, policy.Scope(s.own)} {
			s.hasOverrides(scope, policy.Overrides{})
		}
		again := newSubject(s.lab)
		again.send("new")
		again.drain("new")
		same(s, "policy", again.stats(s.orders).Policy, defaultPolicy)
		neighbour.hasOverrides(policy.Scope(neighbour.own), retries(7, 0))
		neighbour.drain("kept")
	})
}

func TestConformanceRemoveTakesWhatAWorkerHolds(t *testing.T) {
	eachDialect(t, func(s subject) {
		s.oneOfEach()
		must(s.T, s.observer.Remove(s.ctx(), s.own.Namespace))
		// The built-in broker keeps a queue that has a consumer, but empties it.
		for queue, counts := range s.queuesOf(s.own.Namespace) {
			same(s, "messages on "+queue, counts.Total(), 0)
		}
		again := newSubject(s.lab)
		s.broker.Close()
		again.send("new")
		again.drain("new")
	})
}

func TestConformanceTheNarrowestScopeWinsSettingBySetting(t *testing.T) {
	eachEngineIn(t, inNewHome, func(l lab) {
		must(l.T, l.box.StartBroker(l.ctx()))
		s := newSubject(l)
		sibling := order.Lane{Namespace: s.own.Namespace, Scenario: order.Acknowledgement}
		stranger := order.Lane{Namespace: "other", Scenario: order.Retry}
		all, wide, narrow := policy.Scope{}, policy.Scope{Namespace: s.own.Namespace}, policy.Scope(s.own)

		made := map[policy.Scope]policy.Overrides{}
		lanes := []order.Lane{s.own}
		verify := func() {
			s.Helper()
			for _, lane := range lanes {
				must(s.T, s.broker.Provision(s.ctx(), lane))
				var layers []policy.Overrides
				for _, scope := range policy.Scope(lane).Chain() {
					s.hasOverrides(scope, made[scope])
					layers = append(layers, made[scope])
				}
				want, stats, dlq := policy.Resolve(layers...), s.stats(lane.Queue(order.Orders)), lane.Queue(order.DLQ)
				same(s, "policy of "+lane.Queue(order.Orders), stats.Policy, want)
				same(s, "has its DLQ", stats.DeadLetterAddress == dlq, !want.Discard)
				same(s, "expiry address", stats.ExpiryAddress, lane.Queue(order.Expiry))
				same(s, "attempts on the DLQ", s.stats(dlq).Policy.MaxAttempts, policy.Unlimited)
			}
		}
		set := func(scope policy.Scope, overrides policy.Overrides) {
			s.Helper()
			made[scope] = overrides
			s.setOverrides(scope, overrides)
			verify()
		}

		set(all, policy.Overrides{MaxAttempts: new(5), Multiplier: new(1.5), Discard: new(true)})
		set(wide, retries(4, 0))
		set(narrow, policy.Overrides{MaxAttempts: new(2), Discard: new(false)})
		set(policy.Scope(sibling), policy.Overrides{MaxDelayMs: new(int64(700))}) // before it has queues
		lanes = append(lanes, sibling, stranger)
		verify()
		s.send("a")
		s.fail(s.expect("a", 1))
		s.fail(s.expect("a", 2))
		s.awaitCounts(s.dlq, messaging.Counts{Visible: 1})

		set(wide, policy.Overrides{DelayMs: new(int64(40))}.Over(made[wide]))
		set(all, policy.Overrides{MaxAttempts: new(policy.Unlimited)}.Over(made[all]))
		l.ok("broker stop")
		must(l.T, l.box.StartBroker(l.ctx()))
		s = newSubject(l)
		verify()
		for _, scope := range []policy.Scope{narrow, wide, all} {
			set(scope, policy.Overrides{})
		}
		same(s, "policy after every reset", s.stats(s.orders).Policy, defaultPolicy)
	})
}
