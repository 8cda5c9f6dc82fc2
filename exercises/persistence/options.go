// Package persistence is the exercise of the persistence station.
// Check it with: lab check persistence
package persistence

import (
	"time"

	"acklab/internal/kit"
)

// Options says how the broker should treat an order, and a price quote.
//
// The promise that the check judges: The order outlives the broker, and never expires. The quote lives for
// exactly two seconds, is never written to disk, and goes ahead of the order.
func Options() (order, quote kit.Delivery) {
	// TODO: choose each one's options. A TimeToLive of 0 means for ever.
	// Keep the unit: Go reads a bare number as nanoseconds.
	order = kit.Delivery{Persistent: false, Priority: 4, TimeToLive: 0 * time.Second}
	quote = kit.Delivery{Persistent: false, Priority: 4, TimeToLive: 0 * time.Second}
	return order, quote
}
