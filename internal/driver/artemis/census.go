package artemis

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"math"
	"strings"
	"time"
	"unicode/utf8"

	"acklab/internal/broker/policy"
	"acklab/internal/messaging"
	"acklab/internal/messaging/wire"
)

// queueRow is one queue in the answer to listQueues, which gives numbers as strings.
type queueRow struct {
	Name, RoutingType string
	MessageCount      int `json:",string"`
	ScheduledCount    int `json:",string"`
	DeliveringCount   int `json:",string"`
	ConsumerCount     int `json:",string"`
}

// listQueues describes, with one request, the queues whose names hold a text.
func (a *dialect) listQueues(ctx context.Context, text string) ([]queueRow, error) {
	var answer struct{ Data []queueRow }
	filter, _ := json.Marshal(map[string]string{"field": "name", "operation": "CONTAINS", "value": text})
	var err error
	for range 5 { // The listing trips over a queue that is being removed.
		err = a.manage(ctx, operation("broker", "listQueues", string(filter), 1, math.MaxInt32).intoEmbedded(&answer))
		if _, failed := errors.AsType[managementError](err); !failed {
			break
		}
	}
	return answer.Data, err
}

// census counts the queues under a prefix.
func (a *dialect) census(ctx context.Context, prefix string) (map[string]messaging.Counts, error) {
	rows, err := a.listQueues(ctx, prefix)
	queues := map[string]messaging.Counts{}
	for _, row := range rows {
		if strings.HasPrefix(row.Name, prefix) && !isStaging(row.Name) &&
			(row.RoutingType == "ANYCAST" || policy.ErrorTopicOf(row.Name) != "") {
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
