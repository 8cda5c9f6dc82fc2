package drivertest

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"acklab/internal/broker/policy"
	"acklab/internal/messaging"
)

func identity(s Fixture) {
	same(s, "Atomic", s.Broker.Atomic(), s.Atomic)
	if name, version, _ := strings.Cut(s.Broker.Server(), "/"); name == "" || version == "" {
		s.Errorf("Server is %q, not a name and a version", s.Broker.Server())
	}
}

func pipelinedSendsKeepTheirOrder(s Fixture) {
	var ids []string
	for i := range 40 {
		ids = append(ids, fmt.Sprint(i))
	}
	s.Send(ids...)
	s.Drain(ids...)
}

func higherPriorityGoesFirst(s Fixture) {
	s.SetPolicy(Retries(3, 0))
	send := func(id string, priority int) {
		out := s.outgoing(id)
		out.Priority = priority
		s.put(out)
	}
	send("low", 0)
	send("a", 4)
	send("high", 9)
	send("b", 4)
	s.AwaitCounts(s.Queue, messaging.Counts{Visible: 4})
	s.lists(s.List(s.Queue, messaging.ReadyHeaders).Ready, "high", "a", "b", "low")
	s.Commit(s.Expect("high", 1))
	s.rollback(s.Expect("a", 1))
	send("late", 5)
	s.AwaitCounts(s.Queue, messaging.Counts{Visible: 4})
	s.Commit(s.Expect("late", 1))
	s.Commit(s.Expect("a", 2))
	s.Drain("b", "low")
}

func aWaitEndsHarmlessly(s Fixture) {
	s.expectNothing(messaging.ReceiveOptions{Queue: s.Queue})
	ctx, cancel := context.WithCancel(s.Context())
	defer cancel()
	ended := make(chan error, 1)
	go func() {
		_, err := s.Broker.Receive(ctx, messaging.ReceiveOptions{Queue: s.Queue, Timeout: Never})
		ended <- err
	}()
	s.AwaitCounts(s.Queue, messaging.Counts{Consumers: 1})
	cancel()
	if err := <-ended; !errors.Is(err, context.Canceled) {
		s.Fatalf("an interrupted wait gave %v", err)
	}
	s.Send("a")
	s.AwaitCounts(s.Queue, messaging.Counts{Visible: 1})
	s.Drain("a")
}

func competingConsumersNeverShare(s Fixture) {
	s.SetPolicy(Retries(3, 0))
	rival := s.again()
	s.Send("a", "b")
	a, b := s.Expect("a", 1), rival.Expect("b", 1)
	rival.expectNothing(messaging.ReceiveOptions{Queue: s.Queue})
	s.rollback(a)
	rival.Commit(b, rival.Expect("a", 2))
	s.Drain()
}

func receiveByBusinessID(s Fixture) {
	odd := []string{"it's", "42", "a' OR 'x'='x", `%_\: é`}
	s.Send("first")
	s.Send(odd...)
	s.Send("last")
	s.expectNothing(messaging.ReceiveOptions{Queue: s.Queue, BusinessID: "FIRST"})
	for _, id := range odd {
		s.Commit(s.expectFrom(messaging.ReceiveOptions{Queue: s.Queue, BusinessID: id}, id, 1))
	}
	s.Drain("first", "last")
}

func theLastFailureDeadLetters(s Fixture) {
	s.SetPolicy(Retries(3, 0))
	sent := s.outgoing("poison")
	s.put(sent)
	s.Send("healthy")
	brokerIDs := map[string]bool{}
	for attempt := 1; attempt <= 3; attempt++ {
		d := s.Expect("poison", attempt)
		same(s, "JMSMessageID", d.ID, sent.ID)
		same(s, "From", d.From, "")
		brokerIDs[d.BrokerID] = true
		s.rollback(d)
	}
	same(s, "distinct broker IDs", len(brokerIDs), 1)
	s.Drain("healthy")
	// A dead letter counts afresh, and never dies again.
	for attempt := 1; attempt <= 12; attempt++ {
		letter := s.expectFrom(messaging.ReceiveOptions{Queue: s.DLQ}, "poison", attempt)
		same(s, "From", letter.From, s.Queue)
		s.unchanged(letter.Message, sent.Message)
		s.rollback(letter)
	}
	s.AwaitCounts(s.DLQ, messaging.Counts{Visible: 1})
	same(s, "listed From", s.List(s.DLQ, messaging.ReadyHeaders).Ready[0].From, s.Queue)
}

func theLastFailureSkipsTheDelay(s Fixture) {
	s.SetPolicy(Retries(1, Never))
	s.Send("a")
	s.rollback(s.Expect("a", 1))
	s.AwaitCounts(s.DLQ, messaging.Counts{Visible: 1})
	s.Drain()
}

func discardLeavesNothing(s Fixture) {
	s.SetPolicy(policy.Overrides{Discard: new(true)}.Over(Retries(1, 0)))
	s.Send("a", "b")
	s.rollback(s.Expect("a", 1))
	s.Drain("b")
	same(s, "dead letters ever added", s.Stats(s.DLQ).Added, 0)
}

func unlimitedAttempts(s Fixture) {
	s.SetPolicy(Retries(policy.Unlimited, 0))
	s.Send("a")
	for attempt := 1; attempt <= 12; attempt++ { // Artemis's own default is 10.
		s.rollback(s.Expect("a", attempt))
	}
	s.Commit(s.Expect("a", 13))
}

func aLoweredLimitEndsInTheDLQ(s Fixture) {
	s.SetPolicy(Retries(3, 0))
	s.Send("a", "b")
	s.rollback(s.Expect("a", 1))
	s.SetPolicy(Retries(1, 0))
	if s.LimitAppliesOnReturn {
		s.rollback(s.Expect("a", 2))
	}
	s.Drain("b")
	s.AwaitCounts(s.DLQ, messaging.Counts{Visible: 1})
}

func aDelayedMessageBlocksNothing(s Fixture) {
	s.SetPolicy(Retries(3, Never))
	s.Send("a", "b")
	s.rollback(s.Expect("a", 1))
	s.Commit(s.Expect("b", 1))
	s.expectNothing(messaging.ReceiveOptions{Queue: s.Queue})
	s.AwaitCounts(s.Queue, messaging.Counts{Scheduled: 1})
}

func backoffIsNeverEarly(s Fixture) {
	const ms = time.Millisecond
	for name, c := range map[string]struct {
		multiplier float64
		waits      []time.Duration
	}{
		"doubling": {2, []time.Duration{100 * ms, 200 * ms, 400 * ms}},
		// Without the cap, the second wait would outlast the test.
		"capped": {1000, []time.Duration{100 * ms, 450 * ms, 450 * ms}},
	} {
		s.each(name, func(s Fixture) {
			s.SetPolicy(policy.Overrides{Multiplier: &c.multiplier, MaxDelayMs: new(int64(450))}.Over(Retries(9, 100*ms)))
			s.Send("a")
			d := s.Expect("a", 1)
			for i, wait := range c.waits {
				failed := time.Now().Truncate(ms) // Brokers keep time in whole milliseconds.
				s.rollback(d)
				d = s.Expect("a", i+2)
				if waited := time.Since(failed); waited < wait {
					s.Errorf("attempt %d came after %v, before %v", i+2, waited, wait)
				}
			}
		})
	}
}

func failChargesAllThatIsHeldAndNothingElse(s Fixture) {
	s.SetPolicy(Retries(3, 0))
	s.Send("a", "b", "c", "d", "e")
	s.Commit(s.Expect("a", 1))
	s.rollback(s.Expect("b", 1), s.Expect("c", 1), s.Expect("d", 1))
	s.Commit(s.Expect("b", 2), s.Expect("c", 2), s.Expect("d", 2))
	s.Drain("e")
}

func aCrashCountsAndDelays(s Fixture) {
	s.SetPolicy(Retries(3, 0))
	s.Send("a", "b", "c")
	crash := func(attempt int, left messaging.Counts) {
		doomed := s.again()
		doomed.Expect("a", attempt)
		doomed.Expect("b", attempt)
		doomed.Broker.Close()
		must(s.T, s.Broker.AwaitRedelivery(s.Context(), s.Queue))
		s.AwaitCounts(s.Queue, left)
	}
	crash(1, messaging.Counts{Visible: 3})
	s.SetPolicy(Retries(3, Never))
	crash(2, messaging.Counts{Visible: 1, Scheduled: 2})
	s.Expect("c", 1)
}

func releaseCountsNothing(s Fixture) {
	s.SetPolicy(Retries(2, 0))
	s.Send("a", "b", "c")
	s.rollback(s.Expect("a", 1))
	s.SetPolicy(Retries(2, Never))
	for range 3 {
		must(s.T, s.Broker.Release([]*messaging.Delivery{s.Expect("a", 2), s.Expect("b", 1)}))
		s.AwaitCounts(s.Queue, messaging.Counts{Visible: 3})
	}
	s.Commit(s.Expect("a", 2))
	s.Drain("b", "c")
}

func oneDeliveryCommitsWithoutTheOthers(s Fixture) {
	s.SetPolicy(Retries(3, 0))
	s.Send("a", "b", "c")
	a, b, c := s.Expect("a", 1), s.Expect("b", 1), s.Expect("c", 1)
	s.Commit(b)
	s.rollback(a, c)
	s.Commit(s.Expect("a", 2), s.Expect("c", 2))
	s.Drain()
}

func aloneFailsWithoutTheOthers(s Fixture) {
	s.SetPolicy(Retries(3, 0))
	s.Send("a", "b", "c")
	alone := messaging.ReceiveOptions{Queue: s.Queue, Independent: true}
	a, b, c := s.expectFrom(alone, "a", 1), s.expectFrom(alone, "b", 1), s.expectFrom(alone, "c", 1)
	s.rollback(b)
	s.AwaitCounts(s.Queue, messaging.Counts{Visible: 1, Delivering: 2, Consumers: 2})
	s.Commit(a, c)
	s.Commit(s.expectFrom(alone, "b", 2))
	s.Drain()
}

func stagedSendsWaitForTheCommit(s Fixture) {
	stage := func(on Fixture, ids ...string) {
		for _, id := range ids {
			must(s.T, on.Broker.Stage([]messaging.Outgoing{s.outgoing(id)}))
		}
		s.expectNothing(messaging.ReceiveOptions{Queue: s.Queue})
		s.lists(s.List(s.Queue, messaging.AllHeaders).Ready)
	}
	stage(s, "rolled-back", "rolled-back-too")
	s.rollback()
	doomed := s.again()
	stage(doomed, "crashed")
	doomed.Broker.Close()
	stage(s, "a", "b")
	s.Commit()
	s.Drain("a", "b")
}

func sendsAndDeliveriesSettleTogether(s Fixture) {
	s.SetPolicy(Retries(3, 0))
	s.Send("cause")
	for i, settle := range []func(...*messaging.Delivery){s.rollback, s.Commit} {
		d := s.Expect("cause", i+1)
		must(s.T, s.Broker.Stage([]messaging.Outgoing{s.outgoing(fmt.Sprint("effect-", i+1))}))
		settle(d)
	}
	s.Drain("effect-2")
}

func aKeyedSendArrivesOnceDespiteACrash(s Fixture) {
	out := s.outgoing("a")
	out.Key = "key"
	doomed := s.again()
	must(s.T, doomed.Broker.Stage([]messaging.Outgoing{out}))
	doomed.Broker.Close()
	if s.Broker.Atomic() {
		s.expectNothing(messaging.ReceiveOptions{Queue: s.Queue})
	}
	must(s.T, s.Broker.Stage([]messaging.Outgoing{out}))
	s.Commit()
	s.Drain("a")
}

func expiry(s Fixture) {
	send := func(id string, life time.Duration) messaging.Message {
		out := s.outgoing(id)
		out.Expires = time.UnixMilli(time.Now().Add(life).UnixMilli())
		s.put(out)
		return out.Message
	}
	stale := send("stale", 50*time.Millisecond)
	s.AwaitCounts(s.Expiry, messaging.Counts{Visible: 1}) // No consumer is needed.
	send("stillborn", -time.Minute)
	fresh := send("fresh", Never)
	d := s.Expect("fresh", 1)
	s.unchanged(d.Message, fresh)
	s.Commit(d)
	s.Drain()

	expired := s.expectFrom(messaging.ReceiveOptions{Queue: s.Expiry}, "stale", 1)
	same(s, "From", expired.From, s.Queue)
	stale.Expires = time.Time{}
	s.unchanged(expired.Message, stale)
	s.expectFrom(messaging.ReceiveOptions{Queue: s.Expiry}, "stillborn", 1)
}

func aDeadLetterNeverExpires(s Fixture) {
	s.SetPolicy(Retries(1, 0))
	out := s.outgoing("a")
	out.Expires = time.Now().Add(Never)
	s.put(out)
	s.rollback(s.Expect("a", 1))
	same(s, "Expires", s.Receive(messaging.ReceiveOptions{Queue: s.DLQ}).Expires, time.Time{})
}

func queuesKeepApart(s Fixture) {
	other := string(s.scope(second))
	must(s.T, s.Broker.Provision(s.Context(), other))
	s.Send("a")
	s.expectNothing(messaging.ReceiveOptions{Queue: other})
	s.Drain("a")
}
