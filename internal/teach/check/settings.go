package check

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"acklab/internal/crashtest"
	"acklab/internal/event"
	"acklab/internal/messaging"
	"acklab/internal/shop/evidence"
	"acklab/internal/shop/order"
)

// The exercises' promises state these limits.
const (
	quoteLife    = 2 * time.Second
	outage       = 1500 * time.Millisecond
	mostAttempts = 5
	firstRetry   = 250 * time.Millisecond
	longestWait  = 2 * time.Second
)

// brokerCrash is the one point of persistence, and it is the broker that dies there: a sender's crash changes nothing.
var brokerCrash = []event.Point{{Point: "broker-after-send", Order: "order-1"}}

func playPersistence(ctx context.Context, t *trial) error {
	result, err := t.student(ctx, "exercise persistence")
	if err != nil {
		return err
	}
	if t.Trial == crashtest.Crash {
		return t.crashTheBroker(ctx)
	}
	t.points = brokerCrash
	sent := eventsOf[event.Send](result)
	if len(sent) != 2 {
		return crashtest.Found(crashtest.Settings, 0,
			"Your code ended the process before the messages were sent. Just return the options.")
	}
	return t.judgeOptions(ctx, sent[0], sent[1])
}

func (t *trial) judgeOptions(ctx context.Context, ordered, quote event.Send) error {
	lifetime := quote.TimeToLive
	switch {
	case ordered.Expires != "":
		return crashtest.Found(crashtest.Settings, 2,
			"The order has a time to live, so it will expire unshipped if no worker comes in time.")
	case lifetime == 0:
		return crashtest.Found(crashtest.Settings, 2, "The quote never expires, so a customer can get a stale price.")
	case lifetime > quoteLife:
		return crashtest.Found(crashtest.Settings, 2, "The quote can still be delivered after its %v are over.", quoteLife)
	case lifetime < quoteLife:
		return crashtest.Found(crashtest.Settings, 2, "The quote expires after %v, before its %v are over.",
			lifetime, quoteLife)
	case quote.Persistent == nil:
		return crashtest.Found(crashtest.Settings, 2,
			"The quote is written to disk, although it will be stale before a broker could restart.")
	case priorityOf(quote) <= priorityOf(ordered):
		return crashtest.Found(crashtest.Settings, 0, "The quote waits behind the order. Give it the higher priority.")
	}
	return t.prepare(ctx, "s05 browse --target expiry --wait-for 1 --timeout 1m")
}

func priorityOf(sent event.Send) int { return *cmp.Or(sent.Priority, new(messaging.DefaultPriority)) }

func (t *trial) crashTheBroker(ctx context.Context) error {
	if err := t.prepare(ctx, "broker stop --crash"); err != nil {
		return err
	}
	if err := t.Box.StartBroker(ctx); err != nil {
		return err
	}
	story, err := t.Story(ctx, theOrder)
	if err == nil && story.State != evidence.Pending {
		return &crashtest.Finding{
			Problem: crashtest.Lost, Hint: 1, About: theOrder,
			Text: "The order was lost when the broker crashed: it was only in memory.",
		}
	}
	return err
}

func playOutage(ctx context.Context, t *trial) error {
	if _, err := t.student(ctx, "exercise redelivery-delay"); err != nil {
		return err
	}
	return t.sitOutOutage(ctx)
}

// sitOutOutage puts the lab's own worker through it, under the policy that the answer has set.
func (t *trial) sitOutOutage(ctx context.Context) error {
	neededAttempts, allowed, err := t.judgeLimits(ctx)
	id := crashtest.NewPlanner(t.seed).Stem
	if err == nil {
		err = t.prepare(ctx, "s05 produce --id "+id)
	}
	if err == nil {
		err = t.work(ctx, order.Orders, func(start int) string {
			if start == 0 {
				// Counted, not timed: on a slow machine fewer attempts would fail, and a crash's point might never come.
				return fmt.Sprint("s05 consume --drain --fail-first ", neededAttempts-1)
			}
			return "s05 consume --drain --fail-until " + t.firstDelivery.Add(outage).UTC().Format(time.RFC3339Nano)
		})
	}
	if err != nil {
		return err
	}
	story, err := t.Story(ctx, id)
	switch {
	case err != nil:
		return err
	case t.Trial == crashtest.Clean && story.State != evidence.Done:
		return &crashtest.Finding{Problem: crashtest.Dead, Hint: 2, About: id,
			Text: fmt.Sprintf("%s's %d attempts are all spent before the outage of %v is over.", story.Name, allowed, outage)}
	case story.State != evidence.Done:
		return &crashtest.Finding{Problem: crashtest.Dead, Hint: 1, About: id,
			Text: story.Name +
				" needs its last attempt to outlast the outage, so one crash sends it to the DLQ. Keep an attempt spare."}
	default:
		return nil
	}
}

// judgeLimits reads the policy back from the broker.
// It returns the first attempt after the outage, and the last allowed.
func (t *trial) judgeLimits(ctx context.Context) (needed, allowed int, err error) {
	stats, err := t.Broker.Stats(ctx, t.Lane.Queue(order.Orders))
	switch rules := stats.Policy; {
	case err != nil:
		return 0, 0, err
	case rules.MaxAttempts <= 0 || rules.MaxAttempts > mostAttempts:
		return 0, 0, crashtest.Found(crashtest.Settings, 2,
			"The policy uses more than %d attempts, so a poison order would be retried too often.", mostAttempts)
	case rules.DelayAfter(1) > firstRetry:
		return 0, 0, crashtest.Found(crashtest.Settings, 2,
			"The first retry comes after %v, so a mere blip holds an order up for more than %v.",
			rules.DelayAfter(1), firstRetry)
	case rules.DelayAfter(rules.MaxAttempts-1) > longestWait:
		return 0, 0, crashtest.Found(crashtest.Settings, 2,
			"The last wait is %v, and none may exceed %v. Set the maximum delay.",
			rules.DelayAfter(rules.MaxAttempts-1), longestWait)
	}
	needed = 1
	for at := time.Duration(0); at < outage && needed <= mostAttempts; needed++ {
		at += stats.Policy.DelayAfter(needed)
	}
	return needed, stats.Policy.MaxAttempts, nil
}
