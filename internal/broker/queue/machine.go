// Package queue is the built-in broker's rules as a pure state machine. Commands and the
// time go in; deliveries and store writes come out of Step. It has no socket, clock or disk.
package queue

import (
	"container/list"
	"time"

	"acklab/internal/broker/policy"
)

// Snapshot is what a store remembers.
type Snapshot struct {
	Queues    []string
	Topics    map[string]string // of the queues that are subscriptions
	Overrides map[policy.Scope]policy.Overrides
	Messages  []*Message
	NextID    int64
}

// Writes must reach the disk together, before anyone hears of the step that made them.
type Writes struct {
	Added, Changed []*Message
	Removed        []int64
	Queues         map[string]bool                   // true when made, false when removed
	Topics         map[string]string                 // of those queues; "" for a plain one
	Overrides      map[policy.Scope]policy.Overrides // the zero value when removed
}

// Empty reports whether there is nothing to write.
func (w Writes) Empty() bool {
	return len(w.Added)+len(w.Changed)+len(w.Removed)+len(w.Queues)+len(w.Overrides) == 0
}

// Delivery hands a message to a consumer.
type Delivery struct {
	Consumer *Consumer
	Message  Message
}

// DeadLetter is a message that used up its attempts.
type DeadLetter struct {
	Message Message
	To      string // "" when it was discarded
	Unheard bool   // To is a topic with no subscriber, so it is gone
}

// Effects are all that the commands since the last Step caused.
type Effects struct {
	Writes
	Deliveries  []Delivery
	DeadLetters []DeadLetter
}

type queue struct {
	Binding
	side          bool // it has no policy, side queues or groups of its own
	ready         messageHeap
	notReady      map[*Message]struct{}
	scheduled     int
	added         int
	consumers     int
	waiting       list.List // of *Consumer with room for a delivery, in turn
	needsDispatch bool
	pinned        map[string]*Consumer // by message group
}

// Machine holds every queue. It is not safe for concurrent use.
type Machine struct {
	mostBytes int
	topics    map[string][]string // their queues, sorted
	naming    policy.Naming
	queues    map[string]*queue
	overrides map[policy.Scope]policy.Overrides
	alarms    messageHeap
	nextID    int64
	bytes     int

	needsDispatch []*queue // those that may have something to deliver
	touched       map[*Message]struct{}
	effects       Effects
}

// New resumes from a snapshot. A delivery that was out when the broker ended counts as failed.
// The copies of dead letters never take it past mostBytes; 0 sets no bound.
func New(now time.Time, naming policy.Naming, snapshot Snapshot, mostBytes int) *Machine {
	b := &Machine{
		naming: naming, mostBytes: mostBytes, topics: map[string][]string{},
		queues: map[string]*queue{}, overrides: map[policy.Scope]policy.Overrides{}, touched: map[*Message]struct{}{},
		alarms: messageHeap{slot: 1, before: dueBefore}, nextID: snapshot.NextID,
	}
	for _, name := range snapshot.Queues {
		b.Bind(name, Binding{Topic: snapshot.Topics[name]})
	}
	for scope, overrides := range snapshot.Overrides {
		b.overrides[scope] = overrides
	}
	b.effects = Effects{} // The store has these already.
	for _, m := range snapshot.Messages {
		m.stored = true
		b.admit(m)
		if m.State == Delivering {
			b.fail(now, m)
		}
	}
	return b
}

// Declare makes a queue unless it exists.
func (b *Machine) Declare(name string) { b.Bind(name, Binding{Topic: policy.ErrorTopicOf(name)}) }

func (b *Machine) noteQueue(name string, exists bool) {
	q := b.queues[name]
	if q.Temporary {
		return
	}
	if b.effects.Queues == nil {
		b.effects.Queues, b.effects.Topics = map[string]bool{}, map[string]string{}
	}
	b.effects.Queues[name], b.effects.Topics[name] = exists, q.Topic
}

// Send puts new content at the tail of a queue. The message that it returns is only to be read.
func (b *Machine) Send(name string, content Content, expires time.Time) *Message {
	return b.SendFrom("", name, content, expires)
}

// SendFrom is Send for a message that is known to have left another queue, as a dead letter has.
func (b *Machine) SendFrom(from, name string, content Content, expires time.Time) *Message {
	m := &Message{Content: content, Queue: name, Expires: expires, From: from}
	b.enqueue(m)
	return m
}

func (b *Machine) enqueue(m *Message) {
	m.ID, m.State = b.nextID, Ready
	b.nextID++
	b.admit(m)
	b.touch(m)
}

func (b *Machine) admit(m *Message) {
	b.Declare(m.Queue)
	b.queues[m.Queue].added++
	b.bytes += m.Size()
	b.link(m)
}

// move is the only way that a message changes state, so that it is always in exactly one place.
func (b *Machine) move(m *Message, to State) {
	b.unlink(m)
	m.State = to
	if to == gone {
		b.bytes -= m.Size()
	} else {
		b.link(m)
	}
	b.touch(m)
}

func (b *Machine) link(m *Message) {
	q := b.queues[m.Queue]
	if m.State == Ready {
		q.ready.add(m)
		b.markForDispatch(q)
	} else {
		q.notReady[m] = struct{}{}
	}
	if m.State == Scheduled {
		q.scheduled++
	}
	if m.State != Delivering && !m.alarm().IsZero() {
		b.alarms.add(m)
	}
}

func (b *Machine) unlink(m *Message) {
	q := b.queues[m.Queue]
	if m.State == Ready {
		q.ready.remove(m)
		b.markForDispatch(q) // It may have held up the others, waiting for its group's consumer.
	} else {
		delete(q.notReady, m)
	}
	if m.State == Scheduled {
		q.scheduled--
	}
	if m.State != Delivering && !m.alarm().IsZero() {
		b.alarms.remove(m)
	}
}

func (b *Machine) touch(m *Message) {
	if m.Persistent && !b.queues[m.Queue].Temporary {
		b.touched[m] = struct{}{}
	}
}

func (b *Machine) markForDispatch(q *queue) {
	if !q.needsDispatch {
		q.needsDispatch = true
		b.needsDispatch = append(b.needsDispatch, q)
	}
}

// fail counts an attempt, and retries or gives up as the queue's policy says.
func (b *Machine) fail(now time.Time, m *Message) {
	m.Failures++
	rules := b.Policy(m.Queue)
	switch delay := rules.DelayAfter(m.Failures); {
	case rules.Exhausted(m.Failures):
		b.giveUp(now, m, rules)
	case delay > 0:
		b.schedule(m, now.Add(delay))
	default:
		b.move(m, Ready)
	}
}

func (b *Machine) schedule(m *Message, due time.Time) {
	b.unlink(m) // First, since the heap of alarms is ordered by Due.
	m.State, m.Due = Scheduled, due
	b.link(m)
	b.touch(m)
}

func (b *Machine) giveUp(now time.Time, m *Message, rules policy.Policy) {
	to := b.naming.Exhausted(m.Queue, rules)
	if rules.Topic {
		b.publishDeadLetter(now, m, to)
		return
	}
	b.effects.DeadLetters = append(b.effects.DeadLetters, DeadLetter{Message: *m, To: to})
	b.divert(m, to)
}

// divert moves a message to each of the side queues, where it starts afresh. "" stands for none.
func (b *Machine) divert(m *Message, queues ...string) {
	b.move(m, gone)
	for _, to := range queues {
		if to != "" {
			b.enqueue(&Message{Content: m.Content, Queue: to, From: m.Queue, OriginID: m.ID})
		}
	}
}

// Advance lets delays and times to live run out, up to now.
func (b *Machine) Advance(now time.Time) {
	for next := b.NextAlarm(); !next.IsZero() && !next.After(now); next = b.NextAlarm() {
		m := b.alarms.items[0]
		if m.State == Scheduled {
			b.endDelay(now, m)
		} else if b.queues[m.Queue].side {
			b.divert(m)
		} else {
			_, expiry := b.naming.Addresses(m.Queue)
			b.divert(m, expiry)
		}
	}
}

func (b *Machine) endDelay(now time.Time, m *Message) {
	if rules := b.Policy(m.Queue); rules.Topic && rules.Exhausted(m.Failures) { // It waited for room for its copies.
		b.giveUp(now, m, rules)
	} else {
		b.move(m, Ready)
	}
}

// NextAlarm is when Step next has something to do by itself; zero for never.
func (b *Machine) NextAlarm() time.Time {
	if b.alarms.Len() == 0 {
		return time.Time{}
	}
	return b.alarms.items[0].alarm()
}

// Step delivers what can be delivered, and returns every effect since the last Step.
func (b *Machine) Step(now time.Time) Effects {
	b.Advance(now)
	for i := 0; i < len(b.needsDispatch); i++ { // A dead letter can add its DLQ.
		b.dispatch(now, b.needsDispatch[i])
	}
	b.needsDispatch = b.needsDispatch[:0]
	effects := b.effects
	for m := range b.touched {
		switch {
		case m.State == gone && m.stored:
			effects.Removed = append(effects.Removed, m.ID)
		case m.State == gone:
		case m.stored:
			effects.Changed = append(effects.Changed, m)
		default:
			effects.Added, m.stored = append(effects.Added, m), true
		}
	}
	b.effects, b.touched = Effects{}, map[*Message]struct{}{}
	return effects
}
