package course_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/go-stomp/stomp/v3/frame"

	"acklab/internal/broker/policy"
	"acklab/internal/broker/protocol"
	"acklab/internal/e2e"
	"acklab/internal/platform/exit"
	"acklab/internal/shop/order"
)

// leaveFiles gives a namespace a folder with something in it, and returns the folder.
func leaveFiles(l e2e.Lab, prefix, name string) string {
	l.Helper()
	namespace, err := order.NewNamespace(prefix, name)
	e2e.Must(l.T, err)
	dir := l.Box.Home.NamespaceDir(string(namespace))
	e2e.Must(l.T, os.MkdirAll(dir, 0o700))
	e2e.Must(l.T, os.WriteFile(filepath.Join(dir, "notes"), nil, 0o600))
	return dir
}

func TestNamespacesListsOnlyYourOwn(t *testing.T) {
	e2e.EachEngine(t, func(l e2e.Lab) {
		if none := l.OK("namespaces").Says("no namespace yet"); len(none.Lines) > 0 {
			l.Fatalf("want none:\n%s", none)
		}
		l.With("LAB_PREFIX=" + l.Prefix + "x").OK("s05 produce --namespace theirs")
		leaveFiles(l, l.Prefix+"x", "their-files")
		leaveFiles(l, l.Prefix, "only-files")
		l.OK("s05 produce --count 2 --namespace Busy")
		l.OK("s06 produce --namespace busy")
		l.Plant(order.DLQ, order.New("dead", 1, order.Invalid))
		l.Start("s05 consume --work 1h --namespace busy").Await("RECEIVE")

		l.With("LAB_PREFIX="+strings.ToUpper(l.Prefix)).OK("namespaces",
			"NAMESPACE name=busy orders=3 dlq=0 expiry=0 errors=0",
			"NAMESPACE name=default orders=0 dlq=1 expiry=0 errors=0",
			"NAMESPACE name=only-files orders=0 dlq=0 expiry=0 errors=0")
	})
}

func TestClearRemovesOneNamespaceWhole(t *testing.T) {
	e2e.EachEngine(t, func(l e2e.Lab) {
		broker, scope := l.Connect(), order.Lane{Namespace: l.Lane(order.Retry).Namespace}.Scope()
		e2e.Must(l.T, broker.SetOverrides(l.Ctx(), scope, policy.Overrides{MaxAttempts: new(7)}))
		l.OK("s05 produce")
		l.Plant(order.DLQ, order.New("dead", 1, order.Invalid))
		l.OK("s05 produce --namespace default-2")
		dir := leaveFiles(l, l.Prefix, "default")

		l.Exec("clear default-2 --force").Refuses(exit.Usage, "--namespace")
		l.Exec("clear").Refuses(exit.Failure, "holds 2", "lab clear --force --namespace default")
		_, err := os.Stat(dir)
		e2e.Must(l.T, err)

		l.OK("clear --force", "CLEARED namespace=default messages=2")
		l.OK("namespaces", "NAMESPACE name=default-2 orders=1")
		if overrides, err := broker.Overrides(l.Ctx(), scope); err != nil || overrides != (policy.Overrides{}) {
			l.Fatalf("its policy is left: %+v, %v", overrides, err)
		}
		l.OK("clear", "CLEARED namespace=default messages=0 existed=false").Says("no namespace default")

		l.OK("s05 produce")
		l.OK("s05 consume", "RECEIVE attempt=1", "WORK", "COMMIT")
		l.OK("clear", `CLEARED namespace=default messages=0 existed=""`)
	})
}

func TestClearDoesNotPullALedgerFromUnderAWorker(t *testing.T) {
	e2e.EachEngine(t, func(l e2e.Lab) {
		l.OK("s09 produce --id a")
		worker := l.Start("s09 consume --follow --timeout 50").Await("COMMIT")
		l.Exec("clear").Refuses(exit.Failure, "still running", "lab clear --force --namespace default")
		l.OK("s09 ledger", "ENTRY businessId=a", "SUMMARY")
		l.OK("clear --namespace another")

		l.OK("clear --force", "CLEARED")
		worker.Finish().Is(exit.Failure).Says("clearing the namespace default")
		l.OK("s09 produce --id a")
		l.OK("s09 consume", "RECEIVE", "WORK effect=applied", "COMMIT")
		l.OK("evidence --strict", "ORDER state=done work=1", "EVIDENCE")
	})
}

func TestClearSeesAnotherHomesWorkerButNotAKilledOne(t *testing.T) {
	e2e.EachEngine(t, func(l e2e.Lab) {
		l.OK("s05 produce")
		worker := l.Start("s05 consume --follow --timeout 1h").Await("COMMIT")
		consumers := func() int {
			stats := l.OK("s05 stats")
			return stats.Number(stats.Events[0], "consumerCount")
		}
		l.Eventually("the worker waiting", func() bool { return consumers() == 1 })
		l.With("LAB_HOME="+l.TempDir(), "LAB_BROKER="+l.Endpoint().URLWithLogin()).Exec("clear").
			Refuses(exit.Failure, "still running")
		worker.Kill()
		l.Eventually("the worker gone", func() bool { return consumers() == 0 })
		first, second := l.Start("clear"), l.Start("clear")
		first.Finish().Is(exit.OK, "CLEARED")
		second.Finish().Is(exit.OK, "CLEARED")
	})
}

func TestPolicyChangesAtOnceAllHold(t *testing.T) {
	e2e.EachEngine(t, func(l e2e.Lab) {
		broker := l.Connect()
		want := policy.Policy{MaxAttempts: 7, Delay: 70 * time.Millisecond, Multiplier: 2, MaxDelay: 700 * time.Millisecond}
		for round := range 6 {
			here := fmt.Sprint(" --namespace n", round)
			var commands []e2e.Running
			for _, line := range []string{
				"policy set --max-attempts 7", "policy set --delay 70", "s05 produce", "policy set --multiplier 2",
				"policy set --scenario s05 --max-delay 700",
			} {
				commands = append(commands, l.Start(line+here))
			}
			for _, command := range commands {
				command.Finish().Is(exit.OK)
			}
			l.OK("policy show --scenario s05"+here, "POLICY maxAttempts=7 delayMs=70 multiplier=2 maxDelayMs=700")
			stats, err := broker.Stats(l.Ctx(), fmt.Sprintf("lab.%s~n%d.s05.orders", l.Prefix, round))
			e2e.Must(l.T, err)
			if stats.Policy != want {
				l.Fatalf("the queue runs under %+v", stats.Policy)
			}
		}
	})
}

func TestAPolicyChangeThatAnotherHomeUndoesIsAnError(t *testing.T) {
	t.Parallel()
	l := e2e.OnShared(t, "builtin")
	other, written := l.Connect(), false
	l.Through(func(f *frame.Frame) e2e.Verdict {
		if f.Command == frame.MESSAGE && written {
			written = false
			_ = other.SetOverrides(l.Context(), order.Lane{Namespace: l.Lane(order.Retry).Namespace}.Scope(),
				policy.Overrides{MaxAttempts: new(9)})
		}
		written = written || strings.Contains(string(f.Body), protocol.OpSetOverrides)
		return e2e.Pass
	}).Exec("policy set --delay 70").Refuses(exit.Failure, "Somebody else changed")
}
