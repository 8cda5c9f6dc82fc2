package driver

import (
	"bufio"
	"errors"
	"io"
	"net"
	"strings"
	"testing"

	"github.com/go-stomp/stomp/v3/frame"

	"acklab/internal/broker/policy"
	"acklab/internal/broker/server"
	"acklab/internal/event"
	"acklab/internal/remote"
	"acklab/internal/stomp"
)

// brokerCalled answers one CONNECT under that name, and nothing else.
func brokerCalled(t *testing.T, name string) remote.Endpoint {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		if conn, err := listener.Accept(); err == nil {
			defer conn.Close()
			_, _ = bufio.NewReader(conn).ReadString(0)
			_, _ = io.WriteString(conn, "CONNECTED\nversion:1.2\nserver:"+name+"\n\n\x00")
			_, _ = io.Copy(io.Discard, conn)
		}
	}()
	return remote.Endpoint{Host: listener.Addr().String()}
}

func TestAnOldArtemisIsRefusedByName(t *testing.T) {
	for version, old := range map[string]bool{
		"1.5.6": true, "2.4.0": true, "2.31.2": true, "2.32.0": true, "2.33.0.vendor-9": false, "3.0.0": false,
	} {
		broker, err := Connect(t.Context(), brokerCalled(t, "ActiveMQ-Artemis/"+version+" ActiveMQ Artemis Messaging Engine"),
			policy.Naming{})
		if err == nil {
			broker.Close()
		}
		if (err != nil) != old || old && !strings.Contains(err.Error(), version+`", and lab needs 2.33`) {
			t.Errorf("%s: %v", version, err)
		}
	}
}

func TestARefusalNamesTheLimit(t *testing.T) {
	limits := server.DefaultLimits()
	limits.Connections = 1
	s, err := server.Start(server.Config{
		Dir: t.TempDir(), User: "u", Password: "p", Limits: limits, Events: func(event.Event) {},
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = s.Stop() })
	endpoint := remote.Loopback(s.Port(), "u", "p")
	first, err := stomp.Dial(t.Context(), endpoint)
	if err != nil {
		t.Fatal(err)
	}
	defer first.Close()
	if _, err := Connect(t.Context(), endpoint, policy.Naming{}); err == nil ||
		!strings.Contains(err.Error(), "connection limit") || strings.Contains(err.Error(), "password") {
		t.Error(err)
	}
	err = first.Do(frame.New(frame.SEND, frame.Destination, "q", "big", strings.Repeat("x", 70_000)))
	if refusal, ok := errors.AsType[remote.Refusal](err); !ok || !strings.Contains(string(refusal), "header size limit") {
		t.Error(err)
	}
}
