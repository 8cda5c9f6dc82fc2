package artemis

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"math"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/google/uuid"

	"acklab/internal/messaging"
	"acklab/internal/messaging/wire"
)

// queueRow is one queue in the answer to listQueues, which gives every value as a string.
type queueRow struct {
	Name, Address, RoutingType string
	Filter, LastValueKey       string

	MessageCount, ScheduledCount, DeliveringCount, ConsumerCount int `json:",string"`
	MessagesAdded, MessagesKilled, RingSize                      int `json:",string"`

	Enabled, Durable, Temporary, AutoDelete, LastValue, PurgeOnNoConsumers bool `json:",string"`
}

// listQueues describes, with one request, the queues whose names pass a comparison with a text.
func (a *dialect) listQueues(ctx context.Context, comparison, text string) ([]queueRow, error) {
	var answer struct{ Data []queueRow }
	filter, _ := json.Marshal(map[string]string{"field": "name", "operation": comparison, "value": text})
	var err error
	for range 5 { // The listing trips over a queue that is being removed.
		err = a.manage(ctx, operation("broker", "listQueues", string(filter), 1, math.MaxInt32).intoEmbedded(&answer))
		if !isAnswer(err) {
			break
		}
	}
	return answer.Data, err
}

func (a *dialect) describe(ctx context.Context, queue string) (queueRow, error) {
	rows, err := a.listQueues(ctx, "EQUALS", queue)
	at := slices.IndexFunc(rows, func(row queueRow) bool { return row.Name == queue })
	if at < 0 {
		return queueRow{}, cmp.Or[error](err, managementError{"listQueues", "Cannot find resource queue." + queue})
	}
	return rows[at], nil
}

// describeOnce is for what does not change: a queue's address and its filter.
func (a *dialect) describeOnce(ctx context.Context, queue string) queueRow {
	if _, asked := a.described[queue]; !asked {
		a.described[queue], _ = a.describe(ctx, queue) // One that is gone, or not ours to see, has neither.
	}
	return a.described[queue]
}

// isHidden is true of lab's staging queues, of Artemis's own, and of temporary ones, which it names with a UUID.
func isHidden(queue string) bool {
	return isStaging(queue) || strings.HasPrefix(queue, "$.artemis.internal.") || strings.HasPrefix(queue, "$sys.") ||
		(strings.Count(queue, "-") == 4 && uuid.Validate(queue) == nil)
}

// census counts the queues under a prefix.
func (a *dialect) census(ctx context.Context, prefix string) (map[string]messaging.Counts, error) {
	rows, err := a.listQueues(ctx, "CONTAINS", prefix)
	queues := map[string]messaging.Counts{}
	for _, row := range rows {
		if strings.HasPrefix(row.Name, prefix) && !isHidden(row.Name) {
			queues[row.Name] = messaging.Counts{
				Visible:   max(0, row.MessageCount-row.ScheduledCount-row.DeliveringCount),
				Scheduled: row.ScheduledCount, Delivering: row.DeliveringCount, Consumers: row.ConsumerCount,
			}
		}
	}
	return queues, err
}

// QueuesUnder reads until two readings agree, as steadyCounts does.
func (a *dialect) QueuesUnder(ctx context.Context, prefix string) (map[string]messaging.Counts, error) {
	var latest map[string]messaging.Counts
	_, err := wire.Poll(ctx, 200*time.Millisecond, func() (bool, error) {
		previous := latest
		var err error
		latest, err = a.census(ctx, prefix)
		return maps.Equal(previous, latest), err
	})
	return latest, err
}

// commonPrefix is the longest start that the names share.
func commonPrefix(names []string) string {
	if len(names) == 0 {
		return ""
	}
	prefix := names[0]
	for _, name := range names {
		for !strings.HasPrefix(name, prefix) {
			_, last := utf8.DecodeLastRuneInString(prefix)
			prefix = prefix[:len(prefix)-last]
		}
	}
	return prefix
}
