package check

import "slices"

// The cases that a worker meets. They are the same on every seed, or a mark would depend on luck.

const (
	// sweep is how many orders in a row each meet a fault of their own.
	sweep = 12
	// backlog is longer than the batches and pages that an answer is likely to choose.
	backlog = 110
)

// eachKind is short, since a Go handler is crashed at every step of it.
func (p *planner) eachKind(promise Promise) plan {
	drawn := p.plan(promise.knows(valid, valid, invalid, declined, valid)...)
	if promise.Once {
		drawn.sendAgain(drawn.orders[1], drawn.orders[1])
	}
	return drawn
}

// eachPair has every kind of order follow every kind, since what a worker leaves undone for one may be
// done, or undone, by the next. Nothing follows the last declined one, so nothing can finish it by accident.
// The first and the last valid order are sent once: a loss cannot hide behind a second copy.
func (p *planner) eachPair(promise Promise) plan {
	drawn := p.plan(promise.knows(
		valid, valid, invalid, invalid, declined, declined, valid, declined, invalid, valid, valid, declined)...)
	if promise.Once {
		good := slices.DeleteFunc(slices.Clone(drawn.orders), func(o *planned) bool { return o.kind != valid })
		drawn.sendAgain(good[1], good[1])
		drawn.sendAgain(good[2], good[len(good)-1])
	}
	return drawn
}

// knows leaves out the kinds that the promise says nothing of.
func (p Promise) knows(kinds ...kind) []kind {
	return slices.DeleteFunc(kinds, func(k kind) bool {
		return (k == invalid && !p.Invalid) || (k == declined && !p.Declined)
	})
}

func times(count int, k kind) []kind { return slices.Repeat([]kind{k}, count) }
