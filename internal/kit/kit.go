// Package kit is all that an exercise needs. This file is all that a student reads of it.
package kit

import (
	"time"

	"acklab/internal/messaging"
	"acklab/internal/shop/order"
	"acklab/internal/shop/worker"
)

// ErrInvalidOrder is what Validate finds. Retrying cannot mend it.
var ErrInvalidOrder = worker.ErrInvalidOrder

// ErrDeclined is Work's answer when the customer's card is declined. Any other error from Work will pass.
var ErrDeclined = worker.ErrDeclined

// Order is one delivery of an order.
type Order struct {
	BusinessID string // the order's identity; it never changes
	MessageID  string // the JMSMessageID: this send's identity

	delivery *messaging.Delivery
	draft    messaging.Content
}

// Validate returns ErrInvalidOrder unless priorityClass is "standard" or
// "express" in both the header and the JSON body.
func (o *Order) Validate() error {
	if !order.Valid(o.draft) {
		return ErrInvalidOrder
	}
	return nil
}

// SetHeader changes one header of your copy, for a later Send.
func (o *Order) SetHeader(name, value string) { o.draft = o.draft.WithHeader(name, value) }

// SetField changes one field in the JSON body of your copy, for a later Send.
func (o *Order) SetField(name, value string) (err error) {
	o.draft, err = o.draft.WithField(name, value)
	return err
}

// Session is a transaction with the broker. End it with Commit or Rollback.
type Session interface {
	// Work ships the order. It can fail, and a rollback does not undo it.
	Work(order *Order) error
	// WorkOnce is Work, unless the ledger has seen the key. It records the key and the effect together.
	WorkOnce(order *Order, key string) error
	// Report puts a notice on the errors queue when you commit.
	Report(order *Order, reason error)
	// Send puts a copy on the orders queue when you commit, with a new JMSMessageID.
	Send(order *Order)
	// Commit confirms what was received and publishes what was sent.
	Commit() error
	// Rollback gives back what was received, counting one attempt, and drops what was sent.
	Rollback(reason error) error
}

// Handler decides what happens to one delivery.
type Handler func(session Session, order *Order) error

// BatchSession is a session in individual mode: there is no transaction.
type BatchSession interface {
	// Work ships the order. It can fail, and does for an invalid one.
	Work(order *Order) error
	// Acknowledge confirms this one order. Those that you leave go back, counting one attempt.
	Acknowledge(order *Order) error
}

// Delivery is how a sender wants the broker to treat one message.
type Delivery struct {
	Persistent bool          // written to disk, so that it outlives the broker
	Priority   int           // 0 to 9; higher is delivered first
	TimeToLive time.Duration // how long it is worth delivering; 0 for ever
}

// Policy is how the broker retries.
type Policy struct {
	MaxAttempts int           // in total, the first one included
	Delay       time.Duration // the wait after the first failure
	Multiplier  float64       // each wait is the one before times this; 0 means 1
	MaxDelay    time.Duration // no wait is longer; 0 means ten times Delay
}
