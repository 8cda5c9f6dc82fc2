package artemis

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/go-stomp/stomp/v3/frame"

	"acklab/internal/broker/protocol"
	"acklab/internal/messaging"
	"acklab/internal/messaging/wire"
	"acklab/internal/stomp"
)

// subscribed lends a subscription on a connection of its own. What is not acknowledged goes back uncounted.
func (a *dialect) subscribed(ctx context.Context, queue string, use func(*stomp.Inbox) error, headers ...string) error {
	conn, err := wire.Dial(ctx, a.endpoint)
	if err != nil {
		return err
	}
	defer conn.Close()
	inbox, err := a.subscribe(ctx, conn, queue, append(headers, "consumer-window-size", "-1")...)
	if err != nil {
		return err
	}
	err = use(inbox)
	if lost := conn.Do(inbox.Unsubscribe()); lost != nil && err == nil {
		return fmt.Errorf("%s could not be read to its end: %w. Its first message may be charged an attempt; run this again.",
			queue, lost)
	}
	conn.Post(frame.New(frame.DISCONNECT))
	return err
}

// silence stands for the end of a queue that cannot be counted.
const silence = 250 * time.Millisecond

// untilSilent visits messages until none has come for the wait, and then for a silence either side of
// a round trip. A broker that is merely busy is as slow to answer that, and gets that much longer.
func untilSilent(ctx context.Context, inbox *stomp.Inbox, wait time.Duration, visit func(*frame.Frame) error) error {
	for {
		f, err := inbox.Next(ctx, wait+silence)
		if errors.Is(err, stomp.ErrNoMessage) {
			began := time.Now()
			if err := inbox.Conn.Do(wire.TransactionFrame(frame.BEGIN), wire.TransactionFrame(frame.ABORT)); err != nil {
				return err
			}
			if f, err = inbox.Next(ctx, silence+2*time.Since(began)); errors.Is(err, stomp.ErrNoMessage) {
				return nil
			}
		}
		if err == nil {
			err = visit(f)
		}
		if err != nil {
			return err
		}
	}
}

func (a *dialect) Probe(ctx context.Context, queue string) error {
	return a.subscribed(ctx, queue, func(*stomp.Inbox) error { return nil }, stomp.HeaderSelector, nothing)
}

var unknownCounts = messaging.Counts{
	Scheduled: messaging.Unknown, Delivering: messaging.Unknown, Consumers: messaging.Unknown,
}

func (a *dialect) Peek(ctx context.Context, queue string, wait time.Duration) (messaging.Listing, error) {
	listing := messaging.Listing{Counts: unknownCounts}
	err := a.subscribed(ctx, queue, func(inbox *stomp.Inbox) error {
		return untilSilent(ctx, inbox, wait, func(f *frame.Frame) error {
			listing.Ready = append(listing.Ready, readUnmanaged(f))
			return nil
		})
	})
	listing.Visible, listing.Held = len(listing.Ready), len(listing.Ready) > 0
	return listing, err
}

// readUnmanaged has only STOMP's view of a message. That is all of it only if lab sent it.
func readUnmanaged(f *frame.Frame) messaging.Stored {
	m := readArtemis(f)
	if f.Header.Get(protocol.Logged) == "" {
		m.Opaque = "another client sent it, and its types show only over AMQP, to a login with the manage permission"
	}
	return m
}

func ackFrame(f *frame.Frame) *frame.Frame {
	return frame.New(frame.ACK, frame.Id, f.Header.Get(frame.MessageId))
}

func (a *dialect) Drain(ctx context.Context, queue string, wait time.Duration) (drained int, err error) {
	err = a.subscribed(ctx, queue, func(inbox *stomp.Inbox) error {
		var acks []*frame.Frame
		err := untilSilent(ctx, inbox, wait, func(f *frame.Frame) error {
			acks = append(acks, ackFrame(f))
			return nil
		})
		if err != nil {
			return err
		}
		drained = len(acks)
		return wire.DoInChunks(inbox.Conn, acks)
	})
	return drained, err
}

func (a *dialect) isLabs(queue string) bool { return strings.HasPrefix(queue, a.naming.Prefix()) }

// scanByHolding takes the whole queue, and gives it back uncounted.
func (a *dialect) scanByHolding(
	ctx context.Context, options messaging.ScanOptions, visit func(messaging.Stored) error,
) (messaging.Scanned, error) {
	listing, err := a.Peek(ctx, options.Queue, 0)
	scanned := messaging.Scanned{Counts: listing.Counts, Held: listing.Held}
	for ; err == nil && scanned.Seen < len(listing.Ready); scanned.Seen++ {
		m := listing.Ready[scanned.Seen]
		if !options.Whole {
			m.Opaque = ""
		}
		if err = visit(m); errors.Is(err, messaging.ErrEnough) {
			return scanned, nil
		}
	}
	return scanned, err
}

// transferByHolding holds the whole queue, and moves a message by sending a copy and acknowledging it.
func (a *dialect) transferByHolding(
	ctx context.Context, queue string, caller messaging.Transfer,
) (messaging.Scanned, error) {
	scanned := messaging.Scanned{Counts: unknownCounts}
	err := a.subscribed(ctx, queue, func(inbox *stomp.Inbox) error {
		var held []*frame.Frame
		if err := untilSilent(ctx, inbox, 0, func(f *frame.Frame) error {
			held = append(held, f)
			return nil
		}); err != nil {
			return err
		}
		scanned.Visible, scanned.Held = len(held), len(held) > 0
		for chunk := range slices.Chunk(held, cmp.Or(caller.Batch, copyBatch)) {
			batch, enough := decideCopies(chunk, caller)
			if enough != nil && !errors.Is(enough, messaging.ErrEnough) {
				return enough
			}
			scanned.Seen += len(chunk)
			if err := a.copyAndAcknowledge(queue, inbox.Conn, batch, caller); err != nil || enough != nil || ctx.Err() != nil {
				return cmp.Or(err, ctx.Err())
			}
		}
		return nil
	})
	return scanned, err
}

const copyBatch = 100

// heldMessage is one that a subscription holds, with what is to become of it.
type heldMessage struct {
	messaging.Stored
	action messaging.Action
	ack    *frame.Frame
}

func decideCopies(frames []*frame.Frame, caller messaging.Transfer) (batch []heldMessage, err error) {
	for _, f := range frames {
		m := readUnmanaged(f)
		switch action, err := caller.Decide(m); {
		case err != nil:
			return batch, err
		case action.To != "" && m.Opaque != "":
			caller.Done(m, action, messaging.Outcome{Kept: errors.New(m.Opaque)})
		case action != messaging.Action{}:
			batch = append(batch, heldMessage{m, action, ackFrame(f)})
		}
	}
	return batch, nil
}

// copyAndAcknowledge gives each copy a key by which Artemis drops a rerun's, should the acknowledgement not follow.
func (a *dialect) copyAndAcknowledge(
	from string, conn *stomp.Conn, batch []heldMessage, caller messaging.Transfer,
) error {
	if len(batch) > 0 && caller.Prepare != nil {
		if err := caller.Prepare(); err != nil {
			return err
		}
	}
	var copies []messaging.Outgoing
	var acks []*frame.Frame
	outcomes := make([]messaging.Outcome, len(batch))
	for i, m := range batch {
		acks = append(acks, m.ack)
		if m.action.Discard {
			continue
		}
		out := messaging.Outgoing{Message: m.Message, Queue: m.action.To}
		if m.action.Edited != nil {
			out = m.Edited(*m.action.Edited, m.action.To)
		}
		out.Key, out.Expires = from+"/"+m.BrokerID, time.Time{}
		copies, outcomes[i].ID = append(copies, out), out.ID
	}
	err := a.Stage(copies)
	if err == nil {
		err = wire.DoInChunks(conn, acks)
	}
	if err != nil {
		return fmt.Errorf("%d message(s) may or may not have been moved; run the same command again, which is safe. %w",
			len(batch), err)
	}
	for i, m := range batch {
		caller.Done(m.Stored, m.action, outcomes[i])
	}
	return nil
}
