package queuetool

import (
	"context"
	"errors"
	"fmt"

	"acklab/internal/messaging"
)

// admit asks whether a queue would keep what is about to be sent, and returns the check to make afterwards.
func (t Tool) admit(ctx context.Context, queue string, load messaging.Load) (messaging.Recount, error) {
	recount, err := t.askGate(ctx, queue, load)
	if isUnfit(err) {
		return nil, fmt.Errorf("Nothing was sent to %s: %w. Mend that, or name another queue.", queue, err)
	} else if err != nil {
		return nil, fmt.Errorf("Nothing was sent, since the broker did not say whether %s would keep it: %w", queue, err)
	}
	return func(ctx context.Context, sent int) error {
		if err := recount(ctx, sent); err != nil {
			return fmt.Errorf("The broker confirmed %s, but a count of %s does not bear that out: %w. "+
				"Browse it before you send any again.", Messages(sent), queue, err)
		}
		return nil
	}, nil
}

// askGate lets a login that may not ask go ahead, since such a login gets only as far as the course's own queues.
func (t Tool) askGate(ctx context.Context, queue string, load messaging.Load) (messaging.Recount, error) {
	if load.Messages > 0 {
		recount, err := messaging.Admit(ctx, t.Broker, queue, load)
		if !errors.Is(err, messaging.ErrCannotManage) {
			return recount, err
		}
	}
	return func(context.Context, int) error { return nil }, nil
}

func isUnfit(err error) bool {
	_, unfit := errors.AsType[messaging.Unfit](err)
	return unfit
}

// sizeOf leaves out what a broker adds to a message.
func sizeOf(c messaging.Content) int {
	size := len(c.Body)
	for name, value := range c.Headers {
		size += len(name) + len(value)
	}
	return size
}
