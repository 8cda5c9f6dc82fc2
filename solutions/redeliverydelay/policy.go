// Package redeliverydelay is the worked answer to the redelivery-delay exercise.
package redeliverydelay

import (
	"time"

	"acklab/internal/kit"
)

// Policy says how the broker should retry.
func Policy() kit.Policy {
	// Attempts come at 0, 0.2, 0.8 and 2.0 s, which is past the outage; the fifth is for a crash.
	return kit.Policy{MaxAttempts: 5, Delay: 200 * time.Millisecond, Multiplier: 3, MaxDelay: 1200 * time.Millisecond}
}
