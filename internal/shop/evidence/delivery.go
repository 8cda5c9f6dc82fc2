package evidence

import "slices"

// Delivery is one RECEIVE, and what its command logged of it afterwards.
type Delivery struct {
	Worked   bool // its work ran, if only to be found a duplicate
	Reported bool

	messageID string
	failed    bool
}

// hand is what one command holds of one order. Most events name only the order,
// so which of its copies they concern follows from their sequence.
type hand struct {
	held []*Delivery // not yet confirmed or given back, oldest first
	last *Delivery
}

// follow returns the delivery that the step belongs to; nil for none.
func (h *hand) follow(step Step) *Delivery {
	sameMessage := func(d *Delivery) bool { return d.messageID == step.MessageID }
	if step.Name == "RECEIVE" {
		h.last = &Delivery{messageID: step.MessageID}
		h.held = append(slices.DeleteFunc(h.held, sameMessage), h.last)
	}
	d := h.last
	if d == nil {
		return nil
	}
	switch step.Name {
	case "WORK":
		if d.Worked || d.failed {
			d = h.oldest(func(d *Delivery) bool { return !d.Worked && !d.failed })
		}
		d.Worked = true
	case "FAILED":
		if d.failed {
			d = h.oldest(func(d *Delivery) bool { return !d.failed })
		}
		d.failed = true
	case "REPORT":
		d.Reported = true
	case "COMMIT", "ACK":
		d = h.release(h.oldest(func(d *Delivery) bool { return d.Worked && !d.failed }, anyDelivery))
	case "ROLLBACK", "ACK_TIMEOUT":
		d = h.release(h.oldest(anyDelivery))
	case "KEPT", "IN_DOUBT":
		d = h.release(h.oldest(sameMessage))
	}
	return d
}

func anyDelivery(*Delivery) bool { return true }

// oldest tries each test in turn on the deliveries held, and falls back on the last received.
func (h *hand) oldest(tests ...func(*Delivery) bool) *Delivery {
	for _, test := range tests {
		if i := slices.IndexFunc(h.held, test); i >= 0 {
			return h.held[i]
		}
	}
	return h.last
}

func (h *hand) release(d *Delivery) *Delivery {
	h.held = slices.DeleteFunc(h.held, func(other *Delivery) bool { return other == d })
	return d
}
