package rabbitmq

import (
	"context"
	"maps"
	"net/http"
	"slices"
	"time"

	"acklab/internal/platform/exit"
)

// definition is a queue as the management API lists it.
type definition struct {
	Name, Type         string
	Durable, Exclusive bool
	AutoDelete         bool `json:"auto_delete"`
	Arguments          struct {
		DeadLetterExchange *string `json:"x-dead-letter-exchange"`
		TTL                *int64  `json:"x-message-ttl"` // in milliseconds
		MaxLength          *int64  `json:"x-max-length"`
	}

	exchanges []string // to which it is bound, beside the default one
}

// listQueues asks again only after a frame that may have changed them.
func (b *Broker) listQueues(ctx context.Context) (map[string]definition, error) {
	b.witness.with(func() {
		if b.witness.queuesChanged {
			b.queues, b.witness.queuesChanged = nil, false
		}
	})
	if b.queues != nil || b.failure != nil {
		return b.queues, b.failure
	}
	var listed []definition
	if err := b.api.call(ctx, http.MethodGet, pathOf("queues", b.vhost)+"?disable_stats=true", nil, &listed); err != nil {
		return nil, err
	}
	var bindings []struct{ Source, Destination string }
	if err := b.api.call(ctx, http.MethodGet, pathOf("bindings", b.vhost), nil, &bindings); err != nil {
		return nil, err
	}
	queues := map[string]definition{}
	for _, queue := range listed {
		if queue.Type == "stream" {
			return nil, exit.Errorf(exit.Usage, "The worker declared the stream %q. The check can count only "+
				"classic and quorum queues, so it has no verdict. Have it declare one of those.", queue.Name)
		}
		for _, binding := range bindings {
			if binding.Destination == queue.Name && binding.Source != "" {
				queue.exchanges = append(queue.exchanges, binding.Source)
			}
		}
		queues[queue.Name] = queue
	}
	delete(queues, lockQueue)
	maps.Copy(b.lastKnown, queues)
	b.queues = queues
	return queues, nil
}

// longestRetryWait tells a queue in which messages wait for a retry from a DLQ that keeps them for some days.
const longestRetryWait = time.Hour

func (d definition) expiresSoon() bool {
	return d.Arguments.TTL != nil && *d.Arguments.TTL <= longestRetryWait.Milliseconds()
}

// delaysRetries reports whether a queue's messages move on by themselves: they expire, and are dead-lettered.
func (b *Broker) delaysRetries(queue definition) bool {
	expires := queue.expiresSoon()
	b.witness.with(func() {
		for route := range b.witness.expiring {
			expires = expires || route == Route{Key: queue.Name} || slices.Contains(queue.exchanges, route.Exchange)
		}
	})
	return expires && queue.Arguments.DeadLetterExchange != nil && !b.promised[queue.Name] && !b.isWorkedOff(queue.Name)
}

// whyUnfitToPark is "" for a queue on which an order can wait for somebody to look at it.
func (d definition) whyUnfitToPark() string {
	switch {
	case !d.Durable:
		return "is not durable, so the broker's next restart drops it"
	case d.expiresSoon():
		return "drops its messages after " + (time.Duration(*d.Arguments.TTL) * time.Millisecond).String()
	default:
		return ""
	}
}

func (b *Broker) isWorkedOff(queue string) (consumed bool) {
	b.witness.with(func() { consumed = b.witness.consumed[queue] })
	return consumed || queue == b.Queue
}
