package artemis

import (
	"cmp"
	"context"
	"errors"

	"acklab/internal/amqp"
	"acklab/internal/messaging"
	"acklab/internal/messaging/wire"
)

// amqpConsumer is the dialect on a port with no STOMP. As there, each delivery has a link of its own.
type amqpConsumer struct {
	*dialect
	held map[*messaging.Delivery]amqpHold
}

type amqpHold struct {
	link     *amqp.Receiver
	delivery amqp.Delivery
}

func (c *amqpConsumer) Receive(ctx context.Context, options messaging.ReceiveOptions) (*messaging.Delivery, error) {
	var address string
	if err := c.manage(ctx, attribute(options.Queue, "Address", &address)); err != nil {
		return nil, err
	}
	link, err := c.amqp.NewReceiver(ctx, amqp.Source{Queue: address + "::" + options.Queue})
	if err != nil {
		return nil, wire.CannotRead(options.Queue, err)
	}
	link.Grant(1)
	delivery, err := link.Next(ctx, options.Timeout)
	if errors.Is(err, amqp.ErrSilence) || (err != nil && ctx.Err() != nil) {
		return nil, cmp.Or(c.giveUp(link), ctx.Err(), messaging.ErrTimeout)
	} else if err != nil {
		return nil, wire.CannotRead(options.Queue, err)
	}
	m, _ := amqp.DecodeMessage(delivery.Payload) // A body that cannot be read can still be consumed.
	d := &messaging.Delivery{
		Stored: readMessage(m).Stored, Queue: options.Queue,
		Redelivered: m.DeliveryCount > 0, Attempt: int(m.DeliveryCount) + 1,
	}
	c.held[d] = amqpHold{link, delivery}
	return d, nil
}

// giveUp returns a message that was on its way, uncounted.
func (c *amqpConsumer) giveUp(link *amqp.Receiver) error {
	ctx := context.Background()
	late, err := link.Drain(ctx)
	if err != nil || !late {
		return cmp.Or(err, link.Close())
	}
	delivery, err := link.Next(ctx, 0)
	link.Release(delivery)
	return cmp.Or(err, link.Close(), messaging.ErrLate)
}

func (c *amqpConsumer) Commit(deliveries []*messaging.Delivery) error {
	if err := c.beginAMQP(); err != nil {
		return err
	}
	for _, d := range deliveries {
		c.held[d].link.Accept(c.held[d].delivery, c.transaction)
	}
	if err := c.endTransaction(true); err != nil {
		return err
	}
	return c.letGo(deliveries, func(*amqp.Receiver, amqp.Delivery) {})
}

func (c *amqpConsumer) Rollback(deliveries []*messaging.Delivery) error {
	if err := c.endTransaction(false); err != nil || len(deliveries) == 0 {
		return err
	}
	if err := c.letGo(deliveries, (*amqp.Receiver).Fail); err != nil {
		return err
	}
	return c.awaitRequeue(context.Background(), deliveries[0].Queue, len(c.held))
}

func (c *amqpConsumer) Release(deliveries []*messaging.Delivery) error {
	return c.letGo(deliveries, (*amqp.Receiver).Release)
}

// letGo takes the closing of each link for the broker's confirmation.
func (c *amqpConsumer) letGo(deliveries []*messaging.Delivery, settle func(*amqp.Receiver, amqp.Delivery)) error {
	for _, d := range deliveries {
		hold := c.held[d]
		delete(c.held, d)
		settle(hold.link, hold.delivery)
		if err := hold.link.Close(); err != nil {
			return err
		}
	}
	return nil
}
