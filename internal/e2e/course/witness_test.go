package course_test

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/go-stomp/stomp/v3/frame"

	"acklab/internal/e2e"
	"acklab/internal/event"
	"acklab/internal/platform/exit"
	"acklab/internal/shop/evidence"
	"acklab/internal/shop/order"
	"acklab/internal/stomp"
)

// stranger is another STOMP client that holds one order of s06.
type stranger struct {
	l       e2e.Lab
	conn    *stomp.Conn
	message *frame.Frame
}

func strangerTakes(l e2e.Lab) stranger {
	l.Helper()
	conn := l.DialRaw()
	inbox := conn.NewInbox()
	e2e.Must(l.T, conn.Do(inbox.Subscribe(l.Lane(order.Retry).Queue(order.Orders),
		frame.Ack, frame.AckClientIndividual, "subscription-type", "ANYCAST", "consumer-window-size", "0")))
	message, err := inbox.Next(l.Ctx(), e2e.Patience)
	e2e.Must(l.T, err)
	return stranger{l, conn, message}
}

// answers with an ACK or a NACK, and leaves.
func (s stranger) answers(command string) {
	e2e.Must(s.l.T, s.conn.Do(frame.New(command, frame.Id, s.message.Header.Get(frame.Ack))))
	e2e.Must(s.l.T, s.conn.Disconnect())
}

func (s stranger) work() event.Event {
	return event.Of(event.Work{Subject: event.SubjectOf(s.message.Header.Get)})
}

func strangerSends(l e2e.Lab, target order.Target, headers ...string) {
	e2e.Must(l.T, l.DialRaw().Do(frame.New(frame.SEND, append(headers, frame.Destination, l.Lane(order.Retry).
		Queue(target), "destination-type", "ANYCAST")...)))
}

func openShop(l e2e.Lab) *evidence.Recorder {
	return evidence.Record(l.Box.Home, l.Lane(order.Retry), evidence.Shop, true, l.Errorf)
}

func judges(o e2e.Outcome, state, why string) {
	o.Lab.Helper()
	if verdict := o.Named("ORDER")[0]; verdict.Get("state") != state || !strings.Contains(verdict.Get("why"), why) {
		o.Lab.Fatalf("want %s because %q, got\n%s", state, why, o)
	}
}

func TestAStrangersOrderIsLostOnlyInTheShopsSight(t *testing.T) {
	e2e.EachEngine(t, func(l e2e.Lab) {
		const dropped = "SEND/produce RECEIVE/client ACK/client"
		l.OK("s06 produce --id unseen")
		strangerTakes(l).answers(frame.ACK)
		l.AwaitSteps("unseen", dropped)

		shop := openShop(l)
		l.OK("s06 produce --id twice")
		killed := strangerTakes(l)
		shop.Add(killed.work())
		shop.Add(event.Of(event.Crash{Subject: event.SubjectOf(killed.message.Header.Get), Point: "after-work"}))
		killed.conn.Close()
		again := strangerTakes(l)
		shop.Add(again.work())
		again.answers(frame.ACK)
		twice := l.AwaitSteps("twice",
			"SEND/produce RECEIVE/client WORK/shop CRASH/shop ROLLBACK/client RECEIVE/client WORK/shop ACK/client")
		if !twice.Matches(twice.Named("ORDER")[0], "ORDER state=done deliveries=2 work=2") {
			l.Fatal(twice)
		}

		l.OK("s06 produce --id dropped")
		taken := time.Now()
		strangerTakes(l).answers(frame.ACK)
		if seen := l.AwaitSteps("dropped", dropped); time.Since(taken) < 3*time.Second {
			judges(seen, "unknown", "may yet do its work")
		}
		l.Eventually("the loss", func() bool { return l.OK("evidence dropped").Values("ORDER", "state")[0] == "lost" })
		shop.Close()

		l.OK("s06 produce --id late")
		strangerTakes(l).answers(frame.ACK)
		judges(l.AwaitSteps("late", dropped), "unknown", "out of the lab's sight")
		l.Exec("evidence --strict").Is(exit.Failure, "ORDER businessId=unseen state=unknown deliveries=1",
			"ORDER businessId=twice",
			"ORDER businessId=dropped state=lost", "ORDER businessId=late", "EVIDENCE sent=4 done=1 lost=1 doubled=1 unknown=2")
		url := l.Guide()
		rows := strings.Split(l.Picture(url, "namespace=default"), "<article")
		l.Finds(rows[1], "attempt 1", "✗ crash", "↺ rollback", "attempt 2", "● work", "✓ ack")
		l.Finds(rows[2], "✗ LOST", "✗ ack, no work")
		l.Finds(rows[3], "○ ack, no work seen")
		l.OK("clear --force")
		l.OK("evidence", "EVIDENCE sent=0 unknown=0")
		l.Eventually("an empty picture", func() bool {
			return !strings.Contains(l.Picture(url, "namespace=default"), "<article")
		})
	})
}

func TestAStrangersSendsAndNacksAreWitnessed(t *testing.T) {
	e2e.EachEngine(t, func(l e2e.Lab) {
		const odd = "a\"b\\c"
		l.Plant(order.Orders)
		l.OK("policy set --max-attempts 1")
		shop := openShop(l)
		strangerSends(l, order.Orders, "businessId", odd, "order", "line\nżółć")
		strangerTakes(l).answers(frame.NACK)
		if l.Engine == "artemis" {
			l.AwaitSteps(odd, "SEND/client RECEIVE/client ACK/client")
			shop.Close()
			seen := l.OK("evidence " + odd)
			judges(seen, "lost", "STOMP NACK")
			if seen.Values("STEP", "nack")[2] != "true" {
				l.Fatal(seen)
			}
			return
		}
		defer shop.Close()
		judges(l.AwaitSteps(odd, "SEND/client RECEIVE/client ROLLBACK/client DEAD_LETTER/broker"), "dead", "")
	})
}

func TestAStrangersNoticeIsNoLoss(t *testing.T) {
	e2e.EachEngine(t, func(l e2e.Lab) {
		shop := openShop(l)
		l.OK("s06 produce --id vague")
		worker := strangerTakes(l)
		strangerSends(l, order.Errors)
		worker.answers(frame.ACK)
		l.OK("s06 produce --id named")
		worker = strangerTakes(l)
		strangerSends(l, order.Errors, "businessId", "named")
		worker.answers(frame.ACK)
		judges(l.AwaitSteps("named", "SEND/produce RECEIVE/client REPORT/client ACK/client"), "reported", "")
		shop.Close()
		judges(l.OK("evidence vague"), "unknown", "a notice with no businessId")
	})
}

func TestFollowTellsOnlyOfOtherClients(t *testing.T) {
	e2e.EachEngine(t, func(l e2e.Lab) {
		l.OK("policy set --max-attempts 1")
		l.OK("s06 produce --id before")
		strangerTakes(l).answers(frame.ACK)
		l.AwaitSteps("before", "SEND/produce RECEIVE/client ACK/client")
		events := make(chan event.Event, 100)
		evidence.Follow(l.Ctx(), l.Box.Home, l.Lane(order.Retry).Queue(order.Orders), func(e event.Event) { events <- e })
		l.OK("s06 produce --id own")
		l.OK("s06 browse --body")
		l.OK("s06 consume")
		l.AwaitSteps("own", "SEND/produce RECEIVE/consume WORK/consume COMMIT/consume")
		sent := l.OK("s06 produce --id dies")
		strangerTakes(l).conn.Close()
		for _, want := range []string{
			"RECEIVE businessId=dies attempt=1 JMSMessageID=" + sent.Values("SEND", "JMSMessageID")[0],
			"ROLLBACK businessId=dies", "DEAD_LETTER attempts=1",
		} {
			select {
			case e := <-events:
				if !sent.Matches(e, want) {
					l.Fatalf("got %s, want %s", e, want)
				}
			case <-l.Ctx().Done():
				l.Fatalf("no %s", want)
			}
		}
	})
}

func TestARestartLosesAStrangersOrderUnlessItHadExpired(t *testing.T) {
	e2e.EachEngineIn(t, e2e.InNewHome, func(l e2e.Lab) {
		l.OK("broker start --detach --port 0")
		l.Plant(order.Orders)
		strangerSends(l, order.Orders, "businessId", "stale", "expires",
			strconv.FormatInt(time.Now().Add(100*time.Millisecond).UnixMilli(), 10))
		strangerSends(l, order.Orders, "businessId", "fleeting")
		awaitExpiries(l, "1")
		l.OK("broker stop")
		l.OK("broker start --detach")
		l.OK("evidence", "ORDER businessId=stale state=expired", "ORDER businessId=fleeting state=lost", "EVIDENCE sent=2")
	})
}

func TestWithoutItsTraceNoOrderIsCalledLost(t *testing.T) {
	t.Parallel()
	l := e2e.InNewHome(t, "builtin")
	l.OK("broker start --detach --port 0")
	l.OK("s06 produce --id taken --non-persistent")
	strangerTakes(l).answers(frame.ACK)
	l.OK("broker stop")
	l.OK("broker start --detach")
	judges(l.OK("evidence"), "unknown", "out of the lab's sight")
	// As when the first file has been pushed out.
	e2e.Must(t, os.WriteFile(filepath.Join(l.Box.Home.Trace(), "00000009.trace"), nil, 0o600))
	strangerSends(l, order.Orders, "businessId", "later")
	judges(l.OK("evidence taken"), "unknown", "trace of that time is gone")
}
