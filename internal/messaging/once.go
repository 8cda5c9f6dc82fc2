package messaging

import (
	"context"
	"errors"
)

// Batch is one step of a long run of sends. Each send has a Key.
type Batch struct {
	Run    string // letters, digits and dashes, unique to the run
	Number int    // from 0; a run goes on to the next only once this one is confirmed
	Sends  []Outgoing
}

// ErrUnknownRun means that the broker does not have a run's earlier batches, as after a reset.
var ErrUnknownRun = errors.New("the broker has no trace of the earlier sends")

// Once sends many messages so that a run which is cut short can be finished, with none sent twice.
type Once interface {
	// Identity tells this broker from others, as far as it can, whatever address leads to it.
	Identity(ctx context.Context) (string, error)
	// Rehearse offers the sends and takes them back. With an error, it says how many came before the one that failed.
	Rehearse(sends []Outgoing) (accepted int, err error)
	// SendOnce delivers those of a batch's sends that an earlier call with the same batch did not.
	SendOnce(ctx context.Context, batch Batch) error
	// EndRun drops what the broker kept for a run that will not be repeated.
	EndRun(ctx context.Context, run string) error
}
