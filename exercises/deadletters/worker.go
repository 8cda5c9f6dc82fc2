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
func Handle(session kit.Session, order *kit.Order) error {
	// TODO: roll an invalid order back, before any work is done on it.

	if err := session.Work(order); err != nil {
		return session.Rollback(err)
	}
	return session.Commit()
}
