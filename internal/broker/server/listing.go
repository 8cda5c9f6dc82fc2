package server

import (
	"errors"
	"fmt"

	"github.com/go-stomp/stomp/v3/frame"

	"acklab/internal/broker/protocol"
	"acklab/internal/broker/queue"
)

// A page ends at either bound, so that a client's memory does not grow with the queue.
const (
	pageMessages = 500
	pageBytes    = 4 << 20
)

// nextPage, followed by a subscription's ID, is the ID to acknowledge for a listing's next page.
const nextPage = "page/"

// listing is a browser's place in a snapshot of its queue.
type listing struct {
	rest   []*queue.Message
	page   map[int64]*queue.Message // the last one sent, by ID
	counts protocol.Counts

	paged, allStates, withBodies bool
}

// browse lists the queue as it is at this instant.
func (sub *subscription) browse(f *frame.Frame) error {
	l := &listing{
		paged: f.Header.Get(protocol.Paged) == "true", allStates: f.Header.Get(protocol.AllStates) == "true",
		withBodies: f.Header.Get(protocol.NoBodies) != "true", counts: sub.client.machine.Counts(sub.Queue),
	}
	if err := sub.client.admitListing(l); err != nil {
		return err
	}
	l.rest, sub.listing = sub.client.machine.Browse(sub.Queue, l.allStates), l
	sub.sendPage()
	return nil
}

// admitListing bounds the snapshots that clients ask for and do not read. One alone always fits, as does a short one.
func (c *client) admitListing(l *listing) error {
	size := l.counts.Visible
	if l.allStates {
		size += l.counts.Scheduled + l.counts.Delivering
	}
	switch {
	case len(c.unread) >= c.Limits.Listings:
		return fmt.Errorf("listing limit: a connection may have at most %d unread; read each to its end", c.Limits.Listings)
	case c.listed > 0 && size > pageMessages && c.listed+size > c.Limits.Listed:
		return fmt.Errorf("listing limit: all clients' unread listings may hold at most %d messages; try again soon",
			c.Limits.Listed)
	}
	c.unread[l] = size
	c.listed += size
	return nil
}

// endListing stops counting a listing once all that was sent of it is written.
func (c *client) endListing(l *listing) {
	c.tell(output{then: func() { c.post(func() { c.forgetListing(l) }) }})
}

func (c *client) forgetListing(l *listing) {
	c.listed -= c.unread[l]
	delete(c.unread, l)
}

func (c *client) forgetListings() {
	for l := range c.unread {
		c.forgetListing(l)
	}
}

// sendPage notes how its messages stand now, and makes their frames only as they are written.
func (sub *subscription) sendPage() {
	l := sub.listing
	l.page = map[int64]*queue.Message{}
	var copies []queue.Glimpse
	if !l.paged {
		copies = make([]queue.Glimpse, 0, len(l.rest))
	}
	for bytes := 0; len(l.rest) > 0 &&
		(!l.paged || (len(copies) < pageMessages && bytes < pageBytes)); l.rest = l.rest[1:] {
		if m := l.rest[0]; m.State == queue.Ready || l.allStates {
			copies, bytes = append(copies, m.Glimpse()), bytes+m.Size()
			if l.paged {
				l.page[m.ID] = m
			}
		}
	}
	end := jsonMessage(sub.id, sub.destination, l.counts)
	end.Header.Add(protocol.Browser, protocol.BrowserEnd)
	if len(l.rest) > 0 {
		end.Header.Add(frame.Ack, nextPage+sub.id)
	} else {
		l.rest = nil
	}
	sub.client.tell(output{stream: func(write func(*frame.Frame) bool) {
		for _, glimpse := range copies {
			m := glimpse.Message()
			f := sub.messageFrame(m, l.withBodies)
			f.Header.Add(protocol.State, string(m.State))
			if !write(f) {
				return
			}
		}
		write(end)
	}})
	if l.rest == nil {
		sub.client.endListing(l)
	}
}

func (c *client) listingOf(id string) (*subscription, error) {
	if sub := c.subscriptions[id]; sub != nil && sub.listing != nil && sub.listing.paged {
		return sub, nil
	}
	return nil, fmt.Errorf("this connection has no paged listing %.40q", id)
}

// transfer moves or discards messages of a listing's last page, all or none but for those that are no longer ready.
func (c *client) transfer(request protocol.Request) (missed []int64, err error) {
	sub, err := c.listingOf(request.Listing)
	if err != nil {
		return nil, err
	}
	var edits []pendingSend
	if request.Transaction != "" {
		open, err := c.openTransaction(request.Transaction)
		if err != nil {
			return nil, err
		}
		edits = open.sends
		c.forgetTransaction(request.Transaction)
	}
	if err := c.checkMoves(sub.listing, request.Moves, edits); err != nil {
		return nil, err
	}
	for _, move := range request.Moves {
		m := sub.listing.page[move.ID]
		switch {
		case m.State != queue.Ready:
			missed = append(missed, move.ID)
		case move.Edited:
			c.machine.Transfer(m, "")
			c.machine.Send(move.To, edits[0].content, edits[0].expires)
		default:
			c.machine.Transfer(m, move.To)
		}
		if move.Edited {
			edits = edits[1:]
		}
	}
	return missed, nil
}

func (c *client) checkMoves(l *listing, moves []protocol.Move, edits []pendingSend) error {
	edited := 0
	for _, move := range moves {
		m := l.page[move.ID]
		if m == nil || (!c.machine.Has(move.To) && (move.To != "" || move.Edited)) {
			return fmt.Errorf("message %d is not on the listing's last page, or %.80q is not a queue", move.ID, move.To)
		}
		if move.Edited {
			edited++
		}
		if move.To != "" {
			if err := c.claimDisk(m.Content); err != nil {
				return err
			}
		}
	}
	if edited != len(edits) {
		return errors.New("the transaction must hold one SEND for each edited move")
	}
	return nil
}
