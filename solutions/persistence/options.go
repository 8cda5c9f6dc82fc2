// Package persistence is the worked answer to the persistence exercise.
package persistence

import (
	"time"

	"acklab/internal/kit"
)

// Options says how the broker should treat an order, and a price quote.
func Options() (order, quote kit.Delivery) {
	// Worth shipping however late, and whatever happens to the broker.
	order = kit.Delivery{Persistent: true, Priority: 4}
	// Wanted now or never.
	quote = kit.Delivery{Persistent: false, Priority: 9, TimeToLive: 2 * time.Second}
	return order, quote
}
