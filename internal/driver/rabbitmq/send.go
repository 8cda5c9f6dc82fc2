package rabbitmq

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"

	"acklab/internal/messaging"
	"acklab/internal/platform/exit"
)

// Send publishes an order along the route, and has its confirm when it returns.
func (b *Broker) Send(out messaging.Outgoing) (wait func() error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	err := b.publish(ctx, out.Message)
	return func() error { return err }
}

func (b *Broker) publish(ctx context.Context, m messaging.Message) error {
	publishing, err := publishingOf(m)
	if err == nil {
		err = b.supplyRoute(ctx)
	}
	if err != nil {
		return err
	}
	expected := b.witness.expect(m.Subject(), publishing.MessageId)
	isRouted, err := b.publishConfirmed(ctx, publishing)
	switch {
	case err != nil:
		return err
	case isRouted:
		b.firstOrder = cmp.Or(b.firstOrder, expected.BusinessID)
	case b.firstOrder != "": // The worker's queue or exchange has gone, and its producer's message would be lost too.
		b.witness.noteUnrouted(expected)
	default:
		return exit.Errorf(exit.Usage, "No queue took an order that was published to the exchange %q with the "+
			"routing key %q. Make --exchange and --routing-key match the worker's binding of %s.",
			b.Route.Exchange, b.Route.Key, b.Queue)
	}
	return nil
}

// publishConfirmed relies on the return of a mandatory message coming before its confirm.
func (b *Broker) publishConfirmed(ctx context.Context, publishing amqp.Publishing) (isRouted bool, err error) {
	err = b.ask(func(channel *amqp.Channel) error {
		if channel != b.confirming {
			if err := channel.Confirm(false); err != nil {
				return err
			}
			b.confirming, b.returns = channel, channel.NotifyReturn(make(chan amqp.Return, 1))
		}
		if b.Route.Exchange != "" {
			if err := channel.ExchangeDeclarePassive(b.Route.Exchange, "", false, false, false, false, nil); err != nil {
				return err
			}
		}
		const mandatory, immediate = true, false
		confirm, err := channel.PublishWithDeferredConfirm(b.Route.Exchange, b.Route.Key, mandatory, immediate, publishing)
		if err != nil {
			return err
		}
		if taken, err := confirm.WaitContext(ctx); err != nil || !taken {
			return errors.New("an order was not confirmed, as when a queue is full, or the broker lacks disk or memory")
		}
		select {
		case <-b.returns:
		default:
			isRouted = true
		}
		return nil
	})
	if isRefusal(err, amqp.NotFound) {
		return false, nil
	}
	return isRouted, err
}

// supplyRoute binds the orders' queue to the route, unless the worker has bound it to anything.
func (b *Broker) supplyRoute(ctx context.Context) error {
	queues, err := b.listQueues(ctx)
	if orders, exists := queues[b.Queue]; !exists || err != nil || b.Route.Exchange == "" || len(orders.exchanges) > 0 {
		return err
	}
	if err := b.supplyExchange(b.Route.Exchange); err != nil {
		return err
	}
	return b.bind(resource{b.Queue, b.Route.Exchange, b.Route.Key})
}

// publishingOf also gives a header that is named like a property of AMQP's to that property.
func publishingOf(m messaging.Message) (amqp.Publishing, error) {
	p := amqp.Publishing{
		Headers: amqp.Table{}, Body: m.Body, MessageId: m.ID, DeliveryMode: amqp.Persistent, Timestamp: time.Now(),
	}
	properties := map[string]*string{
		"content-type": &p.ContentType, "content-encoding": &p.ContentEncoding, "correlation-id": &p.CorrelationId,
		"reply-to": &p.ReplyTo, "message-id": &p.MessageId, "type": &p.Type, "app-id": &p.AppId,
	}
	for _, name := range slices.Sorted(maps.Keys(m.Headers)) { // A user's content_type follows the lab's content-type.
		text := m.Headers[name]
		value, err := m.Types[name].Parse(text)
		if err != nil {
			return p, err
		}
		if property := properties[strings.ReplaceAll(name, "_", "-")]; property != nil {
			*property = text
		}
		p.Headers[name] = value
	}
	return p, nil
}
