package e2e

import (
	"os"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-stomp/stomp/v3/frame"

	"acklab/internal/broker/policy"
	"acklab/internal/platform/exit"
	"acklab/internal/shop/order"
	"acklab/internal/stomp"
)

func (l lab) hasNoNamespace() {
	l.Helper()
	if left := l.ok("namespaces"); len(left.Lines) > 0 {
		l.Fatalf("the doctor left something:\n%s", left)
	}
}

func TestDoctorMeasuresAHealthyBroker(t *testing.T) {
	eachEngine(t, func(l lab) {
		atomic := map[string]string{"builtin": "true", "artemis": "false"}[l.engine]
		l.ok("doctor",
			"CHECK name=home result=ok", "CHECK name=disk", "CHECK name=go result=ok", "CHECK name=java result=ok",
			"CHECK name=broker result=ok manage=true",
			"CHECK name=policy result=ok maxAttempts=3 delayMs=500 onExhausted=dlq",
			"CHECK name=send result=ok",
			"CHECK name=attempts result=ok configured=3 tested=3 measured=3",
			"CHECK name=delay result=ok configuredMs=500 testedMs=500",
			"CHECK name=dlq result=ok arrived=true",
			"CHECK name=delivery-count result=ok seen=1,2,3",
			"CHECK name=atomic-replay result=ok copies=1 atomic="+atomic,
			"CHECK name=lanes result=ok lanes=0",
			"DOCTOR failed=0 unknown=0")
		l.hasNoNamespace()
	})
}

func TestDoctorChecksTheMachineWithoutABroker(t *testing.T) {
	eachEngineIn(t, inNewHome, func(l lab) {
		java := map[string]string{"builtin": "ok", "artemis": "fail"}[l.engine]
		l.with("PATH=", "JAVA_HOME=").run("doctor").is(exit.NoBroker,
			"CHECK name=home result=ok", "CHECK name=disk", "CHECK name=go result=ok version=none",
			"CHECK name=java version=none result="+java, "CHECK name=broker result=fail", "DOCTOR").says("lab broker start")
		l.run("doctor --prefix a.b").refuses(exit.Usage, "not a prefix")
	})
}

func TestDoctorFailsAHomeThatCannotBeWritten(t *testing.T) {
	t.Parallel()
	l := onShared(t, "builtin")
	l.with("LAB_BROKER="+l.endpoint().URLWithLogin(), "LAB_HOME="+l.box.Home.Path("broker.json", "below-a-file")).
		run("doctor").is(exit.Failure).checks("name=home result=fail", "name=dlq result=ok").says("LAB_HOME")
}

func TestDoctorIsQuickUnderAnyPolicy(t *testing.T) {
	eachEngineIn(t, inNewHome, func(l lab) {
		must(l.T, l.box.StartBroker(l.ctx()))
		broker := l.connect()
		must(l.T, broker.SetOverrides(l.ctx(), order.Lane{}.Scope(),
			policy.Overrides{MaxAttempts: new(policy.Unlimited), DelayMs: new(time.Hour.Milliseconds()), Discard: new(true)}))
		l.ok("doctor").checks(
			"name=policy result=warn maxAttempts=unlimited onExhausted=discard",
			"name=attempts result=ok configured=unlimited tested=3 measured=3",
			"name=delay result=ok configuredMs=3600000 testedMs=250", "name=dlq result=ok",
		).says("will loop", "--max-attempts 3 --all", "will vanish", "--on-exhausted dlq --all")

		must(l.T, broker.SetOverrides(l.ctx(), order.Lane{}.Scope(), policy.Overrides{MaxAttempts: new(1), DelayMs: new(int64(0))}))
		l.ok("doctor").checks("name=policy result=ok", "name=attempts configured=1 measured=3", "name=delay result=ok testedMs=0")
	})
}

func TestDoctorInspectsYourLanes(t *testing.T) {
	eachEngine(t, func(l lab) {
		l.ok("s05 produce")
		l.ok("s06 produce")
		broker, looping, vanishing := l.connect(), l.lane(order.Acknowledgement), l.lane(order.Retry)
		must(l.T, broker.SetOverrides(l.ctx(), looping.Scope(), policy.Overrides{MaxAttempts: new(policy.Unlimited)}))
		must(l.T, broker.SetOverrides(l.ctx(), vanishing.Scope(), policy.Overrides{Discard: new(true)}))
		l.ok("doctor").checks(
			"name=lanes result=warn problem=loop queue="+looping.Queue(order.Orders),
			"name=lanes result=warn problem=vanish queue="+vanishing.Queue(order.Orders),
		).says("--max-attempts 3 --namespace default --scenario s05", "--on-exhausted dlq --namespace default --scenario s06")
		l.ok("s05 consume", "RECEIVE attempt=1", "WORK", "COMMIT")
	})
}

func TestDoctorTidiesUpAfterCtrlC(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows cannot send a process an interrupt")
	}
	eachEngine(t, func(l lab) {
		// The delivery is kept back until the signal is sent, so the doctor cannot finish first.
		holding, signalled := make(chan struct{}), make(chan struct{})
		hold := sync.OnceFunc(func() {
			close(holding)
			<-signalled
		})
		doctor := l.through(func(f *frame.Frame) verdict {
			if f.Command == frame.MESSAGE && f.Header.Get(order.BusinessID) != "" {
				hold()
			}
			return pass
		}).start("doctor")
		select {
		case <-holding:
		case <-l.ctx().Done():
		}
		err := doctor.OS().Signal(os.Interrupt)
		close(signalled)
		must(l.T, err)
		doctor.finish().is(exit.Interrupted)
		l.hasNoNamespace()
	})
}

func TestDoctorBelievesOnlyWhatItMeasures(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		tamper       func(*frame.Frame) verdict
		check, cause string
	}{
		"a refused send": {func(f *frame.Frame) verdict {
			if isOrderSend(f) {
				return refuse
			}
			return pass
		}, "name=send result=fail", "the disk is full"},
		"a rollback that discards": {func(f *frame.Frame) verdict {
			f.Command = strings.Replace(f.Command, frame.NACK, frame.ACK, 1)
			return pass
		}, "name=dlq result=fail arrived=false", "will vanish"},
		"a wrong count": {func(f *frame.Frame) verdict {
			if f.Command == frame.MESSAGE {
				f.Header.Set(stomp.HeaderDeliveryCount, "2")
			}
			return pass
		}, "name=delivery-count result=fail seen=1,2,2", "delivery 3"},
		"a send that escapes its transaction": {func(f *frame.Frame) verdict {
			if isOrderSend(f) {
				f.Header.Del(frame.Transaction)
			}
			return pass
		}, "name=atomic-replay result=fail atomic=false copies=2", "2 copies"},
		"a link that dies": {func(f *frame.Frame) verdict {
			if f.Command == frame.NACK {
				return refuse
			}
			return pass
		}, "name=atomic-replay result=unknown", "lab broker start"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			l := onShared(t, "builtin")
			l.through(c.tamper).run("doctor").is(exit.Failure).checks(c.check).says(c.cause)
			l.hasNoNamespace()
		})
	}
}

// No broker strands a message on request, so the proxy hides a live worker from the counts.
func TestDoctorTellsAStrandedMessageFromAHeldOne(t *testing.T) {
	t.Parallel()
	l := onShared(t, "builtin")
	l.ok("s05 produce")
	l.start("s05 consume --work 1h").await("RECEIVE")
	l.ok("doctor").checks("name=lanes result=ok lanes=1")
	l.through(func(f *frame.Frame) verdict {
		f.Body = []byte(strings.ReplaceAll(string(f.Body), `"consumers":1`, `"consumers":0`))
		return pass
	}).run("doctor").is(exit.Failure).checks("name=lanes result=fail problem=stranded").says("1 stranded")
}
