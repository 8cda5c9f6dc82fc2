package evidence

import (
	"slices"
	"time"

	"acklab/internal/broker/trace"
	"acklab/internal/event"
	"acklab/internal/shop/order"
)

// Client is the Command of a step that another client took, and the broker's trace shows.
const Client = "client"

// workLag is how long after its acknowledgement a worker's other threads may still call the shop.
const workLag = 3 * time.Second

// ByWorker reports whether a worker on the orders queue took the step, be it lab's or another client.
func (s OrderStep) ByWorker() bool {
	return s.Command == Client || (s.Command == Consume && s.run.takesOrders())
}

func (l *Logs) addFromTrace(r trace.Record) {
	lane, target, _ := order.ParseQueue(r.Queue)
	if lane.Namespace != l.Namespace || !r.Time.After(l.cleared) || r.Kind == trace.Dead {
		// The broker's log has the dead letters.
		return
	}
	if l.Progress != nil {
		l.Progress()
	}
	if l.witnesses[lane.Scenario] == nil {
		l.witnesses[lane.Scenario] = l.addSource(&commandLog{command: Client, scenario: lane.Scenario, ownBroker: true})
	}
	k, step := key{lane.Scenario, r.BusinessID}, OrderStep{
		Event: r.Event(), Command: Client, MessageID: r.MessageID, run: l.witnesses[lane.Scenario],
	}
	isNotice := target == order.Errors && r.Kind == trace.Sent
	switch {
	case r.BusinessID == event.Unknown:
		if isNotice {
			l.unlabelledNotice[lane.Scenario] = r.Time
		}
		return
	case isNotice:
		step.Event = event.Of(event.Report{Subject: r.Subject, MessageID: r.MessageID, Reason: event.Unknown, Queue: r.Queue})
		// The trace does not say.
		step.Fields = slices.DeleteFunc(step.Fields, func(f event.Field) bool { return f.Key == "atomic" })
	case target != order.Orders:
		return
	case r.Kind == trace.Sent:
		send := event.As[event.Send](step.Event)
		send.PriorityClass = event.Unknown
		step.Event = event.Of(send)
	case r.Kind != trace.Delivered && !l.hasSteps(k): // The end of a delivery from before `lab clear`.
		return
	}
	step.Time = r.Time
	l.addStep(step.run, step.Event, int64(len(l.traced)))
	l.traced = append(l.traced, step)
}

// joinDeliveries gives the trace's and the shop's steps, which are in order of time, to the deliveries that they belong
// to.
func joinDeliveries(steps []OrderStep) {
	var tracker clientTracker
	for i := range steps {
		step := &steps[i]
		if (step.Command != Client && step.Command != Shop) || step.Is(event.Send{}) {
			continue
		}
		step.Delivery = tracker.track(*step)
		if step.Delivery != nil && step.MessageID == "" {
			step.MessageID = step.Delivery.messageID
		}
	}
}

// shopAt returns a shop that was taking the scenario's work at that time; nil for none.
func (l *Logs) shopAt(scenario string, t time.Time) *commandLog {
	for _, shop := range l.shops {
		if shop.scenario == scenario && !t.Before(shop.began) && (shop.running || !t.After(shop.latest)) {
			return shop
		}
	}
	return nil
}

// doubtOfLoss says why an order that left the broker with no work on record may not be lost; "" when it is.
func (l *Logs) doubtOfLoss(o Order) string {
	var outOfSight, recent, nacked, maybeReported bool
	for _, step := range o.Steps {
		if step.Command != Client || !step.Is(event.Receive{}, event.Ack{}, event.Commit{}) {
			continue
		}
		shop := l.shopAt(o.Scenario, step.Time)
		outOfSight = outOfSight || shop == nil
		recent = recent || (shop != nil && shop.running && l.refreshed.Sub(step.Time) < workLag)
		nacked = nacked || event.As[event.Ack](step.Event).Nack
		maybeReported = maybeReported || !l.unlabelledNotice[o.Scenario].Before(step.Time)
	}
	var doubt string
	switch {
	case outOfSight:
		doubt = "another client took it, and that client's work is out of the lab's sight"
	case recent:
		doubt = "another client took it a moment ago, and may yet do its work"
	case maybeReported:
		doubt = "no work was done, but a notice with no businessId header may be about it"
	case !l.trace.WholeSince(o.Steps[0].Time):
		doubt = "the broker's trace of that time is gone, so another client may have done its work"
	default:
		return ""
	}
	if nacked {
		doubt += "; " + discardedByNack
	}
	return doubt
}

const discardedByNack = "it was refused with a STOMP NACK, which on Artemis discards it"
