package rabbitmq

import (
	"cmp"
	"context"
	"net/http"
	"regexp"
	"slices"
	"strings"

	amqp "github.com/rabbitmq/amqp091-go"

	"acklab/internal/broker/policy"
)

// topology is who made what. The worker's declarations come first: the lab makes only what it uses and lacks.
type topology struct {
	queues     map[string]definition // as last listed; nil when that is out of date
	lastKnown  map[string]definition // of those that have gone too
	declared   map[resource]bool     // by the worker
	probed     map[resource]bool     // by the worker, with a passive declaration
	supplied   map[resource]bool     // found or made by the lab
	promised   map[string]bool       // the queues to make when the worker publishes to them
	madeOrders bool
	failure    error // of a request that was made on the worker's behalf
}

// resource is a queue, an exchange, or with both and a key their binding.
type resource struct{ queue, exchange, key string }

func newTopology() topology {
	return topology{
		declared: map[resource]bool{}, probed: map[resource]bool{}, supplied: map[resource]bool{},
		promised: map[string]bool{}, lastKnown: map[string]definition{},
	}
}

func (t *topology) forgetTopology() {
	t.queues = nil
	clear(t.supplied)
}

// Provision promises a queue for the worker's own messages, or that for the notices about orders.
// It is made when the worker first publishes there, unless that has declared it.
func (b *Broker) Provision(_ context.Context, queue string) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	deadLetters, expired := b.Naming.Addresses(queue)
	for _, name := range append(b.Naming.SideQueues(queue), queue) {
		b.promised[name] = name != b.Queue && name != deadLetters && name != expired
	}
	return nil
}

// supply makes what the worker's next method needs, as its operator would have.
func (b *Broker) supply(ctx context.Context, called method, arguments fields) {
	if !slices.Contains([]method{
		queueDeclare, exchangeDeclare, queueBind, exchangeBind, basicConsume, basicGet, basicPublish,
	}, called) {
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	var err error
	switch name := arguments.name(); called {
	case queueDeclare:
		if b.insistsOn(resource{queue: name}, arguments) {
			err = b.supplyQueue(ctx, name)
		}
	case exchangeDeclare:
		arguments.text() // its type
		if b.insistsOn(resource{exchange: name}, arguments) {
			err = b.supplyExchange(name)
		}
	case queueBind:
		if err = b.supplyQueue(ctx, name); err == nil {
			err = b.supplyExchange(arguments.text())
		}
	case exchangeBind:
		err = b.supplyExchange(arguments.text())
	case basicPublish:
		err = b.supplyDestination(ctx, name, arguments.text())
	default:
		err = b.supplyQueue(ctx, name)
	}
	if b.failure == nil {
		b.failure = err
	}
}

// insistsOn notes a declaration, and is true from the second passive one on. After a first that fails, the worker
// may declare its own, and must be judged by that.
func (t *topology) insistsOn(r resource, arguments fields) bool {
	if passive := arguments.flags()[0]; !passive {
		t.declared[r] = true
		return false
	}
	again := t.probed[r]
	t.probed[r] = true
	return again
}

// supplyDestination lets a promised queue hear what is published to its name, as an exchange or as a routing key.
// A worker that leaves even its orders' queue to an operator is taken to have one behind whatever else it publishes to.
func (b *Broker) supplyDestination(ctx context.Context, exchange, key string) error {
	if err := b.supplyExchange(exchange); err != nil {
		return err
	}
	binding := resource{cmp.Or(exchange, key), exchange, key}
	switch isOurs := b.supplied[resource{exchange: exchange}] && exchange != b.Route.Exchange; {
	case b.promised[key]:
		binding.queue = key
	case b.promised[exchange]:
	case !b.madeOrders || (exchange != "" && !isOurs):
		return nil
	}
	if b.declared[resource{queue: binding.queue}] {
		return nil // Its bindings are the worker's business too.
	}
	if err := b.supplyQueue(ctx, binding.queue); err != nil || exchange == "" || binding.queue == b.Queue {
		return err
	}
	return b.bind(binding)
}

// isOursToMake is false for the broker's own names, for what the worker declares, and once it is there.
func (b *Broker) isOursToMake(r resource) bool {
	name := r.queue + r.exchange
	return name != "" && !strings.HasPrefix(name, "amq.") && !b.declared[r] && !b.supplied[r]
}

func ofType(queueType string) amqp.Table { return amqp.Table{amqp.QueueTypeArg: queueType} }

func (b *Broker) supplyQueue(ctx context.Context, name string) error {
	if !b.isOursToMake(resource{queue: name}) {
		return nil
	}
	arguments := ofType("classic")
	if name == b.Queue {
		deadLetters := name + ".dlq"
		if side, _ := b.Naming.Addresses(name); side != "" {
			deadLetters = side
		}
		b.madeOrders = true
		if err := b.supplyQueue(ctx, deadLetters); err != nil {
			return err
		}
		if err := b.limitDeliveries(ctx); err != nil {
			return err
		}
		arguments = ofType("quorum")
		arguments["x-dead-letter-exchange"], arguments["x-dead-letter-routing-key"] = "", deadLetters
	}
	b.queues, b.supplied[resource{queue: name}] = nil, true
	return b.ask(func(channel *amqp.Channel) error {
		const durable, autoDelete, exclusive, noWait = true, false, false, false
		_, err := channel.QueueDeclare(name, durable, autoDelete, exclusive, noWait, arguments)
		return err
	})
}

// supplyExchange makes a topic exchange, which honours both a pattern and a plain key.
func (b *Broker) supplyExchange(name string) error {
	if !b.isOursToMake(resource{exchange: name}) {
		return nil
	}
	b.supplied[resource{exchange: name}] = true
	return b.ask(func(channel *amqp.Channel) error {
		const durable, autoDelete, internal, noWait = true, false, false, false
		return channel.ExchangeDeclare(name, amqp.ExchangeTopic, durable, autoDelete, internal, noWait, nil)
	})
}

// bind leaves it for the next time if either end is not there, as the worker's own may not be after a restart.
func (b *Broker) bind(r resource) error {
	if b.supplied[r] {
		return nil
	}
	err := b.ask(func(channel *amqp.Channel) error { return channel.QueueBind(r.queue, r.key, r.exchange, false, nil) })
	if b.supplied[r] = err == nil; isRefusal(err, amqp.NotFound) {
		return nil
	}
	return err
}

// SetOverrides spaces out the orders' requeues. Their number is limited only on a queue that the lab has made.
func (b *Broker) SetOverrides(ctx context.Context, _ policy.Scope, overrides policy.Overrides) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.witness.with(func() { b.witness.retry = policy.Resolve(overrides) })
	if !b.madeOrders {
		return nil
	}
	return b.limitDeliveries(ctx)
}

// limitDeliveries uses a policy, since an argument cannot be changed. The limit counts those after the first.
func (b *Broker) limitDeliveries(ctx context.Context) error {
	var attempts int
	b.witness.with(func() { attempts = b.witness.retry.MaxAttempts })
	return b.api.call(ctx, http.MethodPut, pathOf("policies", b.vhost, "attempts"), map[string]any{
		"pattern": "^" + regexp.QuoteMeta(b.Queue) + "$", "apply-to": "queues",
		"definition": map[string]int{"delivery-limit": attempts - 1},
	}, nil)
}

// Remove deletes queues, and those in which their messages wait for a retry. The worker's next start makes them again.
func (b *Broker) Remove(ctx context.Context, names []string, _ []policy.Scope) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	queues, err := b.listQueues(ctx)
	for name, queue := range queues {
		if err == nil && !queue.Exclusive && (slices.Contains(names, name) || b.delaysRetries(queue)) {
			err = b.ask(func(channel *amqp.Channel) error {
				_, err := channel.QueueDelete(name, false, false, false)
				return err
			})
		}
	}
	b.forgetTopology()
	return err
}
