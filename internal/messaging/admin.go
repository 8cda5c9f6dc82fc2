package messaging

import (
	"context"
	"errors"

	"acklab/internal/broker/policy"
	"acklab/internal/remote"
)

// ErrCannotManage means that the login may send and receive, but not administer.
var ErrCannotManage = errors.New("This needs the broker's manage permission, which your login lacks. " +
	"Ask your instructor, or use a broker of your own: unset LAB_BROKER and run `lab broker start`.")

// MissingQueue is the refusal that a login meets when it uses a queue that it could not make.
type MissingQueue struct{ remote.Refusal }

func (m MissingQueue) Error() string {
	return "The queue is not there (" + string(m.Refusal) + "), and making one needs the manage permission. " +
		"Check LAB_PREFIX, --namespace and the scenario, or ask your instructor to run `lab provision`."
}

func (m MissingQueue) Unwrap() error { return m.Refusal }

// IsMissingQueue reports whether an error is a MissingQueue.
func IsMissingQueue(err error) bool {
	_, missing := errors.AsType[MissingQueue](err)
	return missing
}

// Counts say where a queue's messages are. Each may be Unknown.
type Counts struct {
	Visible    int // ready for a consumer
	Scheduled  int // waiting out a redelivery delay
	Delivering int // in a consumer's hands
	Consumers  int
}

// Total is the number of messages on the queue.
func (c Counts) Total() int { return c.Visible + c.Scheduled + c.Delivering }

// Stats describe one queue as the broker runs it.
type Stats struct {
	Counts
	Added             int // since the broker started
	Durable, Paused   bool
	DeadLetterAddress string // "" for none
	ExpiryAddress     string
	Policy            policy.Policy
}

// Depth says how much a listing must hold.
type Depth int

// The depths.
const (
	ReadyHeaders    Depth = iota // the headers of the ready messages
	ReadyBodies                  // their bodies too
	AllHeaders                   // the headers of scheduled and delivering messages too
	NotReadyHeaders              // only those, for a queue so deep that its ready messages are to be scanned
)

// Listing is a look at a queue that consumes nothing and counts no attempt.
type Listing struct {
	Counts
	Ready    []Stored // in delivery order
	NotReady []Stored // with AllHeaders or NotReadyHeaders
	Held     bool     // the messages were hidden from workers while they were read
	Moving   bool     // the queue changed during every try, so the listing may miss a message
}

// Admin inspects and configures a broker. Methods return ErrCannotManage
// when the login may not, except where they say otherwise.
type Admin interface {
	// Provision makes a queue and its side queues, with their policy, unless they exist.
	Provision(ctx context.Context, queue string) error
	// AddSubscriber makes the durable subscription that policy.ErrorTopicOf reads in a queue's name, unless it exists.
	// It is a side queue like any other, and Remove ends it.
	AddSubscriber(ctx context.Context, queue string) error
	// Queues counts the messages of every queue that keep accepts.
	Queues(ctx context.Context, keep func(queue string) bool) (map[string]Counts, error)
	// QueuesUnder counts those whose names start with a prefix. Its answer does not grow with the broker's other queues.
	QueuesUnder(ctx context.Context, prefix string) (map[string]Counts, error)
	// Stats describes one queue.
	Stats(ctx context.Context, queue string) (Stats, error)
	// KeepsDeadLetters reports whether a message that uses up its attempts on the queue reaches another.
	KeepsDeadLetters(ctx context.Context, queue string) (bool, error)
	// List looks at a queue. It works without the manage permission, but only for the ready messages.
	List(ctx context.Context, queue string, depth Depth) (Listing, error)
	// AwaitRedelivery waits briefly for the deliveries of a consumer that just died to come back.
	AwaitRedelivery(ctx context.Context, queue string) error
	// Remove deletes those of the queues that exist, in that order, with their messages; and drops the scopes' settings.
	Remove(ctx context.Context, queues []string, scopes []policy.Scope) error
	// Overrides returns the settings made at exactly this scope.
	Overrides(ctx context.Context, scope policy.Scope) (policy.Overrides, error)
	// SetOverrides replaces them, at once for the queues that exist.
	SetOverrides(ctx context.Context, scope policy.Scope, overrides policy.Overrides) error
}

// Addressed is a broker on which a queue is bound to an address, which may have another name.
type Addressed interface {
	// Addresses maps each queue to its address.
	Addresses(ctx context.Context) (map[string]string, error)
}

// Broker is a connection to one broker.
type Broker interface {
	Dialect
	Admin
	Bulk
	Once
	// Server is the broker's name and version.
	Server() string
	// Close drops the connection, as a dying process does.
	Close()
}

// Connect opens a connection to a broker that has already been chosen.
type Connect func(context.Context) (Broker, error)

// Prepare provisions a queue on first use. Without the manage permission the
// queue must have been made ahead of time, and using it will tell.
func Prepare(ctx context.Context, admin Admin, queue string) error {
	if err := admin.Provision(ctx, queue); !errors.Is(err, ErrCannotManage) {
		return err
	}
	return nil
}
