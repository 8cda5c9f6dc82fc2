package scenario

import (
	"context"
	"errors"
	"time"

	"acklab/internal/event"
	"acklab/internal/messaging"
	"acklab/internal/shop/order"
)

// BrowseOptions are the flags of browse.
type BrowseOptions struct {
	Target  order.Target
	Body    bool
	WaitFor int
	Timeout time.Duration
}

// Browse lists a queue's ready messages, consuming nothing.
func (r Run) Browse(ctx context.Context, o BrowseOptions) error {
	queue, depth := r.Lane.Queue(o.Target), messaging.ReadyHeaders
	if o.Body {
		depth = messaging.ReadyBodies
	}
	if err := r.waitForVisible(ctx, queue, o); err != nil {
		return err
	}
	listing, err := r.list(ctx, queue, depth)
	if err != nil {
		return err
	}
	for _, m := range listing.Ready {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		r.Emit(browseEvent(m, o.Body))
	}
	r.Emit(event.Of(event.QueueSummary{
		Queue: queue, Visible: listing.Visible, Scheduled: event.Count(listing.Scheduled), Delivering: event.Count(listing.Delivering),
	}))
	if listing.Visible < o.WaitFor {
		r.emitTimeout(queue, o.Timeout, listing.Visible, o.WaitFor)
		return r.timedOut(ctx, queue)
	}
	if listing.Visible != 0 {
		return nil
	}
	if note := r.unusedNote(); note != "" {
		r.Say("Note: %s`lab namespaces` lists those in use.", note)
	}
	return nil
}

func (r Run) list(ctx context.Context, queue string, depth messaging.Depth) (messaging.Listing, error) {
	listing, err := r.Broker.List(ctx, queue, depth)
	if listing.Held {
		r.Say("Note: Artemis has no other way to show these, so they were held for a moment and given back. " +
			"No attempt was counted, but a running worker may get them in another order.")
	}
	if listing.Moving {
		r.Say("Note: the queue kept changing while it was read, so this list may miss a message.")
	}
	return listing, err
}

func browseEvent(m messaging.Stored, withBody bool) event.Event {
	browsed := event.Browse{
		Subject: m.Subject(), MessageID: m.ID, PriorityClass: order.Class(m.Content), Persistent: m.Persistent, Priority: m.Priority, From: m.From,
	}
	if withBody {
		browsed.Body = event.BodyOf(m.Body)
	}
	return event.Of(browsed)
}

func (r Run) waitForVisible(ctx context.Context, queue string, o BrowseOptions) error {
	for end := time.Now().Add(o.Timeout); o.WaitFor > 0 && time.Now().Before(end); {
		visible, err := r.visible(ctx, queue)
		if err != nil || visible >= o.WaitFor {
			return err
		}
		select {
		case <-time.After(25 * time.Millisecond):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

// visible counts a queue's ready messages, by listing them where the broker gives no counts.
func (r Run) visible(ctx context.Context, queue string) (int, error) {
	stats, err := r.Broker.Stats(ctx, queue)
	if errors.Is(err, messaging.ErrCannotManage) {
		listing, err := r.Broker.List(ctx, queue, messaging.ReadyHeaders)
		return listing.Visible, err
	}
	return stats.Visible, err
}
