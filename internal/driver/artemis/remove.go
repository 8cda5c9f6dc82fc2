package artemis

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"acklab/internal/broker/policy"
	"acklab/internal/messaging/wire"
)

// deepQueue is the number of messages from which destroying a queue may outlast the usual heart-beats.
const deepQueue = 5000

func (a *dialect) Remove(ctx context.Context, queues []string, scopes []policy.Scope) error {
	present, err := a.census(ctx, commonPrefix(queues))
	if err != nil {
		return err
	}
	names := slices.DeleteFunc(slices.Clone(queues), func(name string) bool {
		_, exists := present[name]
		return !exists
	})
	if err := a.dismissWorkers(ctx, names); err != nil {
		return err
	}
	removals, err := a.settingsRemovals(ctx, names, scopes)
	if err != nil {
		return err
	}
	for _, name := range names { // Or a later replay would bring back what an interrupted one left.
		if err := a.manage(ctx, operation("queue."+stagingFor(name), "removeMessages", "")); err != nil &&
			!isMissingQueue(err) {
			return err
		}
	}
	var calls []call
	manage := a.manageInTurn
	for _, name := range names {
		calls = append(calls, operation("broker", "destroyQueue", name, true, true).slowly())
		if present[name].Total() >= deepQueue {
			manage = a.manageInSilence
		}
	}
	if err := manage(ctx, append(calls, removals...)...); err != nil {
		return fmt.Errorf("Not everything was removed. %w", err)
	}
	return nil
}

// manageInSilence is manageInTurn on a connection whose heart-beats are as far apart as a slow call may last.
// While Artemis works on a call it neither sends nor reads that connection's beats, so both ends would give it up.
func (a *dialect) manageInSilence(ctx context.Context, calls ...call) error {
	endpoint := a.endpoint
	endpoint.HeartBeat = slowPatience * endpoint.ReplyTimeout
	quiet, err := newDialect(endpoint, a.server, a.naming)
	if err != nil {
		return err
	}
	defer quiet.Close()
	if err := quiet.reconnect(ctx); err != nil {
		return err
	}
	if err := quiet.manageInTurn(ctx, calls...); err != nil {
		return err
	}
	if a.control.Err() != nil { // It may have shared the busy thread.
		return a.reconnect(ctx)
	}
	return nil
}

// dismissWorkers closes the connections that consume from the queues. destroyQueue can do that too, but
// its way deadlocks the whole broker when a worker hangs up on the ERROR frame that it is sent.
func (a *dialect) dismissWorkers(ctx context.Context, queues []string) error {
	_, err := wire.Poll(ctx, a.patience, func() (bool, error) {
		counts, err := a.counts(ctx, queues...)
		var calls []call
		for i, count := range counts {
			if count.Consumers > 0 {
				calls = append(calls, operation("broker", "closeConsumerConnectionsForAddress", addressOf(queues[i])))
			}
		}
		return len(calls) == 0, cmp.Or(err, a.manage(ctx, calls...))
	})
	return err
}
