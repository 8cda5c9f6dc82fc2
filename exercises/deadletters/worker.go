// Package deadletters is the exercise of the dead-letters station.
// Check it with: lab check dead-letters
package deadletters

import "acklab/internal/kit"

// Handle gets one delivery from the orders queue, and must end its transaction.
//
//	order.Validate()       an error if the order is invalid
//	session.Work(order)    ships it; an error if that failed
//	session.Commit()       the broker may forget the order
//	session.Rollback(err)  the broker counts an attempt and tries again
//
// The promise that the check judges: Every valid order is shipped, and again only after a crash. It goes
// back only when its work fails, and ends in the DLQ only if that keeps failing. An invalid order is never
// shipped, and ends in the DLQ. Nothing is reported.
func Handle(session kit.Session, order *kit.Order) error {
	// TODO: roll an invalid order back, before any work is done on it.

	if err := session.Work(order); err != nil {
		return session.Rollback(err)
	}
	return session.Commit()
}
