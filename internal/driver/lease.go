package driver

import (
	"context"

	"acklab/internal/broker/policy"
	"acklab/internal/driver/rabbitmq"
	"acklab/internal/messaging"
	"acklab/internal/remote"
)

// Testbed is what the crash test needs of any broker. Its methods are messaging.Broker's.
type Testbed interface {
	Provision(ctx context.Context, queue string) error
	SetOverrides(ctx context.Context, scope policy.Scope, overrides policy.Overrides) error
	Remove(ctx context.Context, queues []string, scopes []policy.Scope) error
	Send(out messaging.Outgoing) (wait func() error)
	Stats(ctx context.Context, queue string) (messaging.Stats, error)
	Queues(ctx context.Context, keep func(queue string) bool) (map[string]messaging.Counts, error)
	List(ctx context.Context, queue string, depth messaging.Depth) (messaging.Listing, error)
	Scan(ctx context.Context, options messaging.ScanOptions, visit func(messaging.Stored) error) (messaging.Scanned, error)
	AwaitRedelivery(ctx context.Context, queue string) error
	Close()
}

// Leased is a broker that one check has to itself, outside any lab home. Its worker may declare its own queues,
// so nothing can be sent until that has subscribed.
type Leased interface {
	Testbed
	// Endpoint is the worker's way in.
	Endpoint() remote.Endpoint
	// Restart is only for one that the lab started.
	Restart(ctx context.Context) error
	// WhyDropped explains a lost order that the broker let go of; "" for any other.
	WhyDropped(businessID string) string
}

type (
	// Terms say what a check needs of a broker that it leases.
	Terms = rabbitmq.Terms
	// Borrowed is a broker that somebody else runs.
	Borrowed = rabbitmq.Running
	// Route is an exchange and a routing key.
	Route = rabbitmq.Route
)
