//go:build full

package brokers_test

import (
	"io"
	"net"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"acklab/internal/driver/artemis/launcher"
	"acklab/internal/e2e"
	"acklab/internal/platform/exit"
	"acklab/internal/shop/order"
)

// jmsCommand runs testdata/JmsClient.java on the orders of s06, with the client in Artemis's own folder.
func jmsCommand(l e2e.Lab, url, steps string) *exec.Cmd {
	dir, _ := launcher.Installed()
	return exec.CommandContext(l.Ctx(), "java", append([]string{
		"-XX:TieredStopAtLevel=1", "-Dslf4j.internal.verbosity=ERROR", "-cp", filepath.Join(dir, "lib", "*"),
		filepath.Join("testdata", "JmsClient.java"), url, l.Lane(order.Retry).Queue(order.Orders),
	}, strings.Fields(steps)...)...)
}

func jms(l e2e.Lab, url, steps string) []string {
	l.Helper()
	var complaints strings.Builder
	cmd := jmsCommand(l, url, steps)
	cmd.Stderr = &complaints
	out, err := cmd.Output()
	if err != nil {
		l.Fatalf("the JMS client: %v\n%s%s", err, out, &complaints)
	}
	return strings.FieldsFunc(string(out), func(r rune) bool { return r == '\r' || r == '\n' })
}

func jmsURL(l e2e.Lab) string { return l.OK("broker url --jms").Lines[0] }

// byteRelay passes bytes to the broker, and counts its connections.
func byteRelay(l e2e.Lab) (host string, connections *atomic.Int64) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	e2e.Must(l.T, err)
	l.Cleanup(func() { _ = listener.Close() })
	broker, connections := l.Endpoint().Host, new(atomic.Int64)
	pipe := func(to, from net.Conn) {
		_, _ = io.Copy(to, from)
		_ = to.Close()
	}
	go func() {
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			connections.Add(1)
			if far, err := net.Dial("tcp", broker); err == nil {
				go pipe(near, far)
				go pipe(far, near)
			}
		}
	}()
	return listener.Addr().String(), connections
}

func TestAJMSClientSeesWhatLabPrinted(t *testing.T) {
	t.Parallel()
	l := e2e.OnShared(t, "artemis")
	l.OK("s06 produce --invalid 1 --id poison")
	l.OK("s06 consume --count 3")
	replayed := l.OK("s06 replay").Values("REPLAY", "JMSMessageID")[0]
	sent := l.OK("s06 produce --id fresh").Values("SEND", "JMSMessageID")[0]

	relay, connections := byteRelay(l)
	got := jms(l, strings.Replace(jmsURL(l), l.Endpoint().Host, relay, 1),
		"receive commit receive rollback receive commit own commit")
	want := []string{replayed + " text=true count=1", sent + " text=true count=1", sent + " text=true count=2"}
	if len(got) != 4 || !slices.Equal(got[:3], want) {
		t.Fatalf("got %q, want %q and an ID", got, want)
	}
	if n := connections.Load(); n != 2 {
		t.Errorf("%d of the client's 2 connections went to the address that it was given", n)
	}
	l.OK("s06 browse", "BROWSE businessId=own JMSMessageID="+got[3], "SUMMARY visible=1")
}

func TestAJMSClientSpeaksJMSAndTheLogin(t *testing.T) {
	t.Parallel()
	e2e.OnShared(t, "builtin").Exec("broker url --jms").Refuses(exit.Failure, "--engine artemis")
	l := e2e.OnShared(t, "artemis")
	out, err := jmsCommand(l, launcher.JMSURL(l.Endpoint().Host), "commit").CombinedOutput()
	if err == nil || !strings.Contains(string(out), "JMSSecurityException") {
		t.Errorf("without a login: %v\n%s", err, out)
	}
}

func TestOnlyWhatAJMSClientMadeFinalIsWitnessed(t *testing.T) {
	t.Parallel()
	l := e2e.OnShared(t, "artemis")
	l.OK("policy set --max-attempts 5")
	l.Plant(order.Orders)
	jms(l, jmsURL(l), "undone rollback kept commit browse receive rollback receive crash")
	jms(l, jmsURL(l), "receive commit")
	jms(l, jmsURL(l), "auto plain receive")
	kept := l.AwaitSteps("kept",
		"SEND/client RECEIVE/client ROLLBACK/client RECEIVE/client ROLLBACK/client RECEIVE/client COMMIT/client")
	if attempts := kept.Values("STEP", "attempt"); !slices.Equal(attempts, []string{"", "1", "", "2", "", "3", ""}) {
		t.Fatal(kept)
	}
	l.AwaitSteps("plain", "SEND/client RECEIVE/client ACK/client")
	l.OK("evidence", "ORDER businessId=kept", "ORDER businessId=plain", "EVIDENCE sent=2 lost=0")
}
