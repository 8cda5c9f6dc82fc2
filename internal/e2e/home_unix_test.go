//go:build unix

package e2e

import (
	"syscall"
	"testing"

	"acklab/internal/platform/exit"
)

func TestACrashEndsASuspendedBroker(t *testing.T) {
	t.Parallel()
	l := inNewHome(t, "builtin")
	owner := l.start("broker start").await("BROKER_READY")
	l.ok("s05 produce")
	must(t, owner.OS().Signal(syscall.SIGSTOP))
	l.run("broker status").refuses(exit.Failure, "suspended", "stop --crash")
	l.ok("broker stop --crash", "BROKER_CRASHED")
	l.ok("broker start --detach")
	l.ok("broker log", "BROKER_READY", "BROKER_CRASHED", "BROKER_READY")
	l.ok("s05 stats", "STATS messageCount=1")
}
