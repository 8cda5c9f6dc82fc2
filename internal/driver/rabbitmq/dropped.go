package rabbitmq

import "fmt"

// WhyDropped explains an order that is on no queue, if it was the broker that let go of it; "" if the worker
// acknowledged it.
func (b *Broker) WhyDropped(businessID string) string {
	b.mu.Lock()
	defer b.mu.Unlock()
	last := message{fate: acknowledged}
	b.witness.with(func() {
		if m := b.witness.latest[businessID]; m != nil {
			last = *m
		}
	})
	for name, collected := range b.collected {
		if collected.forsaken[businessID] && !collected.forsaken[b.firstOrder] { // or else it gets clean orders too
			return fmt.Sprintf("It reached %s, but that queue %s. Declare it as durable, with no short time to live.",
				name, b.lastKnown[name].whyUnfitToPark())
		}
	}
	queue := b.lastKnown[last.queue]
	wentBack := last.fate == requeued || last.fate == abandoned
	switch {
	case last.fate == autoAcknowledged:
		return "The worker consumes with automatic acknowledgement, so the broker forgot the order as it sent it. " +
			"Turn that off (auto_ack, noAck, AcknowledgeMode.NONE), and acknowledge after the work."
	case last.fate == rejected:
		return "The worker rejected it with no requeue, and " + queue.whyNotDeadLettered()
	case !wentBack && last.fate != sent && last.fate != unrouted:
		return ""
	case queue.AutoDelete || queue.Exclusive:
		return queue.Name + " is exclusive or auto-delete, so the broker deletes it, with its orders, " +
			"when the worker goes. Declare it as neither."
	case last.fate == unrouted:
		return "No queue took it: " + b.Queue + ", or the exchange before it, is not durable or is auto-delete, " +
			"and was gone when the order was sent. Declare both as durable."
	case wentBack && queue.Type == "quorum":
		return fmt.Sprintf("After %d deliveries it was past the queue's delivery limit, which is 20 unless set "+
			"from RabbitMQ 4.0 on, and %s", last.attempts, queue.whyNotDeadLettered())
	case queue.Arguments.TTL != nil || queue.Arguments.MaxLength != nil:
		return "Likely it was past the queue's limit on age or length, and " + queue.whyNotDeadLettered()
	case last.fate == sent:
		return "The broker routed it, but to another queue. Check --exchange and --routing-key."
	default:
		return ""
	}
}

func (d definition) whyNotDeadLettered() string {
	if exchange := d.Arguments.DeadLetterExchange; exchange != nil {
		return fmt.Sprintf("its dead-letter exchange %q led to no queue that kept it. "+
			"Check each exchange, binding and routing key on its way, those of a retry queue too.", *exchange)
	}
	return d.Name + " has no dead-letter exchange, so the broker dropped it. " +
		"Declare the queue with an x-dead-letter-exchange that leads to a queue."
}
