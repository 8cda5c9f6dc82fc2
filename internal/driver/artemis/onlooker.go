package artemis

import (
	"context"
	"slices"

	"acklab/internal/messaging"
)

func (a *dialect) KeepOnlookersOut(ctx context.Context, queue string) (release func(), err error) {
	staging, err := a.lockStaging(ctx, queue)
	if err != nil {
		return nil, err
	}
	return staging.unlock, nil
}

func (a *dialect) BorrowBodies(
	ctx context.Context, queue string, wanted func(messaging.Stored) bool, visit func(messaging.Stored),
) error {
	var transfers int
	err := a.manage(ctx, attribute(stagingFor(queue), "ConsumerCount", &transfers))
	if transfers > 0 || (err != nil && !isMissingQueue(err)) {
		return err
	}
	// A replay that listed the queue while a message is held would pass over it.
	release, err := a.KeepOnlookersOut(ctx, queue)
	if err != nil {
		return err
	}
	defer release()
	s, err := a.openSource(ctx, queue)
	if err != nil {
		return err
	}
	if err := s.checkBodies(ctx); err != nil {
		return err
	}
	listed, err := s.snapshot(ctx, nil)
	if err != nil {
		return err
	}
	defer listed.close()
	for !listed.isEmpty() {
		page, err := nextPage(listed)
		if err != nil {
			return err
		}
		now, err := s.activity(ctx)
		if err != nil || now.consumers > 0 || now.departed != s.departures {
			return err
		}
		page, err = s.withBodies(ctx, slices.DeleteFunc(page, func(e entry) bool { return !wanted(e.Stored) }))
		if err != nil {
			return err
		}
		for _, e := range page {
			e.BodyUnknown = !e.Readable
			visit(e.Stored)
		}
	}
	return nil
}
