// Package ackmodes is the exercise of the ack-modes station.
// Check it with: lab check ack-modes
package ackmodes

import "acklab/internal/kit"

// HandleBatch gets several deliveries at once, in individual mode.
//
//	session.Work(order)         ships it; an error if that failed
//	session.Acknowledge(order)  the broker may forget this one order
//
// What you do not acknowledge goes back to the queue after you return.
//
// The promise that the check judges: In a batch of any size, every valid order is shipped and acknowledged,
// and shipped again only after a crash. An order goes back only when its own work fails, and ends in the
// DLQ if that keeps failing, as an invalid one's does.
func HandleBatch(session kit.BatchSession, orders []*kit.Order) error {
	for _, order := range orders {
		// TODO: this ignores a failure. Leave a failed order unacknowledged, and carry on with the next.
		// "_ =" throws Work's error away. The "if" below shows how to test one.
		_ = session.Work(order)

		if err := session.Acknowledge(order); err != nil {
			return err
		}
	}
	return nil
}
