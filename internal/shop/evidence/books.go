package evidence

import (
	"acklab/internal/event"
	"acklab/internal/shop/ledger"
	"acklab/internal/shop/order"
	"acklab/internal/shop/outbox"
)

// books are what the shop's own databases say.
type books struct {
	effects    map[digest]effect // by business ID
	lastEffect int
	saved      map[digest]savedRow      // by order
	unlogged   map[digest]event.Subject // saved orders that no log names
	audited    Audit
}

// savedRow is what a verdict needs of an order in the shop's database.
type savedRow struct {
	changed           int64 // in microseconds
	inOutbox, waiting bool
}

// effect is an order's entries in the ledger.
type effect struct {
	count int32
	first int32 // its number
}

// readBooks comes after the logs, so it has all that a command wrote which they show to be over.
func (l *Logs) readBooks() error {
	if err := ledger.Each(l.Home, l.Namespace, l.lastEffect, l.addEffect); err != nil {
		return err
	}
	clear(l.saved)
	clear(l.unlogged)
	err := outbox.Each(l.Home, l.Namespace, l.addSaved)
	if err == nil {
		l.audited, err = l.audit()
	}
	return err
}

func (l *Logs) addSaved(row outbox.Saved) {
	k := key{order.OnceOnly, row.BusinessID}
	o := digestOf(k)
	l.saved[o] = savedRow{row.Changed.UnixMicro(), row.Outbox != outbox.None, row.Outbox == outbox.Waiting}
	if !l.hasSteps(k) {
		l.unlogged[o] = row.Subject
		l.number(o)
	}
}

func (l *Logs) addEffect(number int, entry ledger.Entry) {
	id := digestOf(entry.BusinessID)
	e := l.effects[id]
	e.count++
	if e.count == 1 {
		e.first = int32(number)
	}
	l.effects[id], l.lastEffect = e, number
	l.unsettle(key{order.OnceOnly, entry.BusinessID})
	l.unsettle(key{order.Ordering, entry.BusinessID})
}
