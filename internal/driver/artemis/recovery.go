package artemis

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"acklab/internal/messaging"
	"acklab/internal/messaging/wire"
)

// recover finishes a step that was cut short, or in which another client took some of the originals.
// It drops the copies that have no original before it forwards any, so it can be cut short too.
func (s *staging) recover(ctx context.Context) error {
	if isEmpty, err := s.isEmpty(ctx); err != nil || isEmpty {
		return err
	}
	copies, originals, err := s.listAtRest(ctx)
	if err == nil && len(originals) < len(copies) {
		copies, err = s.dropUnpaired(ctx, copies, originals)
	}
	if err != nil {
		return err
	}
	waiting := map[string]int{}
	for _, e := range copies {
		waiting[e.To]++
	}
	for to, count := range waiting {
		filter := fmt.Sprintf(`%s AND (%s=%s OR "m.%s"=%[3]s)`, isCopy, stagedTo, quoted(to), stagedToNote)
		if err := s.forward(ctx, filter, to, count); err != nil {
			return err
		}
	}
	return s.empty(ctx)
}

// listAtRest gives a queue that pages the time to show the last that a killed run moved there.
// A copy whose original had yet to show would be dropped.
func (s *staging) listAtRest(ctx context.Context) (copies, originals []entry, err error) {
	const pause = 2 * time.Second
	var isPaging bool
	err = s.manage(ctx, addressAttribute(s.queue, "Paging", &isPaging))
	for previous := -1; err == nil; previous = len(copies) + len(originals) {
		copies, originals, err = s.list(ctx, false)
		if !isPaging || len(copies)+len(originals) == previous {
			break
		}
		time.Sleep(pause)
	}
	return copies, originals, err
}

func (s *staging) dropUnpaired(ctx context.Context, copies, originals []entry) (paired []entry, err error) {
	if len(originals) > 0 && slices.ContainsFunc(copies, func(e entry) bool { return isDigest(e.Replaces) }) {
		if _, originals, err = s.list(ctx, true); err != nil {
			return nil, err
		}
	}
	arrived := arrivalsOf(originals)
	var drops []call
	for _, e := range copies {
		if arrived.take(e.Replaces) {
			paired = append(paired, e)
		} else {
			drops = append(drops, operation("queue."+s.queue, "removeMessage", e.Number))
		}
	}
	if len(paired) != len(originals) {
		return nil, fmt.Errorf("On %s, %d message(s) cannot be matched with their edited copies, so all stay there. "+
			"Export that queue to see them.", s.queue, len(originals)-len(paired))
	}
	if len(paired) == 0 {
		return nil, nil
	}
	if err := s.manage(ctx, drops...); err != nil {
		return nil, err
	}
	if left, _, err := s.list(ctx, false); err != nil || len(left) != len(paired) {
		return nil, cmp.Or(err, fmt.Errorf("Artemis did not drop the spare copies on %s. Run this again.", s.queue))
	}
	return paired, nil
}

// list browses only for digests, which takes one more permission.
func (s *staging) list(ctx context.Context, withDigests bool) (copies, originals []entry, err error) {
	sort := func(e entry) error {
		if e.From == "" {
			copies = append(copies, e)
		} else { // It may bear the tags of an earlier edit.
			originals = append(originals, e)
		}
		return nil
	}
	complete, err := wire.Poll(ctx, s.patience, func() (bool, error) {
		copies, originals = nil, nil
		queue, err := s.openSource(ctx, s.queue)
		if err != nil {
			return false, err
		}
		if withDigests {
			_, err = queue.scan(ctx, messaging.ScanOptions{Bodies: true}, sort)
		} else {
			err = queue.eachListed(ctx, sort)
		}
		return len(copies)+len(originals) >= queue.Total(), err
	})
	if err == nil && !complete {
		err = fmt.Errorf("Artemis does not list all that waits on %s. Run this again.", s.queue)
	}
	return copies, originals, err
}

// arrivals counts the originals on a staging queue by each tag that they may have had.
type arrivals map[string]int

func arrivalsOf(originals []entry) arrivals {
	arrived := arrivals{}
	for _, e := range originals {
		arrived[e.Original]++
		if e.Digest != "" {
			arrived[e.Digest]++
		}
	}
	return arrived
}

func (a arrivals) take(tag string) bool {
	a[tag]--
	return a[tag] >= 0
}
