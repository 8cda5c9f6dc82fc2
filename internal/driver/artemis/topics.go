package artemis

import (
	"cmp"
	"context"
	"errors"

	"acklab/internal/broker/policy"
)

// addressed is how STOMP reaches a queue. A subscriber's has its topic's address, so it needs both names.
func addressed(queue string) (destination, routingType string) {
	if topic := policy.ErrorTopicOf(queue); topic != "" {
		return topic + "::" + queue, "MULTICAST"
	}
	return queue, "ANYCAST"
}

func addressOf(queue string) string { return cmp.Or(policy.ErrorTopicOf(queue), queue) }

func (a *dialect) AddSubscriber(ctx context.Context, queue string) error {
	calls, err := a.sideSettings(ctx, []string{policy.ErrorTopicOf(queue)})
	if err != nil {
		return err
	}
	return a.create(ctx, append(calls, createQueue(queue, false)))
}

// create tries twice, since another terminal may be making the same queues.
func (a *dialect) create(ctx context.Context, calls []call) error {
	err := a.manageInTurn(ctx, calls...)
	if _, raced := errors.AsType[managementError](err); raced {
		err = a.manageInTurn(ctx, calls...)
	}
	return err
}
