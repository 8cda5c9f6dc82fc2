package server

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/go-stomp/stomp/v3/frame"

	"acklab/internal/broker/trace"
	"acklab/internal/stomp"
)

// transaction is work that takes effect in one step, and so in one write to disk.
// A frame outside any transaction is one of its own.
type transaction struct {
	sends       []pendingSend
	settlements []settlement
	bytes       int
}

// settlement is an ACK or a NACK of one delivery.
type settlement struct {
	by     *subscription
	id     int64
	failed bool
}

const settlementBytes = 32

func (c *client) begin(f *frame.Frame) error {
	id, err := required(f, frame.Transaction)
	switch {
	case err != nil:
		return err
	case c.transactions[id] != nil:
		return fmt.Errorf("the transaction %.40q is already open", id)
	case len(c.transactions) >= c.Limits.Transactions:
		return fmt.Errorf("transaction limit: a connection may have at most %d open; commit or abort one",
			c.Limits.Transactions)
	}
	c.transactions[id] = &transaction{}
	return nil
}

func (c *client) openTransaction(id string) (*transaction, error) {
	if open := c.transactions[id]; open != nil {
		return open, nil
	}
	return nil, fmt.Errorf("the transaction %.40q is not open; send BEGIN first", id)
}

// perform applies a frame's work now, or adds it to the transaction that the frame names.
func (c *client) perform(f *frame.Frame, work transaction) error {
	id, deferred := f.Header.Contains(frame.Transaction)
	// Settling frees room, so a full broker allows it, unless transactions alone have filled it.
	if len(work.sends) > 0 || (deferred && c.stagedBytes > c.Limits.StoredBytes) {
		if err := c.roomInMemory(work.bytes); err != nil {
			return err
		}
	}
	if !deferred {
		return c.apply(&work, trace.Acknowledged)
	}
	open, err := c.openTransaction(id)
	if err != nil {
		return err
	}
	open.sends, open.settlements = append(open.sends, work.sends...), append(open.settlements, work.settlements...)
	open.bytes += work.bytes
	c.stagedBytes += work.bytes
	return nil
}

func (c *client) endTransaction(f *frame.Frame) error {
	id := f.Header.Get(frame.Transaction)
	open, err := c.openTransaction(id)
	if err != nil {
		return err
	}
	c.forgetTransaction(id)
	if f.Command == frame.ABORT {
		return nil
	}
	return c.apply(open, trace.Committed)
}

func (c *client) forgetTransaction(id string) {
	c.stagedBytes -= c.transactions[id].bytes
	delete(c.transactions, id)
}

// apply carries out the work. ack is what the trace calls its acknowledgements.
func (c *client) apply(t *transaction, ack trace.Kind) error {
	for _, s := range t.settlements {
		if c.holding[s.id] != s.by {
			return fmt.Errorf("message %d was settled or given back after this transaction named it; nothing was committed",
				s.id)
		}
	}
	if err := c.roomForSends(t.sends); err != nil {
		return err
	}
	for _, send := range t.sends {
		for _, name := range c.queuesAt(send.to) {
			if m := c.machine.SendFrom(send.from, name, send.content, send.expires); !send.logged {
				c.witnessSend(m)
			}
		}
	}
	for _, s := range t.settlements {
		delete(c.holding, s.id)
		if s.failed {
			s.by.witnessEnd(s.id, trace.Returned, trace.Nack)
			c.machine.Nack(c.now, &s.by.Consumer, s.id)
		} else {
			s.by.witnessEnd(s.id, ack, "")
			c.machine.Ack(&s.by.Consumer, s.id)
		}
	}
	return nil
}

func (c *client) acknowledge(f *frame.Frame) error {
	header := frame.Id
	if c.version != stomp.V12 {
		header = frame.MessageId
	}
	text, err := required(f, header)
	if err != nil {
		return err
	}
	if listing, isPage := strings.CutPrefix(text, nextPage); isPage {
		sub, err := c.listingOf(listing)
		if err == nil {
			sub.sendPage()
		}
		return err
	}
	id, _ := strconv.ParseInt(text, 10, 64)
	sub := c.holding[id]
	if sub == nil {
		return fmt.Errorf("this connection holds no unacknowledged message %.40q", text)
	}
	ids := []int64{id}
	if sub.cumulative {
		ids = sub.Held()
		ids = ids[:slices.Index(ids, id)+1]
	}
	work := transaction{bytes: settlementBytes * len(ids)}
	for _, id := range ids {
		work.settlements = append(work.settlements, settlement{sub, id, f.Command == frame.NACK})
	}
	return c.perform(f, work)
}
