package check

import (
	"context"
	"fmt"
	"time"

	"acklab/internal/event"
	"acklab/internal/evidence"
	"acklab/internal/messaging"
	"acklab/internal/order"
	"acklab/internal/scenario"
)

// These limits are also in the exercises' comments and worksheets.
const (
	quoteLife    = 2 * time.Second
	outage       = 1500 * time.Millisecond
	mostAttempts = 5
	firstRetry   = 250 * time.Millisecond
	longestWait  = 2 * time.Second
)

// playPersistence has one point, and it is the broker that dies there: a sender's crash changes nothing.
func playPersistence(ctx context.Context, t *trial) error {
	began := time.Now()
	result, err := t.student(ctx, "exercise persistence")
	if err != nil {
		return err
	}
	if t.Trial == Crash {
		return t.crashTheBroker(ctx)
	}
	t.points = []event.Event{event.New("POINT", "point", "broker-after-send", order.Name, "order-1")}
	sent := result.Named("SEND")
	if len(sent) != 2 {
		return found(0, nil, "Your code ended the process before the messages were sent. Just return the options.")
	}
	expires, _ := time.Parse(time.RFC3339, sent[1].Get("expires"))
	switch {
	case sent[0].Get("expires") != "":
		return found(2, nil, "The order has a time to live, so it will expire unshipped if no worker comes in time.")
	case expires.IsZero():
		return found(2, nil, "The quote never expires, so a customer can get a stale price.")
	case expires.Sub(sent[1].Time) > quoteLife:
		return found(2, nil, "The quote can still be delivered after its %v are over.", quoteLife)
	case expires.Sub(began) < quoteLife/2:
		return found(2, nil, "The quote expires long before its %v are over.", quoteLife)
	case sent[1].Get("persistent") != "false":
		return found(2, nil, "The quote is written to disk, although it will be stale before a broker could restart.")
	case priorityOf(sent[1]) <= priorityOf(sent[0]):
		return found(0, nil, "The quote waits behind the order. Give it the higher priority.")
	}
	return t.prepare(ctx, "s05 browse --target expiry --wait-for 1 --timeout 1m")
}

func priorityOf(sent event.Event) string { // One digit, so it compares as text.
	if priority, given := sent.Lookup("priority"); given {
		return priority
	}
	return fmt.Sprint(messaging.DefaultPriority)
}

func (t *trial) crashTheBroker(ctx context.Context) error {
	if err := t.prepare(ctx, "broker stop --crash"); err != nil {
		return err
	}
	if err := t.box.StartBroker(ctx); err != nil {
		return err
	}
	seen, err := t.observe(ctx)
	if err != nil {
		return err
	}
	return seen.each(func(o *evidence.Order) error {
		if o.BusinessID == scenario.TheOrder && o.State != evidence.Pending {
			return found(1, o, "The order was lost when the broker crashed: it was only in memory.")
		}
		return nil
	})
}

func playOutage(ctx context.Context, t *trial) error {
	if _, err := t.student(ctx, "exercise redelivery-delay"); err != nil {
		return err
	}
	queue := t.lane().Queue(order.Orders)
	neededAttempts, allowed, err := t.judgeLimits(ctx, queue)
	if err == nil {
		err = t.prepare(ctx, "s05 produce --id job")
	}
	if err != nil {
		return err
	}
	seen, err := t.work(ctx, queue, func(_ bool, since time.Duration) string {
		return fmt.Sprint("s05 consume --drain --fail-for ", max(0, outage-since).Milliseconds())
	})
	if err != nil {
		return err
	}
	// The sums count too: a slow machine stretches the waits, and would let a short policy through.
	return seen.each(func(o *evidence.Order) error {
		switch {
		case t.Trial == Clean && (o.State != evidence.Done || neededAttempts > allowed):
			return found(2, o, "%s's %d attempts are all spent before the outage of %v is over.", o.Name, allowed, outage)
		case o.State != evidence.Done || (t.Where.Get("point") == string(messaging.AfterWork) && neededAttempts == allowed):
			return found(1, o, "%s needs its last attempt to outlast the outage, so one crash sends it to the DLQ. Keep an attempt spare.", o.Name)
		default:
			return nil
		}
	})
}

// judgeLimits reads the policy back from the broker. It returns the first attempt after the outage, and the last allowed.
func (t *trial) judgeLimits(ctx context.Context, queue string) (needed, allowed int, err error) {
	broker, err := t.connect(ctx)
	if err != nil {
		return 0, 0, err
	}
	defer broker.Close()
	stats, err := broker.Stats(ctx, queue)
	switch rules := stats.Policy; {
	case err != nil:
		return 0, 0, err
	case rules.MaxAttempts <= 0 || rules.MaxAttempts > mostAttempts:
		return 0, 0, found(2, nil, "The policy uses more than %d attempts, so a poison order would be retried too often.", mostAttempts)
	case rules.DelayAfter(1) > firstRetry:
		return 0, 0, found(2, nil, "The first retry comes after %v, so a mere blip holds an order up for more than %v.", rules.DelayAfter(1), firstRetry)
	case rules.DelayAfter(rules.MaxAttempts-1) > longestWait:
		return 0, 0, found(2, nil, "The last wait is %v, and none may exceed %v. Set MaxDelay.", rules.DelayAfter(rules.MaxAttempts-1), longestWait)
	}
	needed = 1
	for at := time.Duration(0); at < outage && needed <= mostAttempts; needed++ {
		at += stats.Policy.DelayAfter(needed)
	}
	return needed, stats.Policy.MaxAttempts, nil
}
