package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/go-stomp/stomp/v3/frame"

	"acklab/internal/event"
	"acklab/internal/platform/exit"
	"acklab/internal/shop/evidence"
	"acklab/internal/shop/order"
	"acklab/internal/stomp"
)

// stranger is another STOMP client that holds one order of s06.
type stranger struct {
	l       lab
	conn    *stomp.Conn
	message *frame.Frame
}

func (l lab) strangerTakes() stranger {
	l.Helper()
	conn := l.dialRaw()
	inbox := conn.NewInbox()
	must(l.T, conn.Do(inbox.Subscribe(l.lane(order.Retry).Queue(order.Orders),
		frame.Ack, frame.AckClientIndividual, "subscription-type", "ANYCAST", "consumer-window-size", "0")))
	message, err := inbox.Next(l.ctx(), patience)
	must(l.T, err)
	return stranger{l, conn, message}
}

// answers with an ACK or a NACK, and leaves.
func (s stranger) answers(command string) {
	must(s.l.T, s.conn.Do(frame.New(command, frame.Id, s.message.Header.Get(frame.Ack))))
	must(s.l.T, s.conn.Disconnect())
}

func (s stranger) work() event.Event {
	return event.Of(event.Work{Subject: event.SubjectOf(s.message.Header.Get)})
}

func (l lab) strangerSends(target order.Target, headers ...string) {
	must(l.T, l.dialRaw().Do(frame.New(frame.SEND, append(headers, frame.Destination, l.lane(order.Retry).Queue(target), "destination-type", "ANYCAST")...)))
}

func (l lab) openShop() *evidence.Recorder {
	return evidence.Record(l.box.Home, l.lane(order.Retry), evidence.Shop, true, l.Errorf)
}

// awaitSteps waits for an order's timeline, as "STEP/by ...", since Artemis reports a moment after it acts.
func (l lab) awaitSteps(id, want string) (seen outcome) {
	l.Helper()
	var steps []string
	l.eventually("the steps of "+id, func() bool {
		seen, steps = l.run("evidence "+id), nil
		for _, step := range seen.Named("STEP") {
			steps = append(steps, step.Get("step")+"/"+step.Get("by"))
		}
		return len(steps) >= len(strings.Fields(want))
	})
	if !slices.Equal(steps, strings.Fields(want)) {
		l.Fatalf("want %s, got\n%s", want, seen)
	}
	return seen
}

func (o outcome) judges(state, why string) {
	o.l.Helper()
	if verdict := o.Named("ORDER")[0]; verdict.Get("state") != state || !strings.Contains(verdict.Get("why"), why) {
		o.l.Fatalf("want %s because %q, got\n%s", state, why, o)
	}
}

func TestAStrangersOrderIsLostOnlyInTheShopsSight(t *testing.T) {
	eachEngine(t, func(l lab) {
		const dropped = "SEND/produce RECEIVE/client ACK/client"
		l.ok("s06 produce --id unseen")
		l.strangerTakes().answers(frame.ACK)
		l.awaitSteps("unseen", dropped)

		shop := l.openShop()
		l.ok("s06 produce --id twice")
		killed := l.strangerTakes()
		shop.Add(killed.work())
		shop.Add(event.Of(event.Crash{Subject: event.SubjectOf(killed.message.Header.Get), Point: "after-work"}))
		killed.conn.Close()
		again := l.strangerTakes()
		shop.Add(again.work())
		again.answers(frame.ACK)
		twice := l.awaitSteps("twice", "SEND/produce RECEIVE/client WORK/shop CRASH/shop ROLLBACK/client RECEIVE/client WORK/shop ACK/client")
		if !twice.matches(twice.Named("ORDER")[0], "ORDER state=done deliveries=2 work=2") {
			l.Fatal(twice)
		}

		l.ok("s06 produce --id dropped")
		taken := time.Now()
		l.strangerTakes().answers(frame.ACK)
		if seen := l.awaitSteps("dropped", dropped); time.Since(taken) < 3*time.Second {
			seen.judges("unknown", "may yet do its work")
		}
		l.eventually("the loss", func() bool { return l.ok("evidence dropped").values("ORDER", "state")[0] == "lost" })
		shop.Close()

		l.ok("s06 produce --id late")
		l.strangerTakes().answers(frame.ACK)
		l.awaitSteps("late", dropped).judges("unknown", "out of the lab's sight")
		l.run("evidence --strict").is(exit.Failure, "ORDER businessId=unseen state=unknown deliveries=1", "ORDER businessId=twice",
			"ORDER businessId=dropped state=lost", "ORDER businessId=late", "EVIDENCE sent=4 done=1 lost=1 doubled=1 unknown=2")
		url := l.guide()
		rows := strings.Split(l.picture(url, "namespace=default"), "<article")
		l.finds(rows[1], "attempt 1", "✗ crash", "↺ rollback", "attempt 2", "● work", "✓ ack")
		l.finds(rows[2], "✗ LOST", "✗ ack, no work")
		l.finds(rows[3], "○ ack, no work seen")
		l.ok("clear --force")
		l.ok("evidence", "EVIDENCE sent=0 unknown=0")
		l.eventually("an empty picture", func() bool { return !strings.Contains(l.picture(url, "namespace=default"), "<article") })
	})
}

func TestAStrangersSendsAndNacksAreWitnessed(t *testing.T) {
	eachEngine(t, func(l lab) {
		const odd = "a\"b\\c"
		l.plant(order.Orders)
		l.ok("policy set --max-attempts 1")
		shop := l.openShop()
		l.strangerSends(order.Orders, "businessId", odd, "order", "line\nżółć")
		l.strangerTakes().answers(frame.NACK)
		if l.engine == "artemis" {
			l.awaitSteps(odd, "SEND/client RECEIVE/client ACK/client")
			shop.Close()
			seen := l.ok("evidence " + odd)
			if seen.judges("lost", "STOMP NACK"); seen.values("STEP", "nack")[2] != "true" {
				l.Fatal(seen)
			}
			return
		}
		defer shop.Close()
		l.awaitSteps(odd, "SEND/client RECEIVE/client ROLLBACK/client DEAD_LETTER/broker").judges("dead", "")
	})
}

func TestAStrangersNoticeIsNoLoss(t *testing.T) {
	eachEngine(t, func(l lab) {
		shop := l.openShop()
		l.ok("s06 produce --id vague")
		worker := l.strangerTakes()
		l.strangerSends(order.Errors)
		worker.answers(frame.ACK)
		l.ok("s06 produce --id named")
		worker = l.strangerTakes()
		l.strangerSends(order.Errors, "businessId", "named")
		worker.answers(frame.ACK)
		l.awaitSteps("named", "SEND/produce RECEIVE/client REPORT/client ACK/client").judges("reported", "")
		shop.Close()
		l.ok("evidence vague").judges("unknown", "a notice with no businessId")
	})
}

func TestFollowTellsOnlyOfOtherClients(t *testing.T) {
	eachEngine(t, func(l lab) {
		l.ok("policy set --max-attempts 1")
		l.ok("s06 produce --id before")
		l.strangerTakes().answers(frame.ACK)
		l.awaitSteps("before", "SEND/produce RECEIVE/client ACK/client")
		events := make(chan event.Event, 100)
		evidence.Follow(l.ctx(), l.box.Home, l.lane(order.Retry), func(e event.Event) { events <- e })
		l.ok("s06 produce --id own")
		l.ok("s06 browse --body")
		l.ok("s06 consume")
		l.awaitSteps("own", "SEND/produce RECEIVE/consume WORK/consume COMMIT/consume")
		sent := l.ok("s06 produce --id dies")
		l.strangerTakes().conn.Close()
		for _, want := range []string{
			"RECEIVE businessId=dies attempt=1 JMSMessageID=" + sent.values("SEND", "JMSMessageID")[0], "ROLLBACK businessId=dies", "DEAD_LETTER attempts=1",
		} {
			select {
			case e := <-events:
				if !sent.matches(e, want) {
					l.Fatalf("got %s, want %s", e, want)
				}
			case <-l.ctx().Done():
				l.Fatalf("no %s", want)
			}
		}
	})
}

func TestARestartLosesAStrangersOrderUnlessItHadExpired(t *testing.T) {
	eachEngineIn(t, inNewHome, func(l lab) {
		l.ok("broker start --detach --port 0")
		l.plant(order.Orders)
		l.strangerSends(order.Orders, "businessId", "stale", "expires", strconv.FormatInt(time.Now().Add(100*time.Millisecond).UnixMilli(), 10))
		l.strangerSends(order.Orders, "businessId", "fleeting")
		l.awaitExpiries("1")
		l.ok("broker stop")
		l.ok("broker start --detach")
		l.ok("evidence", "ORDER businessId=stale state=expired", "ORDER businessId=fleeting state=lost", "EVIDENCE sent=2")
	})
}

func TestWithoutItsTraceNoOrderIsCalledLost(t *testing.T) {
	t.Parallel()
	l := inNewHome(t, "builtin")
	l.ok("broker start --detach --port 0")
	l.ok("s06 produce --id taken --non-persistent")
	l.strangerTakes().answers(frame.ACK)
	l.ok("broker stop")
	l.ok("broker start --detach")
	l.ok("evidence").judges("unknown", "out of the lab's sight")
	// As when the first file has been pushed out.
	must(t, os.WriteFile(filepath.Join(l.box.Home.Trace(), "00000009.trace"), nil, 0o600))
	l.strangerSends(order.Orders, "businessId", "later")
	l.ok("evidence taken").judges("unknown", "trace of that time is gone")
}
