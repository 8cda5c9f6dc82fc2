package outbox

import (
	"cmp"
	"context"
	"errors"
	"sync"

	"acklab/internal/event"
	"acklab/internal/messaging"
)

// Where a relay can die, beside messaging.AfterSend.
const (
	AfterRead  messaging.Step = "after-read"
	BeforeMark messaging.Step = "before-mark" // of a relay that sends by itself
	AfterMark  messaging.Step = "after-mark"
)

var errSendFailed = errors.New("send-failed")

// FailingSends are those of one pass that fail on purpose: Count of them, once After have gone well.
type FailingSends struct{ After, Count int }

// Pass is one run of a relay over the outbox. Relays take no lock, so two at once may both send a row.
type Pass struct {
	shop    Shop
	ctx     context.Context
	failing FailingSends

	mu     sync.Mutex // an exercise may use goroutines
	sent   int
	failed int   // sends, on purpose
	fatal  error // the broker's, the database's or Ctrl-C's: it ends the pass even if the relay ignores it
}

// Relay runs a relay once, failing some sends on purpose, and sums up what it leaves.
// To give up after such a failure is no error.
func (s Shop) Relay(ctx context.Context, relay func(*Pass) error, failing FailingSends) error {
	p := &Pass{shop: s, ctx: ctx, failing: failing}
	err := relay(p)
	p.mu.Lock()
	defer p.mu.Unlock()
	if _, gaveUp := errors.AsType[GaveUp](err); gaveUp && p.failed > 0 {
		err = nil
	}
	if err := cmp.Or(p.fatal, err); err != nil {
		return err
	}
	orders, err := s.Store.orders()
	if err == nil {
		s.Emit(event.Of(Summarise(orders)))
	}
	return err
}

// GaveUp is an error that a relay chose to return.
type GaveUp struct{ Reason error }

func (g GaveUp) Error() string {
	return "The relay returned the error " + event.Quote(g.Reason.Error()) +
		", although nothing had failed. Return nil when the work is done."
}

// Waiting lists the rows that are not marked, oldest first.
func (p *Pass) Waiting() (rows []Row, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.fatal == nil {
		rows, p.fatal = p.shop.Store.waiting()
	}
	if len(rows) > 0 {
		p.shop.reach(AfterRead, rows[0].Content)
	}
	return rows, p.fatal
}

// Send announces a row's order, under a new JMSMessageID.
func (p *Pass) Send(row Row) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.fatal != nil {
		return p.fatal
	}
	if p.failsOnPurpose(row) {
		return errSendFailed
	}
	p.fatal = p.shop.send(p.ctx, row.Content)
	if p.fatal == nil {
		p.sent++
		p.shop.reach(messaging.AfterSend, row.Content)
	}
	return p.fatal
}

func (p *Pass) failsOnPurpose(row Row) bool {
	fails := p.sent >= p.failing.After && p.failed < p.failing.Count
	if fails {
		p.failed++
		p.shop.Emit(event.Of(event.Failed{Subject: subjectOf(row.Content), Reason: errSendFailed.Error()}))
	}
	return fails
}

// Admit is for a relay that sends by itself. It counts the send of a row, and reports whether that may go through.
func (p *Pass) Admit(row Row) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.failsOnPurpose(row) {
		return false
	}
	p.sent++
	return true
}

// AboutToMark is for such a relay too: that it asks for a mark is the first sign that it takes its send to be over.
func (p *Pass) AboutToMark(row Row) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.shop.reach(BeforeMark, row.Content)
}

// MarkSent takes a row off the waiting list.
func (p *Pass) MarkSent(row Row) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.fatal != nil {
		return p.fatal
	}
	p.fatal = p.shop.Store.markSent(row)
	if p.fatal == nil {
		p.shop.Emit(event.Of(event.RowMarked{Subject: subjectOf(row.Content)}))
		p.shop.reach(AfterMark, row.Content)
	}
	return p.fatal
}

// MarkFirst is the relay that gets it wrong.
func MarkFirst(p *Pass) error {
	rows, err := p.Waiting()
	if err != nil {
		return err
	}
	for _, row := range rows {
		if err := cmp.Or(p.MarkSent(row), p.Send(row)); err != nil {
			return GaveUp{err}
		}
	}
	return nil
}
