// Package deadletters is the worked answer to the dead-letters exercise.
package deadletters

import "acklab/internal/kit"

// Handle gets one delivery from the orders queue, and must end its transaction.
func Handle(session kit.Session, order *kit.Order) error {
	if err := order.Validate(); err != nil {
		// The broker counts the attempt, and dead-letters the order after the last one.
		return session.Rollback(err)
	}
	// Work first: a crash after an early commit would lose the order.
	if err := session.Work(order); err != nil {
		return session.Rollback(err)
	}
	return session.Commit()
}
