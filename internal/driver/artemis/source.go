package artemis

import (
	"context"

	"acklab/internal/messaging"
)

// source is a queue that is being scanned, as it was at the start.
type source struct {
	*dialect
	queue     string
	row       queueRow
	settings  limits
	size      int // in bytes, as stored
	globalMax int // the bytes that the broker keeps in memory, at most
	// isPaging also means that Visible may be too low: Artemis can take the last acknowledgements of one spell of
	// paging off the count of the next.
	isPaging    bool
	mayHaveMore bool // a browse stopped at that count
	messaging.Counts
}

func (a *dialect) openSource(ctx context.Context, queue string) (*source, error) {
	row, err := a.describe(ctx, queue)
	if err != nil {
		return nil, err
	}
	counts, err := a.steadyCounts(ctx, queue)
	if err != nil {
		return nil, err
	}
	s := &source{dialect: a, queue: queue, row: row, settings: defaultLimits, Counts: counts[0]}
	return s, a.manage(ctx, readSettings(row.Address, &s.settings), attribute(queue, "PersistentSize", &s.size),
		brokerAttribute("GlobalMaxSize", &s.globalMax), addressAttribute(row.Address, "Paging", &s.isPaging))
}

// activity shows what other clients do on a queue.
type activity struct{ departed, delivering, consumers int }

func (s *source) activity(ctx context.Context) (now activity, err error) {
	var acknowledged, expired, killed int
	err = s.manage(ctx, attribute(s.queue, "MessagesAcknowledged", &acknowledged),
		attribute(s.queue, "MessagesExpired", &expired),
		attribute(s.queue, "MessagesKilled", &killed), attribute(s.queue, "DeliveringCount", &now.delivering),
		attribute(s.queue, "ConsumerCount", &now.consumers))
	now.departed = acknowledged + expired + killed
	return now, err
}
