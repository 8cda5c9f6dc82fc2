package e2e

import (
	"slices"
	"testing"
	"time"

	"acklab/internal/exit"
)

func TestDeadLettersStation(t *testing.T) {
	eachEngine(t, func(l lab) { playDeadLetters(l, "2", "3") })
}

// playDeadLetters types the station's commands. second and third are the attempts that the broker reports.
func playDeadLetters(l lab, second, third string) {
	id := l.ok("s05 produce --count 1 --id ack-demo --namespace pilot-ack", "SEND businessId=ack-demo order=order-1").Events[0].Get("JMSMessageID")
	l.ok("s05 consume --count 1 --rollback --namespace pilot-ack",
		"RECEIVE businessId=ack-demo JMSRedelivered=false attempt=1 JMSMessageID="+id, "ROLLBACK reason=requested")
	l.ok("s05 consume --count 1 --timeout 10000 --namespace pilot-ack",
		"RECEIVE businessId=ack-demo JMSRedelivered=true JMSMessageID="+id+" attempt="+second, "WORK", "COMMIT")

	playCrash(l, second)

	poison := l.ok("s06 produce --count 3 --namespace pilot-retry",
		"SEND priorityClass=standard", "SEND order=order-2 priorityClass=invalid", "SEND priorityClass=standard").Events[1]
	retries := l.ok("s06 consume --count 5 --namespace pilot-retry")
	if !slices.Equal(retries.values("COMMIT", "order"), []string{"order-1", "order-3"}) ||
		!slices.Equal(retries.values("ROLLBACK", "order"), []string{"order-2", "order-2", "order-2"}) {
		l.Fatal(retries)
	}
	var attempts []string
	for _, received := range retries.Named("RECEIVE") {
		if received.Get("order") != "order-2" {
			continue
		}
		attempts = append(attempts, received.Get("attempt"))
		if len(attempts) > 1 && time.Duration(retries.number(received, "afterMs"))*time.Millisecond < 500*time.Millisecond {
			l.Fatalf("a retry came early:\n%s", retries)
		}
	}
	if !slices.Equal(attempts, []string{"1", second, third}) {
		l.Fatal(retries)
	}
	same := " businessId=" + poison.Get("businessId")
	for range 2 {
		l.ok("s06 browse --target dlq --namespace pilot-retry", "BROWSE JMSMessageID="+poison.Get("JMSMessageID")+same, "SUMMARY visible=1")
	}
	replayed := l.ok("s06 replay --count 1 --namespace pilot-retry", "RECEIVE", "REPLAY replaces="+poison.Get("JMSMessageID")+same, "COMMIT")
	if id = replayed.Events[1].Get("JMSMessageID"); id == poison.Get("JMSMessageID") {
		l.Fatal(replayed)
	}
	l.ok("s06 consume --count 1 --namespace pilot-retry", "RECEIVE attempt=1 JMSMessageID="+id+same, "WORK", "COMMIT")

	l.ok("s06 browse --namespace pilot-retry", emptyQueue)
	l.ok("s06 browse --target dlq --namespace pilot-retry", emptyQueue)
	l.ok("s05 browse --namespace pilot-ack", emptyQueue)
	l.ok("s05 browse --namespace pilot-crash", emptyQueue)
}

// Without the plug-in, a crash now and then strands the order. lab must then say so, and a fresh start must work.
func playCrash(l lab, second string) {
	l.ok("s05 produce --count 1 --id crash-demo --namespace pilot-crash", "SEND businessId=crash-demo")
	l.run("s05 consume --count 1 --crash --namespace pilot-crash").is(exit.Crash, "RECEIVE attempt=1", "CRASH_BEFORE_JMS_COMMIT")
	again := l.run("s05 consume --count 1 --timeout 10000 --namespace pilot-crash")
	if again.Code == exit.Timeout && second == "unknown" {
		again.says("stranded")
		check(l.T, l.connect().Remove(l.ctx(), "pilot-crash"))
		playCrash(l, second)
		return
	}
	again.is(exit.OK, "RECEIVE JMSRedelivered=true attempt="+second, "WORK", "COMMIT")
}
