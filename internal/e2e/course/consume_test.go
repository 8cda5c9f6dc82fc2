package course_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"acklab/internal/e2e"
	"acklab/internal/platform/exit"
	"acklab/internal/shop/order"
)

func TestSingleConsumesDisturbNoOtherOrder(t *testing.T) {
	e2e.EachEngine(t, func(l e2e.Lab) {
		l.OK("s05 produce --count 5")
		for n := 1; n <= 5; n++ {
			l.OK("s05 consume --count 1", fmt.Sprintf("RECEIVE order=order-%d JMSRedelivered=false attempt=1", n),
				"WORK", "COMMIT")
		}
		l.OK("s05 browse", e2e.EmptyQueue)
	})
}

func TestFailFirstThenSucceed(t *testing.T) {
	e2e.EachEngine(t, func(l e2e.Lab) {
		l.OK("s05 produce")
		l.OK("s05 consume --count 3 --fail-first 2", "RECEIVE attempt=1", "ROLLBACK reason=transient-failure",
			"RECEIVE attempt=2", "ROLLBACK", "RECEIVE attempt=3", "WORK", "COMMIT")
	})
}

func TestEveryHeldOrderCountsOneAttempt(t *testing.T) {
	e2e.EachEngine(t, func(l e2e.Lab) {
		l.OK("s05 produce --count 3")
		l.OK("s05 consume --count 2 --no-ack", "RECEIVE order=order-1", "RECEIVE order=order-2", "CLOSE unacknowledged=2")
		again := l.OK("s05 consume --count 3")
		for _, received := range again.Named("RECEIVE") {
			if untouched := received.Get("order") == "order-3"; untouched != (received.Get("attempt") == "1") {
				l.Fatal(again)
			}
		}
	})
}

func TestCrashAfterWorkRepeatsTheWork(t *testing.T) {
	e2e.EachEngine(t, func(l e2e.Lab) {
		l.OK("s06 produce --count 2")
		l.Exec("s06 consume --crash=after-work").Is(exit.Crash, "RECEIVE order=order-1", "WORK", "CRASH_BEFORE_JMS_COMMIT")
		l.OK("s06 browse --wait-for 2")
		l.OK("s06 consume", "RECEIVE order=order-1 attempt=2", "WORK", "COMMIT")
		l.Exec("s06 consume --crash=after-work").Is(exit.Crash, "RECEIVE order=order-2",
			"CRASH_BEFORE_JMS_COMMIT point=on-failure")
	})
}

func TestInterruptGivesTheDeliveryBack(t *testing.T) {
	e2e.EachEngine(t, func(l e2e.Lab) {
		l.OK("s05 produce")
		worker := l.Start("s05 consume --work 1h").Await("RECEIVE")
		l.OK("s05 browse", "SUMMARY visible=0 delivering=1")
		e2e.Must(l.T, worker.OS().Signal(os.Interrupt))
		worker.Finish().Is(exit.Interrupted, "RECEIVE", "CLOSE")
		l.OK("s05 consume", "RECEIVE attempt=2", "WORK", "COMMIT")
	})
}

func TestSlowWorkOutlivesHeartBeats(t *testing.T) {
	e2e.EachEngine(t, func(l e2e.Lab) {
		l.OK("s05 produce")
		l.With("LAB_HEARTBEAT=1s").OK("s05 consume --work 5s", "RECEIVE attempt=1", "WORK", "COMMIT")
		l.OK("s05 browse", e2e.EmptyQueue)
	})
}

// With one-second heart-beats, both brokers drop a silent client within five seconds.
func TestWorkerOutwaitsTheIdleLimit(t *testing.T) {
	e2e.EachEngine(t, func(l e2e.Lab) {
		worker := l.With("LAB_HEARTBEAT=1s").Start("s05 consume --count 1 --follow --timeout 7s").Await("TIMEOUT")
		l.OK("s05 produce --id late")
		if done := worker.Finish().Is(exit.OK); len(done.Named("COMMIT")) != 1 {
			l.Fatal(done)
		}
	})
}

func TestTimeoutPointsToTheOrders(t *testing.T) {
	e2e.EachEngine(t, func(l e2e.Lab) {
		l.Exec("s05 consume --timeout 50").Is(exit.Timeout, "TIMEOUT received=0 wanted=1").Says("lab s05 produce")
		l.OK("s06 produce --namespace Pilot-Retry")
		l.Exec("s06 consume --timeout 50 --namespace pilot-rerty").Is(exit.Timeout, "TIMEOUT").
			Says("lab s06 browse --namespace pilot-retry")
		l.Exec("s05 consume --timeout 50 --namespace pilot-retry").Is(exit.Timeout, "TIMEOUT").
			Says("lab s06 browse --namespace pilot-retry")
	})
}

func TestBusinessIDsStayText(t *testing.T) {
	e2e.EachEngine(t, func(l e2e.Lab) {
		for _, id := range []string{`a:b`, `it's "so"`, `back\nslash\c`, `x' OR '1'='1`, "é☃ = <b>"} {
			l.Exec("s05 produce --id", id).Is(exit.OK)
			for _, o := range []e2e.Outcome{l.OK("s05 browse"), l.OK("s05 consume --json")} {
				if o.Events[0].Get("businessId") != id {
					l.Fatalf("want %q:\n%s", id, o)
				}
			}
		}
		for _, id := range []string{"two\nlines", "\x1b[31mred", "", "\u202eflip"} {
			if refused := l.Exec("s05 produce --id", id).
				Refuses(exit.Usage, "business ID"); strings.ContainsAny(refused.Stderr, "\x1b\u202e") {
				l.Fatal(refused)
			}
		}
		// Another client may send what lab refuses to.
		l.Plant(order.Orders, order.New("\x1b[2J\nSEND x=1\u009b", 1, order.Standard))
		for _, o := range []e2e.Outcome{
			l.OK("s06 browse --body --json", "BROWSE", "SUMMARY"), l.OK("s06 consume", "RECEIVE", "WORK", "COMMIT"),
		} {
			if strings.ContainsAny(strings.Join(o.Lines, ""), "\x1b\u009b") {
				l.Fatal(o)
			}
		}
	})
}

func TestBrowseIsCompleteAndHarmless(t *testing.T) {
	e2e.EachEngine(t, func(l e2e.Lab) {
		l.OK("s05 produce --count 450")
		for _, command := range []string{"s05 browse", "s05 browse --body", "s05 browse"} {
			if listed := l.OK(command).Values("BROWSE", "order"); len(listed) != 450 || listed[0] != "order-1" ||
				listed[449] != "order-450" {
				l.Fatalf("%s listed %v", command, listed)
			}
		}
		l.OK("s05 consume", "RECEIVE order=order-1 attempt=1", "WORK", "COMMIT")
		l.Exec("s05 browse --target dlq --wait-for 1 --timeout 50").Is(exit.Timeout, e2e.EmptyQueue, "TIMEOUT")
	})
}
