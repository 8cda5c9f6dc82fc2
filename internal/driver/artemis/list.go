package artemis

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-stomp/stomp/v3/frame"

	"acklab/internal/messaging"
	"acklab/internal/messaging/wire"
	"acklab/internal/stomp"
)

// listed is one message in a management listing: its properties, among Artemis's own fields.
type listed map[string]jsonText

// listingFields are those of Artemis's own.
var listingFields = []string{
	"address", "messageID", "type", "priority", "durable", "expiration", "timestamp", "userID",
}

func (row listed) stored() messaging.Stored {
	m := messaging.Message{
		ID:         string(cmp.Or(row[stomp.HeaderMessageID], row[originalID], row["messageID"])),
		Persistent: row["durable"] == "true",
	}
	m.Priority, _ = strconv.Atoi(string(row["priority"]))
	m.Headers = map[string]string{}
	for key, value := range row {
		if wire.IsSendersOwn(key) && !slices.Contains(listingFields, key) {
			m.Headers[key] = string(value)
		}
	}
	if group := row[wire.ArtemisGroup]; group != "" {
		m.Headers[messaging.GroupHeader] = string(group)
	}
	return messaging.Stored{Message: m, BrokerID: string(row["messageID"]), From: origin(string(row[originalQueue]))}
}

// storedJSON keeps only the converted message, since a deep queue's rows would take several times the memory.
type storedJSON struct{ messaging.Stored }

func (s *storedJSON) UnmarshalJSON(data []byte) error {
	var row listed
	err := json.Unmarshal(data, &row)
	s.Stored = row.stored()
	return err
}

func storedFrom(rows []storedJSON) []messaging.Stored {
	stored := make([]messaging.Stored, len(rows))
	for i, row := range rows {
		stored[i] = row.Stored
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

// sliceSize keeps one reply within the broker's heap: 200,000 messages at once left a 1 GB Artemis unresponsive.
const sliceSize = 50_000

// sliceFilter picks one part of the messages that pass the tests. Artemis's listing has no offset, but a timestamp can
// deal a message to a part: by a prime first, or a producer with a steady beat would fill just one.
func sliceFilter(part, parts int, tests ...string) string {
	if parts > 1 {
		tests = slices.Concat([]string{fmt.Sprintf("AMQTimestamp %% 1009 %% %d = %d", parts, part)}, tests)
	}
	return strings.Join(tests, " AND ")
}

// listReady lists a deep queue in slices.
func (a *dialect) listReady(ctx context.Context, queue string, expected int) ([]storedJSON, error) {
	parts := max(1, (expected+sliceSize-1)/sliceSize)
	var ready []storedJSON
	for part := range parts {
		var slice []storedJSON
		list := operation("queue."+queue, "listMessagesAsJSON", sliceFilter(part, parts)).intoEmbedded(&slice)
		list.slow = true
		if err := a.manage(ctx, list); err != nil {
			return nil, err
		}
		ready = append(ready, slice...)
	}
	if parts > 1 { // By priority, then by arrival. The IDs are numbers.
		slices.SortFunc(ready, func(x, y storedJSON) int {
			return cmp.Or(cmp.Compare(y.Priority, x.Priority), len(x.BrokerID)-len(y.BrokerID),
				cmp.Compare(x.BrokerID, y.BrokerID))
		})
	}
	return ready, nil
}

func (a *dialect) listOnce(
	ctx context.Context, queue string, depth messaging.Depth, expected messaging.Counts,
) (messaging.Listing, error) {
	ready, err := a.listReady(ctx, queue, expected.Visible)
	if err != nil {
		return messaging.Listing{}, err
	}
	if depth != messaging.AllHeaders {
		expected = messaging.Counts{}
	}
	listing, err := a.listNotReady(ctx, queue, expected)
	listing.Ready = storedFrom(ready)
	return listing, err
}

// listNotReady ends with the queue's counts.
func (a *dialect) listNotReady(
	ctx context.Context, queue string, expected messaging.Counts,
) (messaging.Listing, error) {
	var scheduled []storedJSON
	var delivering []struct{ Elements []storedJSON }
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
		if _, answered := errors.AsType[managementError](err); err != nil && (!answered || isMissingQueue(err)) {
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
			row := listed{}
			for name, value := range properties {
				row[name] = jsonText(value)
			}
			held = append(held, row.stored())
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
	inbox, err := subscribeToQueue(conn, queue, "consumer-window-size", "-1")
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
