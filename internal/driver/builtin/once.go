package builtin

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"

	"acklab/internal/messaging"
	"acklab/internal/messaging/wire"
)

// tallyPrefix and a run's name make a hidden queue. Each batch adds a message to it, in the batch's own transaction.
const tallyPrefix = "lab.tally."

// Identity comes of the login, which each lab home draws once. The port can change at any start.
func (b *dialect) Identity(context.Context) (string, error) {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(b.endpoint.Password))), nil
}

func (b *dialect) Rehearse(sends []messaging.Outgoing) (int, error) {
	return wire.Rehearse(b.conn, sends, stagedFrame)
}

func (b *dialect) SendOnce(ctx context.Context, batch messaging.Batch) error {
	mark := messaging.Outgoing{Message: messaging.NewMessage(messaging.Content{}), Queue: tallyPrefix + batch.Run}
	tally, err := b.Stats(ctx, mark.Queue)
	switch {
	case err != nil || tally.Total() > batch.Number:
		return err
	case tally.Total() < batch.Number:
		return messaging.ErrUnknownRun
	}
	if err := b.Stage(append(slices.Clip(batch.Sends), mark)); err != nil {
		return err
	}
	return b.Commit(nil)
}

func (b *dialect) EndRun(ctx context.Context, run string) error {
	return b.Remove(ctx, []string{tallyPrefix + run}, nil)
}
