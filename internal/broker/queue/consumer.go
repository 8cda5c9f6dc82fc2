package queue

import (
	"cmp"
	"container/list"
	"slices"
	"time"

	"acklab/internal/event"
)

// Consumer is one subscription to a queue.
type Consumer struct {
	Queue      string
	Credit     int    // deliveries that it has room for
	Window     int    // it takes no more once it holds this many bytes; 0 for no bound
	Limit      int    // deliveries that it will ever take; 0 for no limit
	Auto       bool   // a message is gone once delivered, and only Grant gives credit back
	BusinessID string // "" for any
	Owner      any    // the caller's own

	on        *queue // nil once it has left
	turn      *list.Element
	delivered int
	heldBytes int
	held      []*Message          // oldest delivery first
	groups    map[string]struct{} // those pinned to it
}

// Held lists the IDs of the deliveries that the consumer has yet to settle, oldest first.
func (c *Consumer) Held() []int64 {
	ids := make([]int64, len(c.held))
	for i, m := range c.held {
		ids[i] = m.ID
	}
	return ids
}

// Holding returns a held message, only to be read; nil if it is not held, or was removed with its queue.
func (c *Consumer) Holding(id int64) *Message {
	for _, m := range c.held {
		if m.ID == id && m.State != gone {
			return m
		}
	}
	return nil
}

// Subscribe starts deliveries to the consumer.
func (b *Machine) Subscribe(c *Consumer) {
	b.Declare(c.Queue)
	c.on = b.queues[c.Queue]
	c.on.consumers++
	b.reconsider(c)
}

// Unsubscribe ends deliveries, and gives back what the consumer holds without counting an attempt.
func (b *Machine) Unsubscribe(c *Consumer) {
	if c.on == nil {
		return
	}
	for _, m := range c.held {
		if m.State != gone {
			b.move(m, Ready)
		}
	}
	for group := range c.groups {
		b.unpin(c, group)
	}
	c.held, c.heldBytes, c.Credit = nil, 0, 0
	b.reconsider(c)
	c.on.consumers--
	if c.on.Temporary {
		b.Remove(c.Queue)
	}
	c.on = nil
}

// Abandon ends a consumer that vanished: all that it holds counts as failed.
func (b *Machine) Abandon(now time.Time, c *Consumer) {
	for _, id := range c.Held() {
		b.Nack(now, c, id)
	}
	b.Unsubscribe(c)
}

// Ack removes a message that the consumer holds.
func (b *Machine) Ack(c *Consumer, id int64) {
	if m := b.settle(c, id); m != nil {
		b.move(m, gone)
	}
}

// Nack counts a failed attempt for a message that the consumer holds.
func (b *Machine) Nack(now time.Time, c *Consumer, id int64) {
	if m := b.settle(c, id); m != nil {
		b.fail(now, m)
	}
}

// settle takes a message out of the consumer's hands. It is nil when there is nothing left to do with it.
func (b *Machine) settle(c *Consumer, id int64) *Message {
	i := slices.IndexFunc(c.held, func(m *Message) bool { return m.ID == id })
	if i < 0 {
		return nil
	}
	m := c.held[i]
	c.held = slices.Delete(c.held, i, i+1)
	c.heldBytes -= m.Size()
	b.Grant(c)
	if m.State == gone {
		return nil
	}
	return m
}

// Grant gives the consumer room for one more delivery.
func (b *Machine) Grant(c *Consumer) {
	if c.on != nil {
		c.Credit++
		b.reconsider(c)
	}
}

// reconsider keeps a consumer in line for exactly as long as it can take a delivery.
func (b *Machine) reconsider(c *Consumer) {
	ready := c.Credit > 0 && (c.Limit == 0 || c.delivered < c.Limit) && (c.Window == 0 || c.heldBytes < c.Window)
	switch {
	case ready && c.turn == nil:
		c.turn = c.on.waiting.PushBack(c)
		b.markForDispatch(c.on)
	case !ready && c.turn != nil:
		c.on.waiting.Remove(c.turn)
		c.turn = nil
	}
}

// dispatch serves a queue's consumers in turn, until a whole round finds nothing.
func (b *Machine) dispatch(now time.Time, q *queue) {
	for passed := 0; q.ready.Len() > 0 && passed < q.waiting.Len(); {
		c := q.waiting.Front().Value.(*Consumer)
		m := q.firstFor(c)
		if m != nil && m.Failures > 0 {
			if rules := b.Policy(m.Queue); rules.Exhausted(m.Failures) { // The limit was lowered while it waited.
				b.giveUp(now, m, rules)
				continue
			}
		}
		var taker *Consumer
		if m != nil {
			taker = q.takerOf(m, c)
		}
		q.waiting.MoveToBack(cmp.Or(taker, c).turn)
		passed++
		if taker != nil {
			passed = 0
			b.deliver(taker, m)
		}
	}
	q.needsDispatch = false
}

func (c *Consumer) wants(m *Message) bool {
	return c.BusinessID == "" || m.Header(event.BusinessIDKey) == c.BusinessID
}

func (q *queue) firstFor(c *Consumer) *Message {
	if c.BusinessID == "" {
		return q.ready.items[0]
	}
	var first *Message
	for _, m := range q.ready.items {
		if c.wants(m) && (first == nil || deliveredBefore(m, first)) {
			first = m
		}
	}
	return first
}

func (b *Machine) deliver(c *Consumer, m *Message) {
	b.move(m, Delivering)
	b.pin(c, m)
	b.effects.Deliveries = append(b.effects.Deliveries, Delivery{c, *m})
	if c.Auto {
		b.move(m, gone)
	} else {
		c.held = append(c.held, m)
		c.heldBytes += m.Size()
	}
	c.Credit--
	c.delivered++
	b.reconsider(c)
}
