package artemis

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"acklab/internal/messaging"
	"acklab/internal/messaging/wire"
)

func (a *dialect) queueNames(ctx context.Context, keep func(queue string) bool) ([]string, error) {
	var names, subscriptions []string
	plain, bound := operation("broker", "getQueueNames", "ANYCAST"), operation("broker", "getQueueNames", "MULTICAST")
	plain.result, bound.result = &names, &subscriptions
	err := a.manage(ctx, plain, bound)
	return slices.DeleteFunc(append(names, subscriptions...), func(name string) bool { return !keep(name) }), err
}

func (a *dialect) Queues(ctx context.Context, keep func(queue string) bool) (map[string]messaging.Counts, error) {
	for try := 1; ; try++ {
		names, err := a.queueNames(ctx, func(name string) bool { return !isHidden(name) && keep(name) })
		if err != nil {
			return nil, err
		}
		counts, err := a.steadyCounts(ctx, names...)
		if isMissingQueue(err) && try < 5 {
			continue // Somebody removed one meanwhile.
		}
		byName := map[string]messaging.Counts{}
		for i, count := range counts {
			byName[names[i]] = count
		}
		return byName, err
	}
}

func (a *dialect) counts(ctx context.Context, queues ...string) ([]messaging.Counts, error) {
	counts := make([]messaging.Counts, len(queues))
	var calls []call
	for i, queue := range queues {
		calls = append(calls,
			attribute(queue, "MessageCount", &counts[i].Visible), attribute(queue, "ScheduledCount", &counts[i].Scheduled),
			attribute(queue, "DeliveringCount", &counts[i].Delivering), attribute(queue, "ConsumerCount", &counts[i].Consumers))
	}
	if err := a.manage(ctx, calls...); err != nil {
		return nil, err
	}
	for i, count := range counts {
		counts[i].Visible = max(0, count.Visible-count.Scheduled-count.Delivering)
	}
	return counts, nil
}

// steadyCounts reads until two readings agree: one alone is wrong while a message
// moves between states. A busy queue never agrees, and gets its latest reading.
func (a *dialect) steadyCounts(ctx context.Context, queues ...string) ([]messaging.Counts, error) {
	var latest []messaging.Counts
	_, err := wire.Poll(ctx, 200*time.Millisecond, func() (bool, error) {
		previous := latest
		var err error
		latest, err = a.counts(ctx, queues...)
		return slices.Equal(previous, latest), err
	})
	return latest, err
}

func (a *dialect) Stats(ctx context.Context, queue string) (messaging.Stats, error) {
	var stats messaging.Stats
	var settings addressSettings
	address := addressOf(queue)
	if a.endpoint.AnyMessage {
		address = cmp.Or(a.describeOnce(ctx, queue).Address, address)
	}
	if err := a.manage(ctx,
		attribute(queue, "MessagesAdded", &stats.Added), attribute(queue, "Durable", &stats.Durable),
		attribute(queue, "Paused", &stats.Paused), readSettings(address, &settings),
	); err != nil {
		return stats, err
	}
	stats.DeadLetterAddress, stats.ExpiryAddress, stats.Policy = settings.DeadLetterAddress, settings.ExpiryAddress,
		settings.policy()
	counts, err := a.steadyCounts(ctx, queue)
	if err == nil {
		stats.Counts = counts[0]
	}
	return stats, err
}

func (a *dialect) AwaitRedelivery(ctx context.Context, queue string) error {
	err := wire.AwaitReturns(ctx, a, queue)
	if errors.Is(err, messaging.ErrCannotManage) {
		time.Sleep(redeliveryPause)
		return nil
	}
	return err
}
