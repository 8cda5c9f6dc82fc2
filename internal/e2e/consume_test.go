package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"acklab/internal/platform/exit"
	"acklab/internal/shop/order"
)

func TestSingleConsumesDisturbNoOtherOrder(t *testing.T) {
	eachEngine(t, func(l lab) {
		l.ok("s05 produce --count 5")
		for n := 1; n <= 5; n++ {
			l.ok("s05 consume --count 1", fmt.Sprintf("RECEIVE order=order-%d JMSRedelivered=false attempt=1", n), "WORK", "COMMIT")
		}
		l.ok("s05 browse", emptyQueue)
	})
}

func TestFailFirstThenSucceed(t *testing.T) {
	eachEngine(t, func(l lab) {
		l.ok("s05 produce")
		l.ok("s05 consume --count 3 --fail-first 2", "RECEIVE attempt=1", "ROLLBACK reason=transient-failure",
			"RECEIVE attempt=2", "ROLLBACK", "RECEIVE attempt=3", "WORK", "COMMIT")
	})
}

func TestEveryHeldOrderCountsOneAttempt(t *testing.T) {
	eachEngine(t, func(l lab) {
		l.ok("s05 produce --count 3")
		l.ok("s05 consume --count 2 --no-ack", "RECEIVE order=order-1", "RECEIVE order=order-2", "CLOSE unacknowledged=2")
		again := l.ok("s05 consume --count 3")
		for _, received := range again.Named("RECEIVE") {
			if untouched := received.Get("order") == "order-3"; untouched != (received.Get("attempt") == "1") {
				l.Fatal(again)
			}
		}
	})
}

func TestCrashAfterWorkRepeatsTheWork(t *testing.T) {
	eachEngine(t, func(l lab) {
		l.ok("s06 produce --count 2")
		l.run("s06 consume --crash=after-work").is(exit.Crash, "RECEIVE order=order-1", "WORK", "CRASH_BEFORE_JMS_COMMIT")
		l.ok("s06 browse --wait-for 2")
		l.ok("s06 consume", "RECEIVE order=order-1 attempt=2", "WORK", "COMMIT")
		l.run("s06 consume --crash=after-work").is(exit.Crash, "RECEIVE order=order-2", "CRASH_BEFORE_JMS_COMMIT point=on-failure")
	})
}

func TestInterruptGivesTheDeliveryBack(t *testing.T) {
	eachEngine(t, func(l lab) {
		l.ok("s05 produce")
		worker := l.start("s05 consume --work 1h").await("RECEIVE")
		l.ok("s05 browse", "SUMMARY visible=0 delivering=1")
		must(l.T, worker.OS().Signal(os.Interrupt))
		worker.finish().is(exit.Interrupted, "RECEIVE", "CLOSE")
		l.ok("s05 consume", "RECEIVE attempt=2", "WORK", "COMMIT")
	})
}

func TestSlowWorkOutlivesHeartBeats(t *testing.T) {
	eachEngine(t, func(l lab) {
		l.ok("s05 produce")
		l.with("LAB_HEARTBEAT=1s").ok("s05 consume --work 5s", "RECEIVE attempt=1", "WORK", "COMMIT")
		l.ok("s05 browse", emptyQueue)
	})
}

// With one-second heart-beats, both brokers drop a silent client within five seconds.
func TestWorkerOutwaitsTheIdleLimit(t *testing.T) {
	eachEngine(t, func(l lab) {
		worker := l.with("LAB_HEARTBEAT=1s").start("s05 consume --count 1 --follow --timeout 7s").await("TIMEOUT")
		l.ok("s05 produce --id late")
		if done := worker.finish().is(exit.OK); len(done.Named("COMMIT")) != 1 {
			l.Fatal(done)
		}
	})
}

func TestTimeoutPointsToTheOrders(t *testing.T) {
	eachEngine(t, func(l lab) {
		l.run("s05 consume --timeout 50").is(exit.Timeout, "TIMEOUT received=0 wanted=1").says("lab s05 produce")
		l.ok("s06 produce --namespace Pilot-Retry")
		l.run("s06 consume --timeout 50 --namespace pilot-rerty").is(exit.Timeout, "TIMEOUT").says("lab s06 browse --namespace pilot-retry")
		l.run("s05 consume --timeout 50 --namespace pilot-retry").is(exit.Timeout, "TIMEOUT").says("lab s06 browse --namespace pilot-retry")
	})
}

func TestBusinessIDsStayText(t *testing.T) {
	eachEngine(t, func(l lab) {
		for _, id := range []string{`a:b`, `it's "so"`, `back\nslash\c`, `x' OR '1'='1`, "é☃ = <b>"} {
			l.run("s05 produce --id", id).is(exit.OK)
			for _, o := range []outcome{l.ok("s05 browse"), l.ok("s05 consume --json")} {
				if o.Events[0].Get("businessId") != id {
					l.Fatalf("want %q:\n%s", id, o)
				}
			}
		}
		for _, id := range []string{"two\nlines", "\x1b[31mred", "", "\u202eflip"} {
			if refused := l.run("s05 produce --id", id).refuses(exit.Usage, "business ID"); strings.ContainsAny(refused.Stderr, "\x1b\u202e") {
				l.Fatal(refused)
			}
		}
		// Another client may send what lab refuses to.
		l.plant(order.Orders, order.New("\x1b[2J\nSEND x=1\u009b", 1, order.Standard))
		for _, o := range []outcome{l.ok("s06 browse --body --json", "BROWSE", "SUMMARY"), l.ok("s06 consume", "RECEIVE", "WORK", "COMMIT")} {
			if strings.ContainsAny(strings.Join(o.Lines, ""), "\x1b\u009b") {
				l.Fatal(o)
			}
		}
	})
}

func TestBrowseIsCompleteAndHarmless(t *testing.T) {
	eachEngine(t, func(l lab) {
		l.ok("s05 produce --count 450")
		for _, command := range []string{"s05 browse", "s05 browse --body", "s05 browse"} {
			if listed := l.ok(command).values("BROWSE", "order"); len(listed) != 450 || listed[0] != "order-1" || listed[449] != "order-450" {
				l.Fatalf("%s listed %v", command, listed)
			}
		}
		l.ok("s05 consume", "RECEIVE order=order-1 attempt=1", "WORK", "COMMIT")
		l.run("s05 browse --target dlq --wait-for 1 --timeout 50").is(exit.Timeout, emptyQueue, "TIMEOUT")
	})
}
