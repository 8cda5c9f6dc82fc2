package crashtest

// Problem is the way in which a promise was broken.
type Problem string

// The problems of a worker.
const (
	Lost          Problem = "lost"
	Doubled       Problem = "doubled"
	InvalidWorked Problem = "invalid-worked"
	Dead          Problem = "dead"
	Unreported    Problem = "unreported"
	Stuck         Problem = "stuck"
	Unannounced   Problem = "unannounced" // it took effect, and has no message on the output queue
	Phantom       Problem = "phantom"     // it has one, and no effect
	Untried       Problem = "untried"     // the moment for a fault never came, so nothing was shown
)

// The problems that only an exercise can have.
const (
	Retried     Problem = "retried"     // an attempt was spent for no reason
	Misreported Problem = "misreported" // a notice that nothing called for
	Altered     Problem = "altered"     // a message was changed, or made up
	Settings    Problem = "settings"    // options or a policy that miss the task
	Uncompiled  Problem = "uncompiled"  // nothing could be tried
)

// Promise is what a worker must keep, beyond what all must: every valid order takes effect and
// stays out of the DLQ, the queue ends empty, and work is repeated only after a fault or a second send.
type Promise struct {
	Once      bool // no order takes effect twice, though some are sent twice
	Invalid   bool // an invalid order has no effect, and ends in the DLQ
	Declined  bool // a declined order gets a notice, and stays out of the DLQ; a valid one gets none
	Announces bool // each order that took effect has a message on an output queue, and no other has
	Thrifty   bool // a valid or declined order is not given back for nothing
}

// Judge is the one place that holds an order's fate against a promise. It returns "" if that was kept.
func (p Promise) Judge(o *Order, f Fate) Problem {
	switch {
	case o.Kind == Poison && f.Queued == 0: // Whatever became of it, it has stopped coming back.
	case o.Kind == Invalid && f.Effects > 0:
		return InvalidWorked
	case f.Effects > o.Sends+f.Faults || (p.Once && f.Effects > 1):
		return Doubled
	case f.Queued > 0:
		return Stuck
	case o.Kind == Invalid || o.Kind == Unworkable:
		if f.Dead == 0 {
			return Lost // It belongs in the DLQ.
		}
	case f.Dead > 0 && o.MayWait:
	case f.Dead > 0:
		return Dead
	case o.Kind == Declined && f.Notices == 0:
		return Unreported
	case o.Kind == Valid && (f.Effects == 0 || f.Unreached != ""):
		return Lost // It is on no queue either, or a case above would have held.
	case o.Kind == Valid && p.Declined && f.Notices > 0:
		return Misreported
	case o.Kind == Valid && p.Announces && f.Announcements == 0:
		return Unannounced
	}
	if f.Announcements > 0 && f.Effects == 0 && o.Kind != Poison {
		return Phantom
	}
	return ""
}

// Promises are those that a worker can be held to without a station, by name.
var Promises = map[string]Promise{"at-least-once": {}, "once": {Once: true}}

func (p Promise) String() string {
	text := "Every valid order took effect, and again only after a fault."
	if p.Once {
		text = "Every valid order took effect exactly once, though some were sent twice."
	}
	if p.Invalid {
		text += " Each invalid one had no effect, and ended in the DLQ."
	}
	if p.Declined {
		text += " Each declined one got a notice, and no valid one did."
	}
	if p.Thrifty {
		text += " None was given back for nothing."
	}
	if p.Announces {
		text += " Each was announced, and no other."
	}
	return text + " Nothing else was dead-lettered, and the queue ended empty."
}
