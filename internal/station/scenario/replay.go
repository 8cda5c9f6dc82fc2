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
	"acklab/internal/queuetool"
	"acklab/internal/shop/order"
	"acklab/internal/shop/worker"
)

// ReplayOptions are the flags of replay.
type ReplayOptions struct {
	Count    int
	All      bool
	ID       string
	Filter   queuetool.Filter
	Edits    queuetool.Edits // made before the repair
	From     order.Target    // the DLQ, unless set
	Timeout  time.Duration
	DryRun   bool
	Repair   worker.Handler // nil sends each back as it is
	Rollback bool
	CrashAt  messaging.CrashPlan
}

// replay is one run of the command.
type replay struct {
	LaneRun
	ReplayOptions
	source    order.Target
	queue     string
	matching  []messaging.Stored // with a filter: the letters yet to be taken, without their bodies
	taken     int                // letters replayed, or previewed
	kept      []string           // those beyond repair or too large to send, each with its reason
	undecided []event.Kept       // those on which the filter failed

	unrepairable bool // some kept letter could be sent as it is
}

// Replay moves dead letters back to the orders queue, repaired.
func (r LaneRun) Replay(ctx context.Context, o ReplayOptions) error {
	p := &replay{LaneRun: r, ReplayOptions: o, source: cmp.Or(o.From, order.DLQ)}
	if err := r.checkTarget(ctx, p.source); err != nil {
		return err
	}
	p.queue = r.Lane.Queue(p.source)
	// A letter that a crashed replay held must be back, or this run would take the next one.
	if err := r.Broker.AwaitRedelivery(ctx, p.queue); err != nil {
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
	case len(p.undecided) > 0:
		return p.reportUndecided()
	case len(p.kept) > 0:
		return p.keptError()
	case !o.All && p.taken < o.Count:
		if o.DryRun || !o.Filter.IsEmpty() {
			o.Timeout = 0
		}
		r.emitTimeout(p.queue, o.Timeout, p.taken, o.Count)
		if !o.Filter.IsEmpty() {
			return exit.Errorf(exit.Timeout, "Fewer letters matched than --count asks for. Loosen the filter, or use --all.")
		}
		if others := p.describeOthers(ctx); others != "" {
			return exit.Errorf(exit.Timeout, "%s", others)
		}
		return r.timedOut(ctx, p.queue)
	case p.taken == 0 && o.Filter.IsEmpty():
		r.Say("%s", cmp.Or(p.describeOthers(ctx), p.queue+" has no dead letter to replay."))
	}
	return nil
}

// describeOthers accounts for the letters that this run could not take; "" if it knows of none.
func (p *replay) describeOthers(ctx context.Context) string {
	if p.Broker.AwaitRedelivery(ctx, p.queue) != nil { // Those that this run looked at may still be on their way back.
		return ""
	}
	listing, err := p.Broker.List(ctx, p.queue, messaging.ReadyHeaders)
	switch {
	case err != nil:
		return ""
	case listing.Delivering > 0 && listing.Consumers > 0:
		return fmt.Sprintf("Another command holds %d dead letter(s) of %s. Run this again when it has ended.",
			listing.Delivering, p.queue)
	case len(listing.Ready) == 0 || slices.ContainsFunc(listing.Ready, p.selects):
		return ""
	}
	return fmt.Sprintf(
		"In %s, none of the %d dead letter(s) matched --id %s. It takes a whole business ID, as `%s` shows them.",
		p.queue, len(listing.Ready), event.Quote(p.ID), BrowseCommand(p.Lane, p.source))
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
		if seen := p.taken + len(p.kept); seen >= present && (p.All || len(p.kept) > 0 || !p.Filter.IsEmpty()) {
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
	if !p.All && p.Filter.IsEmpty() {
		stats, err := statsOrUnknown(ctx, p.Broker, p.queue)
		if stats.Visible == messaging.Unknown {
			stats.Visible = math.MaxInt
		}
		return stats.Visible, p.Count, err
	}
	_, err = p.tool().Each(ctx, p.queue, p.browsing(false), func(letter messaging.Stored) {
		if !p.selects(letter) {
			return
		}
		present++
		if !p.Filter.IsEmpty() {
			letter.Body = nil
			p.matching = append(p.matching, letter)
		}
	})
	if p.All {
		return present, present, err
	}
	return present, p.Count, err
}

func (p *replay) browsing(bodies bool) queuetool.BrowseOptions {
	return queuetool.BrowseOptions{Filter: p.Filter, Body: bodies, Undecided: func(letter messaging.Stored, why error) {
		if p.selects(letter) {
			p.undecided = append(p.undecided, event.Kept{Subject: letter.Subject(), MessageID: letter.ID, Reason: why.Error()})
		}
	}}
}

// reportUndecided comes last, so that the run cannot seem to have ended well.
func (p *replay) reportUndecided() error {
	for _, kept := range p.undecided {
		p.Emit(event.Of(kept))
	}
	err := queuetool.UndecidedError(p.queue, len(p.undecided), errors.New(p.undecided[0].Reason))
	if len(p.kept) > 0 {
		return errors.Join(p.keptError(), err)
	}
	return err
}

func (p *replay) selects(letter messaging.Stored) bool {
	return p.ID == "" || letter.Headers[order.BusinessID] == p.ID
}

// nextLetter asks the broker to select by business ID, which is all that both can; the session passes over a namesake.
func (p *replay) nextLetter() messaging.ReceiveOptions {
	options := messaging.ReceiveOptions{Queue: p.queue, BusinessID: p.ID, Timeout: p.Timeout}
	if !p.Filter.IsEmpty() {
		options.BusinessID = p.matching[0].Headers[order.BusinessID]
		options.Accept = func(letter messaging.Stored) bool {
			i := slices.IndexFunc(p.matching, func(m messaging.Stored) bool { return m.BrokerID == letter.BrokerID })
			if i >= 0 {
				p.matching = slices.Delete(p.matching, i, i+1)
			}
			return i >= 0
		}
	}
	return options
}

func (p *replay) moveOne(ctx context.Context, w *worker.Worker) error {
	letter, err := w.Session.Receive(ctx, p.nextLetter())
	if err != nil {
		return err
	}
	edited, _, ok := p.repair(letter.Stored)
	if !ok {
		w.Session.SetAside(letter)
		return nil
	}
	letter.Content = edited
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

// repair returns a letter as edited, and what a replay would make of that; or reports it as one to keep.
func (p *replay) repair(letter messaging.Stored) (edited, repaired messaging.Content, ok bool) {
	edited, err := p.Edits.Apply(letter.Content)
	repaired = edited
	if err == nil && p.Repair != nil {
		repaired, err = order.Repaired(edited)
	}
	if err != nil {
		p.keep(letter, err)
	}
	return edited, repaired, err == nil
}

func (p *replay) place() string {
	switch p.source {
	case order.DLQ:
		return "DLQ"
	case order.Expiry:
		return "expiry queue"
	default:
		return "subscription " + p.source.Subscriber()
	}
}

func (p *replay) keep(letter messaging.Stored, why error) {
	p.Emit(event.Of(event.Kept{Subject: letter.Subject(), MessageID: letter.ID, Reason: why.Error()}))
	p.kept = append(p.kept, fmt.Sprintf("%s (%v)", event.Quote(cmp.Or(letter.Label(order.BusinessID), letter.ID)), why))
	if _, tooLarge := errors.AsType[messaging.TooLarge](why); !tooLarge {
		p.unrepairable = true
	}
}

func (p *replay) preview(ctx context.Context) error {
	_, err := p.tool().Each(ctx, p.queue, p.browsing(true), func(letter messaging.Stored) {
		if !p.selects(letter) || (!p.All && p.taken == p.Count) {
			return
		}
		_, repaired, ok := p.repair(letter)
		if !ok {
			return
		}
		resend, delivery := letter.Message, messaging.Delivery{Stored: letter, Queue: p.queue}
		resend.Content = repaired
		if err := p.Broker.CheckSize(delivery.FollowUp(p.Lane.Queue(order.Orders), resend)); err != nil {
			p.keep(letter, err)
			return
		}
		p.taken++
		p.Emit(event.Of(event.DryRun{
			Subject: letter.Subject(), Replaces: letter.ID, Was: order.Class(letter.Content),
			PriorityClass: order.Class(repaired), Body: event.BodyOf(repaired.Body),
		}))
	})
	return err
}

func (p *replay) keptError() error {
	names := strings.Join(p.kept[:min(len(p.kept), 5)], ", ")
	if more := len(p.kept) - 5; more > 0 {
		names += fmt.Sprintf(" and %d more", more)
	}
	if !p.unrepairable {
		return fmt.Errorf("Too large to send again, and still in the %s: %s. Look with `%s --body`.",
			p.place(), names, BrowseCommand(p.Lane, p.source))
	}
	return fmt.Errorf(
		"Beyond repair, and still in the %s: %s. Look with `%s --body`, or resend as they are with --no-repair.",
		p.place(), names, BrowseCommand(p.Lane, p.source))
}
