package rabbitmq

import (
	"bytes"
	"cmp"
	"slices"
	"sync"
	"time"

	"acklab/internal/broker/policy"
	"acklab/internal/event"
	"acklab/internal/messaging"
)

// witness knows the messages that a queue's own count leaves out: those in the worker's hands, and those on their way.
type witness struct {
	queue string // of the orders
	emit  event.Sink

	mu            sync.Mutex
	connections   map[*connection]bool
	orders        map[string]event.Subject // that were sent, by business ID
	latest        map[string]*message      // by business ID
	underway      []*message
	consumed      map[string]bool // the queues from which the worker has ever taken
	retry         policy.Policy
	expiring      map[Route]bool // along which the worker has published a message that expires
	queuesChanged bool
}

// message is one that the lab sent, or that the worker was given.
type message struct {
	event.Subject
	id, queue string
	attempts  int
	fate      fate
	vouched   time.Time // when it was last known to be on the broker
}

// fate is the last that was seen of a message.
type fate int

const (
	sent fate = iota
	unrouted
	inHand
	acknowledged
	autoAcknowledged
	committed
	requeued
	rejected  // and not to be requeued
	abandoned // its channel closed, which requeues it
	parked
)

// transitTime is how long a message may be in no count, between a queue and a consumer or another queue.
// RabbitMQ drops one without a word, so after that it is taken for gone.
const transitTime = 2 * time.Second

func newWitness(queue string, emit event.Sink) *witness {
	return &witness{
		queue: queue, emit: emit, connections: map[*connection]bool{}, orders: map[string]event.Subject{},
		latest: map[string]*message{}, consumed: map[string]bool{}, expiring: map[Route]bool{},
		retry: policy.Resolve(),
	}
}

func (w *witness) connect() *connection {
	w.mu.Lock()
	defer w.mu.Unlock()
	c := &connection{witness: w, channels: map[uint16]*channel{}}
	w.connections[c] = true
	return c
}

// expect is called before a send, since the worker may have the message before the lab has its confirm.
func (w *witness) expect(subject event.Subject, id string) *message {
	w.mu.Lock()
	defer w.mu.Unlock()
	m := &message{Subject: subject, id: id, queue: w.queue, vouched: time.Now()}
	w.orders[m.BusinessID], w.latest[m.BusinessID] = subject, m
	w.underway = append(w.underway, m)
	return m
}

func (w *witness) noteUnrouted(m *message) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.claim(m.queue, m.id, m.Subject)
	m.fate = unrouted
}

// claim takes a message off the list of those that are under way; nil if it is not there.
func (w *witness) claim(queue, id string, subject event.Subject) *message {
	at := slices.IndexFunc(w.underway, func(m *message) bool {
		return m.queue == queue && m.id == id && m.Subject == subject
	})
	if at < 0 {
		return nil
	}
	m := w.underway[at]
	w.underway = slices.Delete(w.underway, at, at+1)
	return m
}

// subjectOf finds an order by its business ID, in a header or in the body.
func (w *witness) subjectOf(content []byte) event.Subject {
	for id, subject := range w.orders {
		if bytes.Contains(content, []byte(id)) {
			return subject
		}
	}
	return event.Subject{BusinessID: event.Unknown, Order: event.Unknown}
}

func (w *witness) delivered(a *arrival) *message {
	subject := w.subjectOf(a.content)
	m := w.claim(a.queue, a.messageID, subject)
	if m == nil {
		m = &message{Subject: subject, id: a.messageID, queue: a.queue}
		if before := w.latest[m.BusinessID]; a.redelivered && before != nil {
			m.attempts = before.attempts
		}
	}
	m.attempts++
	m.fate = inHand
	// On another queue it is the same order only if it may have been dead-lettered there.
	if before := w.latest[m.BusinessID]; m.queue == w.queue || (before != nil && rollbackReasons[before.fate] != "") {
		w.latest[m.BusinessID] = m
	}
	w.report(m, event.Receive{
		Subject: subject, MessageID: cmp.Or(m.id, event.Unknown), Redelivered: a.redelivered,
		Attempt: event.Count(m.attempts),
	})
	return m
}

var rollbackReasons = map[fate]string{requeued: "requeue", rejected: event.Reject, abandoned: event.Disconnected}

// decide notes a settlement as it is handed to the broker. AMQP 0-9-1 confirms none.
func (w *witness) decide(m *message, outcome fate) {
	m.fate = outcome
	switch reason, goesBack := rollbackReasons[outcome]; {
	case goesBack:
		m.vouched = time.Now()
		w.underway = append(w.underway, m)
		w.report(m, event.Rollback{Subject: m.Subject, Reason: reason})
	case outcome == committed:
		w.report(m, event.Commit{Subject: m.Subject})
	default:
		w.report(m, event.Ack{Subject: m.Subject})
	}
}

func (w *witness) report(m *message, what event.Declared) {
	if m.queue == w.queue {
		w.emit(event.Of(what))
	}
}

// noteLetter takes a message that was found on a queue that nobody works off, and returns its order.
func (w *witness) noteLetter(letter messaging.Stored, on string) event.Subject {
	w.mu.Lock()
	defer w.mu.Unlock()
	subject := w.subjectOf(slices.Concat([]byte(letter.Headers[event.BusinessIDKey]+" "), letter.Body))
	attempts := messaging.Unknown
	if m := w.claim(letter.From, letter.ID, subject); m != nil {
		m.fate, attempts = parked, m.attempts
	}
	w.report(&message{queue: letter.From}, event.DeadLetter{
		Subject: subject, MessageID: cmp.Or(letter.ID, event.Unknown), Queue: letter.From,
		Attempts: event.Count(attempts), To: on,
	})
	return subject
}

// awaitsDeadLetter reports whether a message that the worker did not finish has yet to turn up.
func (w *witness) awaitsDeadLetter() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.ContainsFunc(w.underway, func(m *message) bool { return m.fate != sent })
}

// complete adds what it knows to the broker's counts of a queue, and lists the messages that those leave out.
func (w *witness) complete(queue string, counts messaging.Counts) (_ messaging.Counts, uncounted []event.Subject) {
	w.mu.Lock()
	defer w.mu.Unlock()
	counted, underway := counts.Total(), []event.Subject{}
	w.underway = slices.DeleteFunc(w.underway, func(m *message) bool {
		if m.queue != queue {
			return false
		} else if counted > 0 {
			m.vouched = time.Now()
		}
		isGone := time.Since(m.vouched) > transitTime
		if !isGone {
			underway = append(underway, m.Subject)
		}
		return isGone
	})
	if len(underway) > counted {
		counts.Scheduled, uncounted = counts.Scheduled+len(underway)-counted, underway
	}
	for c := range w.connections {
		for _, ch := range c.channels {
			counts.Consumers += ch.consumersOf(queue)
			for _, m := range ch.inHand {
				if m.queue == queue {
					counts.Delivering++
					uncounted = append(uncounted, m.Subject)
				}
			}
		}
	}
	return counts, uncounted
}

// consumersOf counts a channel that polls as one.
func (ch *channel) consumersOf(queue string) (count int) {
	for _, c := range ch.consumers {
		if c != nil && c.queue == queue && !c.cancelled {
			count++
		}
	}
	if ch.polling != nil && ch.polling.queue == queue {
		count++
	}
	return count
}

// with runs a short function under the mutex.
func (w *witness) with(do func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	do()
}
