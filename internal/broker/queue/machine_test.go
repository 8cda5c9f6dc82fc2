package queue

import (
	"flag"
	"maps"
	"os"
	"slices"
	"strconv"
	"testing"
	"time"

	"pgregory.net/rapid"

	"acklab/internal/broker/policy"
)

func TestMain(m *testing.M) {
	// Defaults that the command line can override: the same programs on every run.
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.checks", "1000")
	_ = flag.Set("rapid.steps", "80")
	_ = flag.Set("rapid.nofailfile", "true")
	os.Exit(m.Run())
}

const (
	orders = "lab.n.s06.orders"
	dlq    = "lab.n.s06.dlq"
	expiry = "lab.n.s06.expiry"
	scope  = "lab.n.*.orders"
)

var naming = policy.Naming{Main: "lab.*.*.orders"}

// fact is what an outside observer knows of one confirmed send.
type fact struct {
	persistent, finished bool
	expires, notBefore   time.Time
	failures             int // on the orders queue
}

// world drives a machine, with a disk made only of its writes.
type world struct {
	*Machine
	now       time.Time
	disk      map[int64]Message
	rules     policy.Overrides
	consumers []*Consumer
	held      map[int64]Message
	facts     map[string]*fact // by body
}

func (w *world) policy() policy.Policy { return policy.Resolve(w.rules) }

func (w *world) send(t *rapid.T) {
	f, body := &fact{persistent: rapid.Bool().Draw(t, "persistent")}, strconv.Itoa(len(w.facts))
	if ttl := rapid.SampledFrom([]time.Duration{0, 0, 300, 4000}).Draw(t, "ttl"); ttl > 0 {
		f.expires = w.now.Add(ttl * time.Millisecond)
	}
	w.facts[body] = f
	w.Send(orders, Content{Body: []byte(body), Persistent: f.persistent, Priority: rapid.IntRange(3, 5).
		Draw(t, "priority")}, f.expires)
}

func (w *world) subscribe(t *rapid.T) {
	c := &Consumer{
		Queue:  rapid.SampledFrom([]string{orders, orders, orders, dlq}).Draw(t, "queue"),
		Credit: rapid.IntRange(1, 3).Draw(t, "credit"),
		Limit:  rapid.IntRange(0, 2).Draw(t, "limit"), Auto: rapid.IntRange(0, 9).Draw(t, "auto") == 0,
	}
	w.consumers = append(w.consumers, c)
	w.Subscribe(c)
}

func (w *world) anyConsumer(t *rapid.T) *Consumer {
	if len(w.consumers) == 0 {
		t.Skip()
	}
	return w.consumers[rapid.IntRange(0, len(w.consumers)-1).Draw(t, "consumer")]
}

func (w *world) anyHeld(t *rapid.T) (*Consumer, int64) {
	c := w.anyConsumer(t)
	if len(c.Held()) == 0 {
		t.Skip()
	}
	return c, rapid.SampledFrom(c.Held()).Draw(t, "id")
}

func (w *world) failed(ids ...int64) {
	for _, id := range ids {
		if m := w.held[id]; m.Queue == orders {
			f := w.facts[string(m.Body)]
			f.failures++
			f.notBefore = w.now.Add(w.policy().DelayAfter(f.failures))
		}
	}
}

func (w *world) leave(t *rapid.T) {
	c := w.anyConsumer(t)
	w.consumers = slices.DeleteFunc(w.consumers, func(other *Consumer) bool { return other == c })
	if rapid.Bool().Draw(t, "cleanly") {
		w.Unsubscribe(c)
		return
	}
	w.failed(c.Held()...)
	w.Abandon(w.now, c)
}

func (w *world) setPolicy(t *rapid.T) {
	w.rules = policy.Overrides{
		MaxAttempts: new(rapid.SampledFrom([]int{1, 2, 4, policy.Unlimited}).Draw(t, "attempts")),
		DelayMs:     new(rapid.SampledFrom([]int64{0, 200}).Draw(t, "delay")),
		Multiplier:  new(rapid.SampledFrom([]float64{1, 3}).Draw(t, "multiplier")),
		Discard:     new(rapid.Bool().Draw(t, "discard")),
	}
	w.SetOverrides(scope, w.rules)
}

func (w *world) restart(*rapid.T) {
	snapshot := Snapshot{NextID: w.nextID, Overrides: map[policy.Scope]policy.Overrides{scope: w.rules}}
	for _, id := range slices.Sorted(maps.Keys(w.disk)) {
		snapshot.Messages = append(snapshot.Messages, new(w.disk[id]))
	}
	for _, c := range w.consumers {
		w.failed(c.Held()...)
	}
	for _, f := range w.facts {
		f.finished = f.finished || !f.persistent
	}
	w.Machine, w.consumers = New(w.now, naming, snapshot, 0), nil
}

func (w *world) step(t *rapid.T) {
	effects := w.Step(w.now)
	for _, m := range slices.Concat(effects.Added, effects.Changed) {
		w.disk[m.ID] = *m
	}
	for _, id := range effects.Removed {
		delete(w.disk, id)
	}
	for _, dead := range effects.DeadLetters {
		f := w.facts[string(dead.Message.Body)]
		if !w.policy().Exhausted(f.failures) || (dead.To == "") != w.policy().Discard {
			t.Fatalf("gave up on %+v under %+v", dead, w.policy())
		}
		f.finished = dead.To == ""
	}
	for _, d := range effects.Deliveries {
		w.checkDelivery(t, d)
	}
	w.checkPlaces(t)
	for _, c := range w.consumers {
		if c.Credit > 0 && (c.Limit == 0 || c.delivered < c.Limit) && w.Counts(c.Queue).Visible > 0 {
			t.Fatalf("%+v waits while its queue has a ready message", c)
		}
	}
}

func (w *world) checkDelivery(t *rapid.T, d Delivery) {
	m, f := d.Message, w.facts[string(d.Message.Body)]
	w.held[m.ID] = m
	switch {
	case f.finished:
		t.Fatalf("%s came back", m.Body)
	case m.Queue != orders:
	case m.Failures != f.failures:
		t.Fatalf("%s shows %d failures after %d", m.Body, m.Failures, f.failures)
	case w.now.Before(f.notBefore):
		t.Fatalf("%s came %v early", m.Body, f.notBefore.Sub(w.now))
	case w.policy().Exhausted(f.failures) || (!f.expires.IsZero() && !w.now.Before(f.expires)):
		t.Fatalf("%s came past its limit", m.Body)
	}
	f.finished = d.Consumer.Auto
}

func (w *world) checkPlaces(t *rapid.T) {
	places, bytes, persistent := map[string]int{}, 0, 0
	for _, name := range []string{orders, dlq, expiry} {
		messages, counts := w.Browse(name, true), w.Counts(name)
		if len(messages) != counts.Visible+counts.Scheduled+counts.Delivering {
			t.Fatalf("%s lists %d and counts %+v", name, len(messages), counts)
		}
		for _, m := range messages {
			places[string(m.Body)]++
			bytes += m.Size()
			if saved := w.disk[m.ID]; m.Persistent {
				persistent++
				if saved.State != m.State || saved.Failures != m.Failures || saved.Queue != name {
					t.Fatalf("memory has %+v, the disk %+v", m, saved)
				}
			}
		}
	}
	for body, f := range w.facts {
		if (f.finished && places[body] != 0) || (!f.finished && places[body] != 1) {
			t.Fatalf("%s (%+v) is in %d places", body, f, places[body])
		}
	}
	if _, counted := w.Size(); counted != bytes || persistent != len(w.disk) {
		t.Fatalf("%d bytes counted for %d; %d on disk for %d", counted, bytes, len(w.disk), persistent)
	}
}

func TestQueueRulesHold(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := &world{
			now: time.UnixMilli(1e12), disk: map[int64]Message{}, held: map[int64]Message{}, facts: map[string]*fact{},
		}
		w.Machine = New(w.now, naming, Snapshot{NextID: 1}, 0)
		t.Repeat(map[string]func(*rapid.T){
			"": w.step, "send": w.send, "subscribe": w.subscribe, "leave": w.leave, "policy": w.setPolicy, "restart": w.restart,
			"wait": func(t *rapid.T) {
				w.now = w.now.Add(time.Duration(rapid.IntRange(1, 700).Draw(t, "ms")) * time.Millisecond)
			},
			"ack": func(t *rapid.T) {
				c, id := w.anyHeld(t)
				w.facts[string(w.held[id].Body)].finished = true
				w.Ack(c, id)
			},
			"nack": func(t *rapid.T) {
				c, id := w.anyHeld(t)
				w.failed(id)
				w.Nack(w.now, c, id)
			},
		})
	})
}

func TestConsumersTakeTurnsByPriority(t *testing.T) {
	b, a, z := New(time.Time{}, naming, Snapshot{}, 0), &Consumer{Queue: "q", Credit: 9, Owner: "a"}, &Consumer{
		Queue: "q", Credit: 9, Owner: "z",
	}
	for i, priority := range []int{4, 9, 4, 0} {
		b.Send("q", Content{Body: []byte(strconv.Itoa(i)), Priority: priority}, time.Time{})
	}
	b.Subscribe(a)
	b.Subscribe(z)
	var got string
	for _, d := range b.Step(time.Time{}).Deliveries {
		got += d.Consumer.Owner.(string) + string(d.Message.Body)
	}
	if got != "a1z0a2z3" {
		t.Fatal(got)
	}
}
