package e2e

import (
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"acklab/internal/platform/exit"
)

// notSTOMP is the address of a web server.
func notSTOMP(t *testing.T) string {
	server := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(server.Close)
	return server.Listener.Addr().String()
}

func portOf(address string) string { return address[strings.LastIndex(address, ":")+1:] }

func (l lab) awaitPortClosed() {
	l.Helper()
	l.eventually("the broker's port close", func() bool {
		conn, err := net.Dial("tcp", l.endpoint().Host)
		if err == nil {
			_ = conn.Close()
		}
		return err != nil
	})
}

func TestBrokerLifeCycleInAnAwkwardPath(t *testing.T) {
	eachEngineIn(t, inNewHome, func(l lab) {
		l = l.with("LAB_HOME="+filepath.Join(l.TempDir(), "Zoë's lab #1 100%"), "LANG=C", "LC_ALL=C")
		l.Cleanup(func() { l.run("broker stop --crash") })
		ready := l.ok("broker start --detach --port 0", "BROKER_READY engine="+l.engine).Events[0]
		l.run("broker start").refuses(exit.Failure, "already running")
		l.ok("broker status", "BROKER_STATUS state=ready url="+ready.Get("url"))
		l.run("s05 produce --id kept --broker", l.ok("broker url").Lines[0]).is(exit.OK, "SEND")
		l.ok("s05 consume --rollback")
		l.ok("broker stop", "BROKER_STOPPED")
		l.run("s05 browse").refuses(exit.NoBroker, "lab broker start")

		l.with("LAB_ENGINE=").ok("broker start --detach", "BROKER_READY engine="+l.engine)
		l.ok("s05 consume --rollback --count 2", "RECEIVE businessId=kept attempt=2", "ROLLBACK", "RECEIVE attempt=3", "ROLLBACK")
		l.eventually("the dead letter in the log", func() bool { return len(l.ok("broker log").Named("DEAD_LETTER")) > 0 })
		l.ok("broker log", "BROKER_READY", "BROKER_STOPPED", "BROKER_READY", "DEAD_LETTER businessId=kept attempts=3 to=lab.default.s05.dlq")

		l.ok("broker reset --yes", "BROKER_STOPPED", "BROKER_RESET")
		l.ok("broker start --detach")
		l.ok("s05 browse --target dlq", emptyQueue)
	})
}

func TestNoBrokerOutlivesItsOwner(t *testing.T) {
	eachEngineIn(t, inNewHome, func(l lab) {
		owner := l.start("broker start").await("BROKER_READY")
		must(l.T, owner.OS().Signal(os.Interrupt))
		owner.finish().is(exit.Interrupted, "BROKER_READY", "BROKER_STOPPED")
		l.awaitPortClosed()

		owner = l.start("broker start").await("BROKER_READY")
		must(l.T, owner.OS().Kill())
		l.awaitPortClosed()
	})
}

func TestABrokerServesOnWhenNobodyReadsItsTerminal(t *testing.T) {
	t.Parallel()
	l := inNewHome(t, "builtin")
	owner := exec.CommandContext(t.Context(), binary, "broker", "start")
	owner.Env = []string{"LAB_HOME=" + string(l.box.Home)}
	terminal, err := owner.StdoutPipe()
	must(t, err)
	must(t, owner.Start())
	t.Cleanup(func() { _ = owner.Wait() })
	_, err = terminal.Read(make([]byte, 1)) // of BROKER_READY
	must(t, err)
	l.ok("policy set --max-attempts 1")
	l.ok("s05 produce --count 1000")
	l.ok("s05 consume --count 1000 --no-ack")
	must(t, terminal.Close())
	if logged := l.ok("broker log").Named("DEAD_LETTER"); len(logged) != 1000 {
		t.Fatal(len(logged))
	}
	l.ok("s05 produce")
}

func TestATakenPortSaysByWhat(t *testing.T) {
	eachEngine(t, func(l lab) {
		other := inNewHome(l.T, l.engine)
		other.run("broker start --port", portOf(l.endpoint().Host)).refuses(exit.Failure, "another STOMP broker", "--port 0")
		other.run("broker start --detach --port", portOf(notSTOMP(l.T))).refuses(exit.Failure, "not a STOMP broker", "--port 0")
	})
}

func TestArtemisNeedsARecentJava(t *testing.T) {
	t.Parallel()
	bin := t.TempDir()
	l := inNewHome(t, "artemis").with("PATH="+bin, "JAVA_HOME=")
	l.run("broker start").refuses(exit.Failure, "Java 17")
	must(t, os.WriteFile(filepath.Join(bin, "java"), []byte("#!/bin/sh\necho 'openjdk version \"1.8.0_392\"' >&2\n"), 0o700))
	l.run("broker start").refuses(exit.Failure, "Java 17", "Java 8")
}
