package evidence

import (
	"cmp"
	"maps"
	"slices"

	"acklab/internal/event"
	"acklab/internal/ledger"
	"acklab/internal/order"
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

// Order is one business ID's story.
type Order struct {
	BusinessID, Name string
	State            State
	Why              string // for Lost and Unknown
	Sent             bool   // a send of it was confirmed
	Deliveries       int    // to workers
	Work             int    // times that its work took effect
	Steps            []Step
}

// Doubled reports whether the order's work took effect more than once.
func (o Order) Doubled() bool { return o.Work > 1 && !o.anonymous() }

// anonymous stands for all of another client's messages that have no business ID.
func (o Order) anonymous() bool { return o.BusinessID == event.Unknown && !o.Sent }

// Report is the verdict on a namespace.
type Report struct {
	Orders  []Order // in the order of their first event
	Damaged int     // log lines that could not be read
}

// Judge joins the broker's holdings, which are nil when it could not be asked, with the logs and the
// ledger. It reads those afresh: whatever had left the broker by then is in them.
func (l *Logs) Judge(holdings *Holdings) (Report, error) {
	if err := l.Refresh(); err != nil {
		return Report{}, err
	}
	entries, err := ledger.Read(l.Home, l.Namespace)
	if err != nil {
		return Report{}, err
	}
	report, effects := Report{Damaged: l.damaged}, ledger.ByBusinessID(entries)
	for id := range l.steps {
		report.Orders = append(report.Orders, l.judge(id, holdings, effects[id]))
	}
	slices.SortFunc(report.Orders, func(a, b Order) int {
		return cmp.Or(a.Steps[0].Time.Compare(b.Steps[0].Time), len(a.BusinessID)-len(b.BusinessID), cmp.Compare(a.BusinessID, b.BusinessID))
	})
	if holdings != nil {
		for _, id := range holdings.ids {
			if !l.Knows(id) {
				report.Orders = append(report.Orders, l.judge(id, holdings, effects[id]))
			}
		}
	}
	return report, nil
}

func (l *Logs) judge(id string, holdings *Holdings, ledgerEffects int) Order {
	o := Order{BusinessID: id, Name: event.Unknown, Steps: l.timeline(id)}
	reported := false
	for _, step := range o.Steps {
		o.Name = cmp.Or(step.Get(order.Name), o.Name)
		o.Sent, reported = o.Sent || step.Name == "SEND", reported || step.Name == "REPORT"
		if step.Name == "RECEIVE" && step.Command == Consume {
			o.Deliveries++
		}
		if step.Name == "WORK" && step.Get("effect") != "duplicate" {
			o.Work++
		}
	}
	o.Work = max(o.Work, ledgerEffects) // A worker can be killed between its ledger and its log.
	cause, accounted := l.account(o.Steps)
	if holdings != nil {
		if places := holdings.places[id]; len(o.Steps) == 0 {
			o.Name = cmp.Or(places[0].name, o.Name)
		}
		reported = reported || holdings.has(id, order.Errors)
	}
	switch {
	case o.anonymous():
		o.State, o.Why = Unknown, "messages with no business ID cannot be told apart"
	case holdings == nil && (!accounted || (o.Work == 0 && !reported)):
		o.State, o.Why = Unknown, "the broker could not be asked"
	case holdings != nil && holdings.has(id, order.Orders):
		o.State = Pending
	case holdings != nil && holdings.has(id, order.DLQ):
		o.State = Dead
	case holdings != nil && holdings.has(id, order.Expiry):
		o.State = Expired
	case o.Work > 0:
		o.State = Done
	case reported:
		o.State = Reported
	case !o.Sent:
		o.State, o.Why = Unknown, "these logs hold no confirmed send of it"
	case mayStillWork(o.Steps):
		o.State, o.Why = Unknown, "the worker that took it is still running, or was killed before it could log more"
	case !accounted || l.damaged > 0:
		o.State, o.Why = Unknown, "it has left the broker, and these logs do not say how"
	default:
		o.State, o.Why = Lost, cause
	}
	return o
}

// account says whether the logs show how each of an order's messages left the broker, and the last such cause.
// Nothing is called lost without one: a worker on another machine may have taken it.
func (l *Logs) account(steps []Step) (cause string, accounted bool) {
	left := map[string]bool{}
	for _, step := range steps {
		how := ""
		switch {
		case step.Name == "COMMIT" || step.Name == "ACK":
			how = "it was confirmed with no work done"
		case step.Name == "DEAD_LETTER" && step.Get("to") == "discard":
			how = "it was discarded after its last attempt"
		case step.Get("persistent") == "false" && step.run.ownBroker && l.lastStart.After(step.Time):
			how = "it was not persistent, and the broker restarted"
		}
		if step.MessageID != "" && step.Name != "REPORT" {
			cause, left[step.MessageID] = cmp.Or(how, cause), left[step.MessageID] || how != ""
		}
	}
	return cause, !slices.Contains(slices.Collect(maps.Values(left)), false)
}

// mayStillWork reports whether a worker that received the order has yet to say what it did with it.
func mayStillWork(steps []Step) bool {
	undecided := map[*run]bool{}
	for _, step := range steps {
		switch step.Name {
		case "RECEIVE":
			undecided[step.run] = step.Command == Consume && !step.run.ended
		case "FAILED", "ROLLBACK", "WORK":
			undecided[step.run] = false
		}
	}
	return slices.Contains(slices.Collect(maps.Values(undecided)), true)
}

// Event is the order's ORDER line.
func (o Order) Event() event.Event {
	e := event.New("ORDER", order.BusinessID, o.BusinessID, order.Name, o.Name,
		"state", string(o.State), "deliveries", o.Deliveries, "work", o.Work)
	if o.Why != "" {
		e = e.With("why", o.Why)
	}
	return e
}

// Totals count business IDs.
type Totals struct {
	Sent, Doubled int
	In            map[State]int
}

// Total counts the orders.
func Total(orders []Order) Totals {
	totals := Totals{In: map[State]int{}}
	for _, o := range orders {
		totals.In[o.State]++
		if o.Sent {
			totals.Sent++
		}
		if o.Doubled() {
			totals.Doubled++
		}
	}
	return totals
}

// Event is the EVIDENCE line.
func (t Totals) Event() event.Event {
	return event.New("EVIDENCE", "sent", t.Sent, "done", t.In[Done], "pending", t.In[Pending], "dead", t.In[Dead],
		"expired", t.In[Expired], "reported", t.In[Reported], "lost", t.In[Lost], "doubled", t.Doubled, "unknown", t.In[Unknown])
}
