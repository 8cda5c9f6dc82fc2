package amqp

import (
	"cmp"
	"context"
	"errors"
	"time"
)

// Source says what a Receiver gets.
type Source struct {
	Queue    string // "" has the broker make one that lasts as long as the link
	Selector string
	Browse   bool // copies, which leave the messages where they are
}

// Receiver is a link that messages come over, as far as its credit goes.
type Receiver struct{ *link }

// Delivery is one message that has come.
type Delivery struct {
	Payload []byte
	id      uint32
}

// A sender's settle modes.
const (
	unsettledMode uint8 = 0
	settledMode   uint8 = 1
)

// NewReceiver attaches a link with no credit. Only what it consumes from a named queue needs settling.
func (c *Conn) NewReceiver(ctx context.Context, from Source) (*Receiver, error) {
	var address, distribution, filter any = from.Queue, nil, nil
	mode := unsettledMode
	if from.Queue == "" {
		address, mode = nil, settledMode
	}
	if from.Browse {
		distribution, mode = Symbol("copy"), settledMode
	}
	if from.Selector != "" {
		filter = Map{{Symbol("jms-selector"), Described{Symbol("apache.org:selector-filter:string"), from.Selector}}}
	}
	terminus := composite(source,
		address, uint32(0), Symbol("link-detach"), uint32(0), from.Queue == "", nil, distribution, filter, nil, nil,
		Symbol("queue"))
	l, err := c.attach(ctx, true, mode, terminus, composite(target))
	return &Receiver{l}, err
}

// Address is the queue's name, also of one that the broker made.
func (r *Receiver) Address() string { return r.address }

// Expected counts the messages that have come and are unread, and those that may still come.
func (r *Receiver) Expected() int { return len(r.arrived) + int(r.credit) }

// Grant lets so many more messages come.
func (r *Receiver) Grant(credit int) {
	r.credit += uint32(credit)
	r.flow(false)
}

func (r *Receiver) flow(drain bool) {
	c := r.conn
	c.perform(flow, c.nextIncomingID, window, c.nextOutgoingID, window, r.handle, r.deliveryCount, r.credit, nil, drain)
}

// Drain has the broker send what it has now, and give up the rest of the credit. It reports whether any is unread.
func (r *Receiver) Drain(ctx context.Context) (unread bool, err error) {
	r.flow(true)
	err = r.conn.awaitReply(ctx, r.conn.ReplyTimeout, func() bool { return r.credit == 0 || r.ended != nil })
	return len(r.arrived) > 0, cmp.Or(err, r.ended)
}

func (r *Receiver) hasNews() bool { return len(r.arrived) > 0 || r.ended != nil }

// Next waits for a message, or returns ErrSilence.
func (r *Receiver) Next(ctx context.Context, silence time.Duration) (Delivery, error) {
	return r.take(r.conn.await(ctx, silence, r.hasNews))
}

// Reply waits for a message that the broker owes; silence ends the connection.
// Meanwhile it repeats its credit, which has a broker look again at a queue that it may have paged.
func (r *Receiver) Reply(ctx context.Context, patience time.Duration) (Delivery, error) {
	const reminder = time.Second
	for left := patience; left > 0; left -= reminder {
		if err := r.conn.await(ctx, min(reminder, left), r.hasNews); !errors.Is(err, ErrSilence) {
			return r.take(err)
		}
		r.flow(false)
	}
	return Delivery{}, r.conn.giveUp(patience)
}

func (r *Receiver) take(err error) (Delivery, error) {
	if len(r.arrived) == 0 {
		return Delivery{}, cmp.Or(err, r.ended)
	}
	first := r.arrived[0]
	r.arrived[0] = Delivery{}
	r.arrived = r.arrived[1:]
	return first, nil
}

// Accept takes the message off its queue, if the transaction commits.
func (r *Receiver) Accept(d Delivery, within Transaction) {
	r.settle(d, composite(transactional, []byte(within), composite(accepted)))
}

// Fail gives the message back, and counts an attempt.
func (r *Receiver) Fail(d Delivery) { r.settle(d, composite(modified, true)) }

// Release gives it back uncounted.
func (r *Receiver) Release(d Delivery) { r.settle(d, composite(released)) }

func (r *Receiver) settle(d Delivery, state Described) {
	r.conn.perform(disposition, true, d.id, nil, true, state)
}
