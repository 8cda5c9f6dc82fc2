package evidence

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"acklab/internal/event"
	"acklab/internal/shop/order"
)

// State is what became of an order.
type State string

// The states. Where several hold, the first counts.
const (
	Pending  State = "pending"
	Dead     State = "dead"
	Expired  State = "expired"
	Done     State = "done"
	Reported State = "reported"
	Lost     State = "lost"
	Unknown  State = "unknown"
)

// The states that a station's own records can put in the place of those.
const (
	InDoubt     State = "in-doubt"
	Unannounced State = "unannounced"
	Phantom     State = "phantom"
	OutOfOrder  State = "out-of-order"
)

// Order is what became of one business ID in one scenario, with the steps that show it.
type Order struct {
	BusinessID, Name string
	Scenario         string
	State            State
	Why              string // what State alone does not tell
	Sent             bool   // a send of it was confirmed
	Deliveries       int    // to workers
	Work             int    // times that its work took effect
	Steps            []OrderStep
	Sequence         []order.Event // of one that is out of order: its order's events, as they took effect

	provisional bool // the verdict rests on more than the order's own steps and places
}

// Doubled reports whether the order's work took effect more than once.
func (o Order) Doubled() bool { return o.Work > 1 && !o.anonymous() }

// anonymous reports whether this Order lumps together messages that have no business ID.
func (o Order) anonymous() bool { return o.BusinessID == event.Unknown && !o.Sent }

// judgeEntry gives no state to an entry that is no order.
func (l *Logs) judgeEntry(n int32) (o Order, err error) {
	o, err = l.identify(l.entries[n])
	if err != nil || o.Scenario == "" {
		return Order{}, err
	}
	if len(o.Steps) > 0 || o.isHeld(l.holdings) {
		l.judge(&o, l.holdings)
	}
	switch o.Scenario {
	case order.OnceOnly:
		l.amendForOutbox(&o)
	case order.Ordering:
		err = l.amendForOrdering(&o)
	case order.XA:
		l.amendForXA(&o)
	}
	return o, err
}

// identify reads an entry's steps, and finds its key in whichever source knows of it.
func (l *Logs) identify(e entry) (o Order, err error) {
	o = Order{Name: event.Unknown, State: Unknown}
	if o.Steps, err = l.load(e.last); len(o.Steps) > 0 {
		o.Scenario, o.BusinessID = o.Steps[0].run.scenario, o.Steps[0].Get(event.BusinessIDKey)
		o.Steps, err = l.timeline(o.Steps)
		return o, err
	}
	if row, saved := l.unlogged[e.order]; saved {
		o.Scenario, o.BusinessID, o.Name = order.OnceOnly, row.BusinessID, row.Order
	}
	for listed, p := range l.holdings.placesOf(e.order) {
		id, name, _ := strings.Cut(p.label, labelSeparator)
		o.Scenario, o.BusinessID, o.Name = listed.scenario, id, cmp.Or(name, o.Name)
		break
	}
	return o, err
}

func (o Order) digest() digest { return digestOf(key{o.Scenario, o.BusinessID}) }

func (l *Logs) judge(o *Order, holdings *Holdings) {
	for _, step := range slices.Backward(o.Steps) {
		if name := event.As[event.Subject](step.Event).Order; name != "" {
			o.Name = name
			break
		}
	}
	reported := false
	for _, step := range o.Steps {
		// A scenario gives every order an ID, be it "unknown". From `queue send`, that word means none.
		identified := o.BusinessID != event.Unknown || step.run.via == ""
		o.Sent, reported = o.Sent || (identified && step.Is(event.Send{})), reported || step.Is(event.Report{})
		if step.Is(event.Receive{}) && step.ByWorker() {
			o.Deliveries++
		}
		if step.Is(event.Work{}) && event.As[event.Work](step.Event).Effect != event.Duplicate {
			o.Work++
		}
	}
	if o.Scenario == order.OnceOnly || o.Scenario == order.Ordering {
		// A worker can be killed between its ledger and its log.
		o.Work = max(o.Work, int(l.effects[digestOf(o.BusinessID)].count))
	}
	fates := l.fates(o.Steps)
	accounted := !slices.ContainsFunc(fates, (*fate).unaccounted)
	on := holdings.stillOn(o.digest(), fates)
	has := func(target order.Target) bool { _, found := on[target]; return found }
	reported = reported || has(order.Errors)
	subscribers, unanswered := holdings.lettersOf(o.digest(), fates)
	expired := slices.IndexFunc(fates, func(f *fate) bool { return f.expired })
	elsewhere := l.elsewhere(fates)
	switch {
	case o.anonymous():
		o.State, o.Why = Unknown, "messages with no business ID cannot be told apart"
	case holdings == nil && (!accounted || (o.Work == 0 && !reported)):
		o.State, o.Why = Unknown, "the broker could not be asked"
	case has(order.Orders):
		o.State, o.Why = Pending, o.despiteWork(fates, on[order.Orders], "is on the orders queue")
	case holdings != nil && slices.ContainsFunc(fates, holdings.missed):
		o.State, o.Why = Pending, "it was sent or delivered while the queues were being listed"
	case has(order.DLQ):
		o.State, o.Why = Dead, o.despiteWork(fates, on[order.DLQ], "is in the DLQ")
	case unanswered != 0:
		o.State, o.Why = Dead, cmp.Or(o.despiteWork(fates, unanswered, "is held by "+subscribers),
			"its letter is held by "+subscribers)
	case has(order.Expiry):
		o.State, o.Why = Expired, o.despiteWork(fates, on[order.Expiry], "expired")
	case elsewhere != "":
		o.State, o.Why = Unknown, elsewhere
	case !accounted && holdings.readyOnly:
		o.State, o.Why = Unknown,
			"it is not ready on any queue, and this login cannot see whether it is delayed, with a worker or gone"
	case !accounted && holdings.moving[o.Scenario]:
		o.State, o.Why = Unknown, "its queue kept changing while it was listed, so it may still be there"
	case expired >= 0:
		o.State, o.Why = Expired, cmp.Or(o.despiteWork(fates, digestOf(fates[expired].messageID), "expired"),
			fates[expired].how)
	case o.Work > 0:
		o.State = Done
		if subscribers != "" {
			o.Why = "its letter was replayed, and is still held by " + subscribers
		}
	case reported:
		o.State = Reported
	case subscribers != "": // Its replay came to nothing, and it can be replayed again.
		o.State, o.Why = Dead, "its letter is held by "+subscribers
	case !o.Sent:
		o.State, o.Why = Unknown, "these logs hold no confirmed send of it"
	case mayStillWork(o.Steps):
		o.State, o.Why = Unknown, "the worker that took it is still running, or was killed before it could log more"
	case slices.ContainsFunc(fates, func(f *fate) bool { return f.published && !f.replayed && f.unaccounted() }):
		o.State, o.Why = Unknown, "it went to the error topic, and none of the lab's subscribers holds it: "+
			"it was taken, or dropped with its subscriber"
	case slices.ContainsFunc(fates, func(f *fate) bool { return f.dead && !f.replayed && f.unaccounted() }):
		o.State, o.Why = Unknown,
			"it was dead-lettered, and is not in this broker's DLQ: another client or lab home took it from there"
	case !accounted || l.damaged > 0:
		o.State, o.Why = Unknown, "it has left the broker, and these logs do not say how"
	default:
		o.State, o.Why = Lost, lastLoss(fates)
		if doubt := l.doubtOfLoss(*o); doubt != "" {
			o.State, o.Why = Unknown, doubt
		}
	}
}

// despiteWork words the `why` of an order whose work was done, although one of its messages is still queued or expired.
func (o Order) despiteWork(fates []*fate, message digest, where string) string {
	switch {
	case o.Work == 0:
		return ""
	case slices.ContainsFunc(fates, func(f *fate) bool { return f.worked && digestOf(f.messageID) != message }):
		return "its work was done, and a copy " + where
	default:
		return "its work was done, and its message " + where
	}
}

// mayStillWork reports whether a worker that received the order has yet to say what it did with it.
func mayStillWork(steps []OrderStep) bool {
	undecided := map[*commandLog]bool{}
	for _, step := range steps {
		switch {
		case step.Is(event.Receive{}):
			undecided[step.run] = step.Command == Consume && !step.run.ended
		case step.Is(event.Failed{}, event.Rollback{}, event.Work{}):
			undecided[step.run] = false
		}
	}
	return slices.Contains(slices.Collect(maps.Values(undecided)), true)
}

// Event is the order's ORDER line.
func (o Order) Event() event.Event {
	return event.Of(event.Verdict{
		Subject: event.Subject{BusinessID: o.BusinessID, Order: o.Name},
		State:   string(o.State), Deliveries: o.Deliveries, Work: o.Work, Why: o.Why, Scenario: o.Scenario,
	})
}
