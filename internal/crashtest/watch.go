package crashtest

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"acklab/internal/event"
	"acklab/internal/home"
	"acklab/internal/messaging"
	"acklab/internal/platform/exit"
	"acklab/internal/remote"
	"acklab/internal/shop/evidence"
	"acklab/internal/shop/httpshop"
	"acklab/internal/shop/ledger"
	"acklab/internal/shop/order"
)

// Scene is a lane on the user's own broker.
type Scene struct {
	Home     home.Home
	Lane     order.Lane
	Broker   messaging.Broker
	Endpoint remote.Endpoint
	Emit     event.Sink // of the shop
	Show     event.Sink // of the broker
	Say      func(format string, args ...any)
}

// traceLag is the longest that a call to the shop waits for the RECEIVE that led to it.
const traceLag = time.Second

// Watch runs a worker against the user's own broker, with a shop, and emits what the broker and the shop saw.
// It ends when the queue has been emptied, unless it is to follow.
func Watch(ctx context.Context, r Scene, w Program, follow bool) (err error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	seen := &seenOrders{names: map[string]string{}}
	catchUp := evidence.Follow(ctx, r.Home, r.Lane.Queue(order.Orders), func(e event.Event) {
		seen.add(event.As[event.Subject](e))
		r.Show(e)
	})
	defer catchUp()
	config := httpshop.Config{Emit: r.Emit, Find: func(path string, body []byte) []httpshop.Order {
		// A worker can call the shop before its broker has traced the delivery. Another's broker never will.
		for end := time.Now().Add(traceLag); ; time.Sleep(pollInterval) {
			catchUp()
			found := seen.find(path, body, r.Lane.Scenario == order.OnceOnly)
			if seen.hasAny(found) || r.Endpoint.Guest || time.Now().After(end) {
				return found
			}
		}
	}}
	if r.Lane.Scenario == order.OnceOnly || r.Lane.Scenario == order.Ordering {
		if config.Ledger, err = ledger.Open(r.Home, r.Lane.Namespace); err != nil {
			return err
		}
		defer config.Ledger.Close()
	}
	guest, err := Host(r, w, config, nil)
	if err != nil {
		return err
	}
	defer guest.Close()
	return keepWatching(ctx, r, &guest.process, w.StartTimeout, follow, seen)
}

func keepWatching(
	ctx context.Context, r Scene, p *process, timeout time.Duration, follow bool, seen *seenOrders,
) error {
	queue := r.Lane.Queue(order.Orders)
	switch stats, err := r.Broker.Stats(ctx, queue); {
	case errors.Is(err, messaging.ErrCannotManage):
		follow = true // Without counts, nothing tells when the queue is empty.
	case err != nil:
		return err
	case stats.Total() == 0 && !follow:
		follow = true
		r.Say("%s is empty, so the worker runs until Ctrl-C. In another terminal: lab %s produce --namespace %s",
			queue, r.Lane.Scenario, r.Lane.Namespace.Name())
	}
	if err := p.start(); err != nil {
		return err
	}
	idleExits, activity, active := 0, 0, time.Now()
	for {
		select {
		case <-time.After(5 * pollInterval):
		case <-ctx.Done():
			return ctx.Err()
		}
		if now := seen.activity(); now != activity {
			idleExits, activity, active = 0, now, time.Now()
		}
		if !follow {
			switch stats, err := r.Broker.Stats(ctx, queue); {
			case err != nil:
				return err
			case stats.Total() == 0 && time.Since(active) > 3*quietTime:
				return nil
			case stats.Scheduled == 0 && time.Since(active) > timeout:
				return exit.Errorf(exit.Timeout, "Nothing has happened for %v, and %s still has %d order(s). "+
					"`lab check` says more of why.", timeout, queue, stats.Total())
			}
		}
		if ended, _, code := p.ended(); ended {
			idleExits++
			if idleExits > mostIdleExits {
				return fmt.Errorf("The worker exited %d times in a row without taking an order, last with code %d. "+
					"Its output is above.", idleExits, code)
			}
			r.Say("The worker exited with code %d, and is started again.", code)
			if err := p.start(); err != nil {
				return err
			}
		}
	}
}

// seenOrders are those that the broker has delivered in this run.
type seenOrders struct {
	mu     sync.Mutex
	names  map[string]string // by business ID
	events int
}

func (s *seenOrders) add(subject event.Subject) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.names[subject.BusinessID] = subject.Order
	s.events++
}

func (s *seenOrders) hasAny(orders []httpshop.Order) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.ContainsFunc(orders, func(o httpshop.Order) bool { return s.names[o.BusinessID] != "" })
}

func (s *seenOrders) activity() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.events
}

// find trusts an order's own JSON. In any other request it takes the longest ID, since users' IDs may hold one another.
func (s *seenOrders) find(path string, body []byte, cardsMatter bool) []httpshop.Order {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.events++
	content := messaging.Content{Body: body}
	id := content.Field(order.BusinessID)
	if id == "" {
		path, _ = url.PathUnescape(path)
		for known := range s.names {
			if len(known) > len(id) && (strings.Contains(path, known) || bytes.Contains(body, []byte(known))) {
				id = known
			}
		}
	}
	if id == "" {
		return nil
	}
	subject := event.Subject{BusinessID: id, Order: cmp.Or(s.names[id], content.Field(order.Name), event.Unknown)}
	return []httpshop.Order{{Subject: subject, Declined: cardsMatter && content.Field(order.Card) == order.Declined}}
}
