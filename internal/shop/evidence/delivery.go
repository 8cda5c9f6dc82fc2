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
func (t *deliveryTracker) track(step Step) *Delivery {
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
	case step.Command == Client && !step.Is(event.Receive{}): // The trace names the message.
		d = t.release(t.oldest(sameMessage))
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
