//go:build full

package brokers_test

import (
	"testing"

	"github.com/go-stomp/stomp/v3/frame"

	"acklab/internal/driver/drivertest"
	"acklab/internal/e2e"
	"acklab/internal/messaging"
	"acklab/internal/shop/order"
	"acklab/internal/stomp"
)

// rawConsumer is a plain subscription, with no prefetch, to a queue that holds the orders a and b.
type rawConsumer struct {
	e2e.Subject
	conn  *stomp.Conn
	inbox *stomp.Inbox
}

func newRawConsumer(t *testing.T, headers ...string) rawConsumer {
	t.Parallel()
	s := e2e.NewSubject(e2e.OnShared(t, "artemis"))
	s.SetPolicy(drivertest.Retries(3, 0))
	s.Send("a", "b")
	conn := s.DialRaw()
	c := rawConsumer{s, conn, conn.NewInbox()}
	// Of repeated headers the first counts, so the caller's win.
	c.do(c.inbox.Subscribe(s.Queue, append(headers,
		frame.Ack, frame.AckClientIndividual, "subscription-type", "ANYCAST", "consumer-window-size", "0")...))
	return c
}

func (c rawConsumer) do(frames ...*frame.Frame) {
	c.Helper()
	e2e.Must(c.T, c.conn.Do(frames...))
}

// next waits for the order, and returns the ID to acknowledge it with.
func (c rawConsumer) next(id string) string {
	c.Helper()
	f, err := c.inbox.Next(c.Ctx(), e2e.Patience)
	e2e.Must(c.T, err)
	same(c.Subject, "order", f.Header.Get(order.BusinessID), id)
	return f.Header.Get(frame.Ack)
}

// leave disconnects, and waits until the broker has put back this many messages.
func (c rawConsumer) leave(left int) {
	c.Helper()
	e2e.Must(c.T, c.conn.Disconnect())
	c.AwaitCounts(c.Queue, messaging.Counts{Visible: left})
}

func TestArtemisNackDiscards(t *testing.T) {
	c := newRawConsumer(t)
	c.do(frame.New(frame.NACK, frame.Id, c.next("a")), c.inbox.Unsubscribe())
	c.leave(1)
	c.Drain("b")
	same(c.Subject, "dead letters", c.Stats(c.DLQ).Added, 0)
}

func TestArtemisAckIgnoresItsTransaction(t *testing.T) {
	c := newRawConsumer(t)
	c.do(frame.New(frame.BEGIN, frame.Transaction, "tx"),
		frame.New(frame.ACK, frame.Id, c.next("a"), frame.Transaction, "tx"),
		frame.New(frame.ABORT, frame.Transaction, "tx"), c.inbox.Unsubscribe())
	c.leave(1)
	c.Drain("b")
}

func TestArtemisAckThenDisconnectChargesTheNextMessage(t *testing.T) {
	c := newRawConsumer(t)
	c.do(frame.New(frame.ACK, frame.Id, c.next("a")))
	c.next("b") // Nobody asked for it.
	c.leave(1)
	c.Expect("b", 2)
}

func TestArtemisDisconnectChargesOnlyTheFirstOfASubscription(t *testing.T) {
	c := newRawConsumer(t, "consumer-window-size", "-1")
	c.next("a")
	c.next("b")
	c.leave(2)
	c.Expect("a", 2)
	c.Expect("b", 1)
}

func TestArtemisUnsubscribeCountsNothing(t *testing.T) {
	c := newRawConsumer(t)
	c.next("a")
	c.do(c.inbox.Unsubscribe())
	c.leave(2)
	c.Drain("a", "b")
}

func TestArtemisBrowserHeaderConsumes(t *testing.T) {
	c := newRawConsumer(t, "browser", "true", frame.Ack, frame.AckAuto, "consumer-window-size", "-1")
	c.next("a")
	c.next("b")
	c.AwaitCounts(c.Queue, messaging.Counts{Consumers: 1}) // Artemis acknowledges only after it has written the frame.
	c.conn.Close()
	c.Drain()
}
