package main

import (
	"context"
	"fmt"
	"time"

	"github.com/go-stomp/stomp/v3/frame"

	"acklab/internal/driver"
	"acklab/internal/messaging"
	"acklab/internal/shop/order"
	"acklab/internal/stomp"
)

var letterQueue, homeQueue = duelLane.Queue(order.DLQ), duelLane.Queue(order.Orders)

// tenants is how many values the letters' tenant header has. A filtered browse picks one.
const tenants = 10

func letter(number int, tenant string) (messaging.Content, error) {
	return order.New(fmt.Sprint("letter-", number), number, order.Standard).WithHeader("tenant", tenant).
		WithField("tenant", tenant)
}

func (b *broker) makeLetters(ctx context.Context, admin messaging.Broker, count int) error {
	if err := order.Remove(ctx, admin, duelLane.Namespace); err != nil {
		return err
	}
	if err := admin.Provision(ctx, homeQueue); err != nil {
		return err
	}
	if driver.Of(admin).Name != artemis {
		return sendLetters(ctx, admin, count)
	}
	d, err := duelOn(b)
	if err != nil {
		return err
	}
	const atOnce = 20_000 // More would page the queue that they die on.
	for made := 0; made < count; made += atOnce {
		batch := min(atOnce, count-made)
		if err := d.killJMSMessages(ctx, batch); err != nil {
			return err
		}
		if err := awaitCount(ctx, admin, letterQueue, made+batch, 5*time.Minute); err != nil {
			return err
		}
	}
	return nil
}

// killJMSMessages makes letters as an operator has them: from Artemis's JMS client, and moved by the broker.
// The tenant that a browse picks comes last, so that `browser` cannot stop early.
func (d *duel) killJMSMessages(ctx context.Context, count int) error {
	picked := count / tenants
	for _, part := range []struct {
		tenant string
		count  int
	}{{"t1", count - picked}, {"t0", picked}} {
		content, err := letter(1000, part.tenant)
		if err != nil {
			return err
		}
		if _, err := meter(ctx, d.box, d.artemisOn(homeQueue, "producer", part.count,
			"--commit-interval", "1000", "--message", string(content.Body),
			"--properties", `[{"type":"string","key":"tenant","value":"`+part.tenant+`"}]`)); err != nil {
			return err
		}
	}
	endpoint := d.endpoint
	endpoint.ReplyTimeout = 5 * time.Minute
	conn, err := stomp.Dial(ctx, endpoint)
	if err != nil {
		return err
	}
	defer conn.Close()
	kill := frame.New(frame.SEND, frame.Destination, "activemq.management",
		"_AMQ_ResourceName", "queue."+homeQueue, "_AMQ_OperationName", "sendMessagesToDeadLetterAddress")
	kill.Body = []byte(`[""]`)
	return conn.Do(kill)
}

// sendLetters goes straight to the DLQ, since failing each would take longer than what is measured.
func sendLetters(ctx context.Context, admin messaging.Broker, count int) error {
	const atOnce = 10_000
	var waits []func() error
	for i := range count {
		content, err := letter(i, fmt.Sprint("t", i%tenants))
		if err != nil {
			return err
		}
		m := messaging.NewMessage(content)
		waits = append(waits, admin.Send(messaging.Outgoing{Message: m, Queue: letterQueue}))
		if len(waits) < atOnce && i < count-1 {
			continue
		}
		for _, wait := range waits {
			if err := wait(); err != nil {
				return err
			}
		}
		if err := awaitCount(ctx, admin, letterQueue, i+1, time.Minute); err != nil {
			return err
		}
		waits = nil
	}
	return nil
}
