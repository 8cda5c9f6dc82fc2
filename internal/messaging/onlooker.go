package messaging

import (
	"context"
	"errors"
)

// Onlooker is offered by a broker that gives a body only to a consumer, so that a scan of bodies hides their messages.
type Onlooker interface {
	// BorrowBodies holds only the wanted messages, just long enough to read them. A transfer waits for it.
	// While another client is at work on the queue, it reads none.
	BorrowBodies(ctx context.Context, queue string, wanted func(Stored) bool, visit func(Stored)) error
	// KeepOnlookersOut waits for BorrowBodies or a transfer to end, and lets none begin until its release.
	KeepOnlookersOut(ctx context.Context, queue string) (release func(), err error)
}

// WithoutOnlookers runs a look at a queue that must miss no message for its body being read elsewhere.
func WithoutOnlookers(ctx context.Context, broker Broker, queue string, look func() error) error {
	onlooker, mayHold := broker.(Onlooker)
	if !mayHold {
		return look()
	}
	release, err := onlooker.KeepOnlookersOut(ctx, queue)
	if errors.Is(err, ErrCannotManage) { // Such a login's own guide reads no body either.
		return look()
	}
	if err != nil {
		return err
	}
	defer release()
	return look()
}
