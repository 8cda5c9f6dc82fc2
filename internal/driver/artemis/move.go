package artemis

import (
	"context"
	"fmt"
	"slices"

	"acklab/internal/messaging"
	"acklab/internal/messaging/wire"
)

// move keeps the order, returns those that went, and settles those that did not. A move by filter answers only with
// a count, so while other clients take messages too, it moves one at a time, to know which went.
func (t *transfer) move(ctx context.Context, decisions []*decision, to string) (moved []*decision, err error) {
	now, err := t.activity(ctx)
	if err != nil {
		return nil, err
	}
	if now.departed < t.departures {
		return nil, fmt.Errorf("Artemis does not count the moved messages as having left %s, as on a non-destructive "+
			"queue, where they come back at a restart. So lab stopped.", t.queue)
	}
	alone := now.consumers == 0 && now.departed == t.departures && now.delivering <= t.Delivering
	if !alone && t.paging.isTooDeep() { // In search of one that is gone, Artemis would read back them all.
		for _, d := range decisions {
			t.keep(d, t.paging.refusal())
		}
		return nil, nil
	}
	for len(decisions) > 0 && err == nil {
		n, length := 1, decisions[0].filterLength()
		for ; alone && n < len(decisions) && !decisions[0].Twin && !decisions[n].Twin; n++ {
			length += decisions[n].filterLength()
			if length > longestFilter {
				break
			}
		}
		moved, err = t.moveTogether(ctx, decisions[:n], to, moved)
		decisions = decisions[n:]
	}
	return moved, err
}

// mostVainWaits bounds the time lost on messages that a worker has, and not a reader.
const mostVainWaits = 3

// moveTogether adds those that it moves to the earlier ones of the step.
func (t *transfer) moveTogether(
	ctx context.Context, decisions []*decision, to string, earlier []*decision,
) ([]*decision, error) {
	entries := make([]*entry, len(decisions))
	for i, d := range decisions {
		entries[i] = &d.entry
	}
	count := 0
	try := func() (err error) {
		var more int
		if entries[0].Twin {
			more, err = t.moveByID(ctx, decisions[0], to)
		} else {
			more, err = t.moveByFilter(ctx, t.queue, filterFor(entries), to, len(entries)-count)
		}
		count += more
		return err
	}
	err := try()
	for err == nil && count < len(entries) && !decisions[0].settled && t.vainWaits < mostVainWaits {
		if err = wire.AwaitReturns(ctx, t.dialect, t.queue); err == nil { // A student may only be reading their bodies.
			err = try()
		}
		if count < len(entries) {
			t.vainWaits++
		}
	}
	t.departures += count
	switch {
	case err != nil || decisions[0].settled:
		return earlier, err
	case count == len(decisions):
		return append(earlier, decisions...), nil
	default:
		return t.sortOut(ctx, decisions, count, to, earlier)
	}
}

// sortOut finds which of the messages went, when only so many did.
func (t *transfer) sortOut(
	ctx context.Context, decisions []*decision, count int, to string, earlier []*decision,
) (moved []*decision, err error) {
	now, err := t.activity(ctx)
	why := messaging.ErrTaken
	if now.departed == t.departures && now.consumers == 0 && now.delivering <= t.Delivering && t.row.ConsumerCount == 0 {
		why = fmt.Errorf("Artemis did not find it on %s; run this again", t.queue)
	}
	arrived := arrivals{}
	if err == nil && count > 0 {
		if to != t.staging.queue {
			return earlier, fmt.Errorf("Another client took %d of them meanwhile, and Artemis does not say which.",
				len(decisions)-count)
		}
		var originals []entry
		_, originals, err = t.staging.list(ctx, slices.ContainsFunc(decisions, func(d *decision) bool {
			return isDigest(d.tag())
		}))
		arrived = arrivalsOf(originals)
	}
	if err != nil {
		return earlier, err
	}
	for _, d := range earlier {
		arrived.take(d.tag())
	}
	moved = earlier
	for _, d := range decisions {
		if arrived.take(d.tag()) {
			moved = append(moved, d)
		} else {
			d.outcome.Kept, d.settled = why, true
		}
	}
	return moved, nil
}

// moveByID reaches only what is in the broker's memory.
func (t *transfer) moveByID(ctx context.Context, d *decision, to string) (moved int, err error) {
	if err := t.paging.load(ctx); err != nil {
		return 0, err
	}
	var found bool
	if err := t.manage(ctx, operation("queue."+t.queue, "moveMessage", d.Number, to).into(&found)); err != nil {
		return 0, err
	} else if found {
		return 1, nil
	}
	if t.paging.isOnDisk {
		t.keep(d, fmt.Errorf("no filter picks it alone, and %s is paged to disk; run this again when it is shorter", t.queue))
	}
	return 0, nil
}

// moveByFilter stops at the last of so many matches, and so reads no more of a paged queue than it must.
func (a *dialect) moveByFilter(ctx context.Context, from, filter, to string, most int) (moved int, err error) {
	const rejectDuplicates = false // The destination remembers the key of the message's first arrival.
	move := operation("queue."+from, "moveMessages", batchMessages, filter, to, rejectDuplicates, most)
	err = a.manage(ctx, move.into(&moved).slowly())
	return moved, err
}
