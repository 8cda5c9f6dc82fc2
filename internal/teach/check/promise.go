package check

// Problem is the way in which a promise was broken.
type Problem string

// The problems of a worker.
const (
	Lost          Problem = "lost"
	Doubled       Problem = "doubled"
	InvalidWorked Problem = "invalid-worked"
	Dead          Problem = "dead"
	Unreported    Problem = "unreported"
	Misreported   Problem = "misreported" // a notice that nothing called for
	Stuck         Problem = "stuck"
)

// The problems that only the Go exercises can have.
const (
	Retried    Problem = "retried"    // an attempt was spent for no reason
	Altered    Problem = "altered"    // a message was changed, or made up
	Settings   Problem = "settings"   // options or a policy that miss the task
	Uncompiled Problem = "uncompiled" // nothing could be tried
)

// Promise is what a worker must keep, beyond what all must: every valid order takes effect and
// stays out of the DLQ, the queue ends empty, and work is repeated only after a crash or a second send.
type Promise struct {
	Once     bool // no order takes effect twice, though some are sent twice
	Invalid  bool // an invalid order has no effect, and ends in the DLQ
	Declined bool // a declined order gets a notice, and stays out of the DLQ
}

// fate is what became of one order, once its worker had finished.
type fate struct {
	effects int // times that its work took effect
	notices int // messages about it on the errors queue
	dead    int // its messages in the DLQ
	queued  int // its messages still on the orders queue
	crashes int // faults that may have hidden a finished delivery from the broker
}

// judge is the one place that holds an order's fate against a promise. It returns "" if that was kept.
func (p Promise) judge(o *planned, f fate) Problem {
	repeats := o.sends + f.crashes
	switch {
	case o.kind == invalid && f.effects > 0:
		return InvalidWorked
	case f.effects > repeats || (p.Once && f.effects > 1):
		return Doubled
	case f.queued > 0:
		return Stuck
	case o.kind == invalid || o.kind == unworkable:
		if f.dead == 0 {
			return Lost
		}
	case f.dead > 0:
		return Dead
	case o.kind == declined && f.notices == 0:
		return Unreported
	case o.kind == declined && f.notices > repeats:
		return Misreported
	case o.kind == valid && f.effects == 0:
		return Lost
	case o.kind == valid && f.notices > 0:
		return Misreported
	}
	return ""
}
