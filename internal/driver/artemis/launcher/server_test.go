package launcher

import (
	"context"
	"errors"
	"net"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"acklab/internal/event"
)

const readyLine = "a banner\nacklab:ready?port=4321\r\n"

// fakeBroker configures a stand-in JVM that prints stdout, and then will "fail", "hang" or "obey".
func fakeBroker(t *testing.T, stdout, then string) Config {
	t.Helper()
	t.Setenv("JAVA_HOME", filepath.Dir(fakeTool(t, "java")))
	t.Setenv("ARTEMIS_HOME", writeFolder(t))
	t.Setenv("FAKE_JAVA_VERSION", `java version "17"`)
	t.Setenv("FAKE_JAVA_STDOUT", stdout)
	t.Setenv("FAKE_JAVA_THEN", then)
	return Config{Dir: t.TempDir(), User: "user", Password: "password"}
}

func TestServerOutlivesItsContextAndEndsQuietly(t *testing.T) {
	for name, end := range map[string]func(*Server){
		"Stop": func(s *Server) { must(t, s.Stop()) },
		"Kill": (*Server).Kill,
	} {
		ctx, cancel := context.WithCancel(t.Context())
		server, err := Start(ctx, fakeBroker(t, readyLine, "obey"))
		cancel()
		must(t, err)
		end(server)
		end(server)
		if server.Port() != 4321 || len(server.Done()) != 0 || server.cmd.ProcessState.Success() != (name == "Stop") {
			t.Errorf("%s: port %d, %d on Done, %s", name, server.Port(), len(server.Done()), server.cmd.ProcessState)
		}
	}
}

func TestStopKillsAJVMThatHangs(t *testing.T) {
	server, err := Start(t.Context(), fakeBroker(t, readyLine, "hang"))
	must(t, err)
	wantError(t, server.stopWithin(time.Millisecond), "was killed", logName)
}

func TestFailedStartQuotesTheLog(t *testing.T) {
	config := fakeBroker(t, "", "fail")
	t.Setenv("FAKE_JAVA_STDERR", "2025-01-01 10:00:00,000 ERROR [server] AMQ1: The journal is damaged.\n\tat x\n")
	_, err := Start(t.Context(), config)
	wantError(t, err, "did not start", "The journal is damaged)", logName)
}

func TestCancellingEndsTheStartUp(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	config := fakeBroker(t, "acklab:dead?\n", "hang")
	config.Events = func(event.Event) { cancel() } // The JVM is running by then.
	if _, err := Start(ctx, config); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestTakenPort(t *testing.T) {
	listener, err := net.Listen("tcp4", "127.0.0.1:0")
	must(t, err)
	defer listener.Close()
	config := fakeBroker(t, readyLine, "obey")
	config.Port = listener.Addr().(*net.TCPAddr).Port
	_, err = Start(t.Context(), config)
	wantError(t, err, "is taken", "--port 0")
}

func TestReportsKeepLongValuesAndDropACutLine(t *testing.T) {
	long := strings.Repeat("x", 200_000)
	var log strings.Builder
	var got []string
	readReports(
		strings.NewReader("noise\nacklab:dead?attempts=3&queue=q&brokerId=12&businessId=a%0Ab+"+long+"\nacklab:dead?att"),
		&log, nil, func(e event.Event) { got = append(got, e.String()) }, nil)
	want := `DEAD_LETTER businessId="a\nb ` + long + `" order=unknown JMSMessageID=12 queue=q attempts=3 to=discard`
	if len(got) != 1 || got[0] != want || log.String() != "noise\nacklab:dead?att" {
		t.Errorf("events %.100q, log %q", got, log.String())
	}
}
