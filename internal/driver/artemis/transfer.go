package artemis

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"acklab/internal/messaging"
	"acklab/internal/messaging/wire"
)

// decision is an action on its way to an outcome.
type decision struct {
	entry
	action  messaging.Action
	outcome messaging.Outcome
	settled bool // the broker has confirmed the outcome
}

// transfer is one run of Transfer.
type transfer struct {
	*source
	messaging.Transfer
	staging   *staging
	vainWaits int
}

// What a batch may hold.
const (
	batchMessages = 1000
	batchBytes    = 4 << 20
)

func (a *dialect) Transfer(
	ctx context.Context, options messaging.ScanOptions, caller messaging.Transfer,
) (messaging.Scanned, error) {
	if err := a.manage(ctx, attribute(options.Queue, "Address", nil)); errors.Is(err, messaging.ErrCannotManage) &&
		a.isLabs(options.Queue) {
		return a.transferUnmanaged(ctx, options.Queue, caller)
	} else if err != nil {
		return messaging.Scanned{}, err
	}
	staging, err := a.lockStaging(ctx, options.Queue)
	if err != nil {
		return messaging.Scanned{}, err
	}
	defer staging.unlock()
	if err := staging.recover(ctx); err != nil {
		return messaging.Scanned{}, err
	}
	if err := wire.AwaitReturns(ctx, a, options.Queue); err != nil { // of what a killed run was reading
		return messaging.Scanned{}, err
	}
	s, err := a.openSource(ctx, options.Queue)
	if err != nil {
		return messaging.Scanned{}, err
	}
	t := &transfer{source: s, Transfer: caller, staging: staging}
	var batch []*decision
	size := 0
	flush := func() error {
		decided := batch
		batch, size = nil, 0
		return t.apply(context.WithoutCancel(ctx), decided) // Ctrl-C would only turn an answer into doubt.
	}
	options.Headers = nil // A filter is known to be exact only against the whole queue.
	scanned, err := s.scan(ctx, options, func(e entry) error {
		action, err := t.Decide(e.Stored)
		if err != nil || action == (messaging.Action{}) {
			return err
		}
		e.Twin = e.Twin || (e.Original == "" && s.Scheduled+s.Delivering > 0) // Its twin may be one that was not listed.
		batch, size = append(batch, &decision{entry: e, action: action}), size+len(e.Body)
		if len(batch) == min(cmp.Or(t.Batch, batchMessages), batchMessages) || size >= batchBytes {
			return flush()
		}
		return nil
	})
	if err == nil {
		err = flush()
	}
	return scanned, err
}

// apply moves each message to its destination or, if it is to be replaced or discarded, to the staging queue.
func (t *transfer) apply(ctx context.Context, batch []*decision) error {
	if len(batch) == 0 {
		return nil
	}
	if t.Prepare != nil {
		if err := t.Prepare(); err != nil {
			return err
		}
	}
	var staged []*decision
	direct := map[string][]*decision{}
	for _, d := range batch {
		if d.action.Discard || d.action.Edited != nil {
			staged = append(staged, d)
			continue
		}
		direct[d.action.To] = append(direct[d.action.To], d)
		d.outcome.ID = d.ID
		if !d.NamedID {
			d.outcome.ID = d.BrokerID
		}
	}
	err := t.replace(ctx, staged)
	for to, decisions := range direct {
		if err == nil {
			err = t.move(ctx, decisions, to)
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

// replace takes messages off the queue, and passes on the edited copies of those that have one.
func (t *transfer) replace(ctx context.Context, decisions []*decision) (err error) {
	if len(decisions) == 0 {
		return nil
	}
	defer func() {
		for _, d := range decisions {
			d.settled = err == nil
		}
	}()
	if err := t.staging.putCopies(decisions); err != nil {
		return err
	}
	if err := t.move(ctx, decisions, t.staging.queue); err != nil {
		return err
	}
	copies := map[string][]string{}
	for _, d := range decisions {
		if d.action.Edited != nil && d.outcome.Kept == nil {
			copies[d.action.To] = append(copies[d.action.To], d.outcome.ID)
		}
	}
	return t.staging.finish(ctx, copies)
}

// move keeps the order. A move by filter answers only with a count, so while
// other clients take messages too, it moves one at a time, to know which went.
func (t *transfer) move(ctx context.Context, decisions []*decision, to string) error {
	now, err := t.activity(ctx)
	if err != nil {
		return err
	}
	alone := now.consumers == 0 && now.departed == t.departures && now.delivering <= t.Delivering
	for len(decisions) > 0 {
		n, length := 1, decisions[0].filterLength()
		for ; alone && n < len(decisions) && !decisions[0].Twin && !decisions[n].Twin; n++ {
			length += decisions[n].filterLength()
			if length > longestFilter {
				break
			}
		}
		if err := t.moveTogether(ctx, decisions[:n], to); err != nil {
			return err
		}
		decisions = decisions[n:]
	}
	return nil
}

// mostVainWaits bounds the time lost on messages that a worker has, and not a reader.
const mostVainWaits = 3

func (t *transfer) moveTogether(ctx context.Context, decisions []*decision, to string) error {
	entries := make([]*entry, len(decisions))
	for i, d := range decisions {
		entries[i] = &d.entry
	}
	moved := 0
	try := func() (err error) {
		var more int
		if entries[0].Twin {
			more, err = t.moveByID(ctx, decisions[0], to)
		} else {
			more, err = t.moveByFilter(ctx, t.queue, filterFor(entries), to, len(entries)-moved)
		}
		moved += more
		return err
	}
	err := try()
	for err == nil && moved < len(entries) && decisions[0].outcome.Kept == nil && t.vainWaits < mostVainWaits {
		if err = wire.AwaitReturns(ctx, t.dialect, t.queue); err == nil { // Somebody may only be reading their bodies.
			err = try()
		}
		if moved < len(entries) {
			t.vainWaits++
		}
	}
	if err != nil {
		return err
	}
	t.departures += moved
	var arrived map[string]bool
	if moved > 0 && moved < len(decisions) {
		if to != t.staging.queue {
			return fmt.Errorf("Another client took %d of them meanwhile, and Artemis does not say which.", len(decisions)-moved)
		}
		staged, err := t.staging.list(ctx)
		if err != nil {
			return err
		}
		arrived = originals(staged)
	}
	for _, d := range decisions {
		d.settled = true
		if moved < len(decisions) && !arrived[d.BrokerID] {
			d.outcome.Kept = cmp.Or(d.outcome.Kept, messaging.ErrTaken)
		}
	}
	return nil
}

// moveByID reaches only what is in the broker's memory.
func (t *transfer) moveByID(ctx context.Context, d *decision, to string) (moved int, err error) {
	unreachable := t.load(ctx)
	if unreachable != nil && !errors.Is(unreachable, errPagedOut) {
		return 0, unreachable
	}
	var found bool
	move := operation("queue."+t.queue, "moveMessage", d.Number, to)
	move.result = &found
	if err := t.manage(ctx, move); err != nil || found {
		return 1, err
	}
	if unreachable != nil {
		d.outcome.Kept = fmt.Errorf("no filter picks it alone, and %w; run this again when the queue is shorter", unreachable)
	}
	return 0, nil
}

// moveByFilter stops at the last of so many matches, and so reads no more of a paged queue than it must.
func (a *dialect) moveByFilter(ctx context.Context, from, filter, to string, most int) (moved int, err error) {
	const rejectDuplicates = false // The destination remembers the key of the message's first arrival.
	move := operation("queue."+from, "moveMessages", batchMessages, filter, to, rejectDuplicates, most)
	move.result, move.slow = &moved, true
	err = a.manage(ctx, move)
	return moved, err
}
