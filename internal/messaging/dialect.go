// Package messaging is a JMS-shaped session over any broker's dialect. The session
// is the only source of delivery events and crash points.
package messaging

import (
	"context"
	"errors"
	"fmt"
	"time"

	"acklab/internal/event"
)

// Unknown is a count that the broker did not give.
const Unknown = -1

// DefaultPriority is JMS's.
const DefaultPriority = 4

// GroupHeader names a message's group. While a worker holds one message of a group, no worker gets the next.
const GroupHeader = "JMSXGroupID"

// Message is content with its delivery options.
type Message struct {
	Content
	ID         string // the JMSMessageID
	IDType     string // how a driver must send the ID for a client to read it so again; "" for the usual way
	Persistent bool
	Priority   int
	Expires    time.Time // zero for never
	Text       bool      // sent with no content-length, which JMS clients see as a TextMessage
}

// Subject opens an event about the message.
func (m Message) Subject() event.Subject { return event.SubjectOf(m.Label) }

// Stored is a message as a broker holds it.
type Stored struct {
	Message
	BrokerID string    // stable while the message stays on one queue
	From     string    // the queue that a dead letter or an expired message left
	Sent     time.Time // zero when the broker did not say
	Opaque   string    // with ScanOptions.Whole: why it cannot be written anew as it is; "" if it can

	CutShort    []string // the headers of which the broker shows only the start
	BodyUnknown bool     // the broker cannot show it, though a scan may have asked for it
}

// Edited is the message with other content, under a new JMSMessageID, on its way to a queue.
func (m Stored) Edited(content Content, queue string) Outgoing {
	out := Outgoing{Message: m.Message, Queue: queue, Sent: m.Sent}
	out.Content, out.ID, out.IDType = content, NewMessage(content).ID, ""
	return out
}

// Delivery is one handing-over of a message.
type Delivery struct {
	Stored
	Queue       string
	Redelivered bool
	Attempt     int // or Unknown

	deadline time.Time // when it is given back unacknowledged; zero for never
	timedOut bool
	forwards int // sends that have followed from it
}

// Outgoing is a message on its way to a queue.
type Outgoing struct {
	Message
	Queue string
	// Key, when set, is the same on a rerun. A dialect that cannot commit
	// atomically uses it to drop the repeat.
	Key string
	// From, when set, is the queue that it is to be known to have left, as a dead letter is. Stage heeds it.
	From string
	// Sent, when set, is the timestamp that it is to keep.
	Sent time.Time
}

// ReceiveOptions describe the delivery to wait for.
type ReceiveOptions struct {
	Queue       string
	BusinessID  string            // "" for any
	Accept      func(Stored) bool // optional; the session sets aside any other message, unannounced and uncounted
	Timeout     time.Duration
	Independent bool // it may be failed while other deliveries are kept
	// Prefetch promises the same ReceiveOptions again straight after this delivery's Commit, or else a
	// Release. A dialect may then ask for the next message along with that Commit.
	Prefetch bool
}

// ErrTimeout means that nothing was delivered in time.
var ErrTimeout = errors.New("nothing was delivered in time")

// ErrLate is a timeout that crossed a delivery, which went back uncounted: the broker was slow, not the queue empty.
var ErrLate = fmt.Errorf("%w, but a message was on its way", ErrTimeout)

// TooLarge says why the broker cannot take a message. It does not have it, and the dialect is still usable.
type TooLarge string

func (t TooLarge) Error() string { return string(t) }

// Dialect is one broker's way of doing each step over STOMP. Every method returns
// nil only once the broker has confirmed it. A remote.Refusal means that the broker
// said no; after any other error the outcome is unknown.
type Dialect interface {
	// Atomic reports whether Stage and Commit take effect together or not at all.
	Atomic() bool
	// Send starts a send outside any transaction, and returns the wait for its confirmation.
	Send(out Outgoing) (wait func() error)
	// Receive takes one message and disturbs no other.
	Receive(ctx context.Context, options ReceiveOptions) (*Delivery, error)
	// CheckSize returns TooLarge for a send that is known to be past the broker's limits. It sends nothing.
	CheckSize(out Outgoing) error
	// Stage issues a transaction's sends. It may find one TooLarge.
	Stage(sends []Outgoing) error
	// Commit publishes what was staged and acknowledges the deliveries.
	Commit(deliveries []*Delivery) error
	// Rollback drops what was staged and gives the deliveries back, counting an attempt for each.
	// They must be all that is held, unless they were received as Independent.
	Rollback(deliveries []*Delivery) error
	// Release gives the deliveries back without counting an attempt.
	Release(deliveries []*Delivery) error
}
