package event

import "time"

// The events about one message. docs/events.md says what each means, and is tested against these declarations.

// Subject opens every event about one message.
type Subject struct {
	BusinessID string `key:"businessId"`
	Order      string `key:"order"`
}

// DeliveryOptions are shown only where they differ from the defaults.
type DeliveryOptions struct {
	Persistent *bool  `key:"persistent"`
	Priority   *int   `key:"priority"`
	Expires    string `key:"expires,optional"` // RFC 3339
}

// Send says that the broker has a message.
type Send struct {
	kind `event:"SEND"`
	Subject
	MessageID     string `key:"JMSMessageID"`
	PriorityClass string `key:"priorityClass"`
	DeliveryOptions
	TimeToLive time.Duration `key:"ttlMs,optional"`
}

// Receive is a delivery.
type Receive struct {
	kind `event:"RECEIVE"`
	Subject
	MessageID   string         `key:"JMSMessageID"`
	Redelivered bool           `key:"JMSRedelivered"`
	Attempt     Count          `key:"attempt"`
	After       *time.Duration `key:"afterMs"` // since this run gave it back
}

// Work is the business effect.
type Work struct {
	kind `event:"WORK"`
	Subject
	Effect Effect `key:"effect,optional"`
}

// Effect is what a ledger made of some work.
type Effect string

// The effects.
const (
	Applied   Effect = "applied"
	Duplicate Effect = "duplicate"
)

// Commit confirms a transaction's receive or send.
type Commit struct {
	kind `event:"COMMIT"`
	Subject
}

// Ack confirms a delivery outside a transaction.
type Ack struct {
	kind `event:"ACK"`
	Subject
	Nack bool `key:"nack,optional"` // it was a STOMP NACK, which Artemis takes for an ACK
}

// Rollback gives a delivery back, or undoes a send.
type Rollback struct {
	kind `event:"ROLLBACK"`
	Subject
	Reason string `key:"reason"`
}

// Two reasons of another client's Rollback.
const (
	Reject       = "reject" // it asks for no requeue, so the message is dead-lettered or dropped
	Disconnected = "disconnected"
)

// Failed is work that failed outside a transaction.
type Failed struct {
	kind `event:"FAILED"`
	Subject
	Reason string `key:"reason"`
}

// AckTimeout gives back a delivery that was left unacknowledged.
type AckTimeout struct {
	kind `event:"ACK_TIMEOUT"`
	Subject
	Timeout time.Duration `key:"timeoutMs"`
}

// AckRefused is an acknowledgement that came after an AckTimeout.
type AckRefused struct {
	kind `event:"ACK_REFUSED"`
	Subject
	Reason string `key:"reason"`
}

// Crash is a deliberate exit of the process outside a transaction.
type Crash struct {
	kind `event:"CRASH"`
	Subject
	Point string `key:"point"`
}

// CrashBeforeCommit is a deliberate exit of the process inside a transaction.
type CrashBeforeCommit struct {
	kind `event:"CRASH_BEFORE_JMS_COMMIT"`
	Subject
	Point string `key:"point"`
}

// Replay is a dead letter that was sent back.
type Replay struct {
	kind `event:"REPLAY"`
	Subject
	MessageID     string `key:"JMSMessageID"`
	Replaces      string `key:"replaces"`
	PriorityClass string `key:"priorityClass"`
	Atomic        bool   `key:"atomic"`
	DeliveryOptions
}

// DryRun is what a replay would send.
type DryRun struct {
	kind `event:"DRY_RUN"`
	Subject
	Replaces      string `key:"replaces"`
	Was           string `key:"was"`
	PriorityClass string `key:"priorityClass"`
	Body
}

// Kept is a dead letter that a replay left where it was.
type Kept struct {
	kind `event:"KEPT"`
	Subject
	MessageID string `key:"JMSMessageID"`
	Reason    string `key:"reason"`
}

// Report is a notice on the errors queue.
type Report struct {
	kind `event:"REPORT"`
	Subject
	MessageID string `key:"JMSMessageID"`
	Reason    string `key:"reason"`
	Queue     string `key:"queue"`
	Atomic    bool   `key:"atomic"`
}

// InDoubt is an operation that the broker did not answer.
type InDoubt struct {
	kind `event:"IN_DOUBT"`
	Subject
	MessageID string `key:"JMSMessageID"`
	Operation string `key:"operation"`
}

// Browse is a ready message.
type Browse struct {
	kind `event:"BROWSE"`
	Subject
	MessageID     string  `key:"JMSMessageID"`
	PriorityClass string  `key:"priorityClass"`
	Persistent    bool    `key:"persistent"`
	Priority      int     `key:"priority"`
	From          string  `key:"from,optional"`
	Headers       Headers `key:"headers,optional"`
	Body
}

// Entry is an effect in the ledger.
type Entry struct {
	kind `event:"ENTRY"`
	Subject
	MessageID string `key:"JMSMessageID"`
	Number    int    `key:"entry"`
}

// DeadLetter is the broker's report that a message's attempts ran out.
type DeadLetter struct {
	kind `event:"DEAD_LETTER"`
	Subject
	MessageID string `key:"JMSMessageID"`
	Queue     string `key:"queue"`
	Attempts  Count  `key:"attempts"`
	To        string `key:"to"` // a queue, a topic, Discard or NoSubscriber
}

// Discard is where a DeadLetter goes that no queue takes.
const Discard = "discard"

// Verdict is what became of an order.
type Verdict struct {
	kind `event:"ORDER"`
	Subject
	State      string `key:"state"`
	Deliveries int    `key:"deliveries"`
	Work       int    `key:"work"`
	Why        string `key:"why,optional"`
	Scenario   string `key:"scenario"`
}
