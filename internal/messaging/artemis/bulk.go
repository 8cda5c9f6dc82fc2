package artemis

import (
	"context"
	"errors"

	"acklab/internal/messaging"
)

func (a *dialect) Scan(ctx context.Context, options messaging.ScanOptions, visit func(messaging.Stored) error) (messaging.Scanned, error) {
	depth := messaging.ReadyHeaders
	if options.Bodies {
		depth = messaging.ReadyBodies
	}
	listing, err := a.List(ctx, options.Queue, depth)
	scanned := messaging.Scanned{Counts: listing.Counts, Held: listing.Held, Moving: listing.Moving}
	for ; err == nil && scanned.Seen < len(listing.Ready); scanned.Seen++ {
		if err = visit(listing.Ready[scanned.Seen]); errors.Is(err, messaging.ErrEnough) {
			return scanned, nil
		}
	}
	return scanned, err
}

func (a *dialect) Transfer(context.Context, messaging.ScanOptions, messaging.Transfer) (messaging.Scanned, error) {
	return messaging.Scanned{}, errors.New("This lab cannot move messages on Artemis.")
}
