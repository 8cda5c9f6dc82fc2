package brokers_test

import (
	"net/url"
	"strconv"
	"strings"
	"testing"
	"time"

	gostomp "github.com/go-stomp/stomp/v3"

	"acklab/internal/e2e"
)

// eachSTOMPVersion gives a test the built-in broker's URL as a user gets it, and a queue name of its own.
func eachSTOMPVersion(t *testing.T, test func(l e2e.Lab, version, brokerURL, queue string)) {
	t.Parallel()
	for _, version := range []string{"1.2", "1.1"} {
		t.Run(version, func(t *testing.T) {
			t.Parallel()
			l := e2e.OnShared(t, "builtin")
			test(l, version, l.OK("broker url").Lines[0], "/queue/"+l.Prefix)
		})
	}
}

// goClient is go-stomp's own connection, which shares no code with ours above the frames.
type goClient struct {
	*gostomp.Conn
	t *testing.T
}

func dialGoClient(t *testing.T, version, brokerURL string) goClient {
	u, err := url.Parse(brokerURL)
	e2e.Must(t, err)
	password, _ := u.User.Password()
	conn, err := gostomp.Dial("tcp", u.Host,
		gostomp.ConnOpt.Login(u.User.Username(), password), gostomp.ConnOpt.AcceptVersion(gostomp.Version(version)))
	e2e.Must(t, err)
	t.Cleanup(func() { _ = conn.Disconnect() })
	if string(conn.Version()) != version {
		t.Fatalf("asked for STOMP %s and got %s", version, conn.Version())
	}
	return goClient{conn, t}
}

func (c goClient) send(queue, body string) {
	c.t.Helper()
	e2e.Must(c.t,
		c.Send(queue, "text/plain", []byte(body), gostomp.SendOpt.Receipt, gostomp.SendOpt.Header("persistent", "true")))
}

func (c goClient) subscribe(queue string, mode gostomp.AckMode) *gostomp.Subscription {
	c.t.Helper()
	subscription, err := c.Subscribe(queue, mode)
	e2e.Must(c.t, err)
	return subscription
}

func (c goClient) expect(from *gostomp.Subscription, body string, attempt int) *gostomp.Message {
	c.t.Helper()
	select {
	case m, open := <-from.C:
		if !open {
			c.t.Fatalf("%s closed before %q", from.Destination(), body)
		}
		e2e.Must(c.t, m.Err)
		if count := m.Header.Get("JMSXDeliveryCount"); string(m.Body) != body || count != strconv.Itoa(attempt) {
			c.t.Fatalf("%s gave %q at attempt %s, want %q at attempt %d", from.Destination(), m.Body, count, body, attempt)
		}
		return m
	case <-time.After(e2e.Patience):
		c.t.Fatalf("%s never gave %q", from.Destination(), body)
		return nil
	}
}

// expectNothing needs no wait: whatever the queue held would come before a new message.
func (c goClient) expectNothing(from *gostomp.Subscription) {
	c.t.Helper()
	c.send(from.Destination(), "marker")
	e2e.Must(c.t, c.Ack(c.expect(from, "marker", 1)))
}

// expectAcknowledged asks the broker, because go-stomp's Unsubscribe can miss its own receipt.
func (c goClient) expectAcknowledged(l e2e.Lab, queue string) {
	c.t.Helper()
	c.send(queue+"-barrier", "") // Its receipt follows the ACKs, which have none.
	stats, err := l.Connect().Stats(l.Ctx(), strings.TrimPrefix(queue, "/queue/"))
	e2e.Must(c.t, err)
	if stats.Added == 0 || stats.Total() != 0 {
		c.t.Fatalf("%s should have been used and emptied: %+v", queue, stats)
	}
}

func TestGoStompSendsAndReceives(t *testing.T) {
	eachSTOMPVersion(t, func(l e2e.Lab, version, brokerURL, queue string) {
		c := dialGoClient(l.T, version, brokerURL)
		const awkward, binaryBody = "a:b\\c\nd é", "nul \x00 and \xff"
		for _, mode := range []gostomp.AckMode{gostomp.AckAuto, gostomp.AckClient, gostomp.AckClientIndividual} {
			queue := queue + "-" + mode.String()
			e2e.Must(l.T, c.Send(queue, "application/octet-stream", []byte(binaryBody), gostomp.SendOpt.Header("note", awkward)))
			c.send(queue, "second")
			in := c.subscribe(queue, mode)
			first, second := c.expect(in, binaryBody, 1), c.expect(in, "second", 1)
			if first.Header.Get("note") != awkward || first.ContentType != "application/octet-stream" ||
				first.Destination != queue {
				l.Fatalf("the headers changed: %v", first.Header)
			}
			e2e.Must(l.T, c.Ack(second))
			if mode == gostomp.AckClientIndividual { // In client mode the second covers it.
				e2e.Must(l.T, c.Ack(first))
			}
			c.expectAcknowledged(l, queue)
		}
		e2e.Must(l.T, c.Disconnect())
	})
}

func TestGoStompNacksToTheDLQ(t *testing.T) {
	eachSTOMPVersion(t, func(l e2e.Lab, version, brokerURL, queue string) {
		c := dialGoClient(l.T, version, brokerURL)
		c.send(queue, "poison")
		in := c.subscribe(queue, gostomp.AckClientIndividual)
		for attempt := 1; attempt <= 3; attempt++ {
			e2e.Must(l.T, c.Nack(c.expect(in, "poison", attempt)))
		}
		c.expect(c.subscribe(queue+".dlq", gostomp.AckAuto), "poison", 1)
		c.expectAcknowledged(l, queue)
	})
}

func TestGoStompCommitsAndAborts(t *testing.T) {
	eachSTOMPVersion(t, func(l e2e.Lab, version, brokerURL, queue string) {
		c := dialGoClient(l.T, version, brokerURL)
		in, out := c.subscribe(queue, gostomp.AckClientIndividual), c.subscribe(queue+"-out", gostomp.AckAuto)
		forward := func(m *gostomp.Message, body string) *gostomp.Transaction {
			tx, err := c.BeginWithError()
			e2e.Must(l.T, err)
			e2e.Must(l.T, tx.Ack(m))
			e2e.Must(l.T, tx.Send(out.Destination(), "text/plain", []byte(body)))
			c.expectNothing(out)
			return tx
		}
		c.send(queue, "job")
		job := c.expect(in, "job", 1)
		e2e.Must(l.T, forward(job, "aborted").AbortWithReceipt())
		c.expectNothing(out)
		e2e.Must(l.T, c.Nack(job)) // The abort left it unacknowledged.

		e2e.Must(l.T, forward(c.expect(in, "job", 2), "committed").CommitWithReceipt())
		c.expect(out, "committed", 1)
		c.expectAcknowledged(l, queue)
	})
}
