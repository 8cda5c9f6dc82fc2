// Package kit is all that an exercise needs. This file is the whole of it.
package kit

import (
	"errors"

	"acklab/internal/messaging"
)

// ErrInvalidOrder is what Validate finds. Retrying cannot mend it.
var ErrInvalidOrder = errors.New("invalid-order")

// ErrDeclined is Work's answer when the customer's card is declined. Any other error from Work will pass.
var ErrDeclined = errors.New("card-declined")

// Order is one delivery of an order.
type Order struct {
	BusinessID string // the order's identity; it never changes
	MessageID  string // the JMSMessageID: this send's identity

	delivery *messaging.Delivery
	draft    messaging.Message
}

// Validate returns ErrInvalidOrder unless priorityClass is "standard" or
// "express" in both the header and the JSON body.
func (o *Order) Validate() error {
	if !o.draft.Valid() {
		return ErrInvalidOrder
	}
	return nil
}

// SetHeader changes one header of your copy, for a later Send.
func (o *Order) SetHeader(name, value string) { o.draft.Order = o.draft.WithHeader(name, value) }

// SetField changes one field in the JSON body of your copy, for a later Send.
func (o *Order) SetField(name, value string) (err error) {
	o.draft.Order, err = o.draft.WithField(name, value)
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
