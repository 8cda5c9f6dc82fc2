package crashtest

import "slices"

// The cases that a worker meets. They are the same on every seed, or a mark would depend on luck.

const (
	// Sweep is how many orders in a row each meet a fault of their own.
	Sweep = 12
	// Backlog is longer than the batches and pages that an answer is likely to choose.
	Backlog = 110
)

// EachKind is short, since a Go handler is crashed at every step of it.
func (p *Planner) EachKind(promise Promise) Plan {
	drawn := p.Plan(promise.knows(Valid, Valid, Invalid, Declined, Valid)...)
	if promise.Once {
		drawn.sendAgain(drawn.Orders[1], drawn.Orders[1])
	}
	return drawn
}

// EachPair has every kind of order follow every kind, since what a worker leaves undone for one may be
// done, or undone, by the next. Nothing follows the last declined one, so nothing can finish it by accident.
// The first and the last valid order are sent once: a loss cannot hide behind a second copy.
func (p *Planner) EachPair(promise Promise) Plan {
	drawn := p.Plan(promise.knows(
		Valid, Valid, Invalid, Invalid, Declined, Declined, Valid, Declined, Invalid, Valid, Valid, Declined)...)
	if promise.Once {
		good := slices.DeleteFunc(slices.Clone(drawn.Orders), func(o *Order) bool { return o.Kind != Valid })
		drawn.sendAgain(good[1], good[1])
		drawn.sendAgain(good[2], good[len(good)-1])
	}
	return drawn
}

// knows leaves out the kinds that the promise says nothing of.
func (p Promise) knows(kinds ...Kind) []Kind {
	return slices.DeleteFunc(kinds, func(k Kind) bool {
		return (k == Invalid && !p.Invalid) || (k == Declined && !p.Declined)
	})
}

// Times repeats a kind.
func Times(count int, k Kind) []Kind { return slices.Repeat([]Kind{k}, count) }
