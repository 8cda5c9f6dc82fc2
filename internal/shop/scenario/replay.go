package scenario

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"acklab/internal/event"
	"acklab/internal/messaging"
	"acklab/internal/platform/exit"
	"acklab/internal/shop/order"
	"acklab/internal/shop/worker"
)

// ReplayOptions are the flags of replay.
type ReplayOptions struct {
	Count    int
	All      bool
	ID       string
	Timeout  time.Duration
	DryRun   bool
	Repair   worker.Handler // nil sends each back as it is
	Rollback bool
	CrashAt  messaging.CrashPlan
}

// replay is one run of the command.
type replay struct {
	Run
	ReplayOptions
	dlq   string
	taken int      // letters replayed, or previewed
	kept  []string // those beyond repair or too large to send, each with its reason

	unrepairable bool // some kept letter could be sent as it is
}

// Replay moves dead letters back to the orders queue, repaired.
func (r Run) Replay(ctx context.Context, o ReplayOptions) error {
	p := &replay{Run: r, ReplayOptions: o, dlq: r.Lane.Queue(order.DLQ)}
	// A letter that a crashed replay held must be back, or this run would take the next one.
	if err := r.Broker.AwaitRedelivery(ctx, p.dlq); err != nil {
		return err
	}
	step := p.move
	if o.DryRun {
		step = p.preview
	}
	if err := step(ctx); err != nil {
		return err
	}
	switch {
	case len(p.kept) > 0:
		return p.keptError()
	case !o.All && p.taken < o.Count:
		if o.DryRun {
			o.Timeout = 0
		}
		r.emitTimeout(p.dlq, o.Timeout, p.taken, o.Count)
		if others := p.describeOthers(ctx); others != "" {
			return exit.Errorf(exit.Timeout, "%s", others)
		}
		return r.timedOut(ctx, p.dlq)
	case p.taken == 0:
		r.Say("%s", cmp.Or(p.describeOthers(ctx), p.dlq+" has no dead letter to replay."))
	}
	return nil
}

// describeOthers accounts for the letters that this run could not take; "" if it knows of none.
func (p *replay) describeOthers(ctx context.Context) string {
	if p.Broker.AwaitRedelivery(ctx, p.dlq) != nil { // Those that this run looked at may still be on their way back.
		return ""
	}
	listing, err := p.Broker.List(ctx, p.dlq, messaging.ReadyHeaders)
	switch {
	case err != nil:
		return ""
	case listing.Delivering > 0 && listing.Consumers > 0:
		return fmt.Sprintf("Another command holds %d dead letter(s) of %s. Run this again when it has ended.", listing.Delivering, p.dlq)
	case len(listing.Ready) == 0 || slices.ContainsFunc(listing.Ready, p.selects):
		return ""
	}
	return fmt.Sprintf("In %s, none of the %d dead letter(s) matched --id %s. It takes a whole business ID, as `%s` shows them.",
		p.dlq, len(listing.Ready), event.Quote(p.ID), BrowseCommand(p.Lane, order.DLQ))
}

func (p *replay) move(ctx context.Context) error {
	// With --all, only those that are there now: a running worker may kill the same order again.
	present, wanted, err := p.countLetters(ctx)
	if err != nil {
		return err
	}
	session := p.session(messaging.Options{CrashAt: p.CrashAt})
	w := &worker.Worker{Session: session, Lane: p.Lane}
	for err == nil && p.taken < wanted {
		if seen := p.taken + len(p.kept); seen >= present && (p.All || len(p.kept) > 0) {
			break
		}
		err = p.moveOne(ctx, w)
	}
	if err == nil || errors.Is(err, messaging.ErrTimeout) {
		err = nil
		if p.Rollback {
			err = session.Rollback("requested")
		}
	}
	return p.closeAfter(session, err)
}

// countLetters counts the letters that this run could take, and those that it should.
func (p *replay) countLetters(ctx context.Context) (present, wanted int, err error) {
	if !p.All {
		stats, err := statsOrUnknown(ctx, p.Broker, p.dlq)
		if stats.Visible == messaging.Unknown {
			stats.Visible = math.MaxInt
		}
		return stats.Visible, p.Count, err
	}
	listing, err := p.Broker.List(ctx, p.dlq, messaging.ReadyHeaders)
	for _, letter := range listing.Ready {
		if p.selects(letter) {
			present++
		}
	}
	return present, present, err
}

func (p *replay) selects(letter messaging.Stored) bool {
	return p.ID == "" || letter.Headers[order.BusinessID] == p.ID
}

func (p *replay) moveOne(ctx context.Context, w *worker.Worker) error {
	letter, err := w.Session.Receive(ctx, messaging.ReceiveOptions{Queue: p.dlq, BusinessID: p.ID, Timeout: p.Timeout})
	if err != nil {
		return err
	}
	if _, ok := p.repair(letter.Stored); !ok {
		w.Session.SetAside(letter)
		return nil
	}
	switch {
	case p.Rollback: // All roll back together; one by one, the same letter would come again.
	case p.Repair == nil:
		err = w.Handle(ctx, worker.ResendUnchanged, letter)
	default:
		// The course's handler cannot read the class, and sets standard on whatever is invalid.
		letter.Content = order.KeepingExpress(letter.Content)
		err = w.Handle(ctx, p.Repair, letter)
	}
	if tooLarge, ok := errors.AsType[messaging.TooLarge](err); ok {
		p.keep(letter.Stored, tooLarge)
		w.Session.SetAside(letter)
		return nil
	}
	p.taken++
	return err
}

// repair returns what a replay would send, or reports the letter as one to keep.
func (p *replay) repair(letter messaging.Stored) (messaging.Content, bool) {
	if p.Repair == nil {
		return letter.Content, true
	}
	repaired, err := order.Repaired(letter.Content)
	if err != nil {
		p.keep(letter, err)
	}
	return repaired, err == nil
}

func (p *replay) keep(letter messaging.Stored, why error) {
	p.Emit(event.Of(event.Kept{Subject: letter.Subject(), MessageID: letter.ID, Reason: why.Error()}))
	p.kept = append(p.kept, fmt.Sprintf("%s (%v)", event.Quote(cmp.Or(letter.Label(order.BusinessID), letter.ID)), why))
	if _, tooLarge := errors.AsType[messaging.TooLarge](why); !tooLarge {
		p.unrepairable = true
	}
}

func (p *replay) preview(ctx context.Context) error {
	listing, err := p.list(ctx, p.dlq, messaging.ReadyBodies)
	for _, letter := range listing.Ready {
		if !p.selects(letter) || (!p.All && p.taken == p.Count) {
			continue
		}
		repaired, ok := p.repair(letter)
		if !ok {
			continue
		}
		resend, delivery := letter.Message, messaging.Delivery{Stored: letter, Queue: p.dlq}
		resend.Content = repaired
		if err := p.Broker.CheckSize(delivery.FollowUp(p.Lane.Queue(order.Orders), resend)); err != nil {
			p.keep(letter, err)
			continue
		}
		p.taken++
		p.Emit(event.Of(event.DryRun{
			Subject: letter.Subject(), Replaces: letter.ID, Was: order.Class(letter.Content), PriorityClass: order.Class(repaired), Body: event.BodyOf(repaired.Body),
		}))
	}
	return err
}

func (p *replay) keptError() error {
	names := strings.Join(p.kept[:min(len(p.kept), 5)], ", ")
	if more := len(p.kept) - 5; more > 0 {
		names += fmt.Sprintf(" and %d more", more)
	}
	if !p.unrepairable {
		return fmt.Errorf("Too large to send again, and still in the DLQ: %s. Look with `%s --body`.", names, BrowseCommand(p.Lane, order.DLQ))
	}
	return fmt.Errorf("Beyond repair, and still in the DLQ: %s. Look with `%s --body`, or resend as they are with --no-repair.",
		names, BrowseCommand(p.Lane, order.DLQ))
}
