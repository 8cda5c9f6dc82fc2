package server

import (
	"bufio"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/go-stomp/stomp/v3/frame"

	"acklab/internal/broker/queue"
)

func TestAHeaderThatAsksForNothingIsNoError(t *testing.T) {
	for _, header := range []string{
		"content-type:text/plain", "x-trace:1", "selector:", "no-local:false", "durable-subscription-name:",
		"activemq.prefetchSize:32766", "prefetch-count:0", "consumer-window-size:-1", "ack:auto ack:later",
	} {
		p := connect(t, startServer(t, t.TempDir(), nil))
		p.do("SEND destination:q AMQ_SCHEDULED_DELAY:0", "SUBSCRIBE id:1 destination:q "+header).hear("MESSAGE")
	}
}

func TestASendersHeadersArePassedOn(t *testing.T) {
	p := connect(t, startServer(t, t.TempDir(), nil))
	const headers = "lab-group:7 browser:firefox timestamp:12345 selector:a _AMQ_ORIG_QUEUE:b priority:7"
	p.do("SEND destination:q "+headers+" priority:high", "SUBSCRIBE id:1 destination:q").hear("MESSAGE " + headers)
	p.say("SEND destination:q browser:end").isRefused("browser:end")
}

func TestArtemisIsAdvisedOnlyWhereItHelps(t *testing.T) {
	s := startServer(t, t.TempDir(), nil)
	for text, helps := range map[string]bool{
		"SEND _AMQ_DUPL_ID:x": true, "SUBSCRIBE id:1 selector:a=1": true,
		"SEND expiration:5": false, "SEND x-delay:5": false, "SEND AMQ_SCHEDULED_CRON:x": false,
		"SUBSCRIBE id:1 x-message-ttl:5": false, "NACK id:1 requeue:false": false,
	} {
		message := connect(t, s).say(text + " destination:q").hear("ERROR").Header.Get(frame.Message)
		if !strings.Contains(message, "cannot honour") || strings.Contains(message, "Artemis") != helps {
			t.Errorf("%s: %s", text, message)
		}
	}
}

func TestAWindowHoldsDeliveriesBack(t *testing.T) {
	for header, window := range map[string]int{
		"consumer-window-size:0": 1, "activemq.prefetchSize:0": 1, "consumer-window-size:1500": 2,
	} {
		p := connect(t, startServer(t, t.TempDir(), nil))
		send := "SEND destination:q |" + strings.Repeat("x", 1000)
		p.do(send, send, send, "SUBSCRIBE id:1 destination:q ack:client-individual "+header)
		var last *frame.Frame
		for range window {
			last = p.hear("MESSAGE")
		}
		p.do("ACK" + ackOf(last)).hear("MESSAGE") // A delivery too many would have come before the receipt.
	}
}

func TestAMalformedFrameIsRefusedWithItsReceipt(t *testing.T) {
	s := startServer(t, t.TempDir(), nil)
	for _, text := range []string{
		`SEND a:\t receipt:r`, "SEND nothing receipt:r", "SEND receipt:r a:" + strings.Repeat("x", 70_000),
	} {
		connect(t, s).say(text).hear("ERROR receipt-id:r")
	}
}

func TestEachVersionGetsItsOwnEscapes(t *testing.T) {
	for version, want := range map[string]string{
		"1.2": `a\rb\cc\\d\ne`, "1.1": "a\rb" + `\cc\\d\ne`, "1.0": "a\rb" + `:c\d\ne`,
	} {
		s := startServer(t, t.TempDir(), nil)
		connect(t, s).do(`SEND destination:q note:a\rb\cc\\d\ne`)
		p := dial(t, s).say("CONNECT login:u passcode:p accept-version:"+version, "SUBSCRIBE id:1 destination:q")
		wire := bufio.NewReader(p.socket)
		_, _ = wire.ReadString(0)
		if message, err := wire.ReadString(0); !strings.Contains(message, "\nnote:"+want+"\n") {
			t.Errorf("%s: %q, %v", version, message, err)
		}
	}
}

func TestAClientThatNamesNoVersionGetsSTOMP10(t *testing.T) {
	s := startServer(t, t.TempDir(), nil)
	p := dial(t, s)
	p.say("CONNECT login:u passcode:p heart-beat:100,100").hear("CONNECTED version:1.0 heart-beat:0,0")
	p.do(`SEND destination:r path:C:\temp`, "SEND destination:q |1", "SEND destination:q |2")
	first := p.do("SUBSCRIBE destination:q ack:client prefetch-count:1").hear("MESSAGE subscription: |1")
	p.do("ACK message-id:" + first.Header.Get(frame.MessageId)).hear("MESSAGE |2")
	p.do("UNSUBSCRIBE destination:q")
	other := connect(t, s)
	other.do("SUBSCRIBE id:1 destination:q").hear("MESSAGE redelivered:false |2")
	other.do("SUBSCRIBE id:2 destination:r").hear(`MESSAGE path:C:\temp`)
}

func TestAnHTTPRequestGetsAnHTTPAnswer(t *testing.T) {
	p := dial(t, startServer(t, t.TempDir(), nil))
	_, _ = io.WriteString(p.socket, "GET /ws HTTP/1.1\r\nHost: localhost\r\nUpgrade: websocket\r\n\r\n")
	response, err := http.ReadResponse(bufio.NewReader(p.socket), nil)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if body, _ := io.ReadAll(response.Body); response.StatusCode != http.StatusBadRequest ||
		!strings.Contains(string(body), "plain TCP only") {
		t.Fatalf("%s: %s", response.Status, body)
	}
}

func TestAQueueNameLeavesRoomForItsSideQueues(t *testing.T) {
	s := startServer(t, t.TempDir(), nil)
	longest := strings.Repeat("q", 248)
	connect(t, s).do("SEND expires:1 destination:"+longest, "SUBSCRIBE id:1 destination:"+longest+".expiry").
		hear("MESSAGE")
	connect(t, s).say("SEND destination:q" + longest).isRefused("at most 248")

	stored := strings.Repeat("q", 253) + ".dlq" // by an earlier release
	s.post(func() { s.machine.Send(stored, queue.Content{}, time.Time{}) })
	connect(t, s).do("SUBSCRIBE id:1 destination:" + stored).hear("MESSAGE")
}
