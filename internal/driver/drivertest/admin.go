package drivertest

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	"acklab/internal/broker/policy"
	"acklab/internal/messaging"
)

var defaultPolicy = policy.Policy{
	MaxAttempts: 3, Delay: 500 * time.Millisecond, Multiplier: 1, MaxDelay: 5 * time.Second,
}

// oneOfEach leaves a message in every state, and returns the queue's counts.
func (s Fixture) oneOfEach() messaging.Counts {
	s.SetPolicy(Retries(3, Never))
	s.Send("done", "delayed", "held", "ready-1", "ready-2")
	s.Commit(s.Expect("done", 1))
	s.rollback(s.Expect("delayed", 1))
	s.Expect("held", 1)
	counts := messaging.Counts{Visible: 2, Scheduled: 1, Delivering: 1, Consumers: 1}
	s.AwaitCounts(s.Queue, counts)
	return counts
}

func (s Fixture) ownQueues() map[string]messaging.Counts {
	s.Helper()
	queues, err := s.Observer.Queues(s.Context(), func(queue string) bool {
		return strings.Contains(queue, "."+s.Group+".")
	})
	must(s.T, err)
	return queues
}

// removeOwn removes all that the group can have.
func (s Fixture) removeOwn() {
	s.Helper()
	queues := append([]string{s.Queue}, s.Naming.SideQueues(s.Queue)...)
	must(s.T, s.Observer.Remove(s.Context(), queues, []policy.Scope{s.scope(first), s.scope(second), s.scope("")}))
}

func (s Fixture) setOverrides(scope policy.Scope, overrides policy.Overrides) {
	s.Helper()
	must(s.T, s.Broker.SetOverrides(s.Context(), scope, overrides))
	s.hasOverrides(scope, overrides)
}

func (s Fixture) hasOverrides(scope policy.Scope, want policy.Overrides) {
	s.Helper()
	got, err := s.Observer.Overrides(s.Context(), scope)
	must(s.T, err)
	if !reflect.DeepEqual(got, want) {
		s.Errorf("%s: want overrides that give %+v, got %+v", scope, policy.Resolve(want), policy.Resolve(got))
	}
}

func provisionIsRepeatableAndConcurrent(s Fixture) {
	s.Send("a")
	fresh := string(s.scope(second))
	var terminals sync.WaitGroup
	for _, queue := range []string{s.Queue, fresh, fresh, fresh} {
		broker, ctx := s.connect(), s.Context()
		terminals.Go(func() {
			if err := broker.Provision(ctx, queue); err != nil {
				s.Error(err)
			}
		})
	}
	terminals.Wait()
	s.Drain("a")
	same(s, "queues", len(s.ownQueues()), 2*(1+len(s.Naming.SideQueues(fresh))))
}

func statsAndQueues(s Fixture) {
	want := messaging.Stats{Durable: true, DeadLetterAddress: s.DLQ, ExpiryAddress: s.Expiry, Policy: defaultPolicy}
	same(s, "a new queue", s.Stats(s.Queue), want)
	want.Counts, want.Added, want.Policy = s.oneOfEach(), 5, policy.Resolve(Retries(3, Never))
	same(s, "a used queue", s.Stats(s.Queue), want)

	queues := map[string]messaging.Counts{s.Queue: want.Counts}
	for _, queue := range s.Naming.SideQueues(s.Queue) {
		queues[queue] = messaging.Counts{}
		stats := s.Stats(queue)
		same(s, queue+" attempts", stats.Policy.MaxAttempts, policy.Unlimited)
		same(s, queue+" delay", stats.Policy.Delay, 0)
		same(s, queue+" addresses", stats.DeadLetterAddress+stats.ExpiryAddress, "")
	}
	if got := s.ownQueues(); !maps.Equal(got, queues) {
		s.Errorf("want %+v, got %+v", queues, got)
	}
}

func listingDepths(s Fixture) {
	counts := s.oneOfEach()
	var head messaging.Stored
	for _, depth := range []messaging.Depth{messaging.ReadyHeaders, messaging.AllHeaders, messaging.ReadyBodies} {
		listing := s.List(s.Queue, depth)
		same(s, "Counts", listing.Counts, counts)
		same(s, "Moving", listing.Moving, false)
		same(s, "Held", listing.Held, depth == messaging.ReadyBodies && s.HoldsWhileListing)
		s.lists(listing.Ready, "ready-1", "ready-2")
		head = listing.Ready[0]
		same(s, "a header", head.Headers["colour"], "green")
		same(s, "Persistent", head.Persistent, true)
		if depth != messaging.AllHeaders {
			s.lists(listing.NotReady)
		} else if got := slices.Sorted(slices.Values(BusinessIDs(listing.NotReady))); !slices.Equal(got,
			[]string{"delayed", "held"}) {
			s.Errorf("not ready: %q", got)
		}
	}
	s.AwaitCounts(s.Queue, counts)
	d := s.Expect("ready-1", 1)
	s.unchanged(head.Message, d.Message)
	same(s, "BrokerID", head.BrokerID, d.BrokerID)
	s.Expect("ready-2", 1)
}

func aDeepListingIsComplete(s Fixture) {
	ids := make([]string, 1200) // Artemis's own page is 200.
	for i := range ids {
		ids[i] = fmt.Sprint(i)
	}
	s.Send(ids...)
	for _, depth := range []messaging.Depth{messaging.ReadyBodies, messaging.ReadyHeaders, messaging.AllHeaders} {
		s.AwaitCounts(s.Queue, messaging.Counts{Visible: len(ids)})
		s.lists(s.List(s.Queue, depth).Ready, ids...)
	}
}

func removeTakesOneGroupWhole(s Fixture) {
	neighbour := On(s.T, s.Target, s.Group+"x", first)
	neighbour.SetPolicy(Retries(7, 0))
	neighbour.Send("kept")
	wide := s.scope("")
	unused := s.scope(second)
	s.setOverrides(wide, policy.Overrides{Discard: new(true)})
	s.setOverrides(unused, Retries(9, 0))
	s.oneOfEach()
	s.Broker.Close()
	s.AwaitCounts(s.Queue, messaging.Counts{Visible: 2, Scheduled: 2})

	for range 2 { // The second finds nothing, which is no error.
		s.removeOwn()
		same(s, "queues left", len(s.ownQueues()), 0)
	}
	for _, scope := range []policy.Scope{wide, unused, s.scope(first)} {
		s.hasOverrides(scope, policy.Overrides{})
	}
	again := s.again()
	again.Send("new")
	again.Drain("new")
	same(s, "policy", again.Stats(s.Queue).Policy, defaultPolicy)
	neighbour.hasOverrides(neighbour.scope(first), Retries(7, 0))
	neighbour.Drain("kept")
}

func removeTakesWhatAWorkerHolds(s Fixture) {
	s.oneOfEach()
	s.removeOwn()
	// The built-in broker keeps a queue that has a consumer, but empties it.
	for queue, counts := range s.ownQueues() {
		same(s, "messages on "+queue, counts.Total(), 0)
	}
	again := s.again()
	s.Broker.Close()
	again.Send("new")
	again.Drain("new")
}

func theNarrowestScopeWinsSettingBySetting(s Fixture) {
	s.Target = s.Private(s.T) // The widest scope would reach every other test.
	s = s.again()
	sibling := string(s.scope(second))
	stranger := string(s.Naming.Main.Fill("other", first))
	all, wide, narrow := s.Naming.Main, s.scope(""), s.scope(first)

	made := map[policy.Scope]policy.Overrides{}
	queues := []string{s.Queue}
	verify := func() {
		s.Helper()
		for _, queue := range queues {
			must(s.T, s.Broker.Provision(s.Context(), queue))
			var layers []policy.Overrides
			for _, scope := range s.Naming.Chain(policy.Scope(queue)) {
				s.hasOverrides(scope, made[scope])
				layers = append(layers, made[scope])
			}
			want, stats := policy.Resolve(layers...), s.Stats(queue)
			dlq, expiry := s.Naming.Addresses(queue)
			same(s, "policy of "+queue, stats.Policy, want)
			same(s, "has its DLQ", stats.DeadLetterAddress == dlq, !want.Discard)
			same(s, "expiry address", stats.ExpiryAddress, expiry)
			same(s, "attempts on the DLQ", s.Stats(dlq).Policy.MaxAttempts, policy.Unlimited)
		}
	}
	set := func(scope policy.Scope, overrides policy.Overrides) {
		s.Helper()
		made[scope] = overrides
		s.setOverrides(scope, overrides)
		verify()
	}

	set(all, policy.Overrides{MaxAttempts: new(5), Multiplier: new(1.5), Discard: new(true)})
	set(wide, Retries(4, 0))
	set(narrow, policy.Overrides{MaxAttempts: new(2), Discard: new(false)})
	set(policy.Scope(sibling), policy.Overrides{MaxDelayMs: new(int64(700))}) // before it has queues
	queues = append(queues, sibling, stranger)
	verify()
	s.Send("a")
	s.rollback(s.Expect("a", 1))
	s.rollback(s.Expect("a", 2))
	s.AwaitCounts(s.DLQ, messaging.Counts{Visible: 1})

	set(wide, policy.Overrides{DelayMs: new(int64(40))}.Over(made[wide]))
	set(all, policy.Overrides{MaxAttempts: new(policy.Unlimited)}.Over(made[all]))
	s.Restart()
	s = s.again()
	verify()
	for _, scope := range []policy.Scope{narrow, wide, all} {
		set(scope, policy.Overrides{})
	}
	same(s, "policy after every reset", s.Stats(s.Queue).Policy, defaultPolicy)
}
