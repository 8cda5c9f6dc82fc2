package brokers_test

import (
	"fmt"
	"net"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-stomp/stomp/v3/frame"

	"acklab/internal/e2e"
	"acklab/internal/stomp"
)

// topicClient is another STOMP client, with a client-id. Its frames are written as "COMMAND key:value ...".
type topicClient struct {
	e2e.Lab
	socket   net.Conn
	reader   *stomp.Reader
	received []*frame.Frame
}

func dialAs(l e2e.Lab, clientID string) *topicClient {
	l.Helper()
	endpoint := l.Endpoint()
	socket, err := net.Dial("tcp", endpoint.Host)
	e2e.Must(l.T, err)
	l.Cleanup(func() { _ = socket.Close() })
	e2e.Must(l.T, socket.SetDeadline(time.Now().Add(e2e.Patience)))
	c := &topicClient{
		Lab: l, socket: socket, reader: stomp.NewReader(socket, stomp.Limits{Header: 1 << 16, Body: 1 << 16}),
	}
	hello := fmt.Sprintf("CONNECT accept-version:1.2 host:localhost login:%s passcode:%s",
		endpoint.User, endpoint.Password)
	if clientID != "" {
		hello += " client-id:" + clientID
	}
	c.answers(hello, frame.CONNECTED)
	return c
}

func (c *topicClient) read() *frame.Frame {
	c.Helper()
	f, err := c.reader.Read()
	e2e.Must(c.T, err)
	return f
}

func (c *topicClient) answers(text, want string) {
	c.Helper()
	_, err := fmt.Fprint(c.socket, strings.Join(strings.Fields(text), "\n"), "\nreceipt:r\n\n\x00")
	e2e.Must(c.T, err)
	f := c.read()
	for ; f.Command == frame.MESSAGE; f = c.read() {
		c.received = append(c.received, f)
	}
	if f.Command != want {
		c.Fatalf("%s got %s %v", text, f.Command, f.Header)
	}
}

func (c *topicClient) do(text string) *topicClient {
	c.Helper()
	c.answers(text, frame.RECEIPT)
	return c
}

// gets checks the header n of the next messages.
func (c *topicClient) gets(want ...string) *topicClient {
	c.Helper()
	for len(c.received) < len(want) {
		c.received = append(c.received, c.read())
	}
	var got []string
	for _, f := range c.received {
		got = append(got, f.Header.Get("n"))
	}
	c.received = nil
	if !slices.Equal(got, want) {
		c.Fatalf("want %q, got %q", want, got)
	}
	return c
}

func TestTopicsAsAnotherClientSeesThem(t *testing.T) {
	e2e.EachEngine(t, func(l e2e.Lab) {
		topic, publisher := l.Prefix+"-news", dialAs(l, "")
		publish := func(n string) {
			publisher.do("SEND destination-type:MULTICAST persistent:true destination:" + topic + " n:" + n)
		}
		subscribe := "SUBSCRIBE id:1 subscription-type:MULTICAST destination:" + topic
		const durable = " durable-subscription-name:d"

		publish("unheard")
		keeper := dialAs(l, l.Prefix).do(subscribe + durable).do("UNSUBSCRIBE id:1")
		passing := dialAs(l, "").do(subscribe)
		publish("1")
		passing.gets("1").do("UNSUBSCRIBE id:1")
		publish("2")
		passing.do(subscribe)
		keeper.do(subscribe+durable).gets("1", "2").do("UNSUBSCRIBE id:1")

		qualified := topic + `\c\c` + l.Prefix + ".d"
		publisher.do("SEND destination-type:MULTICAST n:private destination:" + qualified)
		publisher.do("SEND n:untyped destination:" + topic)
		dialAs(l, "").do("SUBSCRIBE id:1 destination:"+qualified).gets("private", "untyped").do("UNSUBSCRIBE id:1")
		passing.gets("untyped")

		publish("dropped")
		keeper.do("UNSUBSCRIBE id:1" + durable).do(subscribe + durable)
		publish("3")
		keeper.gets("3")
		dialAs(l, "").answers(subscribe+durable, frame.ERROR)
	})
}
