// Package amqp is one AMQP 1.0 connection, with browsing and transactions. It gives every value back with the type
// that it was sent with, chars and symbols too, so that a message can be written again as it was.
package amqp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"strings"
	"time"

	"acklab/internal/remote"
)

// window is the session's, in frames. Links' credit alone sets the pace.
const window = uint32(math.MaxInt32)

// Conn is a logged-in connection with one session. One goroutine uses it, and it reads only while that one waits.
type Conn struct {
	framer
	Peer Map // what the broker says of itself

	peersLargestFrame int
	peersWindow       uint32 // the transfer frames that it will still take
	nextIncomingID    uint32
	nextOutgoingID    uint32
	nextDeliveryID    uint32

	nextHandle   uint32
	attaching    *link
	links        map[uint32]*link    // by the broker's handle
	unsettled    map[uint32]*outcome // our sends, by delivery ID
	transactions *Sender
}

// outcome is the broker's answer to a send.
type outcome struct {
	known bool
	state any
}

// Error is the broker's no, with its reason.
type Error struct {
	Condition   Symbol
	Description string
}

// The conditions that callers tell apart.
const (
	Unauthorized Symbol = "amqp:unauthorized-access"
	NotFound     Symbol = "amqp:not-found"
)

func (e Error) Error() string {
	return fmt.Sprintf("%.400s", strings.TrimSuffix(cmp.Or(e.Description, string(e.Condition), "no reason given"), "."))
}

func (e Error) Unwrap() error { return remote.Refusal(e.Error()) }

// Is reports whether the broker refused something under that condition.
func Is(err error, condition Symbol) bool {
	refusal, refused := errors.AsType[Error](err)
	return refused && refusal.Condition == condition
}

func errorOf(value any) Error {
	_, fields := fieldsOf(value)
	return Error{Symbol(Text(fields.At(0))), strings.Join(strings.Fields(Text(fields.At(1))), " ")}
}

// Close says goodbye, and does not wait for the answer.
func (c *Conn) Close() {
	c.perform(closing)
	c.flush()
	c.fail("closed")
}

// await handles frames until a condition holds, or none has come for so long.
func (c *Conn) await(ctx context.Context, silence time.Duration, holds func() bool) error {
	for until := time.Now().Add(silence); !holds(); {
		f, err := c.read(ctx, until)
		if err != nil {
			return err
		}
		if f.code != 0 {
			c.handle(f)
			until = time.Now().Add(silence)
		}
	}
	return nil
}

// awaitReply is await for what the broker owes, so silence ends the connection.
func (c *Conn) awaitReply(ctx context.Context, patience time.Duration, holds func() bool) error {
	err := c.await(ctx, patience, holds)
	if errors.Is(err, ErrSilence) {
		return c.giveUp(patience)
	}
	return err
}

func (c *Conn) giveUp(patience time.Duration) error {
	c.fail(fmt.Sprintf("no answer within %v", patience))
	return c.err
}

func (c *Conn) handle(f frame) {
	switch f.code {
	case attach:
		if l := c.attaching; l != nil && l.name == f.fields.At(0) {
			c.links[f.uint(1)] = l
			l.onAttach(f)
		}
	case flow:
		c.peersWindow = f.uint(0) + f.uint(1) - c.nextOutgoingID
		if l := c.links[f.uint(4)]; l != nil && f.fields.At(4) != nil {
			l.onFlow(f)
		}
	case transfer:
		c.nextIncomingID++
		if l := c.links[f.uint(0)]; l != nil {
			l.onTransfer(f)
		}
	case disposition:
		c.onDisposition(f)
	case detach:
		if l := c.links[f.uint(0)]; l != nil {
			delete(c.links, f.uint(0))
			l.onDetach(f)
		}
	case end, closing:
		c.fail(errorOf(f.fields.At(0)).Error())
	}
}

func (c *Conn) onDisposition(f frame) {
	fromReceiver, first, last := f.fields.At(0) == true, f.uint(1), max(f.uint(1), f.uint(2))
	if !fromReceiver || f.fields.At(4) == nil {
		return
	}
	for id := first; id <= last && id < c.nextDeliveryID; id++ {
		if waiting := c.unsettled[id]; waiting != nil {
			*waiting = outcome{true, f.fields.At(4)}
			delete(c.unsettled, id)
		}
	}
}
