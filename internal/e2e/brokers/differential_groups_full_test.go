//go:build full

package brokers_test

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"acklab/internal/broker/policy"
	"acklab/internal/driver/drivertest"
	"acklab/internal/e2e"
	"acklab/internal/messaging"
	"acklab/internal/shop/order"
)

// twin is one engine, with workers that each hold at most one delivery.
type twin struct {
	e2e.Subject
	workers [3]messaging.Broker
	held    [3]*messaging.Delivery
}

func newTwin(l e2e.Lab) *twin {
	t := &twin{Subject: e2e.NewSubject(l), workers: [3]messaging.Broker{l.Connect(), l.Connect(), l.Connect()}}
	t.SetPolicy(policy.Overrides{Discard: new(false), Topic: true}.Over(drivertest.Retries(2, 0)))
	return t
}

func (t *twin) subscriber(name string) string {
	target, err := order.NewSubscriber(name)
	e2e.Must(t.T, err)
	return t.Lane(order.Retry).Queue(target)
}

// work has a worker settle what it holds, or else receive. It returns what was received.
func (t *twin) work(i int, queue string, fail bool, wait time.Duration) string {
	if d := t.held[i]; d != nil {
		settle := t.workers[i].Commit
		t.held[i] = nil
		if fail {
			settle = t.workers[i].Rollback
		}
		e2e.Must(t.T, settle([]*messaging.Delivery{d}))
		return ""
	}
	d, err := t.workers[i].Receive(t.Ctx(), messaging.ReceiveOptions{Queue: queue, Timeout: wait})
	if errors.Is(err, messaging.ErrTimeout) {
		return ""
	}
	e2e.Must(t.T, err)
	t.held[i] = d
	return fmt.Sprint(d.Label(order.BusinessID), " of ", d.Headers[messaging.GroupHeader], " at attempt ", d.Attempt)
}

// The built-in broker takes each step first, so that Artemis is given all the time that it needs for what is to come.
func TestEnginesAgreeOnGroupsAndTopics(t *testing.T) {
	t.Parallel()
	for seed := range e2e.Repeats(2, 6) {
		t.Run(fmt.Sprint("seed-", seed), func(t *testing.T) {
			t.Parallel()
			builtin, artemis := newTwin(e2e.OnShared(t, "builtin")), newTwin(e2e.OnShared(t, "artemis"))
			random, subscribed := rand.New(rand.NewPCG(uint64(seed), 0)), map[string]bool{}
			for step := range 150 {
				roll, worker, fail := random.IntN(20), random.IntN(3), random.IntN(3) > 0
				name, group := []string{"alerts", "audit"}[random.IntN(2)], fmt.Sprint("g", random.IntN(3))
				var received string
				for _, engine := range []*twin{builtin, artemis} {
					queue, wait := engine.Queue, 30*time.Millisecond
					switch own := engine.subscriber(name); {
					case roll < 4:
						content := order.New(fmt.Sprint("m", step), 1, order.Standard).WithHeader(messaging.GroupHeader, group)
						e2e.Must(t, engine.Broker.Send(messaging.Outgoing{Message: messaging.NewMessage(content), Queue: queue})())
					case roll == 4 && !subscribed[name]:
						e2e.Must(t, engine.Broker.AddSubscriber(engine.Ctx(), own))
					case roll == 4 && engine.held == [3]*messaging.Delivery{}:
						e2e.Must(t, engine.Broker.Remove(engine.Ctx(), []string{own}, nil))
					default:
						if roll < 7 && subscribed[name] {
							queue = own
						}
						if received != "" {
							wait = e2e.Patience
						}
						got := engine.work(worker, queue, fail, wait)
						if engine == artemis && got != received {
							t.Fatalf("step %d: the built-in broker delivered %q, and Artemis %q", step, received, got)
						}
						received = got
					}
				}
				subscribed = builtin.subscribers()
				if got := artemis.subscribers(); !maps.Equal(got, subscribed) {
					t.Fatalf("step %d: the built-in broker has %v, and Artemis %v", step, subscribed, got)
				}
				artemis.AwaitCounts(artemis.Queue, builtin.Stats(builtin.Queue).Counts)
				for _, name := range slices.Sorted(maps.Keys(subscribed)) {
					artemis.AwaitCounts(artemis.subscriber(name), builtin.Stats(builtin.subscriber(name)).Counts)
				}
			}
		})
	}
}

func (t *twin) subscribers() map[string]bool {
	queues, err := order.Subscriptions(t.Ctx(), t.Broker, func(lane order.Lane) bool {
		return lane == t.Lane(order.Retry)
	})
	e2e.Must(t.T, err)
	names := map[string]bool{}
	for queue := range queues {
		_, target, _ := order.ParseQueue(queue)
		names[target.Subscriber()] = true
	}
	return names
}
