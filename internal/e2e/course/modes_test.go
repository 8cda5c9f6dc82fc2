package course_test

import (
	"testing"

	"acklab/internal/e2e"
	"acklab/internal/platform/exit"
)

// The worksheets cover crashes in each mode; these are failures of the work.
func TestFailedWorkInEachMode(t *testing.T) {
	t.Parallel()
	for flags, c := range map[string]struct {
		events   []string
		evidence string
	}{
		"--ack auto":              {[]string{"RECEIVE", "ACK", "FAILED", "RECEIVE", "ACK", "WORK"}, "done=1 lost=1"},
		"--ack auto --listener":   {[]string{"RECEIVE", "FAILED", "RECEIVE attempt=2", "WORK", "ACK"}, "done=1 pending=1"},
		"--ack dups-ok --batch 2": {[]string{"RECEIVE", "FAILED", "RECEIVE", "WORK", "ACK", "ACK"}, "done=1 lost=1"},
		"--ack client": {
			[]string{"RECEIVE", "FAILED", "RECEIVE", "WORK", "ACK order=order-1", "ACK"}, "done=1 lost=1",
		},
		"--ack individual": {
			[]string{"RECEIVE", "FAILED", "RECEIVE", "WORK", "ACK order=order-2", "CLOSE"}, "done=1 pending=1",
		},
		"--batch 5": {
			[]string{"RECEIVE", "ROLLBACK", "RECEIVE attempt=2", "WORK", "COMMIT"}, "done=1 pending=1",
		},
	} {
		t.Run(flags, func(t *testing.T) {
			e2e.EachEngine(t, func(l e2e.Lab) {
				l.OK("policy set --delay 0")
				l.OK("s05 produce --count 2")
				l.OK("s05 consume --count 2 --fail-first 1 "+flags, c.events...)
				l.OK("evidence", "ORDER", "ORDER", "EVIDENCE "+c.evidence)
			})
		})
	}
}

func TestAutoAcknowledgeTakesOnlyItsCount(t *testing.T) {
	e2e.EachEngine(t, func(l e2e.Lab) {
		l.OK("s05 produce --count 5")
		l.OK("s05 consume --ack auto --count 1", "RECEIVE order=order-1", "ACK", "WORK")
		rest := l.OK("s05 consume --count 4")
		for _, attempt := range rest.Values("RECEIVE", "attempt") {
			if attempt != "1" {
				l.Fatal(rest)
			}
		}
	})
}

func TestABatchRollsBackWholeAndAPartBatchCommitsAtTimeout(t *testing.T) {
	e2e.EachEngine(t, func(l e2e.Lab) {
		l.OK("s06 produce --count 2")
		l.OK("s06 consume --count 2 --batch 2", "RECEIVE", "WORK", "RECEIVE", "ROLLBACK order=order-1 reason=invalid-order",
			"ROLLBACK order=order-2")
		l.OK("s05 produce")
		l.Exec("s05 consume --count 3 --batch 3 --timeout 2s").
			Is(exit.Timeout, "RECEIVE", "WORK", "COMMIT", "TIMEOUT received=1")
	})
}

func TestAckTimeoutGivesBackOnlyWhatIsOverdue(t *testing.T) {
	e2e.EachEngine(t, func(l e2e.Lab) {
		l.OK("policy set --max-attempts 1")
		l.OK("s05 produce --id early")
		worker := l.Start("s05 consume --ack client --ack-timeout 3s --count 2 --fail-first 1 --timeout 1m").
			Await("ACK_TIMEOUT")
		l.OK("s05 produce --id late")
		worker.Finish().Is(exit.OK, "RECEIVE", "FAILED", "ACK_TIMEOUT businessId=early", "RECEIVE", "WORK",
			"ACK businessId=late")
		l.OK("s05 browse --target dlq --wait-for 1", "BROWSE businessId=early", "SUMMARY")
	})
}

func TestALateBatchIsRefusedToo(t *testing.T) {
	e2e.EachEngine(t, func(l e2e.Lab) {
		l.OK("policy set --delay 1m")
		l.OK("s05 produce")
		l.Exec("s05 consume --ack client --batch 2 --count 2 --ack-timeout 2s --timeout 3s").
			Is(exit.Failure, "RECEIVE", "WORK", "ACK_TIMEOUT", "ACK_REFUSED")
	})
}

func TestARolledBackSendNeverArrives(t *testing.T) {
	e2e.EachEngine(t, func(l e2e.Lab) {
		l.OK("s05 produce --count 2 --rollback", "ROLLBACK", "ROLLBACK")
		l.OK("s05 stats", "STATS messageCount=0 messagesAdded=0")
		l.OK("evidence", "EVIDENCE sent=0 unknown=0")
	})
}

func TestAnOutageEnds(t *testing.T) {
	e2e.EachEngine(t, func(l e2e.Lab) {
		l.OK("policy set --delay 1500")
		l.OK("s05 produce")
		l.OK("s05 consume --count 2 --fail-for 1s", "RECEIVE", "ROLLBACK reason=outage", "RECEIVE", "WORK", "COMMIT")
	})
}

func TestAReportSurvivesACrashOnce(t *testing.T) {
	e2e.EachEngine(t, func(l e2e.Lab) {
		l.OK("s06 produce --invalid 1")
		l.OK("s06 consume --on-invalid report --rollback", "RECEIVE", "ROLLBACK reason=requested")
		l.Exec("s06 consume --on-invalid report --crash=after-work").Is(exit.Crash, "RECEIVE",
			"CRASH_BEFORE_JMS_COMMIT point=after-send")
		l.OK("s06 consume --on-invalid report", "RECEIVE attempt=3", "REPORT", "COMMIT")
		l.OK("s06 browse --target errors", "BROWSE", "SUMMARY visible=1")
		l.OK("evidence --strict", "ORDER state=reported", "EVIDENCE reported=1")
	})
}

func TestPolicySurvivesACrashAndIsEnforced(t *testing.T) {
	e2e.EachEngineIn(t, e2e.InNewHome, func(l e2e.Lab) {
		l.OK("broker start --detach")
		l.OK("s05 produce")
		l.OK("policy set --all --max-attempts 9")
		l.OK("policy set --delay 700")
		l.OK("policy set --scenario s05 --on-exhausted discard")
		l.OK("policy set --all --max-attempts 2 --multiplier 1.5")
		l.OK("policy set --scenario s05 --on-exhausted dlq")
		l.OK("broker stop --crash", "BROKER_CRASHED")
		l.OK("broker start --detach")
		l.OK("policy show --scenario s05",
			"POLICY maxAttempts=2 delayMs=700 multiplier=1.5 maxDelayMs=7000 onExhausted=dlq setHere=on-exhausted")
		if retried := l.OK("s05 consume --count 2 --rollback"); retried.Number(retried.Events[2], "afterMs") < 700 {
			l.Fatal(retried)
		}
		l.OK("s05 browse --target dlq --wait-for 1", "BROWSE", "SUMMARY")
	})
}
