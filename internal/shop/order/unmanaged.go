package order

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"acklab/internal/broker/policy"
	"acklab/internal/messaging"
)

// Peek lists the ready messages of a namespace's queues without the manage permission. It holds them for a moment.
func Peek(ctx context.Context, reader messaging.Unmanaged, namespace Namespace) (map[string]messaging.Listing, error) {
	return eachQueue(ctx, reader, namespace, func(queue string, _ time.Duration) (messaging.Listing, error) {
		return reader.Peek(ctx, queue, 0)
	})
}

// Count is how many messages each of a namespace's queues has, without the manage permission; discard also throws them
// away. It waits for orders that are due after a delay, but cannot see those that a worker holds.
func Count(ctx context.Context, reader messaging.Unmanaged, namespace Namespace, discard bool) (map[string]int, error) {
	return eachQueue(ctx, reader, namespace, func(queue string, delay time.Duration) (int, error) {
		if discard {
			return reader.Drain(ctx, queue, delay)
		}
		listing, err := reader.Peek(ctx, queue, delay)
		return listing.Visible, err
	})
}

// longestWait bounds the wait for delayed orders.
const longestWait = 10 * time.Second

// eachQueue visits a namespace's queues at once, since each visit ends with a wait.
// delay is the queue's longest redelivery delay.
func eachQueue[T any](
	ctx context.Context, reader messaging.Unmanaged, namespace Namespace,
	visit func(queue string, delay time.Duration) (T, error),
) (map[string]T, error) {
	var all sync.WaitGroup
	var mu sync.Mutex
	var failure error
	found := map[string]T{}
	fail := func(err error) {
		mu.Lock()
		defer mu.Unlock()
		failure = cmp.Or(failure, err)
	}
	for _, scenario := range Scenarios() {
		all.Go(func() {
			delays, err := findQueues(ctx, reader, Lane{namespace, scenario})
			fail(err)
			for queue, delay := range delays {
				all.Go(func() {
					result, err := visit(queue, delay)
					fail(err)
					mu.Lock()
					defer mu.Unlock()
					found[queue] = result
				})
			}
		})
	}
	all.Wait()
	return found, failure
}

// findQueues names a lane's queues, if it is there, with their longest delays.
// Notices give the policy and the subscribers.
func findQueues(ctx context.Context, reader messaging.Unmanaged, lane Lane) (map[string]time.Duration, error) {
	if err := reader.Probe(ctx, lane.Queue(Orders)); messaging.IsMissingQueue(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var layers []policy.Overrides
	targets := Targets()
	for _, link := range lane.Chain() {
		n, _, err := readNotice(ctx, reader, link)
		if err != nil {
			return nil, err
		}
		layers = append(layers, n.Overrides)
		for _, name := range slices.DeleteFunc(n.Subscribers, func(name string) bool { return !isName(name) }) {
			targets = append(targets, Target(subscriberPrefix+name))
		}
	}
	delays := map[string]time.Duration{}
	for _, target := range targets {
		delays[lane.Queue(target)] = 0
	}
	p := policy.Resolve(layers...)
	if p.Multiplier > 1 {
		p.Delay = p.MaxDelay
	}
	delays[lane.Queue(Orders)] = min(p.Delay, p.MaxDelay, longestWait)
	return delays, nil
}
