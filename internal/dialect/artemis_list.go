package dialect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"acklab/internal/messaging"
	"acklab/internal/order"
	"acklab/internal/stomp"
)

// listed is one message in a management listing.
type listed struct {
	BrokerID      jsonText `json:"messageID"`
	MessageID     jsonText `json:"labMessageId"`
	BusinessID    jsonText `json:"businessId"`
	Order         jsonText `json:"order"`
	PriorityClass jsonText `json:"priorityClass"`
	OriginalID    jsonText `json:"_AMQ_ORIG_MESSAGE_ID"`
	OriginalQueue jsonText `json:"_AMQ_ORIG_QUEUE"`
	Durable       jsonText `json:"durable"`
	Priority      jsonText `json:"priority"`
}

func storedFrom(rows []listed) []messaging.Stored {
	stored := make([]messaging.Stored, len(rows))
	for i, row := range rows {
		m := messaging.Message{ID: string(cmp.Or(row.MessageID, row.OriginalID, row.BrokerID)), Persistent: row.Durable == "true"}
		m.Priority, _ = strconv.Atoi(string(row.Priority))
		m.Headers = map[string]string{
			order.BusinessID: string(row.BusinessID), order.Name: string(row.Order), order.PriorityClass: string(row.PriorityClass),
		}
		stored[i] = messaging.Stored{Message: m, BrokerID: string(row.BrokerID), From: string(row.OriginalQueue)}
	}
	return stored
}

func (a *artemis) List(ctx context.Context, queue string, depth messaging.Depth) (messaging.Listing, error) {
	counts, err := a.steadyCounts(ctx, queue)
	if errors.Is(err, messaging.ErrCannotManage) && depth != messaging.AllHeaders {
		return a.peek(ctx, queue, messaging.Counts{
			Visible: messaging.Unknown, Scheduled: messaging.Unknown, Delivering: messaging.Unknown, Consumers: messaging.Unknown,
		})
	}
	if err != nil {
		return messaging.Listing{}, err
	}
	if depth == messaging.ReadyBodies {
		return a.peek(ctx, queue, counts[0])
	}
	// A listing misses a message that is between states, so it must agree with the counts on both sides of it.
	listing, before := messaging.Listing{}, counts[0]
	agreed, err := poll(ctx, time.Second, func() (bool, error) {
		if listing, err = a.listOnce(ctx, queue, depth); err != nil {
			return false, err
		}
		agrees := listing.Counts == before && len(listing.Ready) == before.Visible &&
			(depth != messaging.AllHeaders || len(listing.NotReady) == before.Scheduled+before.Delivering)
		before = listing.Counts
		return agrees, nil
	})
	listing.Visible, listing.Moving = len(listing.Ready), !agreed
	return listing, err
}

func (a *artemis) listOnce(ctx context.Context, queue string, depth messaging.Depth) (messaging.Listing, error) {
	var ready, scheduled []listed
	var delivering []struct{ Elements []listed }
	calls := []call{operation("queue."+queue, "listMessagesAsJSON", "").intoEmbedded(&ready)}
	if depth == messaging.AllHeaders {
		calls = append(calls,
			operation("queue."+queue, "listScheduledMessagesAsJSON").intoEmbedded(&scheduled),
			operation("queue."+queue, "listDeliveringMessagesAsJSON").intoEmbedded(&delivering))
	}
	for i := range calls {
		calls[i].slow = true
	}
	if err := a.manage(ctx, calls...); err != nil {
		return messaging.Listing{}, err
	}
	counts, err := a.counts(ctx, queue)
	if err != nil {
		return messaging.Listing{}, err
	}
	for _, consumer := range delivering {
		scheduled = append(scheduled, consumer.Elements...)
	}
	return messaging.Listing{Counts: counts[0], Ready: storedFrom(ready), NotReady: storedFrom(scheduled)}, nil
}

// peek takes every ready message and gives them all back uncounted. It is the
// only way to bodies: Artemis ignores browser:true, and consumes.
func (a *artemis) peek(ctx context.Context, queue string, counts messaging.Counts) (messaging.Listing, error) {
	listing := messaging.Listing{Counts: counts}
	if counts.Visible == 0 {
		return listing, nil
	}
	conn, err := stomp.Dial(ctx, a.endpoint)
	if err != nil {
		return listing, err
	}
	defer conn.Close()
	inbox, err := subscribeToQueue(conn, queue, "consumer-window-size", "-1")
	if err != nil {
		return listing, err
	}
	quiet := 2 * time.Second // A worker took the rest.
	if counts.Visible == messaging.Unknown {
		quiet = 500 * time.Millisecond // Only silence marks the end.
	}
	for err == nil && len(listing.Ready) != counts.Visible {
		f, nextErr := inbox.Next(ctx, quiet)
		if err = nextErr; err == nil {
			listing.Ready = append(listing.Ready, readArtemis(f))
		}
	}
	if err := conn.Do(inbox.Unsubscribe()); err != nil {
		return listing, fmt.Errorf("%s could not be read to its end: %w. Its first message may be charged an attempt; run this again.", queue, err)
	}
	listing.Visible, listing.Held = len(listing.Ready), len(listing.Ready) > 0
	return listing, ctx.Err()
}
