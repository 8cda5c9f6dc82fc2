// Package onceonly is the exercise of the once-only station.
// Check it with: lab check once-only
package onceonly

import (
	"errors"

	"acklab/internal/kit"
)

// Handle charges the customer for one delivery, and must end its transaction.
//
//	order.BusinessID, order.MessageID  the order's two IDs
//	session.Work(order)                charges, every time
//	session.WorkOnce(order, key)       charges, unless the ledger has seen that key
//	session.Report(order, err)         sends a notice to the errors queue when you commit; returns nothing
//
// Both kinds of work return kit.ErrDeclined for a declined card, and another error for a fault that will pass.
//
// The promise that the check judges: Every valid order is charged exactly once, whatever crashes or is sent
// twice. It goes back only when its work fails, and ends in the DLQ only if that keeps failing. An invalid
// order is never charged, and ends in the DLQ. A declined one is not retried and gets one notice; no other
// gets any.
func Handle(session kit.Session, order *kit.Order) error {
	// TODO: keep an invalid order from being charged, as in dead-letters. See order.Validate.
	// TODO: charge each order at most once; and report a declined card instead of retrying it.
	err := session.Work(order)
	if errors.Is(err, kit.ErrDeclined) {
		return session.Rollback(err)
	}

	if err != nil {
		return session.Rollback(err)
	}
	return session.Commit()
}
