// Package onceonly is the worked answer to the once-only exercise.
package onceonly

import (
	"errors"

	"acklab/internal/kit"
)

// Handle charges the customer for one delivery, and must end its transaction.
func Handle(session kit.Session, order *kit.Order) error {
	if err := order.Validate(); err != nil {
		return session.Rollback(err)
	}
	// The business ID is the same on a redelivery and on a second send; the message ID is not.
	err := session.WorkOnce(order, order.BusinessID)
	if errors.Is(err, kit.ErrDeclined) {
		// An answer, not an accident: no retry would change it.
		session.Report(order, err)
	} else if err != nil {
		return session.Rollback(err)
	}
	return session.Commit()
}
