package order

import (
	"context"
	"maps"

	"acklab/internal/driver"
	"acklab/internal/messaging"
	"acklab/internal/remote"
)

// Connect logs in to a broker that is to hold the shop's queues.
func Connect(ctx context.Context, endpoint remote.Endpoint) (messaging.Broker, error) {
	return driver.Connect(ctx, endpoint, Naming)
}

// Queues counts the messages of every queue in the lanes that keep accepts.
func Queues(ctx context.Context, admin messaging.Admin, keep func(Lane) bool) (map[string]messaging.Counts, error) {
	return admin.Queues(ctx, func(queue string) bool {
		lane, _, ok := ParseQueue(queue)
		return ok && keep(lane)
	})
}

// QueuesIn counts a namespace's queues. Unlike Queues, it does not list the whole broker's.
func QueuesIn(ctx context.Context, admin messaging.Admin, namespace Namespace) (map[string]messaging.Counts, error) {
	return queuesUnder(ctx, admin, QueuePrefix+string(namespace)+".", func(Lane) bool { return true })
}

// QueuesOf counts the queues of all the namespaces that have a student's prefix, which may be empty.
func QueuesOf(ctx context.Context, admin messaging.Admin, prefix string) (map[string]messaging.Counts, error) {
	own := func(lane Lane) bool { return lane.Namespace.Prefix() == prefix }
	if prefix == "" {
		return Queues(ctx, admin, own)
	}
	return queuesUnder(ctx, admin, QueuePrefix+prefix+PrefixSeparator, own)
}

func queuesUnder(
	ctx context.Context, admin messaging.Admin, start string, keep func(Lane) bool,
) (map[string]messaging.Counts, error) {
	queues, err := admin.QueuesUnder(ctx, start)
	maps.DeleteFunc(queues, func(queue string, _ messaging.Counts) bool {
		lane, _, ok := ParseQueue(queue)
		return !ok || !keep(lane)
	})
	return queues, err
}

// Subscribers counts the letters of each subscriber to the lane's error topic, by name.
func Subscribers(ctx context.Context, admin messaging.Admin, lane Lane) (map[string]messaging.Counts, error) {
	queues, err := queuesUnder(ctx, admin, lane.Queue(subscriberPrefix), func(Lane) bool { return true })
	byName := map[string]messaging.Counts{}
	for queue, counts := range queues {
		_, target, _ := ParseQueue(queue)
		byName[target.Subscriber()] = counts
	}
	return byName, err
}

// Subscriptions is Queues for only those of the error topics' subscribers.
func Subscriptions(
	ctx context.Context, admin messaging.Admin, keep func(Lane) bool,
) (map[string]messaging.Counts, error) {
	return admin.Queues(ctx, func(queue string) bool {
		lane, target, _ := ParseQueue(queue)
		return target.Subscriber() != "" && keep(lane)
	})
}

// Remove deletes a namespace's queues, subscriptions, messages and policies from the broker.
func Remove(ctx context.Context, admin messaging.Admin, namespace Namespace) error {
	present, err := QueuesIn(ctx, admin, namespace)
	if err != nil {
		return err
	}
	return RemoveListed(ctx, admin, namespace, present)
}

// RemoveListed is Remove for a caller that has just counted the queues, among which may be other namespaces'.
func RemoveListed(
	ctx context.Context, admin messaging.Admin, namespace Namespace, present map[string]messaging.Counts,
) error {
	var queues []string
	for _, scope := range namespace.Scopes() {
		queues = append(queues, noticeQueue(scope))
	}
	for _, target := range Targets() {
		// Orders before their side queues: what an interrupted removal leaves is then provisioned afresh.
		for _, scenario := range Scenarios() {
			queues = append(queues, Lane{namespace, scenario}.Queue(target))
		}
	}
	for queue := range present {
		if lane, target, _ := ParseQueue(queue); lane.Namespace == namespace && target.Subscriber() != "" {
			queues = append(queues, queue)
		}
	}
	return admin.Remove(ctx, queues, namespace.Scopes())
}
