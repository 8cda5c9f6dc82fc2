package artemis

import (
	"context"
	"errors"
	"fmt"

	"acklab/internal/messaging"
)

func (a *dialect) Scan(
	ctx context.Context, options messaging.ScanOptions, visit func(messaging.Stored) error,
) (messaging.Scanned, error) {
	s, err := a.openSource(ctx, options.Queue)
	var scanned messaging.Scanned
	if err == nil {
		scanned, err = s.scan(ctx, options, func(e entry) error { return visit(e.Stored) })
	}
	if a.mustHold(options.Queue, err) {
		return a.scanByHolding(ctx, options, visit)
	}
	return scanned, err
}

// mustHold is true where a queue of the course can be read only by a consumer, as on a class's shared broker.
func (a *dialect) mustHold(queue string, err error) bool {
	_, noBodies := errors.AsType[unbrowsable](err)
	return a.control != nil && a.isLabs(queue) &&
		(errors.Is(err, messaging.ErrCannotManage) || (noBodies && a.endpoint.AnyMessage))
}

// scan browses where it needs bodies or types, and otherwise lists. It holds no message.
func (s *source) scan(
	ctx context.Context, options messaging.ScanOptions, visit func(entry) error,
) (messaging.Scanned, error) {
	scanned, wantsBodies := messaging.Scanned{Counts: s.Counts}, options.Bodies || options.Whole
	if s.Visible == 0 && !s.isPaging {
		return scanned, nil
	}
	count := func(e entry) error {
		if !options.Whole {
			e.Opaque = ""
		}
		if !wantsBodies {
			e.Body, e.FieldTypes = nil, nil
		}
		err := ctx.Err()
		if err == nil {
			err = visit(e)
		}
		if err == nil {
			scanned.Seen++
		}
		return err
	}
	hint := hintFilter(options.Headers)
	var err error = unbrowsable("")
	if wantsBodies || s.endpoint.AnyMessage {
		err = s.browse(ctx, hint, count)
	}
	if why, cannot := errors.AsType[unbrowsable](err); cannot && wantsBodies {
		return scanned, fmt.Errorf("The bodies on %s cannot be read: %w. Nothing was changed.", s.queue, why)
	} else if cannot {
		hint, err = "", s.eachListed(ctx, count)
	}
	if errors.Is(err, messaging.ErrEnough) {
		return scanned, nil
	}
	if hint != "" {
		scanned.Seen = max(scanned.Seen, s.Visible)
	}
	scanned.Moving = scanned.Seen < s.Visible || s.mayHaveMore
	scanned.Visible = max(scanned.Visible, scanned.Seen)
	return scanned, err
}
