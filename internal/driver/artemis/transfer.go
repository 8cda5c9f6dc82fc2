package artemis

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"

	"acklab/internal/messaging"
	"acklab/internal/messaging/wire"
)

// decision is an action on its way to an outcome.
type decision struct {
	entry
	action  messaging.Action
	outcome messaging.Outcome
	settled bool // the outcome is certain
}

func (d *decision) isStaged() bool { return d.action.Discard || d.action.Edited != nil }

// transfer is one run of Transfer.
type transfer struct {
	*source
	messaging.Transfer
	staging    *staging
	paging     *paging
	departures int // what departed should be, if only we take messages
	vainWaits  int
}

// What a batch may hold.
const (
	batchMessages = 1000
	batchBytes    = 4 << 20
)

func (a *dialect) Transfer(
	ctx context.Context, options messaging.ScanOptions, caller messaging.Transfer,
) (messaging.Scanned, error) {
	scanned, err := a.transferByMoving(ctx, options, caller)
	if scanned.Seen == 0 && a.mustHold(options.Queue, err) {
		return a.transferByHolding(ctx, options.Queue, caller)
	}
	return scanned, err
}

func (a *dialect) transferByMoving(
	ctx context.Context, options messaging.ScanOptions, caller messaging.Transfer,
) (messaging.Scanned, error) {
	if err := a.manage(ctx, attribute(options.Queue, "Address", nil)); err != nil {
		return messaging.Scanned{}, err
	}
	staging, err := a.lockStaging(ctx, options.Queue)
	if err != nil {
		return messaging.Scanned{}, err
	}
	defer staging.unlock()
	t := &transfer{Transfer: caller, staging: staging}
	if err := t.open(ctx, options.Queue); err != nil {
		return messaging.Scanned{}, err
	}
	listed, err := t.snapshot(ctx, options)
	defer listed.close()
	if err != nil {
		return messaging.Scanned{}, err
	}
	return listed.Scanned, t.run(ctx, listed)
}

func (t *transfer) open(ctx context.Context, queue string) (err error) {
	if err := t.staging.recover(ctx); err != nil {
		return err
	}
	if err := wire.AwaitReturns(ctx, t.staging, queue); err != nil { // of what a killed consumer held
		return err
	}
	if t.source, err = t.staging.openSource(ctx, queue); err != nil {
		return err
	}
	switch {
	case t.row.AutoDelete && t.settings.AutoDeleteQueuesMessageCount != 0:
		return fmt.Errorf("Once a message has left %s, Artemis may delete that queue with the others, so nothing was "+
			"changed. Set auto-delete-queues-message-count to 0 for its address, or export it.", queue)
	case t.settings.DefaultNonDestructive:
		return fmt.Errorf("%s is non-destructive, so a message that left it would come back at a restart. "+
			"Nothing was changed; export it, and import the file.", queue)
	}
	now, err := t.activity(ctx)
	if err != nil {
		return err
	}
	t.departures = now.departed
	t.paging, err = t.watchPaging(ctx)
	return err
}

func (t *transfer) run(ctx context.Context, listed *snapshot) error {
	steady := context.WithoutCancel(ctx) // Ctrl-C would only turn an answer into doubt.
	var batch []*decision
	for size := 0; ; {
		e, err := listed.next()
		var action messaging.Action
		if err = cmp.Or(err, ctx.Err()); err == nil && e != nil {
			action, err = t.Decide(e.Stored)
		}
		switch {
		case errors.Is(err, messaging.ErrEnough) || (err == nil && e == nil):
			return t.apply(steady, batch)
		case err != nil:
			return err
		case action == messaging.Action{}:
			t.paging.passOver(e)
			continue
		}
		batch, size = append(batch, t.decided(e, action)), size+max(len(e.Body), e.Footprint)
		if len(batch) == min(cmp.Or(t.Batch, batchMessages), batchMessages) || size >= batchBytes {
			if err := t.apply(steady, batch); err != nil {
				return err
			}
			batch, size = nil, 0
		}
	}
}

// decided settles at once an action that cannot be carried out safely.
func (t *transfer) decided(e *entry, action messaging.Action) *decision {
	d := &decision{entry: *e, action: action}
	if action.Edited != nil {
		d.Footprint += max(0, footprint(len(action.Edited.Body))-footprint(len(e.Body)))
	}
	switch {
	case e.Twin && e.Number == 0:
		t.keep(d, errUnnumbered)
	case t.paging.isOverBudget():
		t.keep(d, t.paging.refusal())
	case e.PinnedOrigin && !d.isStaged() && action.To != e.From:
		t.keep(d, errors.New("its property "+originalAddress+" would send its next dead letter astray; "+
			"replay it with an edit, such as --set-header, which drops that"))
	}
	return d
}

func (t *transfer) keep(d *decision, why error) {
	d.outcome.Kept, d.settled = why, true
	t.paging.passOver(&d.entry)
}

// apply carries out a batch, one destination after another.
func (t *transfer) apply(ctx context.Context, batch []*decision) (err error) {
	if len(batch) > 0 && t.Prepare != nil {
		if err := t.Prepare(); err != nil {
			return err
		}
	}
	type way struct {
		to     string
		staged bool
	}
	var ways []way
	byWay := map[way][]*decision{}
	for _, d := range batch {
		w := way{d.action.To, d.isStaged()}
		if byWay[w] == nil && !d.settled {
			ways = append(ways, w)
		}
		if !d.settled {
			byWay[w] = append(byWay[w], d)
		}
	}
	for _, w := range ways {
		for decisions := byWay[w]; err == nil && len(decisions) > 0; {
			decisions, err = t.step(ctx, decisions)
		}
	}
	doubtful := 0
	for _, d := range batch {
		if d.settled {
			t.Done(d.Stored, d.action, d.outcome)
		} else {
			doubtful++
		}
	}
	if err != nil {
		return fmt.Errorf("%d message(s) may or may not have been moved; "+
			"run this again, which is safe, and finishes what was begun. %w", doubtful, err)
	}
	return nil
}

// step carries out as many of the decisions, which go one way, as there is room for. It returns the rest.
func (t *transfer) step(ctx context.Context, decisions []*decision) (rest []*decision, err error) {
	to, admitted, err := t.admit(ctx, decisions)
	if _, unfit := errors.AsType[messaging.Unfit](err); unfit {
		for _, d := range decisions {
			t.keep(d, err)
		}
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	decisions, rest = decisions[:admitted], decisions[admitted:]
	if decisions[0].isStaged() {
		err = t.replace(ctx, decisions)
	} else {
		err = t.moveTo(ctx, decisions, to)
	}
	return rest, err
}

func (t *transfer) admit(ctx context.Context, decisions []*decision) (to destination, admitted int, err error) {
	first := decisions[0]
	admitted = len(decisions)
	if !first.action.Discard {
		if to, err = t.inspect(ctx, first.action.To); isMissingQueue(err) {
			return to, 0, messaging.Unfit(first.action.To + " is gone; name another queue with --to")
		} else if err == nil {
			admitted, err = to.admits(decisions, 1)
		}
	}
	if err != nil || !first.isStaged() {
		return to, admitted, err
	}
	aside, err := t.staging.inspect(ctx, !first.action.Discard)
	if err == nil {
		const originalAndCopy = 2
		admitted, err = aside.admits(decisions[:admitted], originalAndCopy)
	}
	return to, admitted, err
}

// moveTo settles what has left the queue only once the destination has gained as much.
func (t *transfer) moveTo(ctx context.Context, decisions []*decision, to destination) error {
	moved, err := t.move(ctx, decisions, to.Name)
	if err := t.recount(ctx, to, len(moved)); err != nil {
		return err
	}
	for _, d := range moved {
		d.settled, d.outcome.ID = true, d.ID
		if d.IDType == standInIDType && d.Number != 0 { // The stand-in is its number on the queue that it left.
			d.outcome.ID = strconv.FormatInt(d.Number, 10)
		} else if d.IDType == standInIDType {
			d.outcome.ID = ""
		}
	}
	return err
}

// replace takes messages off the queue, and passes on their edited copies unless they are discarded.
func (t *transfer) replace(ctx context.Context, decisions []*decision) error {
	copies := 0
	if !decisions[0].action.Discard {
		copies = len(decisions)
		if err := t.staging.putCopies(ctx, decisions); err != nil {
			return err
		}
	}
	moved, err := t.move(ctx, decisions, t.staging.queue)
	if err == nil {
		err = t.staging.finish(ctx, copies, len(moved), decisions[0].action.To)
	}
	for _, d := range moved {
		d.settled = err == nil
	}
	return err
}
