package course_test

import (
	"os"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-stomp/stomp/v3/frame"

	"acklab/internal/broker/policy"
	"acklab/internal/e2e"
	"acklab/internal/platform/exit"
	"acklab/internal/shop/order"
	"acklab/internal/stomp"
)

func hasNoNamespace(l e2e.Lab) {
	l.Helper()
	if left := l.OK("namespaces"); len(left.Lines) > 0 {
		l.Fatalf("the doctor left something:\n%s", left)
	}
}

func TestDoctorMeasuresAHealthyBroker(t *testing.T) {
	e2e.EachEngine(t, func(l e2e.Lab) {
		atomic := map[string]string{"builtin": "true", "artemis": "false"}[l.Engine]
		l.OK("doctor",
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
		hasNoNamespace(l)
	})
}

func TestDoctorChecksTheMachineWithoutABroker(t *testing.T) {
	e2e.EachEngineIn(t, e2e.InNewHome, func(l e2e.Lab) {
		java := map[string]string{"builtin": "ok", "artemis": "fail"}[l.Engine]
		l.With("PATH=", "JAVA_HOME=").Exec("doctor").Is(exit.NoBroker,
			"CHECK name=home result=ok", "CHECK name=disk", "CHECK name=go result=ok version=none",
			"CHECK name=java version=none result="+java, "CHECK name=broker result=fail", "DOCTOR").Says("lab broker start")
		l.Exec("doctor --prefix a.b").Refuses(exit.Usage, "not a prefix")
	})
}

func TestDoctorFailsAHomeThatCannotBeWritten(t *testing.T) {
	t.Parallel()
	l := e2e.OnShared(t, "builtin")
	l.With("LAB_BROKER="+l.Endpoint().URLWithLogin(), "LAB_HOME="+l.Box.Home.Path("broker.json", "below-a-file")).
		Exec("doctor").Is(exit.Failure).Checks("name=home result=fail", "name=dlq result=ok").Says("LAB_HOME")
}

func TestDoctorIsQuickUnderAnyPolicy(t *testing.T) {
	e2e.EachEngineIn(t, e2e.InNewHome, func(l e2e.Lab) {
		l.LeaveArtemisToRelease()
		e2e.Must(l.T, l.Box.StartBroker(l.Ctx()))
		broker := l.Connect()
		e2e.Must(l.T, broker.SetOverrides(l.Ctx(), order.Lane{}.Scope(),
			policy.Overrides{MaxAttempts: new(policy.Unlimited), DelayMs: new(time.Hour.Milliseconds()), Discard: new(true)}))
		l.OK("doctor").Checks(
			"name=policy result=warn maxAttempts=unlimited onExhausted=discard",
			"name=attempts result=ok configured=unlimited tested=3 measured=3",
			"name=delay result=ok configuredMs=3600000 testedMs=250", "name=dlq result=ok",
		).Says("will loop", "--max-attempts 3 --all", "will vanish", "--on-exhausted dlq --all")

		e2e.Must(l.T,
			broker.SetOverrides(l.Ctx(), order.Lane{}.Scope(), policy.Overrides{MaxAttempts: new(1), DelayMs: new(int64(0))}))
		l.OK("doctor").Checks("name=policy result=ok", "name=attempts configured=1 measured=3",
			"name=delay result=ok testedMs=0")
	})
}

func TestDoctorInspectsYourLanes(t *testing.T) {
	e2e.EachEngine(t, func(l e2e.Lab) {
		l.OK("s05 produce")
		l.OK("s06 produce")
		broker, looping, vanishing := l.Connect(), l.Lane(order.Acknowledgement), l.Lane(order.Retry)
		e2e.Must(l.T, broker.SetOverrides(l.Ctx(), looping.Scope(), policy.Overrides{MaxAttempts: new(policy.Unlimited)}))
		e2e.Must(l.T, broker.SetOverrides(l.Ctx(), vanishing.Scope(), policy.Overrides{Discard: new(true)}))
		l.OK("doctor").Checks(
			"name=lanes result=warn problem=loop queue="+looping.Queue(order.Orders),
			"name=lanes result=warn problem=vanish queue="+vanishing.Queue(order.Orders),
		).Says("--max-attempts 3 --namespace default --scenario s05", "--on-exhausted dlq --namespace default --scenario s06")
		l.OK("s05 consume", "RECEIVE attempt=1", "WORK", "COMMIT")
	})
}

func TestDoctorTidiesUpAfterCtrlC(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows cannot send a process an interrupt")
	}
	e2e.EachEngine(t, func(l e2e.Lab) {
		// The delivery is kept back until the signal is sent, so the doctor cannot finish first.
		holding, signalled := make(chan struct{}), make(chan struct{})
		hold := sync.OnceFunc(func() {
			close(holding)
			<-signalled
		})
		doctor := l.Through(func(f *frame.Frame) e2e.Verdict {
			if f.Command == frame.MESSAGE && f.Header.Get(order.BusinessID) != "" {
				hold()
			}
			return e2e.Pass
		}).Start("doctor")
		select {
		case <-holding:
		case <-l.Ctx().Done():
		}
		err := doctor.OS().Signal(os.Interrupt)
		close(signalled)
		e2e.Must(l.T, err)
		doctor.Finish().Is(exit.Interrupted)
		hasNoNamespace(l)
	})
}

func TestDoctorBelievesOnlyWhatItMeasures(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		tamper       func(*frame.Frame) e2e.Verdict
		check, cause string
	}{
		"a refused send": {func(f *frame.Frame) e2e.Verdict {
			if e2e.IsOrderSend(f) {
				return e2e.Refuse
			}
			return e2e.Pass
		}, "name=send result=fail", "the disk is full"},
		"a rollback that discards": {func(f *frame.Frame) e2e.Verdict {
			f.Command = strings.Replace(f.Command, frame.NACK, frame.ACK, 1)
			return e2e.Pass
		}, "name=dlq result=fail arrived=false", "will vanish"},
		"a wrong count": {func(f *frame.Frame) e2e.Verdict {
			if f.Command == frame.MESSAGE {
				f.Header.Set(stomp.HeaderDeliveryCount, "2")
			}
			return e2e.Pass
		}, "name=delivery-count result=fail seen=1,2,2", "delivery 3"},
		"a send that escapes its transaction": {func(f *frame.Frame) e2e.Verdict {
			if e2e.IsOrderSend(f) {
				f.Header.Del(frame.Transaction)
			}
			return e2e.Pass
		}, "name=atomic-replay result=fail atomic=false copies=2", "2 copies"},
		"a link that dies": {func(f *frame.Frame) e2e.Verdict {
			if f.Command == frame.NACK {
				return e2e.Refuse
			}
			return e2e.Pass
		}, "name=atomic-replay result=unknown", "lab broker start"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			l := e2e.OnShared(t, "builtin")
			l.Through(c.tamper).Exec("doctor").Is(exit.Failure).Checks(c.check).Says(c.cause)
			hasNoNamespace(l)
		})
	}
}

// No broker strands a message on request, so the proxy hides a live worker from the counts.
func TestDoctorTellsAStrandedMessageFromAHeldOne(t *testing.T) {
	t.Parallel()
	l := e2e.OnShared(t, "builtin")
	l.OK("s05 produce")
	l.Start("s05 consume --work 1h").Await("RECEIVE")
	l.OK("doctor").Checks("name=lanes result=ok lanes=1")
	l.Through(func(f *frame.Frame) e2e.Verdict {
		f.Body = []byte(strings.ReplaceAll(string(f.Body), `"consumers":1`, `"consumers":0`))
		return e2e.Pass
	}).Exec("doctor").Is(exit.Failure).Checks("name=lanes result=fail problem=stranded").Says("1 stranded")
}
