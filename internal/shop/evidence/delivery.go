package evidence

import (
	"slices"

	"acklab/internal/event"
)

// Delivery is one RECEIVE, and what its command logged of it afterwards.
type Delivery struct {
	Worked   bool // its work ran, if only to be found a duplicate
	Reported bool

	messageID string
	failed    bool
}

// deliveryTracker follows one command's deliveries of one order. Most events name only the order,
// so which delivery they concern has to be inferred from their sequence.
type deliveryTracker struct {
	unacknowledged []*Delivery // oldest first
	last           *Delivery   // the latest received
}

// track records a step, and returns the delivery that it belongs to; nil for none.
func (t *deliveryTracker) track(step OrderStep) *Delivery {
	sameMessage := func(d *Delivery) bool { return d.messageID == step.MessageID }
	if step.Is(event.Receive{}) {
		t.last = &Delivery{messageID: step.MessageID}
		t.unacknowledged = append(slices.DeleteFunc(t.unacknowledged, sameMessage), t.last)
	}
	d := t.last
	if d == nil {
		return nil
	}
	switch {
	case step.Is(event.Work{}):
		if d.Worked || d.failed {
			d = t.oldest(func(d *Delivery) bool { return !d.Worked && !d.failed })
		}
		d.Worked = true
	case step.Is(event.Failed{}):
		if d.failed {
			d = t.oldest(func(d *Delivery) bool { return !d.failed })
		}
		d.failed = true
	case step.Is(event.Report{}):
		d.Reported = true
	case step.Is(event.Commit{}, event.Ack{}):
		d = t.release(t.oldest(func(d *Delivery) bool { return d.Worked && !d.failed }, anyDelivery))
	case step.Is(event.Rollback{}, event.AckTimeout{}):
		d = t.release(t.oldest(anyDelivery))
	case step.Is(event.Kept{}, event.InDoubt{}):
		d = t.release(t.oldest(sameMessage))
	}
	return d
}

func anyDelivery(*Delivery) bool { return true }

// oldest tries each test in turn on the unacknowledged deliveries, and falls back on the last received.
func (t *deliveryTracker) oldest(tests ...func(*Delivery) bool) *Delivery {
	for _, test := range tests {
		if i := slices.IndexFunc(t.unacknowledged, test); i >= 0 {
			return t.unacknowledged[i]
		}
	}
	return t.last
}

func (t *deliveryTracker) release(d *Delivery) *Delivery {
	t.unacknowledged = slices.DeleteFunc(t.unacknowledged, func(other *Delivery) bool { return other == d })
	return d
}

// clientTracker follows another client's deliveries of one order. The trace names each message, but the shop's log only
// the order, and such a client may prefetch: so work goes to the oldest delivery that has had none.
type clientTracker struct {
	all        []*Delivery // oldest first
	waiting    []*Delivery // for their work
	passedOver []*Delivery // acknowledged with no work before a later one came; theirs may yet trail in
	confirmed  map[*Delivery]bool
}

func (t *clientTracker) track(step OrderStep) *Delivery {
	if step.Is(event.Receive{}) {
		t.receive(step.MessageID)
	}
	if len(t.all) == 0 {
		return nil
	}
	d := t.all[len(t.all)-1]
	if step.Command == Shop {
		d = slices.Concat(t.waiting, t.passedOver, []*Delivery{d})[0]
	} else if !step.Is(event.Report{}) {
		d = t.latestOf(step.MessageID)
	}
	switch {
	case step.Is(event.Work{}):
		d.Worked = true
		t.forget(func(other *Delivery) bool { return other == d })
	case step.Is(event.Report{}):
		d.Reported = true
	case step.Is(event.Commit{}, event.Ack{}):
		t.confirmed[d] = true
	case step.Is(event.Rollback{}):
		t.forget(func(other *Delivery) bool { return other == d })
	}
	return d
}

func (t *clientTracker) receive(messageID string) {
	if t.confirmed == nil {
		t.confirmed = map[*Delivery]bool{}
	}
	t.forget(func(d *Delivery) bool { return d.messageID == messageID && !t.confirmed[d] })
	for _, d := range t.waiting {
		if t.confirmed[d] {
			t.passedOver = append(t.passedOver, d)
		}
	}
	t.all = append(t.all, &Delivery{messageID: messageID})
	t.waiting = append(slices.DeleteFunc(t.waiting, func(d *Delivery) bool { return t.confirmed[d] }), t.all[len(t.all)-1])
}

func (t *clientTracker) latestOf(messageID string) *Delivery {
	for _, d := range slices.Backward(t.all) {
		if d.messageID == messageID {
			return d
		}
	}
	return t.all[len(t.all)-1]
}

func (t *clientTracker) forget(over func(*Delivery) bool) {
	t.waiting, t.passedOver = slices.DeleteFunc(t.waiting, over), slices.DeleteFunc(t.passedOver, over)
}
