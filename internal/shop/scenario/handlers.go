package scenario

import (
	"errors"

	"acklab/internal/kit"
	"acklab/internal/messaging"
	"acklab/internal/shop/order"
)

// The values of --dedupe.
const (
	DedupeBusinessID = "business-id"
	DedupeMessageID  = "message-id"
	DedupeNone       = "none"
)

// The values of --on-invalid.
const (
	InvalidRollback = "rollback"
	InvalidReport   = "report"
)

// Plain reports whether no flag picks a stock handler in place of the course's.
func (o ConsumeOptions) Plain() bool {
	return (o.Session.Mode == "" || o.Session.Mode == messaging.Transacted) && o.OnInvalid != InvalidReport &&
		o.Dedupe != DedupeMessageID && o.Dedupe != DedupeNone
}

func (r Run) handler(o ConsumeOptions) kit.Handler {
	switch scenario := r.Lane.Scenario; {
	case scenario == order.Retry && o.Plain():
		return r.Course.Handle
	case scenario == order.OnceOnly && o.Plain():
		return r.Course.HandleOnce
	default:
		// s05 is about acknowledgement alone, so it accepts any order.
		return o.stockHandler(scenario != order.Acknowledgement)
	}
}

func (o ConsumeOptions) stockHandler(validates bool) kit.Handler {
	return func(session kit.Session, delivered *kit.Order) error {
		var err error
		if validates {
			err = delivered.Validate()
		}
		if err == nil {
			key := map[string]string{DedupeBusinessID: delivered.BusinessID, DedupeMessageID: delivered.MessageID}[o.Dedupe]
			err = session.WorkOnce(delivered, key)
		}
		if (errors.Is(err, kit.ErrInvalidOrder) && o.OnInvalid == InvalidReport) ||
			(errors.Is(err, kit.ErrDeclined) && o.Session.Mode == messaging.Transacted) {
			session.Report(delivered, err)
		} else if err != nil {
			return session.Rollback(err)
		}
		return session.Commit()
	}
}
