package dialect

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"github.com/go-stomp/stomp/v3/frame"

	"acklab/internal/messaging"
	"acklab/internal/shop/order"
	"acklab/internal/stomp"
)

// artemis works around three habits of STOMP on Artemis: NACK discards, an ACK ignores its
// transaction, and an ACK pulls the next message. docs/brokers.md has the whole list.
type artemis struct {
	holdings
	endpoint stomp.Endpoint
	server   string

	control *stomp.Conn              // sends and management; outlives rollbacks
	worker  *stomp.Conn              // receives; a rollback drops it
	alone   map[*stomp.Conn]struct{} // one delivery each
	staged  bool                     // a transaction is open on control

	replies      *stomp.Inbox
	replyAddress string
	replyTag     string
	cannotManage bool
}

func newArtemis(endpoint stomp.Endpoint, conn *stomp.Conn) *artemis {
	return &artemis{holdings: holdings{}, endpoint: endpoint, server: conn.Server, control: conn, alone: map[*stomp.Conn]struct{}{}}
}

func (a *artemis) Server() string { return strings.Fields(a.server)[0] }

func (a *artemis) Atomic() bool { return false }

// Close says goodbye on the connections that hold nothing, where it changes no message. Artemis clears
// up after clients that just vanish one at a time, and falls far behind when a whole class does.
func (a *artemis) Close() {
	for conn := range a.alone {
		conn.Close()
	}
	for _, conn := range []*stomp.Conn{a.worker, a.control} {
		if conn == nil {
			continue
		}
		if conn == a.control || len(a.holdings) == 0 {
			conn.Post(frame.New(frame.DISCONNECT))
		}
		conn.Close()
	}
}

// Without the type, a send to a new name is multicast to nobody and lost.
func anycast(out messaging.Outgoing, extra ...string) *frame.Frame {
	return sendFrame(out, append(extra, "destination-type", "ANYCAST")...)
}

func (a *artemis) Send(out messaging.Outgoing) func() error {
	wait := a.control.Request(anycast(out))
	return func() error { return explainRefusal(wait()) }
}

func (a *artemis) Receive(ctx context.Context, want messaging.Want) (*messaging.Delivery, error) {
	conn, err := a.receivingConn(ctx, want.Alone)
	if err != nil {
		return nil, err
	}
	headers := []string{"consumer-window-size", "0"}
	if want.BusinessID != "" {
		headers = append(headers, stomp.HeaderSelector, order.BusinessID+" = '"+strings.ReplaceAll(want.BusinessID, "'", "''")+"'")
	}
	inbox, err := subscribeToQueue(conn, want.Queue, headers...)
	if err != nil {
		return nil, err
	}
	d, err := a.receive(ctx, inbox, want, readArtemis)
	if err != nil {
		a.retire(conn)
	}
	return d, err
}

func (a *artemis) receivingConn(ctx context.Context, alone bool) (*stomp.Conn, error) {
	if !alone && a.worker != nil {
		return a.worker, nil
	}
	conn, err := messaging.Dial(ctx, a.endpoint)
	switch {
	case err != nil:
		return nil, err
	case alone:
		a.alone[conn] = struct{}{}
	default:
		a.worker = conn
	}
	return conn, nil
}

// retire closes a connection that was opened for one delivery.
func (a *artemis) retire(conn *stomp.Conn) {
	if _, ok := a.alone[conn]; ok {
		delete(a.alone, conn)
		conn.Close()
	}
}

// The message-id header is "<consumer>,<message>"; only the second part is stable.
func readArtemis(f *frame.Frame) messaging.Stored {
	_, brokerID, _ := strings.Cut(f.Header.Get(frame.MessageId), ",")
	stableID := cmp.Or(f.Header.Get(originalID), brokerID)
	m := readMessage(f, stableID)
	if len(f.Body) > 0 {
		m.Text = !sizedBySender(f)
	}
	return messaging.Stored{Message: m, BrokerID: brokerID, From: f.Header.Get(originalQueue)}
}

// sizedBySender tells bytes from text. Artemis gives any body a content-length,
// but only that of a bytes message comes before the message-id.
func sizedBySender(f *frame.Frame) bool {
	for i := range f.Header.Len() {
		if key, _ := f.Header.GetAt(i); key == frame.ContentLength || key == frame.MessageId {
			return key == frame.ContentLength
		}
	}
	return true
}

// Artemis puts these on a dead letter, which gets a new broker ID.
const (
	originalID    = "_AMQ_ORIG_MESSAGE_ID"
	originalQueue = "_AMQ_ORIG_QUEUE"
)

// Stage publishes keyed sends at once: outside a transaction a repeat is
// dropped quietly, while inside one it would fail the commit.
func (a *artemis) Stage(sends []messaging.Outgoing) error {
	var frames []*frame.Frame
	for _, out := range sends {
		if out.Key != "" {
			frames = append(frames, anycast(out, "_AMQ_DUPL_ID", out.Key))
			continue
		}
		if !a.staged {
			frames, a.staged = append(frames, transactionFrame(frame.BEGIN)), true
		}
		frames = append(frames, anycast(out, frame.Transaction, transactionID))
	}
	err := explainRefusal(doInChunks(a.control, frames))
	if len(sends) == 1 && !a.staged {
		return a.blameSize(sends[0], err)
	}
	return err
}

func (a *artemis) endTransaction(command string) error {
	if !a.staged {
		return nil
	}
	a.staged = false
	return a.control.Do(transactionFrame(command))
}

func (a *artemis) Commit(deliveries []*messaging.Delivery) error {
	if err := a.endTransaction(frame.COMMIT); err != nil {
		return err
	}
	for conn, holds := range a.take(deliveries) {
		var frames []*frame.Frame
		for _, held := range holds {
			// In one write, so that the message which the ACK pulls goes straight back, uncounted.
			frames = append(frames, frame.New(frame.ACK, frame.Id, held.ackID), held.inbox.Unsubscribe())
		}
		if err := doInChunks(conn, frames); err != nil {
			return err
		}
		a.retire(conn)
	}
	return nil
}

// Fail disconnects, the only thing over STOMP that counts an attempt and applies the delay.
func (a *artemis) Fail(deliveries []*messaging.Delivery) error {
	if err := a.endTransaction(frame.ABORT); err != nil {
		return err
	}
	consumers := map[string]bool{}
	for conn, holds := range a.take(deliveries) {
		for _, held := range holds {
			consumer, _, _ := strings.Cut(held.ackID, ",")
			consumers[consumer] = true
		}
		if conn == a.worker {
			a.worker = nil
		}
		delete(a.alone, conn)
		if err := conn.Disconnect(); err != nil {
			return err
		}
	}
	if len(deliveries) == 0 {
		return nil
	}
	return a.awaitDeparture(deliveries[0].Queue, consumers)
}

// settlePause stands in for asking the broker, where the login may not.
const settlePause = 100 * time.Millisecond

// awaitDeparture waits for the rollback, which comes after the DISCONNECT's receipt.
func (a *artemis) awaitDeparture(queue string, consumers map[string]bool) error {
	ctx := context.Background()
	var heldByOthers int
	gone, err := poll(ctx, a.control.ReplyTimeout, func() (bool, error) {
		var present []struct {
			ConsumerID        jsonText
			MessagesInTransit int
		}
		err := a.manage(ctx, operation("queue."+queue, "listConsumersAsJSON").intoEmbedded(&present))
		if _, failed := errors.AsType[managementError](err); failed {
			return false, nil // The listing trips over a consumer that is half closed.
		} else if err != nil {
			return false, err
		}
		heldByOthers = 0
		for _, consumer := range present {
			if consumers[string(consumer.ConsumerID)] {
				return false, nil
			}
			heldByOthers += consumer.MessagesInTransit
		}
		return true, nil
	})
	switch {
	case errors.Is(err, messaging.ErrCannotManage):
		time.Sleep(settlePause)
		return nil
	case err != nil:
		return err
	case !gone:
		return errors.New("it still lists this worker as a consumer")
	case heldByOthers > 0 && a.worker == nil && len(a.alone) == 0:
		return nil // Among busy workers no order is promised, and the counts never rest.
	default:
		return a.awaitRequeue(ctx, queue, heldByOthers)
	}
}

// awaitRequeue waits until a departed consumer's messages are back in line, or the next receive could
// overtake them. They count as delivering until the journal is synced, and then for a moment as nothing.
// A stranded message never comes back, so running out of time is no error.
func (a *artemis) awaitRequeue(ctx context.Context, queue string, heldByOthers int) error {
	_, err := poll(ctx, time.Second, func() (bool, error) {
		var delivering, added, present, acknowledged, expired, killed int
		err := a.manage(ctx,
			attribute(queue, "DeliveringCount", &delivering), attribute(queue, "MessagesAdded", &added),
			attribute(queue, "MessageCount", &present), attribute(queue, "MessagesAcknowledged", &acknowledged),
			attribute(queue, "MessagesExpired", &expired), attribute(queue, "MessagesKilled", &killed))
		return delivering <= heldByOthers && added <= present+acknowledged+expired+killed, err
	})
	return err
}
