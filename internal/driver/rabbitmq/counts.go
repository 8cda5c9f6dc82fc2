package rabbitmq

import (
	"context"
	"errors"
	"fmt"
	"slices"

	amqp "github.com/rabbitmq/amqp091-go"

	"acklab/internal/event"
	"acklab/internal/messaging"
)

// Stats counts a queue's messages. Those of the orders that wait in another queue for a retry count as scheduled.
func (b *Broker) Stats(ctx context.Context, queue string) (messaging.Stats, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	listing, err := b.look(ctx, queue, false)
	return messaging.Stats{Counts: listing.Counts}, err
}

// Queues counts every queue that keep accepts.
func (b *Broker) Queues(ctx context.Context, keep func(queue string) bool) (map[string]messaging.Counts, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	queues, err := b.listQueues(ctx)
	counts := map[string]messaging.Counts{}
	for name, queue := range queues {
		if err == nil && keep(name) && !b.delaysRetries(queue) {
			var listing messaging.Listing
			listing, err = b.look(ctx, name, false)
			counts[name] = listing.Counts
		}
	}
	return counts, err
}

// List has the bodies of the ready messages, and only the subjects of the others.
func (b *Broker) List(ctx context.Context, queue string, _ messaging.Depth) (messaging.Listing, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.look(ctx, queue, true)
}

// Scan shows a queue's ready messages.
func (b *Broker) Scan(
	ctx context.Context, options messaging.ScanOptions, visit func(messaging.Stored) error,
) (messaging.Scanned, error) {
	listing, err := b.List(ctx, options.Queue, messaging.ReadyBodies)
	for _, m := range listing.Ready {
		if err == nil {
			err = visit(m)
		}
	}
	return messaging.Scanned{Counts: listing.Counts, Seen: len(listing.Ready)}, err
}

// AwaitRedelivery need not wait: a dead worker's deliveries stay in the counts until they turn up again.
func (b *Broker) AwaitRedelivery(context.Context, string) error { return nil }

func (b *Broker) look(ctx context.Context, name string, reads bool) (listing messaging.Listing, err error) {
	queues, err := b.listQueues(ctx)
	if err != nil {
		return listing, err
	}
	if !b.isWorkedOff(name) {
		err = b.collect(queues[name])
		if collected := b.collected[name]; collected != nil {
			listing.Ready, listing.Visible = slices.Clone(collected.letters), len(collected.letters)
		}
		return listing, err
	}
	for _, queue := range queues {
		var count int
		var messages []messaging.Stored
		switch {
		case queue.Name == name:
			listing.Visible, listing.Ready, err = b.peek(queue, reads)
		case name != b.Queue || b.isWorkedOff(queue.Name):
		case b.delaysRetries(queue):
			count, messages, err = b.peek(queue, reads)
			listing.Scheduled, listing.NotReady = listing.Scheduled+count, append(listing.NotReady, messages...)
		case b.witness.awaitsDeadLetter():
			err = b.collect(queue)
		}
		if err != nil {
			return listing, err
		}
	}
	var uncounted []event.Subject
	listing.Counts, uncounted = b.witness.complete(name, listing.Counts)
	for _, subject := range uncounted {
		var m messaging.Stored
		m.Headers = map[string]string{event.BusinessIDKey: subject.BusinessID}
		listing.NotReady = append(listing.NotReady, m)
	}
	return listing, nil
}

// countReady is exact, but that a quorum queue which is slow to answer counts as empty. The witness covers for that.
func (b *Broker) countReady(queue definition) (count int, err error) {
	if queue.Name == "" || queue.Exclusive { // It is not there, or only its owner may ask.
		return 0, nil
	}
	err = b.ask(func(channel *amqp.Channel) error {
		found, err := channel.QueueDeclarePassive(queue.Name, false, false, false, false, nil)
		count = found.Messages
		return err
	})
	if isRefusal(err, amqp.NotFound) {
		b.queues = nil
		return 0, nil
	}
	return count, err
}

// peek reads by taking and requeueing, which costs an attempt. The check reads a queue of the worker's only once that
// has stayed empty, or the worker is stuck.
func (b *Broker) peek(queue definition, reads bool) (count int, messages []messaging.Stored, err error) {
	if count, err = b.countReady(queue); count == 0 || err != nil || !reads {
		return count, nil, err
	}
	err = b.ask(func(channel *amqp.Channel) error {
		err := take(channel, queue.Name, count, func(d amqp.Delivery) { messages = append(messages, stored(d)) })
		return errors.Join(err, channel.Close()) // which requeues them
	})
	return count, messages, err
}

func take(channel *amqp.Channel, queue string, most int, visit func(amqp.Delivery)) error {
	for range most {
		delivery, got, err := channel.Get(queue, false)
		if !got || err != nil {
			return err
		}
		visit(delivery)
	}
	return nil
}

func stored(d amqp.Delivery) (m messaging.Stored) {
	m.ID, m.Body = d.MessageId, d.Body
	m.Headers = map[string]string{
		"message-id": d.MessageId, "correlation-id": d.CorrelationId, "routing-key": d.RoutingKey,
	}
	for name, value := range d.Headers {
		if text, isBytes := value.([]byte); isBytes {
			value = string(text)
		}
		m.Headers[name] = fmt.Sprint(value)
	}
	// The latest death is first. A worker's own copy may carry the deaths of the message that it was given.
	if deaths, _ := d.Headers["x-death"].([]any); len(deaths) > 0 {
		latest, _ := deaths[0].(amqp.Table)
		m.From, _ = latest["queue"].(string)
	}
	return m
}
