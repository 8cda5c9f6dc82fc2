//go:build full

package launcher

import (
	"encoding/json"
	"fmt"
	"net"
	"testing"
	"time"

	"github.com/go-stomp/stomp/v3/frame"
)

// client speaks raw STOMP, so that these tests depend on none of lab's own.
type client struct {
	t        *testing.T
	conn     net.Conn
	reader   *frame.Reader
	early    []*frame.Frame // Messages that came before a receipt.
	managing bool
}

// connect returns the client and the broker's answer to its login.
func connect(t *testing.T, s *Server, user, password string, headers ...string) (*client, *frame.Frame) {
	t.Helper()
	conn, err := net.Dial("tcp", fmt.Sprint("127.0.0.1:", s.Port()))
	must(t, err)
	t.Cleanup(func() { conn.Close() })
	c := &client{t: t, conn: conn, reader: frame.NewReader(conn)}
	c.write(frame.New("CONNECT",
		append(headers, "accept-version", "1.2", "host", "localhost", "login", user, "passcode", password)...))
	return c, c.read()
}

func login(t *testing.T, s *Server) *client {
	t.Helper()
	c, answer := connect(t, s, testUser, testPassword)
	if answer.Command != "CONNECTED" {
		t.Fatalf("login: %s", answer.Header.Get("message"))
	}
	return c
}

func (c *client) write(f *frame.Frame) {
	c.t.Helper()
	must(c.t, frame.NewWriter(c.conn).Write(f))
}

func (c *client) read() *frame.Frame {
	c.t.Helper()
	must(c.t, c.conn.SetReadDeadline(time.Now().Add(testTimeout)))
	for {
		f, err := c.reader.Read()
		must(c.t, err)
		if f != nil { // Else a heart-beat.
			return f
		}
	}
}

func (c *client) confirmed(command string, headers ...string) {
	c.t.Helper()
	c.write(frame.New(command, append(headers, "receipt", "r")...))
	for f := c.read(); f.Command != "RECEIPT"; f = c.read() {
		if f.Command != "MESSAGE" {
			c.t.Fatalf("%s: %s %s", command, f.Header.Get("message"), f.Body)
		}
		c.early = append(c.early, f)
	}
}

func (c *client) message() *frame.Frame {
	c.t.Helper()
	if len(c.early) == 0 {
		return c.read()
	}
	f := c.early[0]
	c.early = c.early[1:]
	return f
}

func (c *client) send(queue string, headers ...string) {
	c.t.Helper()
	c.confirmed("SEND", append(headers, "destination", queue, "destination-type", "ANYCAST", "persistent", "true")...)
}

// take holds the queue's next message.
func (c *client) take(queue string) *frame.Frame {
	c.t.Helper()
	c.confirmed("SUBSCRIBE", "id", "take", "destination", queue, "subscription-type", "ANYCAST",
		"ack", "client-individual", "consumer-window-size", "0")
	return c.message()
}

func (c *client) manage(resource, operation string, args ...any) string {
	c.t.Helper()
	// Once, and for good: an UNSUBSCRIBE that overtakes an automatic acknowledgement makes a later reply come twice.
	if !c.managing {
		c.confirmed("SUBSCRIBE", "id", "replies", "destination", "lab.replies.0", "subscription-type", "MULTICAST")
		c.managing = true
	}
	request := frame.New("SEND", "destination", "activemq.management", "reply-to", "lab.replies.0",
		"_AMQ_ResourceName", resource, "_AMQ_OperationName", operation)
	var err error
	request.Body, err = json.Marshal(append([]any{}, args...))
	must(c.t, err)
	c.write(request)
	reply := c.message()
	if reply.Header.Get("_AMQ_OperationSucceeded") != "true" {
		c.t.Fatalf("%s: %s %s", operation, reply.Header.Get("message"), reply.Body)
	}
	return string(reply.Body)
}

func (c *client) createQueue(name string) {
	c.t.Helper()
	c.manage("broker", "createQueue", fmt.Sprintf(`{"name":%q,"routing-type":"ANYCAST","auto-create-address":true}`, name))
}

func (c *client) setRetries(queue string, attempts int, deadLetters string) {
	c.t.Helper()
	c.manage("broker", "addAddressSettings", queue,
		fmt.Sprintf(`{"maxDeliveryAttempts":%d,"deadLetterAddress":%q}`, attempts, deadLetters))
}

// eventually polls the broker for a state that it does not announce.
func eventually(t *testing.T, reached func() bool) {
	t.Helper()
	for deadline := time.Now().Add(testTimeout); !reached(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("the state was never reached")
		}
	}
}
