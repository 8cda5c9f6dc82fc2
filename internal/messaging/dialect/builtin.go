package dialect

import (
	"cmp"
	"context"

	"github.com/go-stomp/stomp/v3/frame"

	"acklab/internal/broker/protocol"
	"acklab/internal/messaging"
	"acklab/internal/stomp"
)

// builtin is the plain case: transactions cover ACKs, and NACK is a failed attempt.
type builtin struct {
	holdings
	conn    *stomp.Conn
	staged  bool // a transaction is open
	replies *stomp.Inbox

	last  messaging.Want
	ahead *stomp.Inbox // subscribed for the next Receive
}

func (b *builtin) Server() string { return b.conn.Server }

func (b *builtin) Atomic() bool { return true }

func (b *builtin) Close() { b.conn.Close() }

func (b *builtin) Send(out messaging.Outgoing) func() error { return b.conn.Request(sendFrame(out)) }

func (b *builtin) Receive(ctx context.Context, want messaging.Want) (*messaging.Delivery, error) {
	inbox := b.ahead
	b.ahead, b.last = nil, want
	if inbox == nil {
		inbox = b.conn.NewInbox()
		// The receipt leaves with any delivery, so the timeout does not include the sync before it.
		if err := b.conn.Do(subscribeForOne(inbox, want)); err != nil {
			return nil, cannotRead(want.Queue, err)
		}
	}
	d, err := b.receive(ctx, inbox, want, readBuiltin)
	b.last.More = b.last.More && err == nil
	return d, err
}

func subscribeForOne(inbox *stomp.Inbox, want messaging.Want) *frame.Frame {
	f := inbox.Subscribe(want.Queue, frame.Ack, frame.AckClientIndividual, protocol.Limit, "1")
	if want.BusinessID != "" {
		f.Header.Add(protocol.BusinessID, want.BusinessID)
	}
	return f
}

func (b *builtin) Release(deliveries []*messaging.Delivery) error {
	if ahead := b.ahead; ahead != nil {
		b.ahead = nil
		if err := b.conn.Do(ahead.Unsubscribe()); err != nil {
			return cannotRead(b.last.Queue, err)
		}
	}
	return b.holdings.Release(deliveries)
}

func readBuiltin(f *frame.Frame) messaging.Stored {
	brokerID := f.Header.Get(frame.MessageId)
	stableID := cmp.Or(f.Header.Get(protocol.OriginID), brokerID)
	return messaging.Stored{Message: readMessage(f, stableID), BrokerID: brokerID, From: f.Header.Get(protocol.From)}
}

func (b *builtin) begin() []*frame.Frame {
	if b.staged {
		return nil
	}
	b.staged = true
	return []*frame.Frame{transactionFrame(frame.BEGIN)}
}

func (b *builtin) Stage(sends []messaging.Outgoing) error {
	frames := b.begin()
	for _, out := range sends {
		frames = append(frames, sendFrame(out, frame.Transaction, transactionID))
	}
	return doInChunks(b.conn, frames)
}

func (b *builtin) Commit(deliveries []*messaging.Delivery) error {
	frames := b.settle(frame.ACK, deliveries)
	if b.last.More && b.ahead == nil {
		// This commit and the next delivery's attempt then share one sync.
		b.ahead = b.conn.NewInbox()
		frames = append(frames, subscribeForOne(b.ahead, b.last))
	}
	return doInChunks(b.conn, frames)
}

func (b *builtin) Fail(deliveries []*messaging.Delivery) error {
	if b.staged {
		b.staged = false
		if err := b.conn.Do(transactionFrame(frame.ABORT)); err != nil {
			return err
		}
	}
	return doInChunks(b.conn, b.settle(frame.NACK, deliveries))
}

// settle makes an ACK or a NACK for each delivery, so that they and anything staged take effect together.
func (b *builtin) settle(command string, deliveries []*messaging.Delivery) []*frame.Frame {
	var frames, farewells []*frame.Frame
	if len(deliveries) > 1 {
		frames = b.begin()
	}
	for _, held := range b.take(deliveries)[b.conn] {
		f := frame.New(command, frame.Id, held.ackID)
		if b.staged {
			f.Header.Add(frame.Transaction, transactionID)
		}
		frames, farewells = append(frames, f), append(farewells, held.inbox.Unsubscribe())
	}
	if b.staged {
		frames, b.staged = append(frames, transactionFrame(frame.COMMIT)), false
	}
	return append(frames, farewells...)
}
