package e2e

import (
	"strconv"
	"testing"

	"acklab/internal/exit"
	"acklab/internal/messaging"
	"acklab/internal/order"
)

func poison(id string) order.Order { return order.New(id, 1, order.Invalid) }

func TestReplayAfterACrashNeitherLosesNorDoubles(t *testing.T) {
	eachEngine(t, func(l lab) {
		l.ok("s06 produce --invalid 1 --id poison")
		l.ok("s06 consume --count 3")
		l.run("s06 replay --crash --count 2").is(exit.Crash, "RECEIVE", "CRASH_BEFORE_JMS_COMMIT point=after-send")
		atomic := strconv.FormatBool(l.engine != "artemis")
		replayed := l.ok("s06 replay", "RECEIVE", "REPLAY atomic="+atomic, "COMMIT").Events[1]
		l.ok("s06 browse", "BROWSE businessId=poison priorityClass=standard JMSMessageID="+replayed.Get("JMSMessageID"), "SUMMARY visible=1")
		l.ok("s06 browse --target dlq", emptyQueue)
	})
}

func TestTheSameOrderCanBeReplayedTwice(t *testing.T) {
	eachEngine(t, func(l lab) {
		l.plant(order.DLQ, poison("again"))
		first := l.ok("s06 replay --no-repair", "RECEIVE", "REPLAY priorityClass=invalid", "COMMIT").Events[1]
		l.ok("s06 consume --count 3")
		l.ok("s06 replay", "RECEIVE", "REPLAY priorityClass=standard replaces="+first.Get("JMSMessageID"), "COMMIT")
		l.ok("s06 consume", "RECEIVE attempt=1", "WORK", "COMMIT")
	})
}

func TestReplayChangesOnlyThePriorityClass(t *testing.T) {
	eachEngine(t, func(l lab) {
		letter := poison("rich").WithHeader("trace", "a:b").WithHeader("correlation-id", "c7")
		letter.Body = []byte(`{ "z": 1.50, "priorityClass" : 7, "big": 12345678901234567890, "order":"order-1", "businessId":"rich" }`)
		l.plant(order.DLQ, letter)
		l.ok("s06 replay")
		d, err := l.connect().Receive(l.ctx(), messaging.Want{Queue: l.lane(order.Retry).Queue(order.Orders), Timeout: patience})
		must(l.T, err)
		want := `{ "z": 1.50, "priorityClass" : "standard", "big": 12345678901234567890, "order":"order-1", "businessId":"rich" }`
		if string(d.Body) != want || len(d.Headers) != len(letter.Headers) || d.From != "" ||
			d.Headers["trace"] != "a:b" || d.Headers["correlation-id"] != "c7" || d.Headers["priorityClass"] != "standard" {
			l.Fatalf("got %s with %v", d.Body, d.Headers)
		}
	})
}

func TestWhatCannotBeRepairedStaysAndBlocksNothing(t *testing.T) {
	eachEngine(t, func(l lab) {
		broken := poison("broken")
		broken.Body = []byte("not JSON")
		l.plant(order.DLQ, broken, poison("a"), poison("b"))
		l.run("s06 replay").is(exit.Failure, "RECEIVE", "KEPT businessId=broken", "RECEIVE", "REPLAY businessId=a", "COMMIT").says("broken")
		l.run("s06 replay --all").is(exit.Failure, "RECEIVE attempt=1", "KEPT", "RECEIVE", "REPLAY businessId=b", "COMMIT")
		l.ok("s06 browse --target dlq", "BROWSE businessId=broken", "SUMMARY visible=1")
	})
}

func TestReplaySelectsRehearsesAndRollsBack(t *testing.T) {
	eachEngine(t, func(l lab) {
		const awkward = `o'x OR 1=1`
		l.plant(order.DLQ, poison("a"), poison(awkward), poison("c"))
		l.ok("s06 replay --dry-run --count 2", "DRY_RUN businessId=a was=invalid priorityClass=standard", "DRY_RUN")
		l.ok("s06 replay --rollback --count 2", "RECEIVE businessId=a attempt=1", "RECEIVE", "ROLLBACK businessId=a", "ROLLBACK")
		l.ok("s06 browse", emptyQueue)
		l.run("s06 replay --all --id", awkward).is(exit.OK, "RECEIVE", `REPLAY businessId="`+awkward+`"`, "COMMIT")
		l.run("s06 replay --id nobody --timeout 50").is(exit.Timeout, "TIMEOUT")
		l.ok("s06 replay --all", "RECEIVE", "REPLAY", "COMMIT", "RECEIVE", "REPLAY", "COMMIT")
		l.ok("s06 replay --all").says("no dead letter")
	})
}
