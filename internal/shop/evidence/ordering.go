package evidence

import (
	"cmp"
	"slices"

	"acklab/internal/shop/order"
)

// amendForOrdering marks an event that took effect before an earlier one of its order.
// The ledger is the witness: the clocks of two workers' logs are not.
func (l *Logs) amendForOrdering(o *Order) error {
	own, isEvent := order.ParseEvent(o.BusinessID)
	if !isEvent || o.State != Done {
		return nil
	}
	number := func(e order.Event) int32 { return l.effects[digestOf(e.BusinessID())].first }
	applied := slices.DeleteFunc(order.EventsOf(own.OrderID), func(e order.Event) bool { return number(e) == 0 })
	slices.SortFunc(applied, func(a, b order.Event) int { return cmp.Compare(number(a), number(b)) })
	for _, earlier := range order.EventsOf(own.OrderID)[:own.Sequence-1] {
		why := "it took effect before " + earlier.Name()
		if number(earlier) == 0 {
			o.provisional = true
			before, err := l.judgeEvent(earlier)
			if err != nil {
				return err
			}
			undone := before.whyUndone()
			if undone == "" {
				if before.State == Unknown {
					o.Why = cmp.Or(o.Why, "nothing here shows that "+earlier.Name()+" took effect first")
				}
				continue
			}
			why += ", which " + undone
		} else if number(earlier) < number(own) {
			continue
		}
		if number(own) > 0 {
			o.State, o.Why, o.Sequence = OutOfOrder, why, applied
		}
		break
	}
	return nil
}

func (l *Logs) judgeEvent(e order.Event) (Order, error) {
	n, known := l.numbers[digestOf(key{order.Ordering, e.BusinessID()})]
	if !known {
		return Order{}, nil
	}
	return l.judgeEntry(n)
}

// whyUndone is "" for an event that may have taken effect where this home cannot see.
func (o Order) whyUndone() string {
	switch {
	case o.Work > 0:
		return ""
	case slices.Contains([]State{Pending, Dead, Expired, Reported, Lost}, o.State):
		return "is " + string(o.State)
	default:
		return ""
	}
}
