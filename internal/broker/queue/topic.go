package queue

import (
	"slices"
	"time"

	"acklab/internal/broker/policy"
)

// Binding makes a queue a subscription: it gets a copy of all that is published to its topic.
type Binding struct {
	Topic     string // "" for a plain queue
	Temporary bool   // it is never stored, and ends with its consumer
}

// Bind makes a queue, unless it exists.
func (b *Machine) Bind(name string, binding Binding) {
	if b.Has(name) {
		return
	}
	b.queues[name] = &queue{
		Binding: binding, ready: messageHeap{before: deliveredBefore}, notReady: map[*Message]struct{}{},
		pinned: map[string]*Consumer{},
		side:   binding.Temporary || policy.IsErrorTopic(binding.Topic) || b.naming.SideQueues(name) == nil,
	}
	if binding.Topic != "" {
		i, _ := slices.BinarySearch(b.topics[binding.Topic], name)
		b.topics[binding.Topic] = slices.Insert(b.topics[binding.Topic], i, name)
	}
	b.noteQueue(name, true)
}

// forget deletes a queue that is empty.
func (b *Machine) forget(name string) {
	b.noteQueue(name, false)
	topic := b.queues[name].Topic
	b.topics[topic] = slices.DeleteFunc(b.topics[topic], func(other string) bool { return other == name })
	if len(b.topics[topic]) == 0 {
		delete(b.topics, topic)
	}
	delete(b.queues, name)
}

// BindingOf is the zero value for a plain queue, and for one that does not exist.
func (b *Machine) BindingOf(name string) Binding {
	if q := b.queues[name]; q != nil {
		return q.Binding
	}
	return Binding{}
}

// Subscriptions names a topic's queues, only to be read. A topic is no more than these.
func (b *Machine) Subscriptions(topic string) []string { return b.topics[topic] }

// roomPause is how long a dead letter waits when its copies would not fit.
const roomPause = time.Second

// publishDeadLetter has no sender to refuse, so past the limit on stored bytes the message waits on its own queue.
func (b *Machine) publishDeadLetter(now time.Time, m *Message, topic string) {
	subscriptions := b.topics[topic]
	if growth := (len(subscriptions) - 1) * m.Size(); growth > 0 && b.mostBytes > 0 && b.bytes+growth > b.mostBytes {
		b.schedule(m, now.Add(roomPause))
		return
	}
	b.effects.DeadLetters = append(b.effects.DeadLetters,
		DeadLetter{Message: *m, To: topic, Unheard: len(subscriptions) == 0})
	b.divert(m, subscriptions...)
}
