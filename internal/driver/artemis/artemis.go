// Package artemis is the dialect of ActiveMQ Artemis. It works around three habits of STOMP there: NACK discards,
// an ACK ignores its transaction, and an ACK pulls the next message. docs/brokers.md has the whole list.
package artemis

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-stomp/stomp/v3/frame"

	"acklab/internal/amqp"
	"acklab/internal/broker/policy"
	"acklab/internal/broker/protocol"
	"acklab/internal/event"
	"acklab/internal/messaging"
	"acklab/internal/messaging/wire"
	"acklab/internal/remote"
	"acklab/internal/stomp"
)

type dialect struct {
	wire.Holdings
	naming   policy.Naming
	endpoint remote.Endpoint
	server   string
	patience time.Duration // for what may never happen; a connection's own is for answers that are owed

	control     *stomp.Conn              // sends and management; outlives rollbacks; nil on an AMQP endpoint
	worker      *stomp.Conn              // receives; a rollback drops it
	independent map[*stomp.Conn]struct{} // one delivery each
	staged      bool                     // a transaction is open on control

	amqp        *amqp.Conn // browses, and sends what STOMP cannot carry; nil until it is needed
	lacksAMQP   bool
	senders     map[route]*amqp.Sender
	transaction amqp.Transaction // nil when none is open

	routes       map[string]route
	described    map[string]queueRow
	cleared      map[string]int // how many messages a queue had ever had, when all on it could be browsed
	manager      manager
	cannotManage bool
}

const oldestMinor = 33

func isOlderThan(wantedMinor int, server string) bool {
	var major, minor int
	_, err := fmt.Sscanf(server, ServerName+"/%d.%d", &major, &minor)
	return err == nil && (major < 2 || major == 2 && minor < wantedMinor)
}

// busyPatience is the wait for an answer unless the user set one. A whole class can keep a
// living broker from answering for many seconds, and a dead one shows by its heart-beats.
const busyPatience = time.Minute

// New speaks to Artemis over a connection that has logged in at the endpoint.
func New(endpoint remote.Endpoint, conn *stomp.Conn, naming policy.Naming) (messaging.Broker, error) {
	a, err := newDialect(endpoint, strings.Fields(conn.Server)[0], naming)
	if err != nil {
		return nil, err
	}
	a.control, conn.ReplyTimeout = conn, a.endpoint.ReplyTimeout
	return a, nil
}

func newDialect(endpoint remote.Endpoint, server string, naming policy.Naming) (*dialect, error) {
	if isOlderThan(oldestMinor, server) {
		return nil, fmt.Errorf("The broker at %s is Artemis %q, and lab needs 2.%d or later to set a queue's policy. "+
			"Upgrade it, or run `lab broker start`.", endpoint, strings.TrimPrefix(server, ServerName+"/"), oldestMinor)
	}
	patience := endpoint.Patience()
	endpoint.ReplyTimeout = cmp.Or(endpoint.ReplyTimeout, busyPatience)
	return &dialect{
		Holdings: wire.Holdings{}, naming: naming, endpoint: endpoint, server: server, patience: patience,
		independent: map[*stomp.Conn]struct{}{}, senders: map[route]*amqp.Sender{}, routes: map[string]route{},
		described: map[string]queueRow{}, cleared: map[string]int{},
	}, nil
}

func (a *dialect) Server() string { return a.server }

func (a *dialect) Atomic() bool { return false }

// Close says goodbye on the connections that hold nothing, where it changes no message. Artemis clears
// up after clients that just vanish one at a time, and falls far behind when a whole class does.
func (a *dialect) Close() {
	if a.amqp != nil {
		a.amqp.Close()
	}
	for conn := range a.independent {
		conn.Close()
	}
	for _, conn := range []*stomp.Conn{a.worker, a.control} {
		if conn == nil {
			continue
		}
		if conn == a.control || len(a.Holdings) == 0 {
			conn.Post(frame.New(frame.DISCONNECT))
		}
		conn.Close()
	}
}

func (a *dialect) Receive(ctx context.Context, options messaging.ReceiveOptions) (*messaging.Delivery, error) {
	conn, err := a.receivingConn(ctx, options.Independent)
	if err != nil {
		return nil, err
	}
	headers := []string{"consumer-window-size", "0", protocol.Logged, strconv.FormatBool(!a.endpoint.Guest)}
	if options.BusinessID != "" {
		headers = append(headers, stomp.HeaderSelector, event.BusinessIDKey+" = "+quoted(options.BusinessID))
	}
	inbox, err := a.subscribe(ctx, conn, options.Queue, headers...)
	if err != nil {
		return nil, err
	}
	d, err := a.Holdings.Receive(ctx, inbox, options, readArtemis)
	if err != nil {
		a.retire(conn)
	}
	return d, err
}

func (a *dialect) subscribe(
	ctx context.Context, conn *stomp.Conn, queue string, headers ...string,
) (*stomp.Inbox, error) {
	from, err := a.routeTo(ctx, queue)
	if err != nil {
		return nil, err
	}
	inbox := conn.NewInbox()
	headers = append(headers, frame.Ack, frame.AckClientIndividual, "subscription-type", from.routingType)
	if !slices.Contains(headers, protocol.Logged) {
		headers = append(headers, protocol.Logged, "true")
	}
	switch err := conn.Do(inbox.Subscribe(from.destination, headers...)); {
	case err == nil:
		return inbox, nil
	// These refusals name no receipt, so they read as a lost connection. The second is of making the queue on demand.
	case strings.Contains(err.Error(), "AMQ339001"), strings.Contains(err.Error(), "permission='CREATE_DURABLE_QUEUE'"):
		return nil, messaging.MissingQueue{Refusal: remote.Refusal(queue + " does not exist")}
	default:
		return nil, wire.CannotRead(queue, explainRefusal(err))
	}
}

func (a *dialect) receivingConn(ctx context.Context, independent bool) (*stomp.Conn, error) {
	if !independent && a.worker != nil {
		return a.worker, nil
	}
	conn, err := wire.Dial(ctx, a.endpoint)
	switch {
	case err != nil:
		return nil, err
	case independent:
		a.independent[conn] = struct{}{}
	default:
		a.worker = conn
	}
	return conn, nil
}

// retire closes a connection that was opened for one delivery.
func (a *dialect) retire(conn *stomp.Conn) {
	if _, ok := a.independent[conn]; ok {
		delete(a.independent, conn)
		conn.Close()
	}
}

// The message-id header is "<consumer>,<message>"; only the second part is stable.
func readArtemis(f *frame.Frame) messaging.Stored {
	_, brokerID, _ := strings.Cut(f.Header.Get(frame.MessageId), ",")
	sendersID := strings.Replace(f.Header.Get(nativeID), "ID:AMQP_UUID:", "ID:", 1)
	m := wire.ReadMessage(f, cmp.Or(f.Header.Get(openWireID), sendersID, f.Header.Get(originalID), brokerID))
	maps.DeleteFunc(m.Headers, func(name, _ string) bool {
		return isBookkeeping(name) || strings.HasPrefix(name, amqpPrefix)
	})
	if len(f.Body) > 0 {
		m.Text = !sizedBySender(f)
	}
	return messaging.Stored{
		Message: m, BrokerID: brokerID, Sent: wire.SentAt(f),
		From: origin(cmp.Or(f.Header.Get(originalQueue), f.Header.Get(annotationPrefix+originalQueueNote))),
	}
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

func (a *dialect) Commit(deliveries []*messaging.Delivery) error {
	if err := a.endTransaction(true); err != nil {
		return err
	}
	grouped := slices.ContainsFunc(deliveries, func(d *messaging.Delivery) bool {
		return d.Headers[messaging.GroupHeader] != ""
	})
	for conn, holds := range a.Take(deliveries) {
		if err := acknowledge(conn, holds, grouped); err != nil {
			return err
		}
		a.retire(conn)
	}
	return nil
}

// acknowledge unsubscribes in the same write, so that the message which an ACK pulls goes straight back, uncounted.
// A group must wait for the ACK's receipt: until that sync Artemis keeps the pulled message out of line,
// though it frees the group at once, and another worker would get the one after.
func acknowledge(conn *stomp.Conn, holds []wire.Hold, grouped bool) error {
	var frames, later []*frame.Frame
	for _, held := range holds {
		frames = append(frames, frame.New(frame.ACK, frame.Id, held.AckID))
		if grouped {
			later = append(later, held.Inbox.Unsubscribe())
		} else {
			frames = append(frames, held.Inbox.Unsubscribe())
		}
	}
	if err := wire.DoInChunks(conn, frames); err != nil {
		return err
	}
	return wire.DoInChunks(conn, later)
}

// Rollback sends DISCONNECT, the only thing over STOMP that counts an attempt and applies the delay.
func (a *dialect) Rollback(deliveries []*messaging.Delivery) error {
	if err := a.endTransaction(false); err != nil {
		return err
	}
	consumers := map[string]bool{}
	for conn, holds := range a.Take(deliveries) {
		for _, held := range holds {
			consumer, _, _ := strings.Cut(held.AckID, ",")
			consumers[consumer] = true
		}
		if conn == a.worker {
			a.worker = nil
		}
		delete(a.independent, conn)
		if err := conn.Disconnect(); err != nil {
			return err
		}
	}
	if len(deliveries) == 0 {
		return nil
	}
	return a.awaitDeparture(deliveries[0].Queue, consumers)
}

// redeliveryPause stands in for asking the broker, where the login may not.
const redeliveryPause = 100 * time.Millisecond

// awaitDeparture waits for the rollback, which comes after the DISCONNECT's receipt.
func (a *dialect) awaitDeparture(queue string, consumers map[string]bool) error {
	ctx := context.Background()
	var heldByOthers int
	gone, err := wire.Poll(ctx, a.endpoint.ReplyTimeout, func() (bool, error) {
		var present []struct {
			ConsumerID        jsonText
			MessagesInTransit int
		}
		err := a.manage(ctx, operation("queue."+queue, "listConsumersAsJSON").intoEmbedded(&present))
		if isAnswer(err) {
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
		time.Sleep(redeliveryPause)
		return nil
	case err != nil:
		return err
	case !gone:
		return errors.New("it still lists this worker as a consumer")
	case heldByOthers > 0 && a.worker == nil && len(a.independent) == 0:
		return nil // Among busy workers no order is promised, and the counts never rest.
	default:
		return a.awaitRequeue(ctx, queue, heldByOthers)
	}
}

// awaitRequeue waits until a departed consumer's messages are back in line, or the next receive could
// overtake them. They count as delivering until the journal is synced, and then for a moment as nothing.
// A stranded message never comes back, so running out of time is no error.
func (a *dialect) awaitRequeue(ctx context.Context, queue string, heldByOthers int) error {
	_, err := wire.Poll(ctx, time.Second, func() (bool, error) {
		var delivering, added, present, acknowledged, expired, killed int
		err := a.manage(ctx,
			attribute(queue, "DeliveringCount", &delivering), attribute(queue, "MessagesAdded", &added),
			attribute(queue, "MessageCount", &present), attribute(queue, "MessagesAcknowledged", &acknowledged),
			attribute(queue, "MessagesExpired", &expired), attribute(queue, "MessagesKilled", &killed))
		return delivering <= heldByOthers && added <= present+acknowledged+expired+killed, err
	})
	return err
}
