package order

import (
	"context"

	"acklab/internal/messaging"
	"acklab/internal/messaging/dialect"
	"acklab/internal/stomp"
)

// Connect logs in to a broker that is to hold the shop's queues.
func Connect(ctx context.Context, endpoint stomp.Endpoint) (messaging.Broker, error) {
	return dialect.Connect(ctx, endpoint, Naming)
}

// Queues counts the messages of every queue in the lanes that keep accepts.
func Queues(ctx context.Context, admin messaging.Admin, keep func(Lane) bool) (map[string]messaging.Counts, error) {
	return admin.Queues(ctx, func(queue string) bool {
		lane, _, ok := ParseQueue(queue)
		return ok && keep(lane)
	})
}

// Remove deletes a namespace's queues, messages and policies from the broker.
func Remove(ctx context.Context, admin messaging.Admin, namespace Namespace) error {
	var queues []string
	for _, target := range Targets() { // Orders first: what an interrupted removal leaves is then provisioned afresh.
		for _, scenario := range Scenarios() {
			queues = append(queues, Lane{namespace, scenario}.Queue(target))
		}
	}
	return admin.Remove(ctx, queues, namespace.Scopes())
}
