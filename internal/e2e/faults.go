package e2e

import (
	"acklab/internal/messaging"
	"acklab/internal/shop/order"
)

// AtRest lists a queue of s06 once the broker has seen every earlier connection end.
func (l Lab) AtRest(target order.Target) []messaging.Stored {
	broker, queue := l.Connect(), l.Lane(order.Retry).Queue(target)
	defer broker.Close()
	var listing messaging.Listing
	l.Eventually(queue+" at rest", func() bool {
		var err error
		listing, err = broker.List(l.Context(), queue, messaging.ReadyHeaders)
		Must(l.T, err)
		return !listing.Moving && listing.Consumers+listing.Delivering+listing.Scheduled == 0
	})
	return listing.Ready
}
