//go:build full

package brokers_test

import (
	"slices"
	"sync"
	"testing"

	"github.com/go-stomp/stomp/v3/frame"

	"acklab/internal/e2e"
	"acklab/internal/platform/exit"
)

// managementCalls runs a command that must succeed, and names each management request that it made.
func managementCalls(l e2e.Lab, line string) ([]string, e2e.Outcome) {
	l.Helper()
	var mu sync.Mutex
	var calls []string
	result := l.Through(func(f *frame.Frame) e2e.Verdict {
		if f.Command == frame.SEND && f.Header.Get(frame.Destination) == "activemq.management" {
			mu.Lock()
			defer mu.Unlock()
			calls = append(calls, f.Header.Get("_AMQ_OperationName")+f.Header.Get("_AMQ_Attribute"))
		}
		return e2e.Pass
	}).Exec(line).Is(exit.OK)
	mu.Lock()
	defer mu.Unlock()
	return slices.Clone(calls), result
}

func TestCommandsAskArtemisLittle(t *testing.T) {
	t.Parallel()
	l := e2e.OnShared(t, "artemis").With("LAB_NAMESPACE=pilot-ack")
	for _, step := range []struct {
		line, note string
		most       int
	}{
		{"s05 produce", "", 14},
		{"s05 produce", "still holds 1 earlier", 5},
		{"s05 consume", "", 1},
		{"evidence", "", 70},
		{"namespaces", "", 6},
		{"clear --force", "", 45},
		{"station dead-letters --reset", "", 90},
	} {
		calls, result := managementCalls(l, step.line)
		result.Says(step.note)
		t.Logf("%s: %d", step.line, len(calls))
		if len(calls) == 0 || len(calls) > step.most || slices.Contains(calls, "getQueueNames") {
			t.Errorf("`lab %s` may make %d requests and list no other student's queues, but made %d: %v",
				step.line, step.most, len(calls), calls)
		}
	}
}

func TestAnOrderInDoubtIsNeitherStrandedNorWaitedFor(t *testing.T) {
	t.Parallel()
	l := e2e.InNewHome(t, "artemis")
	e2e.Must(t, l.Box.StartBroker(l.Ctx()))
	l.OK("xa produce")
	l.Exec("xa consume --crash=after-prepare").Is(exit.Crash)
	l.Eventually("the worker leave", func() bool { return l.OK("xa stats").Values("STATS", "consumerCount")[0] == "0" })
	calls, report := managementCalls(l, "evidence")
	report.Is(exit.OK, "ORDER state=in-doubt", "EVIDENCE inDoubt=1")
	if listings := slices.DeleteFunc(calls, func(call string) bool {
		return call != "listDeliveringMessagesAsJSON"
	}); len(listings) != 1 {
		t.Errorf("the queue was listed %d times", len(listings))
	}
	l.OK("doctor").Checks("name=lanes result=warn problem=in-doubt").Says("lab xa recover --namespace default")
}
