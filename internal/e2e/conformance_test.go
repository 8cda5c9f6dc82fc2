package e2e

// The conformance suite holds every dialect to one behaviour. This file is
// delivery and settlement; its siblings are message content and administration.

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"acklab/internal/broker/policy"
	"acklab/internal/messaging"
	"acklab/internal/shop/order"
)

func TestConformanceIdentity(t *testing.T) {
	eachDialect(t, func(s subject) {
		same(s, "Atomic", s.broker.Atomic(), s.engine != "artemis")
		if name, version, _ := strings.Cut(s.broker.Server(), "/"); name == "" || version == "" {
			s.Errorf("Server is %q, not a name and a version", s.broker.Server())
		}
	})
}

func TestConformancePipelinedSendsKeepTheirOrder(t *testing.T) {
	eachDialect(t, func(s subject) {
		var ids []string
		for i := range 40 {
			ids = append(ids, fmt.Sprint(i))
		}
		s.send(ids...)
		s.drain(ids...)
	})
}

func TestConformanceHigherPriorityGoesFirst(t *testing.T) {
	eachDialect(t, func(s subject) {
		s.setPolicy(retries(3, 0))
		send := func(id string, priority int) {
			out := s.outgoing(id)
			out.Priority = priority
			s.put(out)
		}
		send("low", 0)
		send("a", 4)
		send("high", 9)
		send("b", 4)
		s.awaitCounts(s.orders, messaging.Counts{Visible: 4})
		s.lists(s.list(s.orders, messaging.ReadyHeaders).Ready, "high", "a", "b", "low")
		s.commit(s.expect("high", 1))
		s.fail(s.expect("a", 1))
		send("late", 5)
		s.awaitCounts(s.orders, messaging.Counts{Visible: 4})
		s.commit(s.expect("late", 1))
		s.commit(s.expect("a", 2))
		s.drain("b", "low")
	})
}

func TestConformanceAWaitEndsHarmlessly(t *testing.T) {
	eachDialect(t, func(s subject) {
		s.expectNothing(messaging.Want{Queue: s.orders})
		ctx, cancel := context.WithCancel(s.ctx())
		defer cancel()
		ended := make(chan error, 1)
		go func() {
			_, err := s.broker.Receive(ctx, messaging.Want{Queue: s.orders, Timeout: never})
			ended <- err
		}()
		s.awaitCounts(s.orders, messaging.Counts{Consumers: 1})
		cancel()
		if err := <-ended; !errors.Is(err, context.Canceled) {
			s.Fatalf("an interrupted wait gave %v", err)
		}
		s.send("a")
		s.awaitCounts(s.orders, messaging.Counts{Visible: 1})
		s.drain("a")
	})
}

func TestConformanceCompetingConsumersNeverShare(t *testing.T) {
	eachDialect(t, func(s subject) {
		s.setPolicy(retries(3, 0))
		rival := newSubject(s.lab)
		s.send("a", "b")
		a, b := s.expect("a", 1), rival.expect("b", 1)
		rival.expectNothing(messaging.Want{Queue: s.orders})
		s.fail(a)
		rival.commit(b, rival.expect("a", 2))
		s.drain()
	})
}

func TestConformanceReceiveByBusinessID(t *testing.T) {
	eachDialect(t, func(s subject) {
		odd := []string{"it's", "42", "a' OR 'x'='x", `%_\: é`}
		s.send("first")
		s.send(odd...)
		s.send("last")
		s.expectNothing(messaging.Want{Queue: s.orders, BusinessID: "FIRST"})
		for _, id := range odd {
			s.commit(s.expectFrom(messaging.Want{Queue: s.orders, BusinessID: id}, id, 1))
		}
		s.drain("first", "last")
	})
}

func TestConformanceTheLastFailureDeadLetters(t *testing.T) {
	eachDialect(t, func(s subject) {
		s.setPolicy(retries(3, 0))
		sent := s.outgoing("poison")
		s.put(sent)
		s.send("healthy")
		brokerIDs := map[string]bool{}
		for attempt := 1; attempt <= 3; attempt++ {
			d := s.expect("poison", attempt)
			same(s, "JMSMessageID", d.ID, sent.ID)
			same(s, "From", d.From, "")
			brokerIDs[d.BrokerID] = true
			s.fail(d)
		}
		same(s, "distinct broker IDs", len(brokerIDs), 1)
		s.drain("healthy")
		// A dead letter counts afresh, and never dies again.
		for attempt := 1; attempt <= 12; attempt++ {
			letter := s.expectFrom(messaging.Want{Queue: s.dlq}, "poison", attempt)
			same(s, "From", letter.From, s.orders)
			s.unchanged(letter.Message, sent.Message)
			s.fail(letter)
		}
		s.awaitCounts(s.dlq, messaging.Counts{Visible: 1})
		same(s, "listed From", s.list(s.dlq, messaging.ReadyHeaders).Ready[0].From, s.orders)
	})
}

func TestConformanceTheLastFailureSkipsTheDelay(t *testing.T) {
	eachDialect(t, func(s subject) {
		s.setPolicy(retries(1, never))
		s.send("a")
		s.fail(s.expect("a", 1))
		s.awaitCounts(s.dlq, messaging.Counts{Visible: 1})
		s.drain()
	})
}

func TestConformanceDiscardLeavesNothing(t *testing.T) {
	eachDialect(t, func(s subject) {
		s.setPolicy(policy.Overrides{Discard: new(true)}.Over(retries(1, 0)))
		s.send("a", "b")
		s.fail(s.expect("a", 1))
		s.drain("b")
		same(s, "dead letters ever added", s.stats(s.dlq).Added, 0)
	})
}

func TestConformanceUnlimitedAttempts(t *testing.T) {
	eachDialect(t, func(s subject) {
		s.setPolicy(retries(policy.Unlimited, 0))
		s.send("a")
		for attempt := 1; attempt <= 12; attempt++ { // Artemis's own default is 10.
			s.fail(s.expect("a", attempt))
		}
		s.commit(s.expect("a", 13))
	})
}

func TestConformanceALoweredLimitEndsInTheDLQ(t *testing.T) {
	eachDialect(t, func(s subject) {
		s.setPolicy(retries(3, 0))
		s.send("a", "b")
		s.fail(s.expect("a", 1))
		s.setPolicy(retries(1, 0))
		if s.engine == "artemis" { // It looks at the limit only when a delivery comes back.
			s.fail(s.expect("a", 2))
		}
		s.drain("b")
		s.awaitCounts(s.dlq, messaging.Counts{Visible: 1})
	})
}

func TestConformanceADelayedOrderBlocksNothing(t *testing.T) {
	eachDialect(t, func(s subject) {
		s.setPolicy(retries(3, never))
		s.send("a", "b")
		s.fail(s.expect("a", 1))
		s.commit(s.expect("b", 1))
		s.expectNothing(messaging.Want{Queue: s.orders})
		s.awaitCounts(s.orders, messaging.Counts{Scheduled: 1})
	})
}

func TestConformanceBackoffIsNeverEarly(t *testing.T) {
	const ms = time.Millisecond
	for name, c := range map[string]struct {
		multiplier float64
		waits      []time.Duration
	}{
		"doubling": {2, []time.Duration{100 * ms, 200 * ms, 400 * ms}},
		// Without the cap, the second wait would outlast the test's patience.
		"capped": {1000, []time.Duration{100 * ms, 450 * ms, 450 * ms}},
	} {
		t.Run(name, func(t *testing.T) {
			eachDialect(t, func(s subject) {
				s.setPolicy(policy.Overrides{Multiplier: &c.multiplier, MaxDelayMs: new(int64(450))}.Over(retries(9, 100*ms)))
				s.send("a")
				d := s.expect("a", 1)
				for i, wait := range c.waits {
					failed := time.Now().Truncate(ms) // Brokers keep time in whole milliseconds.
					s.fail(d)
					d = s.expect("a", i+2)
					if waited := time.Since(failed); waited < wait {
						s.Errorf("attempt %d came after %v, before %v", i+2, waited, wait)
					}
				}
			})
		})
	}
}

func TestConformanceFailChargesAllThatIsHeldAndNothingElse(t *testing.T) {
	eachDialect(t, func(s subject) {
		s.setPolicy(retries(3, 0))
		s.send("a", "b", "c", "d", "e")
		s.commit(s.expect("a", 1))
		s.fail(s.expect("b", 1), s.expect("c", 1), s.expect("d", 1))
		s.commit(s.expect("b", 2), s.expect("c", 2), s.expect("d", 2))
		s.drain("e")
	})
}

func TestConformanceACrashCountsAndDelays(t *testing.T) {
	eachDialect(t, func(s subject) {
		s.setPolicy(retries(3, 0))
		s.send("a", "b", "c")
		crash := func(attempt int, left messaging.Counts) {
			doomed := newSubject(s.lab)
			doomed.expect("a", attempt)
			doomed.expect("b", attempt)
			doomed.broker.Close()
			must(s.T, s.broker.Settle(s.ctx(), s.orders))
			s.awaitCounts(s.orders, left)
		}
		crash(1, messaging.Counts{Visible: 3})
		s.setPolicy(retries(3, never))
		crash(2, messaging.Counts{Visible: 1, Scheduled: 2})
		s.expect("c", 1)
	})
}

func TestConformanceReleaseCountsNothing(t *testing.T) {
	eachDialect(t, func(s subject) {
		s.setPolicy(retries(2, 0))
		s.send("a", "b", "c")
		s.fail(s.expect("a", 1))
		s.setPolicy(retries(2, never))
		for range 3 {
			must(s.T, s.broker.Release([]*messaging.Delivery{s.expect("a", 2), s.expect("b", 1)}))
			s.awaitCounts(s.orders, messaging.Counts{Visible: 3})
		}
		s.commit(s.expect("a", 2))
		s.drain("b", "c")
	})
}

func TestConformanceOneDeliveryCommitsWithoutTheOthers(t *testing.T) {
	eachDialect(t, func(s subject) {
		s.setPolicy(retries(3, 0))
		s.send("a", "b", "c")
		a, b, c := s.expect("a", 1), s.expect("b", 1), s.expect("c", 1)
		s.commit(b)
		s.fail(a, c)
		s.commit(s.expect("a", 2), s.expect("c", 2))
		s.drain()
	})
}

func TestConformanceAloneFailsWithoutTheOthers(t *testing.T) {
	eachDialect(t, func(s subject) {
		s.setPolicy(retries(3, 0))
		s.send("a", "b", "c")
		alone := messaging.Want{Queue: s.orders, Alone: true}
		a, b, c := s.expectFrom(alone, "a", 1), s.expectFrom(alone, "b", 1), s.expectFrom(alone, "c", 1)
		s.fail(b)
		s.awaitCounts(s.orders, messaging.Counts{Visible: 1, Delivering: 2, Consumers: 2})
		s.commit(a, c)
		s.commit(s.expectFrom(alone, "b", 2))
		s.drain()
	})
}

func TestConformanceStagedSendsWaitForTheCommit(t *testing.T) {
	eachDialect(t, func(s subject) {
		stage := func(on subject, ids ...string) {
			for _, id := range ids {
				must(s.T, on.broker.Stage([]messaging.Outgoing{s.outgoing(id)}))
			}
			s.expectNothing(messaging.Want{Queue: s.orders})
			s.lists(s.list(s.orders, messaging.AllHeaders).Ready)
		}
		stage(s, "rolled-back", "rolled-back-too")
		s.fail()
		doomed := newSubject(s.lab)
		stage(doomed, "crashed")
		doomed.broker.Close()
		stage(s, "a", "b")
		s.commit()
		s.drain("a", "b")
	})
}

func TestConformanceSendsAndDeliveriesSettleTogether(t *testing.T) {
	eachDialect(t, func(s subject) {
		s.setPolicy(retries(3, 0))
		s.send("cause")
		for i, settle := range []func(...*messaging.Delivery){s.fail, s.commit} {
			d := s.expect("cause", i+1)
			must(s.T, s.broker.Stage([]messaging.Outgoing{s.outgoing(fmt.Sprint("effect-", i+1))}))
			settle(d)
		}
		s.drain("effect-2")
	})
}

func TestConformanceAKeyedSendArrivesOnceDespiteACrash(t *testing.T) {
	eachDialect(t, func(s subject) {
		out := s.outgoing("a")
		out.Key = "key"
		doomed := newSubject(s.lab)
		must(s.T, doomed.broker.Stage([]messaging.Outgoing{out}))
		doomed.broker.Close()
		if s.broker.Atomic() {
			s.expectNothing(messaging.Want{Queue: s.orders})
		}
		must(s.T, s.broker.Stage([]messaging.Outgoing{out}))
		s.commit()
		s.drain("a")
	})
}

func TestConformanceExpiry(t *testing.T) {
	eachDialect(t, func(s subject) {
		send := func(id string, life time.Duration) messaging.Message {
			out := s.outgoing(id)
			out.Expires = time.UnixMilli(time.Now().Add(life).UnixMilli())
			s.put(out)
			return out.Message
		}
		stale := send("stale", 50*time.Millisecond)
		s.awaitCounts(s.expiry, messaging.Counts{Visible: 1}) // No consumer is needed.
		send("stillborn", -time.Minute)
		fresh := send("fresh", never)
		d := s.expect("fresh", 1)
		s.unchanged(d.Message, fresh)
		s.commit(d)
		s.drain()

		expired := s.expectFrom(messaging.Want{Queue: s.expiry}, "stale", 1)
		same(s, "From", expired.From, s.orders)
		stale.Expires = time.Time{}
		s.unchanged(expired.Message, stale)
		s.expectFrom(messaging.Want{Queue: s.expiry}, "stillborn", 1)
	})
}

func TestConformanceADeadLetterNeverExpires(t *testing.T) {
	eachDialect(t, func(s subject) {
		s.setPolicy(retries(1, 0))
		out := s.outgoing("a")
		out.Expires = time.Now().Add(never)
		s.put(out)
		s.fail(s.expect("a", 1))
		same(s, "Expires", s.receive(messaging.Want{Queue: s.dlq}).Expires, time.Time{})
	})
}

func TestConformanceLanesKeepApart(t *testing.T) {
	eachDialect(t, func(s subject) {
		other := order.Lane{Namespace: s.own.Namespace, Scenario: order.OnceOnly}
		must(s.T, s.broker.Provision(s.ctx(), other))
		s.send("a")
		s.expectNothing(messaging.Want{Queue: other.Queue(order.Orders)})
		s.drain("a")
	})
}
