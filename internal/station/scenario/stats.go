package scenario

import (
	"cmp"
	"context"
	"errors"

	"acklab/internal/event"
	"acklab/internal/messaging"
	"acklab/internal/shop/order"
)

// Stats prints how the broker runs one of the lane's queues.
func (r LaneRun) Stats(ctx context.Context, target order.Target) error {
	if err := r.checkTarget(ctx, target); err != nil {
		return err
	}
	queue := r.Lane.Queue(target)
	stats, err := r.Broker.Stats(ctx, queue)
	if err == nil {
		r.Emit(event.Of(event.Stats{
			Queue: queue, MessageCount: stats.Total(), ConsumerCount: stats.Consumers, DeliveringCount: stats.Delivering,
			ScheduledCount: stats.Scheduled, MessagesAdded: stats.Added, Durable: stats.Durable, Paused: stats.Paused,
			DeadLetterAddress: cmp.Or(stats.DeadLetterAddress, "none"), ExpiryAddress: cmp.Or(stats.ExpiryAddress, "none"),
		}))
	}
	return err
}

func statsOrUnknown(ctx context.Context, admin messaging.Admin, queue string) (messaging.Stats, error) {
	stats, err := admin.Stats(ctx, queue)
	if errors.Is(err, messaging.ErrCannotManage) {
		stats.Visible, err = messaging.Unknown, nil
	}
	return stats, err
}
