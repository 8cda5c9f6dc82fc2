// Package builtin is the dialect of the lab's own broker. It is the plain case: transactions
// cover ACKs, and NACK is a failed attempt.
package builtin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/go-stomp/stomp/v3/frame"

	"acklab/internal/broker/protocol"
	"acklab/internal/broker/server"
	"acklab/internal/messaging"
	"acklab/internal/messaging/wire"
	"acklab/internal/remote"
	"acklab/internal/stomp"
)

type dialect struct {
	wire.Holdings
	endpoint remote.Endpoint
	conn     *stomp.Conn
	staged   bool // a transaction is open
	replies  *stomp.Inbox

	last  messaging.ReceiveOptions
	ahead *stomp.Inbox // subscribed for the next Receive
}

// New speaks to the built-in broker over a connection that has logged in.
func New(endpoint remote.Endpoint, conn *stomp.Conn) (messaging.Broker, error) {
	if conn.Server != protocol.ServerName+"/"+protocol.Version {
		return nil, errors.New("The broker that is running was started by another version of lab. Restart it: " +
			"`lab broker stop`, then `lab broker start`.")
	}
	return &dialect{Holdings: wire.Holdings{}, endpoint: endpoint, conn: conn}, nil
}

func (b *dialect) Server() string { return b.conn.Server }

func (b *dialect) Atomic() bool { return true }

func (b *dialect) Close() { b.conn.Close() }

func (b *dialect) Send(out messaging.Outgoing) func() error {
	return b.conn.Request(wire.SendFrame(out))
}

func (b *dialect) Receive(ctx context.Context, options messaging.ReceiveOptions) (*messaging.Delivery, error) {
	inbox := b.ahead
	b.ahead, b.last = nil, options
	if inbox == nil {
		inbox = b.conn.NewInbox()
		// The receipt leaves with any delivery, so the timeout does not include the sync before it.
		if err := b.conn.Do(b.subscribeForOne(inbox, options)); err != nil {
			return nil, wire.CannotRead(options.Queue, err)
		}
	}
	d, err := b.Holdings.Receive(ctx, inbox, options, read)
	b.last.Prefetch = b.last.Prefetch && err == nil
	return d, err
}

func (b *dialect) subscribeForOne(inbox *stomp.Inbox, options messaging.ReceiveOptions) *frame.Frame {
	f := inbox.Subscribe(options.Queue, frame.Ack, frame.AckClientIndividual, protocol.Limit, "1",
		protocol.Logged, strconv.FormatBool(!b.endpoint.Guest))
	if options.BusinessID != "" {
		f.Header.Add(protocol.BusinessID, options.BusinessID)
	}
	return f
}

func (b *dialect) Release(deliveries []*messaging.Delivery) error {
	if ahead := b.ahead; ahead != nil {
		b.ahead = nil
		if err := b.conn.Do(ahead.Unsubscribe()); err != nil {
			return wire.CannotRead(b.last.Queue, err)
		}
	}
	return b.Holdings.Release(deliveries)
}

func read(f *frame.Frame) messaging.Stored {
	brokerID := f.Header.Get(frame.MessageId)
	stableID := cmp.Or(f.Header.Get(protocol.OriginID), brokerID)
	return messaging.Stored{
		Message: wire.ReadMessage(f, stableID), BrokerID: brokerID, From: f.Header.Get(protocol.From), Sent: wire.SentAt(f),
	}
}

func (b *dialect) begin() []*frame.Frame {
	if b.staged {
		return nil
	}
	b.staged = true
	return []*frame.Frame{wire.TransactionFrame(frame.BEGIN)}
}

func stagedFrame(out messaging.Outgoing) *frame.Frame {
	f := wire.SendFrame(out, frame.Transaction, wire.TransactionID)
	if out.From != "" {
		f.Header.Add(protocol.From, out.From)
	}
	return f
}

func (b *dialect) Stage(sends []messaging.Outgoing) error {
	frames := b.begin()
	for _, out := range sends {
		frames = append(frames, stagedFrame(out))
	}
	return wire.DoInChunks(b.conn, frames)
}

func (b *dialect) Commit(deliveries []*messaging.Delivery) error {
	frames := b.settle(frame.ACK, deliveries)
	if b.last.Prefetch && b.ahead == nil {
		// This commit and the next delivery's attempt then share one sync.
		b.ahead = b.conn.NewInbox()
		frames = append(frames, b.subscribeForOne(b.ahead, b.last))
	}
	return wire.DoInChunks(b.conn, frames)
}

// Rollback sends an ABORT for what was staged, and a NACK for each delivery.
func (b *dialect) Rollback(deliveries []*messaging.Delivery) error {
	if b.staged {
		b.staged = false
		if err := b.conn.Do(wire.TransactionFrame(frame.ABORT)); err != nil {
			return err
		}
	}
	return wire.DoInChunks(b.conn, b.settle(frame.NACK, deliveries))
}

// settle makes an ACK or a NACK for each delivery, so that they and anything staged take effect together.
func (b *dialect) settle(command string, deliveries []*messaging.Delivery) []*frame.Frame {
	var frames, closing []*frame.Frame
	if len(deliveries) > 1 {
		frames = b.begin()
	}
	for _, held := range b.Take(deliveries)[b.conn] {
		f := frame.New(command, frame.Id, held.AckID)
		if b.staged {
			f.Header.Add(frame.Transaction, wire.TransactionID)
		}
		frames, closing = append(frames, f), append(closing, held.Inbox.Unsubscribe())
	}
	if b.staged {
		frames, b.staged = append(frames, wire.TransactionFrame(frame.COMMIT)), false
	}
	return append(frames, closing...)
}

// CheckSize measures the frame that Stage would write. The broker would hang up on one past its limits.
func (b *dialect) CheckSize(out messaging.Outgoing) error {
	limits := server.DefaultLimits().Frame
	if len(out.Body) > limits.Body {
		return messaging.TooLarge(fmt.Sprintf("its body would be over the broker's limit of %d bytes", limits.Body))
	}
	const longestReceipt = "9999999999"
	head := stagedFrame(out)
	head.Header.Add(frame.Receipt, longestReceipt)
	head.Body = nil
	// A header that cannot be encoded is the send's to report.
	if encoded, _ := new(stomp.Encoder).Encode(head); len(encoded) > limits.Header {
		return messaging.TooLarge(fmt.Sprintf("its headers would be over the broker's limit of %d bytes", limits.Header))
	}
	return nil
}
