package scenario

import (
	"context"
	"errors"
	"time"

	"acklab/internal/event"
	"acklab/internal/messaging"
	"acklab/internal/queuetool"
	"acklab/internal/shop/order"
)

// BrowseOptions are the flags of browse.
type BrowseOptions struct {
	queuetool.BrowseOptions
	Target  order.Target
	WaitFor int
	Timeout time.Duration
}

func (r LaneRun) tool() queuetool.Tool {
	return queuetool.Tool{Broker: r.Broker, Emit: r.Emit, Say: r.Say}
}

// Browse lists a queue's ready messages, consuming nothing.
func (r LaneRun) Browse(ctx context.Context, o BrowseOptions) error {
	if err := r.checkTarget(ctx, o.Target); err != nil {
		return err
	}
	queue := r.Lane.Queue(o.Target)
	if err := r.waitForVisible(ctx, queue, o); err != nil {
		return err
	}
	seen, err := r.tool().Show(ctx, queue, o.BrowseOptions, o.describe)
	if err != nil {
		return err
	}
	summary := event.QueueSummary{
		Queue: queue, Visible: int(seen.Visible), Scheduled: seen.Scheduled, Delivering: seen.Delivering,
	}
	if !o.Filter.IsEmpty() {
		summary.Matched = &seen.Matched
	}
	r.Emit(event.Of(summary))
	if summary.Visible < o.WaitFor {
		r.emitTimeout(queue, o.Timeout, summary.Visible, o.WaitFor)
		return r.timedOut(ctx, queue)
	}
	if summary.Visible != 0 {
		return nil
	}
	if note := r.unusedNote(); note != "" {
		r.Say("Note: %s`lab namespaces` lists those in use.", note)
	}
	return nil
}

func (o BrowseOptions) describe(m messaging.Stored) event.Declared {
	browsed := event.Browse{
		Subject: m.Subject(), MessageID: m.ID, PriorityClass: order.Class(m.Content), Persistent: m.Persistent,
		Priority: m.Priority, From: m.From,
	}
	if o.Headers {
		browsed.Headers = m.Headers
	}
	if o.Body {
		browsed.Body = queuetool.ShownBody(m)
	}
	return browsed
}

func (r LaneRun) waitForVisible(ctx context.Context, queue string, o BrowseOptions) error {
	for end := time.Now().Add(o.Timeout); o.WaitFor > 0 && time.Now().Before(end); {
		visible, err := Visible(ctx, r.Broker, queue)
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

// Visible counts a queue's ready messages, by listing them where the broker gives no counts.
func Visible(ctx context.Context, admin messaging.Admin, queue string) (int, error) {
	stats, err := admin.Stats(ctx, queue)
	if errors.Is(err, messaging.ErrCannotManage) {
		listing, err := admin.List(ctx, queue, messaging.ReadyHeaders)
		return listing.Visible, err
	}
	return stats.Visible, err
}
