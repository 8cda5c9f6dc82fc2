//go:build unix

package brokers_test

import (
	"syscall"
	"testing"

	"acklab/internal/e2e"
	"acklab/internal/platform/exit"
)

func TestACrashEndsASuspendedBroker(t *testing.T) {
	t.Parallel()
	l := e2e.InNewHome(t, "builtin")
	owner := l.Start("broker start").Await("BROKER_READY")
	l.OK("s05 produce")
	e2e.Must(t, owner.OS().Signal(syscall.SIGSTOP))
	l.Exec("broker status").Refuses(exit.Failure, "suspended", "stop --crash")
	l.OK("broker stop --crash", "BROKER_CRASHED")
	l.OK("broker start --detach")
	l.OK("broker log", "BROKER_READY", "BROKER_CRASHED", "BROKER_READY")
	l.OK("s05 stats", "STATS messageCount=1")
}
