package xa

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"math"
	"time"

	"acklab/internal/event"
	"acklab/internal/messaging"
	"acklab/internal/shop/order"
	"acklab/internal/station/scenario"
)

// Rate times one worker on so many orders with each way of committing, and calls progress for each delivery.
// Its orders must mix with nobody's, so it uses a namespace of its own, and removes that.
func (w JavaWorker) Rate(ctx context.Context, count int, progress func()) (err error) {
	if w.Lane.Namespace, err = order.NewNamespace(w.Lane.Namespace.Prefix(), "xa-rate-"+rand.Text()[:6]); err != nil {
		return err
	}
	defer func() {
		_, clearErr := scenario.Clear(context.WithoutCancel(ctx), w.Broker, w.Home, w.Lane.Namespace, true)
		err = errors.Join(err, clearErr)
	}()
	if err := scenario.Prepare(ctx, w.Broker, w.Home, w.Lane); err != nil {
		return err
	}
	emit := w.Emit
	w.Say = func(string, ...any) {} // Its notes would name a namespace that is about to go.
	w.Emit = func(e event.Event) {
		if e.Is(event.Receive{}) {
			progress()
		}
	}
	for _, commit := range []Commit{Separate, Global} {
		took, err := w.time(ctx, commit, count)
		if err != nil {
			return err
		}
		emit(event.Of(event.CommitRate{
			Commit: string(commit), Orders: count, Duration: took, PerSecond: int(math.Round(float64(count) / took.Seconds())),
		}))
	}
	return nil
}

// RateDeliveries is how many deliveries Rate makes for that count: an untimed round first warms up each JVM.
func RateDeliveries(count int) int { return 4 * count }

func (w JavaWorker) time(ctx context.Context, commit Commit, count int) (time.Duration, error) {
	if err := w.Produce(ctx, scenario.ProduceOptions{Count: 2 * count, Priority: messaging.DefaultPriority}); err != nil {
		return 0, err
	}
	seen, err := w.run(ctx, Consumer{Count: count, Timeout: 10 * time.Second}, "", string(commit),
		string(commit), "ledger")
	if err == nil && (seen.received != 2*count || len(seen.charges) < seen.received) {
		err = fmt.Errorf("Not all of the %d orders were charged, so there is no rate. Run `lab doctor` to check the broker.",
			2*count)
	}
	return seen.took, err
}
