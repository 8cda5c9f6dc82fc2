package amqp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
)

// largestMessage is ten times what lab would send.
const largestMessage = 1 << 30

// link is what a Sender and a Receiver have in common.
type link struct {
	conn     *Conn
	name     string
	handle   uint32
	receives bool

	attached bool
	address  string // as the broker confirmed it
	ended    error  // set once the broker has detached it
	leaving  bool   // we have sent our detach

	deliveryCount, credit uint32
	partial               *Delivery
	arrived               []Delivery
}

// attach takes the settle mode of the link's sender, its source and its target.
func (c *Conn) attach(ctx context.Context, receives bool, settleMode uint8, from, to Described) (*link, error) {
	l := &link{conn: c, name: fmt.Sprint("link-", c.nextHandle), handle: c.nextHandle, receives: receives}
	c.nextHandle, c.attaching = c.nextHandle+1, l
	c.perform(attach, l.name, l.handle, receives, settleMode, uint8(0), from, to, nil, nil, uint32(0))
	err := c.awaitReply(ctx, c.ReplyTimeout, func() bool { return l.attached || l.ended != nil })
	return l, cmp.Or(err, l.ended)
}

// onAttach takes an answer with no terminus for a refusal, whose reason follows in a detach.
func (l *link) onAttach(f frame) {
	terminus := f.fields.At(6)
	if l.receives {
		terminus, l.deliveryCount = f.fields.At(5), f.uint(9)
	}
	_, fields := fieldsOf(terminus)
	l.attached, l.address = terminus != nil, Text(fields.At(0))
}

func (l *link) onFlow(f frame) {
	theirCount, theirCredit := f.uint(5), f.uint(6)
	if !l.receives {
		l.credit = theirCount + theirCredit - l.deliveryCount
	} else if drained := theirCount - l.deliveryCount; drained <= l.credit {
		l.deliveryCount, l.credit = theirCount, l.credit-drained
	}
}

func (l *link) onTransfer(f frame) {
	if l.partial == nil {
		l.partial = &Delivery{id: f.uint(1), Payload: f.payload}
	} else {
		l.partial.Payload = append(l.partial.Payload, f.payload...)
	}
	if len(l.partial.Payload) > largestMessage {
		l.conn.fail("it sent a message of more than 1 GiB")
	}
	more, aborted := f.fields.At(5) == true, f.fields.At(9) == true
	if more && !aborted {
		return
	}
	if !aborted {
		l.arrived = append(l.arrived, *l.partial)
	}
	l.partial, l.deliveryCount, l.credit = nil, l.deliveryCount+1, max(l.credit, 1)-1
}

func (l *link) onDetach(f frame) {
	l.ended = errorOf(f.fields.At(2))
	l.leave()
}

func (l *link) leave() {
	if !l.leaving {
		l.leaving = true
		l.conn.perform(detach, l.handle, true)
	}
}

// Close waits until the broker has closed its end, and so has seen all that came before.
func (l *link) Close() error {
	l.leave()
	err := l.conn.awaitReply(context.Background(), l.conn.ReplyTimeout, func() bool { return l.ended != nil })
	if err != nil || errors.Is(l.ended, Error{}) {
		return err
	}
	return l.ended
}
