// Package redeliverydelay is the exercise of the redelivery-delay station.
// Check it with: lab check redelivery-delay
package redeliverydelay

import (
	"time"

	"acklab/internal/kit"
)

// Policy says how the broker should retry.
//
// The promise that the check judges: An order outlasts an outage of 1.5 s, even if its worker also crashes
// once. It gets at most 5 attempts, its first retry comes within 250 ms, and no wait exceeds 2 s. Times are
// whole milliseconds, and the multiplier is from 1 to 1000.
func Policy() kit.Policy {
	// TODO: this gives up after 400 ms. A MaxDelay of 0 means ten times Delay.
	// Give each time a unit, as Delay has: Go reads a bare number as nanoseconds.
	return kit.Policy{MaxAttempts: 3, Delay: 200 * time.Millisecond, Multiplier: 1, MaxDelay: 0}
}
