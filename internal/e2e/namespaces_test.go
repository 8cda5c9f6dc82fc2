package e2e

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
	"acklab/internal/platform/exit"
	"acklab/internal/shop/order"
)

// leaveFiles gives a namespace a folder with something in it, and returns the folder.
func (l lab) leaveFiles(prefix, name string) string {
	l.Helper()
	namespace, err := order.NewNamespace(prefix, name)
	must(l.T, err)
	dir := l.box.Home.NamespaceDir(string(namespace))
	must(l.T, os.MkdirAll(dir, 0o700))
	must(l.T, os.WriteFile(filepath.Join(dir, "notes"), nil, 0o600))
	return dir
}

func TestNamespacesListsOnlyYourOwn(t *testing.T) {
	eachEngine(t, func(l lab) {
		if none := l.ok("namespaces").says("no namespace yet"); len(none.Lines) > 0 {
			l.Fatalf("want none:\n%s", none)
		}
		l.with("LAB_PREFIX=" + l.prefix + "x").ok("s05 produce --namespace theirs")
		l.leaveFiles(l.prefix+"x", "their-files")
		l.leaveFiles(l.prefix, "only-files")
		l.ok("s05 produce --count 2 --namespace Busy")
		l.ok("s06 produce --namespace busy")
		l.plant(order.DLQ, order.New("dead", 1, order.Invalid))
		l.start("s05 consume --work 1h --namespace busy").await("RECEIVE")

		l.with("LAB_PREFIX="+strings.ToUpper(l.prefix)).ok("namespaces",
			"NAMESPACE name=busy orders=3 dlq=0 expiry=0 errors=0",
			"NAMESPACE name=default orders=0 dlq=1 expiry=0 errors=0",
			"NAMESPACE name=only-files orders=0 dlq=0 expiry=0 errors=0")
	})
}

func TestClearRemovesOneNamespaceWhole(t *testing.T) {
	eachEngine(t, func(l lab) {
		broker, scope := l.connect(), order.Lane{Namespace: l.lane(order.Retry).Namespace}.Scope()
		must(l.T, broker.SetOverrides(l.ctx(), scope, policy.Overrides{MaxAttempts: new(7)}))
		l.ok("s05 produce")
		l.plant(order.DLQ, order.New("dead", 1, order.Invalid))
		l.ok("s05 produce --namespace default-2")
		dir := l.leaveFiles(l.prefix, "default")

		l.run("clear default-2 --force").refuses(exit.Usage, "--namespace")
		l.run("clear").refuses(exit.Failure, "holds 2", "lab clear --force --namespace default")
		_, err := os.Stat(dir)
		must(l.T, err)

		l.ok("clear --force", "CLEARED namespace=default messages=2")
		l.ok("namespaces", "NAMESPACE name=default-2 orders=1")
		if overrides, err := broker.Overrides(l.ctx(), scope); err != nil || overrides != (policy.Overrides{}) {
			l.Fatalf("its policy is left: %+v, %v", overrides, err)
		}
		l.ok("clear", "CLEARED namespace=default messages=0 existed=false").says("no namespace default")

		l.ok("s05 produce")
		l.ok("s05 consume", "RECEIVE attempt=1", "WORK", "COMMIT")
		l.ok("clear", `CLEARED namespace=default messages=0 existed=""`)
	})
}

func TestClearDoesNotPullALedgerFromUnderAWorker(t *testing.T) {
	eachEngine(t, func(l lab) {
		l.ok("s09 produce --id a")
		worker := l.start("s09 consume --follow --timeout 50").await("COMMIT")
		l.run("clear").refuses(exit.Failure, "still running", "lab clear --force --namespace default")
		l.ok("s09 ledger", "ENTRY businessId=a", "SUMMARY")
		l.ok("clear --namespace another")

		l.ok("clear --force", "CLEARED")
		worker.finish().is(exit.Failure).says("clearing the namespace default")
		l.ok("s09 produce --id a")
		l.ok("s09 consume", "RECEIVE", "WORK effect=applied", "COMMIT")
		l.ok("evidence --strict", "ORDER state=done work=1", "EVIDENCE")
	})
}

func TestClearSeesAnotherHomesWorkerButNotAKilledOne(t *testing.T) {
	eachEngine(t, func(l lab) {
		l.ok("s05 produce")
		worker := l.start("s05 consume --follow --timeout 1h").await("COMMIT")
		consumers := func() int {
			stats := l.ok("s05 stats")
			return stats.number(stats.Events[0], "consumerCount")
		}
		l.eventually("the worker waiting", func() bool { return consumers() == 1 })
		l.with("LAB_HOME="+l.TempDir(), "LAB_BROKER="+l.endpoint().URLWithLogin()).run("clear").refuses(exit.Failure, "still running")
		worker.Kill()
		l.eventually("the worker gone", func() bool { return consumers() == 0 })
		first, second := l.start("clear"), l.start("clear")
		first.finish().is(exit.OK, "CLEARED")
		second.finish().is(exit.OK, "CLEARED")
	})
}

func TestPolicyChangesAtOnceAllHold(t *testing.T) {
	eachEngine(t, func(l lab) {
		broker := l.connect()
		want := policy.Policy{MaxAttempts: 7, Delay: 70 * time.Millisecond, Multiplier: 2, MaxDelay: 700 * time.Millisecond}
		for round := range 6 {
			here := fmt.Sprint(" --namespace n", round)
			var commands []running
			for _, line := range []string{
				"policy set --max-attempts 7", "policy set --delay 70", "s05 produce", "policy set --multiplier 2",
				"policy set --scenario s05 --max-delay 700",
			} {
				commands = append(commands, l.start(line+here))
			}
			for _, command := range commands {
				command.finish().is(exit.OK)
			}
			l.ok("policy show --scenario s05"+here, "POLICY maxAttempts=7 delayMs=70 multiplier=2 maxDelayMs=700")
			stats, err := broker.Stats(l.ctx(), fmt.Sprintf("lab.%s~n%d.s05.orders", l.prefix, round))
			if must(l.T, err); stats.Policy != want {
				l.Fatalf("the queue runs under %+v", stats.Policy)
			}
		}
	})
}

func TestAPolicyChangeThatAnotherHomeUndoesIsAnError(t *testing.T) {
	t.Parallel()
	l := onShared(t, "builtin")
	other, written := l.connect(), false
	l.through(func(f *frame.Frame) verdict {
		if f.Command == frame.MESSAGE && written {
			written = false
			_ = other.SetOverrides(l.Context(), order.Lane{Namespace: l.lane(order.Retry).Namespace}.Scope(), policy.Overrides{MaxAttempts: new(9)})
		}
		written = written || strings.Contains(string(f.Body), protocol.OpSetOverrides)
		return pass
	}).run("policy set --delay 70").refuses(exit.Failure, "Somebody else changed")
}
