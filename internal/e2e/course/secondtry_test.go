package course_test

import (
	"strings"
	"testing"

	"github.com/go-stomp/stomp/v3/frame"

	"acklab/internal/e2e"
	"acklab/internal/platform/exit"
)

func TestAResetStationStartsAfresh(t *testing.T) {
	e2e.EachEngineIn(t, e2e.InNewHome, func(l e2e.Lab) {
		l.LeaveArtemisToRelease()
		e2e.Must(l.T, l.Box.StartBroker(l.Ctx()))
		discard := func(id, namespace string) {
			l.OK("policy set --max-attempts 1 --on-exhausted discard --namespace " + namespace)
			l.OK("s09 produce --invalid 1 --id " + id + " --namespace " + namespace)
			l.OK("s09 consume --namespace " + namespace)
			l.OK("broker log --wait-for 1 --timeout 1m --namespace "+namespace, "DEAD_LETTER businessId="+id)
		}
		discard("first", "once-discard")
		discard("bystander", "mine")
		l.OK("policy set --all --max-attempts 5 --multiplier 3")

		l.OK("station once-only --reset").Says("lab policy reset --all")
		l.OK("policy show --all", "POLICY maxAttempts=5")
		l.Exec("broker log --wait-for 1 --timeout 50 --namespace once-discard").Is(exit.Timeout, "TIMEOUT")
		l.OK("broker log --namespace mine", "DEAD_LETTER businessId=bystander")
		discard("second", "once-discard")
		l.OK("broker log", "BROKER_READY", "DEAD_LETTER businessId=first", "DEAD_LETTER", "DEAD_LETTER businessId=second")

		l.With("LAB_BROKER=" + l.Endpoint().URLWithLogin()).OK("station redelivery-delay --reset").
			Says("lab policy reset --all")
		reset := l.OK("station redelivery-delay --reset").Says("back at its defaults")
		if len(reset.Named("CLEARED")) != len(reset.Events) {
			l.Fatalf("a reset prints only CLEARED:\n%s", reset)
		}
		l.OK("policy show --all", "POLICY maxAttempts=3 multiplier=1 setHere=none")
	})
}

func TestARepeatedStepSaysWhereItsOrderWent(t *testing.T) {
	e2e.EachEngine(t, func(l e2e.Lab) {
		const here, reset = " --namespace delay-five", "lab station redelivery-delay --reset"
		l.OK("policy set --delay 200" + here)
		l.OK("s05 produce --id patient" + here)
		l.OK("s05 consume --rollback" + here) // All that the interrupted step did.
		again := l.Start("s05 consume --count 3 --fail-first 2 --timeout 50 --follow" + here)
		l.OK("s05 browse --target dlq --wait-for 1 --timeout 1m" + here)
		seen := len(again.SoFar().Events)
		l.Eventually("more timeouts", func() bool { return len(again.SoFar().Events) > seen+4 })
		l.OK("s05 produce" + here)
		if ended := again.Finish().Is(exit.OK).
			Says("lab s05 browse --target dlq" + here); strings.Count(ended.Stderr, reset) != 1 {
			l.Fatalf("want the advice once:\n%s", ended)
		}
		l.Exec("s05 consume --timeout 50" + here).Is(exit.Timeout).Says(reset)
	})
}

func TestAFailedCloseDoesNotHideTheJobsError(t *testing.T) {
	e2e.EachEngine(t, func(l e2e.Lab) {
		l.OK("s05 produce")
		l.Through(func(f *frame.Frame) e2e.Verdict {
			if f.Command == frame.NACK || f.Command == frame.DISCONNECT {
				return e2e.Cut
			}
			return e2e.Pass
		}).Exec("s05 consume --ack client --ack-only order-9").Is(exit.Failure, "RECEIVE", "IN_DOUBT operation=rollback").
			Says(`"order-9" was not among the deliveries`, "did not confirm the rollback")
	})
}
