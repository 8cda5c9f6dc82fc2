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
	queue := b.ordersWere
	wentBack := last.fate == requeued || last.fate == abandoned
	switch {
	case last.fate == autoAcknowledged:
		return "The worker consumes with automatic acknowledgement, so the broker forgot the order as it sent it. " +
			"Turn that off (auto_ack, noAck, AcknowledgeMode.NONE), and acknowledge after the work."
	case last.fate == rejected:
		return "The worker rejected it with no requeue, and " + b.whyNotDeadLettered()
	case !wentBack && last.fate != sent && last.fate != unrouted:
		return ""
	case queue.AutoDelete || queue.Exclusive:
		return b.Queue + " is exclusive or auto-delete, so the broker deletes it, with its orders, when the worker goes. " +
			"Declare it as neither."
	case last.fate == unrouted:
		return "No queue took it: " + b.Queue + ", or the exchange before it, is not durable or is auto-delete, " +
			"and was gone when the order was sent. Declare both as durable."
	case wentBack && queue.Type == "quorum":
		return fmt.Sprintf("After %d deliveries it was past the queue's delivery limit, which is 20 unless set "+
			"from RabbitMQ 4.0 on, and %s", last.attempts, b.whyNotDeadLettered())
	case queue.Arguments.TTL != nil || queue.Arguments.MaxLength != nil:
		return "Likely it was past the queue's limit on age or length, and " + b.whyNotDeadLettered()
	case last.fate == sent:
		return "The broker routed it, but to another queue. Check --exchange and --routing-key."
	default:
		return ""
	}
}

func (b *Broker) whyNotDeadLettered() string {
	if exchange := b.ordersWere.Arguments.DeadLetterExchange; exchange != nil {
		return fmt.Sprintf("its dead-letter exchange %q led to no queue that kept it. "+
			"Declare that exchange, and bind a queue to it under the key that the order has there.", *exchange)
	}
	return b.Queue + " has no dead-letter exchange, so the broker dropped it. " +
		"Declare the queue with x-dead-letter-exchange, and bind a queue to that."
}
