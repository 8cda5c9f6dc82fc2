package rabbitmq

import (
	amqp "github.com/rabbitmq/amqp091-go"

	"acklab/internal/messaging"
)

// collection is what the lab has taken off a queue that nobody works off.
type collection struct {
	letters   []messaging.Stored // that count as waiting there
	forsaken  map[string]bool    // the business IDs of those that the queue would not have kept
	overhears bool               // a binding gives it a copy of each order, so it parks none
}

// collect takes a queue's messages into the lab's keeping. RabbitMQ cannot browse, and a quorum queue drops a message
// that is looked at too often.
func (b *Broker) collect(queue definition) error {
	count, err := b.countReady(queue)
	if count == 0 || err != nil || b.delaysRetries(queue) {
		return err
	}
	if b.collected[queue.Name] == nil {
		b.collected[queue.Name] = &collection{forsaken: map[string]bool{}}
	}
	return b.ask(func(channel *amqp.Channel) error {
		return take(channel, queue.Name, count, func(d amqp.Delivery) {
			_ = d.Ack(false) // A failure shows at the next request.
			b.keep(queue, d)
		})
	})
}

func (b *Broker) keep(queue definition, d amqp.Delivery) {
	into, isPromised := b.collected[queue.Name], b.promised[queue.Name]
	isCopy := Route{d.Exchange, d.RoutingKey} == b.Route
	into.overhears = into.overhears || isCopy
	if isCopy || (into.overhears && !isPromised) {
		return
	}
	letter := stored(d)
	order := b.witness.noteLetter(letter, queue.Name)
	if isPromised || queue.whyUnfitToPark() == "" {
		into.letters = append(into.letters, letter)
	} else {
		into.forsaken[order.BusinessID] = true
	}
}
