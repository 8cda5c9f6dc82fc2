package queue

import (
	"container/heap"
	"time"
)

// State is where on its queue a message is.
type State string

// The states.
const (
	Ready      State = "ready"
	Scheduled  State = "scheduled" // waiting out a redelivery delay
	Delivering State = "delivering"
	gone       State = "gone"
)

// Content is the part of a message that never changes.
type Content struct {
	Headers    []string // alternating keys and values
	Body       []byte
	Persistent bool
	Priority   int
	Sent       time.Time
}

// Header returns the first value of a header, or "".
func (c Content) Header(key string) string {
	for i := 0; i+1 < len(c.Headers); i += 2 {
		if c.Headers[i] == key {
			return c.Headers[i+1]
		}
	}
	return ""
}

// Size is what the content counts against the limit on stored bytes.
func (c Content) Size() int {
	const bookkeeping = 256
	size := bookkeeping + len(c.Body)
	for _, text := range c.Headers {
		size += len(text)
	}
	return size
}

// Message is content on a queue.
type Message struct {
	Content
	ID       int64 // never reused; also the order of arrival
	Queue    string
	Expires  time.Time // zero for never
	From     string    // the queue that a dead letter or an expired message left
	OriginID int64     // its ID there
	State    State
	Failures int       // attempts that failed; a delivery is attempt Failures+1
	Due      time.Time // while Scheduled

	stored    bool
	positions [2]int // in its queue's heap, and in the heap of alarms
}

// Glimpse is a message at one instant, in a tenth of the room of a copy. Any goroutine may read it.
type Glimpse struct {
	of       *Message
	state    State
	failures int
}

// Glimpse takes what can change.
func (m *Message) Glimpse() Glimpse { return Glimpse{m, m.State, m.Failures} }

// Message reads the rest, which never changes once the message is queued.
func (g Glimpse) Message() Message {
	m := g.of
	return Message{
		Content: m.Content, ID: m.ID, Queue: m.Queue, Expires: m.Expires, From: m.From, OriginID: m.OriginID, State: g.state,
		Failures: g.failures,
	}
}

// alarm is when something must happen to a waiting message; zero for never.
func (m *Message) alarm() time.Time {
	if m.State == Scheduled {
		return m.Due
	}
	return m.Expires
}

func deliveredBefore(a, b *Message) bool {
	if a.Priority != b.Priority {
		return a.Priority > b.Priority
	}
	return a.ID < b.ID
}

func dueBefore(a, b *Message) bool {
	if order := a.alarm().Compare(b.alarm()); order != 0 {
		return order < 0
	}
	return a.ID < b.ID
}

// messageHeap is a priority queue from which any message can be removed.
type messageHeap struct {
	items  []*Message
	slot   int // which of a message's positions is this heap's
	before func(a, b *Message) bool
}

func (h *messageHeap) add(m *Message)    { heap.Push(h, m) }
func (h *messageHeap) remove(m *Message) { heap.Remove(h, m.positions[h.slot]) }

func (h *messageHeap) Len() int           { return len(h.items) }
func (h *messageHeap) Less(i, j int) bool { return h.before(h.items[i], h.items[j]) }

func (h *messageHeap) Swap(i, j int) {
	h.items[i], h.items[j] = h.items[j], h.items[i]
	h.items[i].positions[h.slot], h.items[j].positions[h.slot] = i, j
}

func (h *messageHeap) Push(item any) {
	m := item.(*Message)
	m.positions[h.slot] = len(h.items)
	h.items = append(h.items, m)
}

func (h *messageHeap) Pop() any {
	last := len(h.items) - 1
	m := h.items[last]
	h.items[last], h.items = nil, h.items[:last]
	return m
}
