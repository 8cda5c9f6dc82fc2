package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"acklab/internal/exit"
	"acklab/internal/order"
	"acklab/internal/policy"
)

// leaveFiles gives a namespace a folder with something in it, and returns the folder.
func (l lab) leaveFiles(prefix, name string) string {
	l.Helper()
	namespace, err := order.NewNamespace(prefix, name)
	must(l.T, err)
	dir := l.box.Home.NamespaceDir(namespace)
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
		broker, scope := l.connect(), policy.Scope{Namespace: l.lane(order.Retry).Namespace}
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
