package builtin

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/go-stomp/stomp/v3/frame"

	"acklab/internal/broker/protocol"
	"acklab/internal/messaging"
	"acklab/internal/messaging/wire"
	"acklab/internal/stomp"
)

func (b *dialect) Scan(
	ctx context.Context, options messaging.ScanOptions, visit func(messaging.Stored) error,
) (messaging.Scanned, error) {
	return b.page(ctx, options, b.conn.NewInbox(), visit, func() error { return nil })
}

// page reads a snapshot of the queue a page at a time, and calls pageDone before it asks for the next.
func (b *dialect) page(
	ctx context.Context, options messaging.ScanOptions, inbox *stomp.Inbox, visit func(messaging.Stored) error,
	pageDone func() error,
) (scanned messaging.Scanned, err error) {
	b.conn.Post(inbox.Subscribe(options.Queue, protocol.Browser, "true", protocol.Paged, "true", protocol.NoBodies,
		strconv.FormatBool(!options.Bodies)))
	defer func() { b.conn.Post(inbox.Unsubscribe()) }()
	enough := false
	for {
		f, err := inbox.Reply(ctx, b.conn.ReplyTimeout)
		switch {
		case ctx.Err() != nil:
			return scanned, ctx.Err()
		case err != nil:
			return scanned, wire.CannotRead(options.Queue, err)
		case f.Header.Get(protocol.Browser) == protocol.BrowserEnd:
			var counts protocol.Counts
			err := json.Unmarshal(f.Body, &counts)
			scanned.Counts = messaging.Counts(counts)
			next, more := f.Header.Contains(frame.Ack)
			if err = cmp.Or(err, pageDone()); err != nil || enough || !more {
				return scanned, err
			}
			b.conn.Post(frame.New(frame.ACK, frame.Id, next))
		case !enough: // The rest of the page is read all the same, for the counts at its end.
			err := visit(read(f))
			enough = errors.Is(err, messaging.ErrEnough)
			if !enough && err != nil {
				return scanned, err
			} else if !enough {
				scanned.Seen++
			}
		}
	}
}

type decision struct {
	message messaging.Stored
	action  messaging.Action
	id      string // at its new place
}

// Transfer has the broker apply each batch in one write, so a kill leaves every message in exactly one place.
func (b *dialect) Transfer(
	ctx context.Context, options messaging.ScanOptions, t messaging.Transfer,
) (messaging.Scanned, error) {
	inbox := b.conn.NewInbox()
	var batch []decision
	flush := func() error {
		decided := batch
		batch = nil
		return b.apply(context.WithoutCancel(ctx), inbox, decided, t) // Ctrl-C would only turn an answer into doubt.
	}
	return b.page(ctx, options, inbox, func(m messaging.Stored) error {
		action, err := t.Decide(m)
		if err != nil || action == (messaging.Action{}) {
			return err
		}
		batch = append(batch, decision{m, action, m.ID})
		if len(batch) == t.Batch {
			return flush()
		}
		return nil
	}, flush)
}

func (b *dialect) apply(ctx context.Context, listing *stomp.Inbox, batch []decision, t messaging.Transfer) error {
	if len(batch) == 0 {
		return nil
	}
	request, frames := protocol.Request{Op: protocol.OpTransfer, Listing: listing.ID}, []*frame.Frame{}
	var asked []decision
	for _, d := range batch {
		if d.action.Edited != nil {
			out := d.message.Edited(*d.action.Edited, d.action.To)
			if err := b.CheckSize(out); err != nil {
				t.Done(d.message, d.action, messaging.Outcome{Kept: err})
				continue
			}
			d.id, request.Transaction = out.ID, wire.TransactionID
			frames = append(frames, wire.SendFrame(out, frame.Transaction, wire.TransactionID))
		}
		id, _ := strconv.ParseInt(d.message.BrokerID, 10, 64)
		request.Moves, asked = append(request.Moves, protocol.Move{ID: id, To: d.action.To, Edited: d.action.Edited != nil}),
			append(asked, d)
	}
	if t.Prepare != nil {
		if err := t.Prepare(); err != nil {
			return err
		}
	}
	if len(frames) > 0 {
		if err := wire.DoInChunks(b.conn, slices.Insert(frames, 0, wire.TransactionFrame(frame.BEGIN))); err != nil {
			return fmt.Errorf("The broker did not take an edited message: %w. Its original is where it was.", err)
		}
	}
	response, err := b.ask(ctx, request)
	if err != nil {
		return fmt.Errorf("%d message(s) may or may not have been moved; running this again is safe. %w", len(asked), err)
	}
	for i, d := range asked {
		outcome := messaging.Outcome{ID: d.id}
		if slices.Contains(response.Missed, request.Moves[i].ID) {
			outcome.Kept = messaging.ErrTaken
		}
		t.Done(d.message, d.action, outcome)
	}
	return nil
}
