package e2e

import (
	"strings"
	"testing"

	"github.com/go-stomp/stomp/v3/frame"

	"acklab/internal/platform/exit"
)

func TestAResetStationStartsAfresh(t *testing.T) {
	eachEngineIn(t, inNewHome, func(l lab) {
		must(l.T, l.box.StartBroker(l.ctx()))
		discard := func(id, namespace string) {
			l.ok("policy set --max-attempts 1 --on-exhausted discard --namespace " + namespace)
			l.ok("s09 produce --invalid 1 --id " + id + " --namespace " + namespace)
			l.ok("s09 consume --namespace " + namespace)
			l.ok("broker log --wait-for 1 --timeout 1m --namespace "+namespace, "DEAD_LETTER businessId="+id)
		}
		discard("first", "once-discard")
		discard("bystander", "mine")
		l.ok("policy set --all --max-attempts 5 --multiplier 3")

		l.ok("station once-only --reset").says("lab policy reset --all")
		l.ok("policy show --all", "POLICY maxAttempts=5")
		l.run("broker log --wait-for 1 --timeout 50 --namespace once-discard").is(exit.Timeout, "TIMEOUT")
		l.ok("broker log --namespace mine", "DEAD_LETTER businessId=bystander")
		discard("second", "once-discard")
		l.ok("broker log", "BROKER_READY", "DEAD_LETTER businessId=first", "DEAD_LETTER", "DEAD_LETTER businessId=second")

		l.with("LAB_BROKER=" + l.endpoint().URLWithLogin()).ok("station redelivery-delay --reset").says("lab policy reset --all")
		reset := l.ok("station redelivery-delay --reset").says("back at its defaults")
		if len(reset.Named("CLEARED")) != len(reset.Events) {
			l.Fatalf("a reset prints only CLEARED:\n%s", reset)
		}
		l.ok("policy show --all", "POLICY maxAttempts=3 multiplier=1 setHere=none")
	})
}

func TestARepeatedStepSaysWhereItsOrderWent(t *testing.T) {
	eachEngine(t, func(l lab) {
		const here, reset = " --namespace delay-five", "lab station redelivery-delay --reset"
		l.ok("policy set --delay 200" + here)
		l.ok("s05 produce --id patient" + here)
		l.ok("s05 consume --rollback" + here) // All that the interrupted step did.
		again := l.start("s05 consume --count 3 --fail-first 2 --timeout 50 --follow" + here)
		l.ok("s05 browse --target dlq --wait-for 1 --timeout 1m" + here)
		seen := len(again.SoFar().Events)
		l.eventually("more timeouts", func() bool { return len(again.SoFar().Events) > seen+4 })
		l.ok("s05 produce" + here)
		if ended := again.finish().is(exit.OK).says("lab s05 browse --target dlq" + here); strings.Count(ended.Stderr, reset) != 1 {
			l.Fatalf("want the advice once:\n%s", ended)
		}
		l.run("s05 consume --timeout 50" + here).is(exit.Timeout).says(reset)
	})
}

func TestAFailedCloseDoesNotHideTheJobsError(t *testing.T) {
	eachEngine(t, func(l lab) {
		l.ok("s05 produce")
		l.through(func(f *frame.Frame) verdict {
			if f.Command == frame.NACK || f.Command == frame.DISCONNECT {
				return cut
			}
			return pass
		}).run("s05 consume --ack client --ack-only order-9").is(exit.Failure, "RECEIVE", "IN_DOUBT operation=rollback").
			says(`"order-9" was not among the deliveries`, "did not confirm the rollback")
	})
}
