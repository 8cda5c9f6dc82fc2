package brokers_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"acklab/internal/e2e"
	"acklab/internal/platform/exit"
)

func portOf(address string) string { return address[strings.LastIndex(address, ":")+1:] }

func TestBrokerLifeCycleInAnAwkwardPath(t *testing.T) {
	e2e.EachEngineIn(t, e2e.InNewHome, func(l e2e.Lab) {
		l = l.With("LAB_HOME="+filepath.Join(l.TempDir(), "Zoë's lab #1 100%"), "LANG=C", "LC_ALL=C")
		l.Cleanup(func() { l.Exec("broker stop --crash") })
		ready := l.OK("broker start --detach --port 0", "BROKER_READY engine="+l.Engine).Events[0]
		l.Exec("broker start").Refuses(exit.Failure, "already running")
		l.OK("broker status", "BROKER_STATUS state=ready url="+ready.Get("url"))
		l.Exec("s05 produce --id kept --broker", l.OK("broker url").Lines[0]).Is(exit.OK, "SEND")
		l.OK("s05 consume --rollback")
		l.OK("broker stop", "BROKER_STOPPED")
		l.Exec("s05 browse").Refuses(exit.NoBroker, "lab broker start")

		l.With("LAB_ENGINE=").OK("broker start --detach", "BROKER_READY engine="+l.Engine)
		l.OK("s05 consume --rollback --count 2", "RECEIVE businessId=kept attempt=2",
			"ROLLBACK", "RECEIVE attempt=3", "ROLLBACK")
		l.Eventually("the dead letter in the log", func() bool { return len(l.OK("broker log").Named("DEAD_LETTER")) > 0 })
		l.OK("broker log", "BROKER_READY", "BROKER_STOPPED", "BROKER_READY",
			"DEAD_LETTER businessId=kept attempts=3 to=lab.default.s05.dlq")

		l.OK("broker reset --yes", "BROKER_STOPPED", "BROKER_RESET")
		l.OK("broker start --detach")
		l.OK("s05 browse --target dlq", e2e.EmptyQueue)
	})
}

func TestNoBrokerOutlivesItsOwner(t *testing.T) {
	e2e.EachEngineIn(t, e2e.InNewHome, func(l e2e.Lab) {
		l.LeaveArtemisToRelease()
		owner := l.Start("broker start").Await("BROKER_READY")
		e2e.Must(l.T, owner.OS().Signal(os.Interrupt))
		owner.Finish().Is(exit.Interrupted, "BROKER_READY", "BROKER_STOPPED")
		l.AwaitPortClosed()

		owner = l.Start("broker start").Await("BROKER_READY")
		e2e.Must(l.T, owner.OS().Kill())
		l.AwaitPortClosed()
	})
}

func TestABrokerServesOnWhenNobodyReadsItsTerminal(t *testing.T) {
	t.Parallel()
	l := e2e.InNewHome(t, "builtin")
	owner := exec.CommandContext(t.Context(), e2e.Binary, "broker", "start")
	owner.Env = []string{"LAB_HOME=" + string(l.Box.Home)}
	terminal, err := owner.StdoutPipe()
	e2e.Must(t, err)
	e2e.Must(t, owner.Start())
	t.Cleanup(func() { _ = owner.Wait() })
	_, err = terminal.Read(make([]byte, 1)) // of BROKER_READY
	e2e.Must(t, err)
	l.OK("policy set --max-attempts 1")
	l.OK("s05 produce --count 1000")
	l.OK("s05 consume --count 1000 --no-ack")
	e2e.Must(t, terminal.Close())
	if logged := l.OK("broker log").Named("DEAD_LETTER"); len(logged) != 1000 {
		t.Fatal(len(logged))
	}
	l.OK("s05 produce")
}

func TestATakenPortSaysByWhat(t *testing.T) {
	e2e.EachEngine(t, func(l e2e.Lab) {
		other := e2e.InNewHome(l.T, l.Engine)
		other.Exec("broker start --port", portOf(l.Endpoint().Host)).Refuses(exit.Failure, "another STOMP broker", "--port 0")
		other.Exec("broker start --detach --port", portOf(e2e.NotSTOMP(l.T))).
			Refuses(exit.Failure, "not a STOMP broker", "--port 0")
	})
}

func TestArtemisNeedsARecentJava(t *testing.T) {
	t.Parallel()
	bin := t.TempDir()
	l := e2e.InNewHome(t, "artemis").With("PATH="+bin, "JAVA_HOME=")
	l.Exec("broker start").Refuses(exit.Failure, "Java 17")
	e2e.Must(t,
		os.WriteFile(filepath.Join(bin, "java"), []byte("#!/bin/sh\necho 'openjdk version \"1.8.0_392\"' >&2\n"), 0o700))
	l.Exec("broker start").Refuses(exit.Failure, "Java 17", "Java 8")
}
