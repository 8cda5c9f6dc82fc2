package queue

import (
	"cmp"
	"iter"
	"maps"
	"slices"

	"acklab/internal/broker/policy"
	"acklab/internal/broker/protocol"
)

// Policy is what a failure on the queue leads to.
func (b *Machine) Policy(name string) policy.Policy {
	if q := b.queues[name]; (q != nil && q.side) || b.naming.SideQueues(name) == nil {
		return policy.Keep
	}
	var layers []policy.Overrides
	for _, scope := range b.naming.Chain(policy.Scope(name)) {
		layers = append(layers, b.overrides[scope])
	}
	return policy.Resolve(layers...)
}

// Overrides returns the settings made at exactly this scope.
func (b *Machine) Overrides(scope policy.Scope) policy.Overrides { return b.overrides[scope] }

// SetOverrides replaces them.
func (b *Machine) SetOverrides(scope policy.Scope, overrides policy.Overrides) {
	b.overrides[scope] = overrides
	if overrides == (policy.Overrides{}) {
		delete(b.overrides, scope)
	}
	if b.effects.Overrides == nil {
		b.effects.Overrides = map[policy.Scope]policy.Overrides{}
	}
	b.effects.Overrides[scope] = overrides
}

// Has reports whether the queue exists.
func (b *Machine) Has(name string) bool { return b.queues[name] != nil }

// Names yields every queue, in no order.
func (b *Machine) Names() iter.Seq[string] { return maps.Keys(b.queues) }

// Size is how many queues there are, and how many bytes their messages count for.
func (b *Machine) Size() (queues, bytes int) { return len(b.queues), b.bytes }

// Counts say where a queue's messages are; all zero for a queue that does not exist.
func (b *Machine) Counts(name string) protocol.Counts {
	q := b.queues[name]
	if q == nil {
		return protocol.Counts{}
	}
	return protocol.Counts{
		Visible: q.ready.Len(), Scheduled: q.scheduled, Delivering: len(q.notReady) - q.scheduled, Consumers: q.consumers,
	}
}

// Stats describe a queue.
func (b *Machine) Stats(name string) protocol.Stats {
	stats := protocol.Stats{Counts: b.Counts(name), Policy: b.Policy(name)}
	_, stats.Expiry = b.naming.Addresses(name)
	stats.DeadLetter = b.naming.Exhausted(name, stats.Policy)
	stats.Subscribers = len(b.topics[stats.DeadLetter])
	if q := b.queues[name]; q != nil {
		stats.Added = q.added
	}
	return stats
}

// Browse lists a queue's ready messages, and with all the others too, in delivery order.
func (b *Machine) Browse(name string, all bool) []*Message {
	q := b.queues[name]
	if q == nil {
		return nil
	}
	found := slices.Clone(q.ready.items)
	if all {
		found = slices.AppendSeq(found, maps.Keys(q.notReady))
	}
	slices.SortFunc(found, func(x, y *Message) int { return cmp.Or(y.Priority-x.Priority, cmp.Compare(x.ID, y.ID)) })
	return found
}

// Transfer takes a message off its queue. Unless to is "", it starts afresh there, known by the same ID as before.
func (b *Machine) Transfer(m *Message, to string) {
	b.move(m, gone)
	if to != "" {
		b.enqueue(&Message{Content: m.Content, Queue: to, Expires: m.Expires, OriginID: cmp.Or(m.OriginID, m.ID)})
	}
}

// Remove deletes a queue's messages, and the queue too unless somebody is subscribed to it.
func (b *Machine) Remove(name string) {
	q := b.queues[name]
	if q == nil {
		return
	}
	for _, m := range slices.AppendSeq(slices.Clone(q.ready.items), maps.Keys(q.notReady)) {
		b.move(m, gone)
	}
	q.added = 0
	if q.consumers == 0 {
		b.forget(name)
	}
}
