package evidence

import (
	"slices"

	"acklab/internal/event"
	"acklab/internal/shop/outbox"
)

// amendForOutbox holds an order that the shop placed against its database.
func (l *Logs) amendForOutbox(o *Order) {
	row, isSaved := l.saved[o.digest()]
	switch {
	case isSaved:
		l.amendSaved(o, row, l.holdings)
		o.provisional = row.waiting
	case len(o.runsOf(event.OrderSaved{})) > 0: // Its database has been taken away since.
		if !o.announced(l.holdings) {
			o.State, o.Why = Unknown, "it was saved, but the shop's database no longer has it"
		}
	case o.neverHappened(l.holdings):
		*o = Order{}
	default:
		amendUnsaved(o, l.holdings)
	}
}

func (l *Logs) amendSaved(o *Order, row savedRow, holdings *Holdings) {
	announced := o.announced(holdings)
	// Whoever took the step had the duty to send it.
	senders := o.runsOf(event.OrderPlaced{})
	if row.inOutbox {
		senders = o.runsOf(event.RowMarked{})
	}
	switch {
	case announced && (!row.waiting || o.isHeld(holdings)):
	case announced:
		o.State, o.Why = Pending, "it was sent, but its row still waits in the outbox, so it will be sent again"
	case row.waiting:
		o.State, o.Why = Pending, "it waits in the outbox"
	case row.changed > l.refreshed.UnixMicro() || slices.ContainsFunc(senders, (*commandLog).isRunning):
		o.State, o.Why = Pending, "the shop is still at work on it"
	case holdings == nil:
		o.State, o.Why = Unknown, "the broker could not be asked"
	case len(senders) == 0 || l.damaged > 0 || o.mayHaveBeenSent(senders):
		o.State, o.Why = Unknown, "it is saved and on no queue, and these logs do not say whether it was sent"
	case row.inOutbox:
		o.State, o.Why = Unannounced, "its outbox row is marked as sent, but it was never sent"
	default:
		o.State, o.Why = Unannounced, "it is saved, but it was never sent, and nothing will send it"
	}
}

func amendUnsaved(o *Order, holdings *Holdings) {
	switch placers := o.runsOf(event.OrderPlaced{}); {
	case len(placers) == 0: // Another producer's order, which the shop's database need not have.
	case slices.ContainsFunc(placers, (*commandLog).isRunning):
		o.State, o.Why = Pending, "the shop is still at work on it"
	case !o.announced(holdings):
		o.State, o.Why = Unknown, "it was never saved, and these logs do not say whether it was sent"
	case o.Work > 0:
		o.State, o.Why = Phantom, "it was charged, but the shop never saved it"
	default:
		o.State, o.Why = Phantom, "it was sent, but the shop never saved it"
	}
}

// neverHappened reports whether an order that is not saved was begun, and certainly not sent either.
func (o Order) neverHappened(holdings *Holdings) bool {
	placers := o.runsOf(event.OrderPlaced{})
	if len(placers) == 0 || o.announced(holdings) || slices.ContainsFunc(placers, (*commandLog).isRunning) {
		return false
	}
	sendsFirst := slices.ContainsFunc(o.Steps, func(s OrderStep) bool {
		return s.Is(event.OrderPlaced{}) && event.As[event.OrderPlaced](s.Event).Way == string(outbox.SendThenSave)
	})
	return !sendsFirst || !o.mayHaveBeenSent(placers)
}

// announced reports whether anything shows that the broker had a message of the order.
func (o Order) announced(holdings *Holdings) bool {
	return o.Sent || o.Deliveries > 0 || o.Work > 0 || o.isHeld(holdings)
}

func (o Order) isHeld(holdings *Holdings) bool {
	return holdings.fingerprint(o.digest()) != 0
}

// mayHaveBeenSent reports whether a send went unanswered, or a sender was killed before it could log one.
func (o Order) mayHaveBeenSent(senders []*commandLog) bool {
	return len(o.runsOf(event.InDoubt{})) > 0 || slices.ContainsFunc(senders, func(r *commandLog) bool { return !r.ended })
}

// runsOf lists the commands that logged such an event of the order.
func (o Order) runsOf(kind event.Declared) (runs []*commandLog) {
	for _, step := range o.Steps {
		if step.Is(kind) {
			runs = append(runs, step.run)
		}
	}
	return runs
}

func (r *commandLog) isRunning() bool { return r.running && !r.ended }
