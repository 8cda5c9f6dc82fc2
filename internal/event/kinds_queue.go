package event

import "time"

// The events about queues, namespaces and runs of a command.

// Uncommitted is what a second connection sees of a queue while a transaction is open.
type Uncommitted struct {
	kind    `event:"UNCOMMITTED"`
	Visible Count  `key:"visible"`
	Queue   string `key:"queue"`
}

// Timeout says that fewer messages came than were asked for.
type Timeout struct {
	kind     `event:"TIMEOUT"`
	Queue    string         `key:"queue,optional"`
	Waited   *time.Duration `key:"waitedMs"`
	Received int            `key:"received"`
	Wanted   int            `key:"wanted,optional"`
}

// Close is a session that ended with unacknowledged deliveries.
type Close struct {
	kind           `event:"CLOSE"`
	Unacknowledged int `key:"unacknowledged"`
}

// Point is a place where a run can be crashed.
type Point struct {
	kind   `event:"POINT"`
	Number int    `key:"number"`
	Point  string `key:"point"`
	Order  string `key:"order"`
}

// QueueSummary ends a listing of a queue.
type QueueSummary struct {
	kind       `event:"SUMMARY"`
	Queue      string `key:"queue"`
	Visible    int    `key:"visible"`
	Scheduled  Count  `key:"scheduled"`
	Delivering Count  `key:"delivering"`
	Matched    *int   `key:"matched"` // with a filter
}

// LedgerSummary ends a listing of a ledger.
type LedgerSummary struct {
	kind    `event:"SUMMARY"`
	Effects int `key:"effects"`
	Orders  int `key:"orders"`
}

// MessageDiscarded is one that `queue discard` threw away, as the broker confirmed. It is logged, and not printed.
type MessageDiscarded struct {
	kind `event:"DISCARD"`
	Subject
	MessageID string `key:"JMSMessageID"`
	Queue     string `key:"queue"`
}

// DiscardDryRun is a message that a discard would throw away.
type DiscardDryRun struct {
	kind `event:"DRY_RUN"`
	Subject
	MessageID string `key:"JMSMessageID"`
}

// Stats describes a queue as the broker runs it.
type Stats struct {
	kind              `event:"STATS"`
	Queue             string `key:"queue"`
	MessageCount      int    `key:"messageCount"`
	ConsumerCount     int    `key:"consumerCount"`
	DeliveringCount   int    `key:"deliveringCount"`
	ScheduledCount    int    `key:"scheduledCount"`
	MessagesAdded     int    `key:"messagesAdded"`
	Durable           bool   `key:"durable"`
	Paused            bool   `key:"paused"`
	DeadLetterAddress string `key:"deadLetterAddress"`
	ExpiryAddress     string `key:"expiryAddress"`
}

// RetrySettings are a policy, merged from its scopes.
type RetrySettings struct {
	MaxAttempts Limit         `key:"maxAttempts"`
	Delay       time.Duration `key:"delayMs"`
	Multiplier  float64       `key:"multiplier"`
	MaxDelay    time.Duration `key:"maxDelayMs"`
	OnExhausted string        `key:"onExhausted"`
}

// Policy shows the settings in force at a scope.
type Policy struct {
	kind  `event:"POLICY"`
	Scope string `key:"scope"`
	RetrySettings
	SetHere string `key:"setHere"`
}

// Step is one line of an order's timeline.
type Step struct {
	kind       `event:"STEP"`
	BusinessID string        `key:"businessId"`
	Step       string        `key:"step"`
	By         string        `key:"by"`
	At         time.Duration `key:"atMs"`
	Gap        time.Duration `key:"gapMs"`
	Details    []Field       // those of the event that it stands for
}

// Evidence counts a namespace's orders.
type Evidence struct {
	kind     `event:"EVIDENCE"`
	Sent     int `key:"sent"`
	Done     int `key:"done"`
	Pending  int `key:"pending"`
	Dead     int `key:"dead"`
	Expired  int `key:"expired"`
	Reported int `key:"reported"`
	Lost     int `key:"lost"`
	Doubled  int `key:"doubled"`
	Unknown  int `key:"unknown"`

	InDoubt     int `key:"inDoubt,optional"`
	Unannounced int `key:"unannounced,optional"`
	Phantom     int `key:"phantom,optional"`
	OutOfOrder  int `key:"outOfOrder,optional"`
}

// Namespace counts a namespace's messages.
type Namespace struct {
	kind   `event:"NAMESPACE"`
	Name   string `key:"name"`
	Orders Count  `key:"orders"`
	DLQ    Count  `key:"dlq"`
	Expiry Count  `key:"expiry"`
	Errors Count  `key:"errors"`

	Subscribers int  `key:"subscribers,optional"` // to its error topics
	Letters     *int `key:"letters"`              // that they hold
}

// NoSubscriber is where a DeadLetter goes whose error topic has no subscriber. Like one that is discarded, it is gone.
const NoSubscriber = "no-subscriber"

// Subscribed is a durable subscription to an error topic.
type Subscribed struct {
	kind       `event:"SUBSCRIBED"`
	Subscriber string `key:"subscriber"`
	Topic      string `key:"topic"`
	Queue      string `key:"queue"`
	Existed    bool   `key:"existed"`
}

// Unsubscribed is one that was dropped, with the letters that it held.
type Unsubscribed struct {
	kind       `event:"UNSUBSCRIBED"`
	Subscriber string `key:"subscriber"`
	Topic      string `key:"topic"`
	Messages   int    `key:"messages"`
}

// Cleared is a namespace that was removed.
type Cleared struct {
	kind      `event:"CLEARED"`
	Namespace string `key:"namespace"`
	Messages  int    `key:"messages"`
	Outbox    int    `key:"outbox,optional"` // orders that waited there
	Existed   *bool  `key:"existed"`         // only when false
}

// Provisioned is one student's namespaces, made.
type Provisioned struct {
	kind       `event:"PROVISIONED"`
	Prefix     string `key:"prefix"`
	Namespaces int    `key:"namespaces"`
	Queues     int    `key:"queues"`
	Created    int    `key:"created"`
}

// Provision sums up Provisioned.
type Provision struct {
	kind     `event:"PROVISION"`
	Students int `key:"students"`
	Queues   int `key:"queues"`
	Created  int `key:"created"`
}

// Unprovisioned is one student's namespaces, removed.
type Unprovisioned struct {
	kind       `event:"UNPROVISIONED"`
	Prefix     string `key:"prefix"`
	Namespaces int    `key:"namespaces"`
	Messages   int    `key:"messages"`
}

// Unprovision sums up Unprovisioned.
type Unprovision struct {
	kind       `event:"UNPROVISION"`
	Students   int `key:"students"`
	Namespaces int `key:"namespaces"`
	Messages   int `key:"messages"`
}
