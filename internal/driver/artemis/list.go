package artemis

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/go-stomp/stomp/v3/frame"

	"acklab/internal/messaging"
	"acklab/internal/messaging/wire"
	"acklab/internal/stomp"
)

func storedFrom(listed []jsonEntry) []messaging.Stored {
	stored := make([]messaging.Stored, len(listed))
	for i := range listed {
		stored[i] = listed[i].Stored
	}
	return stored
}

func (a *dialect) List(ctx context.Context, queue string, depth messaging.Depth) (messaging.Listing, error) {
	counts, err := a.steadyCounts(ctx, queue)
	if errors.Is(err, messaging.ErrCannotManage) && depth < messaging.AllHeaders {
		return a.Peek(ctx, queue, 0)
	}
	if err != nil {
		return messaging.Listing{}, err
	}
	if depth == messaging.ReadyBodies {
		return a.peek(ctx, queue, counts[0])
	}
	if depth == messaging.NotReadyHeaders {
		return a.listNotReady(ctx, queue, counts[0])
	}
	// A listing misses a message that is between states, so it must agree with the counts on both sides of it.
	listing, before := messaging.Listing{}, counts[0]
	agreed, err := wire.Poll(ctx, time.Second, func() (bool, error) {
		if listing, err = a.listOnce(ctx, queue, depth, before); err != nil {
			return false, err
		}
		agrees := listing.Counts == before && len(listing.Ready) == before.Visible &&
			(depth != messaging.AllHeaders || len(listing.NotReady) == before.Scheduled+before.Delivering)
		before = listing.Counts
		return agrees, nil
	})
	listing.Visible, listing.Moving = len(listing.Ready), !agreed && err == nil
	return listing, err
}

func (a *dialect) listOnce(
	ctx context.Context, queue string, depth messaging.Depth, expected messaging.Counts,
) (messaging.Listing, error) {
	var ready []messaging.Stored
	err := a.eachAsJSON(ctx, queue, expected.Visible, func(e entry) error {
		ready = append(ready, e.Stored)
		return nil
	})
	if err != nil {
		return messaging.Listing{}, err
	}
	if depth != messaging.AllHeaders {
		expected = messaging.Counts{}
	}
	listing, err := a.listNotReady(ctx, queue, expected)
	listing.Ready = ready
	return listing, err
}

// listNotReady ends with the queue's counts.
func (a *dialect) listNotReady(
	ctx context.Context, queue string, expected messaging.Counts,
) (messaging.Listing, error) {
	var scheduled []jsonEntry
	var delivering []struct{ Elements []jsonEntry }
	// Only when there is something to list: these queue for a lock behind every namespace that is being removed.
	if expected.Scheduled+expected.Delivering > 0 {
		calls := []call{
			operation("queue."+queue, "listScheduledMessagesAsJSON").intoEmbedded(&scheduled),
			operation("queue."+queue, "listDeliveringMessagesAsJSON").intoEmbedded(&delivering),
		}
		calls[0].slow, calls[1].slow = true, true
		// Artemis fails these when a consumer closes under them.
		// The listing then falls short of its counts, and is taken again.
		err := a.manage(ctx, calls...)
		if err != nil && (!isAnswer(err) || isMissingQueue(err)) {
			return messaging.Listing{}, err
		}
	}
	counts, err := a.counts(ctx, queue)
	if err != nil {
		return messaging.Listing{}, err
	}
	for _, consumer := range delivering {
		scheduled = append(scheduled, consumer.Elements...)
	}
	listing := messaging.Listing{Counts: counts[0], NotReady: storedFrom(scheduled)}
	if len(scheduled) < expected.Scheduled+expected.Delivering {
		listing.NotReady = append(listing.NotReady, a.preparedOn(ctx, queue)...)
	}
	return listing, nil
}

// preparedOn lists what prepared transactions hold, which counts as delivering but is with no consumer.
func (a *dialect) preparedOn(ctx context.Context, queue string) (held []messaging.Stored) {
	prepared, _ := a.Prepared(ctx) // Without them the listing falls short of its counts, and says so.
	for _, transaction := range prepared {
		for _, properties := range transaction.ReceivedFrom(queue) {
			values := map[string]any{}
			for name, value := range properties {
				values[name] = value
			}
			values["durable"] = properties["durable"] == "true"
			held = append(held, rowOfJSON(values).entry().Stored)
		}
	}
	return held
}

// mostPeeked is what the broker's heap can hold at once, paged or not, at about 4 KB each.
const mostPeeked = 250_000

// peek takes every ready message and gives them all back uncounted. It is the
// only way to bodies: Artemis ignores browser:true, and consumes.
func (a *dialect) peek(ctx context.Context, queue string, counts messaging.Counts) (messaging.Listing, error) {
	listing := messaging.Listing{Counts: counts}
	if counts.Visible == 0 {
		return listing, nil
	}
	if counts.Visible > mostPeeked {
		return listing, fmt.Errorf(
			"%s has %d messages, and Artemis could run out of memory showing the bodies of more than %d. "+
				"Use `browse` without --body.", queue, counts.Visible, mostPeeked)
	}
	conn, err := wire.Dial(ctx, a.endpoint)
	if err != nil {
		return listing, err
	}
	defer conn.Close()
	inbox, err := a.subscribe(ctx, conn, queue, "consumer-window-size", "-1")
	if err != nil {
		return listing, err
	}
	for len(listing.Ready) != counts.Visible {
		f, err := a.nextPeeked(ctx, inbox, queue)
		if err != nil {
			break
		}
		listing.Ready = append(listing.Ready, readArtemis(f))
	}
	listing.Moving = len(listing.Ready) < counts.Visible && ctx.Err() == nil && conn.Err() == nil
	if err := conn.Do(inbox.Unsubscribe()); err != nil {
		return listing, fmt.Errorf(
			"%s could not be read to its end: %w. Its first message may be charged an attempt; run this again.", queue, err)
	}
	listing.Visible, listing.Held = len(listing.Ready), len(listing.Ready) > 0
	return listing, ctx.Err()
}

// nextPeeked does not take silence for the end: a deep queue pauses the broker for seconds.
func (a *dialect) nextPeeked(ctx context.Context, inbox *stomp.Inbox, queue string) (*frame.Frame, error) {
	f, err := inbox.Next(ctx, time.Second)
	if !errors.Is(err, stomp.ErrNoMessage) {
		return f, err
	}
	counts, err := a.counts(ctx, queue)
	if err != nil {
		return nil, err
	}
	if counts[0].Visible == 0 { // The rest are on their way, or a worker took them.
		return inbox.Next(ctx, 2*time.Second)
	}
	return inbox.Next(ctx, a.patience)
}
