package check

import (
	"bytes"
	"context"
	"errors"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"acklab/internal/crashtest"
	"acklab/internal/event"
	"acklab/internal/shop/evidence"
	"acklab/internal/shop/httpshop"
	"acklab/internal/shop/ledger"
	"acklab/internal/shop/order"
)

const (
	// mostListenerStarts leaves room for one that exits to give an event back, each time that one is early.
	mostListenerStarts = 40
	// mostListenerSteps are several times what a trial's events could cause with all their attempts.
	mostListenerSteps = 3000
)

// listenerCrashes fall while an event that came early is yet to be applied, and on each event of an order.
var (
	listenerCrashes = []event.Point{
		{Point: crashtest.BeforeEffect, Order: "order-2"},
		{Point: crashtest.AfterEffect, Order: "order-1"},
		{Point: crashtest.AfterEffect, Order: "order-2"},
	}
	crashedEvents = []string{order.Created, order.Paid, order.Shipped}
)

// listenerHost is the shop of an ordering listener that is a program, with the trial's fault.
type listenerHost struct {
	*trial
	scene crashtest.Scene
	guest *crashtest.Guest

	struck   atomic.Bool
	activity atomic.Int64

	mu     sync.Mutex
	events []*crashtest.Order
	failed map[string]bool // by business ID
}

func playListener(ctx context.Context, t *trial) error {
	if err := t.Retry(ctx, patientRetries); err != nil {
		return err
	}
	return t.inScene(evidence.Shop, func(scene crashtest.Scene) error {
		h := &listenerHost{trial: t, scene: scene, failed: map[string]bool{}}
		effects, err := ledger.Open(scene.Home, scene.Lane.Namespace)
		if err != nil {
			return err
		}
		defer effects.Close()
		config := httpshop.Config{Find: h.find, Ledger: effects, Emit: scene.Emit, Intercept: h.intercept}
		if h.guest, err = crashtest.Host(scene, t.program, config, nil); err != nil {
			return err
		}
		defer h.guest.Close()
		return h.play(ctx)
	})
}

func (h *listenerHost) play(ctx context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	evidence.Follow(ctx, h.scene.Home, h.Lane.Queue(order.Orders), func(e event.Event) {
		h.activity.Add(1)
		h.scene.Show(e)
	})
	p := crashtest.NewPlanner(h.seed)
	drawn := drawEvents(p, shippedOvertakes, paidOvertakes)
	if err := h.apply(ctx, drawn); err != nil {
		return err
	}
	switch {
	case h.Trial == crashtest.Clean: // A third order comes backwards, and a new life gets each of the others again.
		return h.apply(ctx, crashtest.PlanOf(append(drawEvents(p, backwards).Sends, drawn.Orders...)...))
	case !h.struck.Load():
		return crashtest.Found(crashtest.Untried, 0, "The check could not place its fault.")
	default:
		return nil
	}
}

// apply sends the events, and keeps the listener going until the queue is empty.
func (h *listenerHost) apply(ctx context.Context, drawn crashtest.Plan) error {
	h.mu.Lock()
	h.events = append(h.events, drawn.Orders...)
	h.mu.Unlock()
	if err := h.Send(ctx, order.Orders, drawn); err != nil {
		return err
	}
	idleExits := 0
	for range mostListenerStarts {
		before := h.activity.Load()
		if err := h.live(ctx); err != nil {
			return err
		}
		if empty, err := h.isEmpty(ctx, order.Orders); err != nil {
			return err
		} else if empty {
			return h.withOutput(h.judgeEvents(ctx, drawn))
		}
		if h.activity.Load() == before {
			idleExits++
		}
		if idleExits == crashtest.Attempts {
			break
		}
	}
	_, _, code := h.guest.Ended()
	return stuck(h.guest, "Your listener keeps ending, last with code %d, while events still wait.", code)
}

func (h *listenerHost) withOutput(err error) error {
	if finding, found := errors.AsType[*crashtest.Finding](err); found && finding.Problem == crashtest.Dead {
		finding.Output = h.guest.Printed()
	}
	return err
}

// live runs one life: until the listener ends or is crashed, or has been idle for a moment at an empty queue.
func (h *listenerHost) live(ctx context.Context) error {
	if err := h.guest.Start(); err != nil {
		return err
	}
	defer h.guest.Kill()
	seen, since, limit := h.activity.Load(), time.Now(), h.program.StartTimeout
	return await(ctx, h.guest, func() (bool, error) {
		if now := h.activity.Load(); now != seen {
			seen, since, limit = now, time.Now(), h.program.IdleTimeout
		}
		if seen > mostListenerSteps {
			return true, stuck(h.guest, "Your listener never finishes: it was stopped after %d steps. "+
				"A copy that it sends starts its attempts afresh. To retry an event, roll it back.", mostListenerSteps)
		}
		if time.Since(since) > limit {
			return true, stuck(h.guest, "Your listener did nothing for %v, while events still wait. "+
				"End each transaction with a commit or a rollback.", limit)
		}
		if time.Since(since) < crashtest.EarlyAckTime {
			return false, nil
		}
		stats, err := h.Broker.Stats(ctx, h.Lane.Queue(order.Orders))
		if err != nil || stats.Total() > 0 {
			return false, err
		}
		return h.isEmpty(ctx, order.Orders)
	})
}

func (h *listenerHost) find(_ string, body []byte) []httpshop.Order {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, e := range h.events {
		if bytes.Contains(body, []byte(e.ID)) {
			return []httpshop.Order{{Subject: event.SubjectOf(e.Label)}}
		}
	}
	return nil
}

func (h *listenerHost) intercept(call httpshop.Call, work func() int) int {
	h.activity.Add(1)
	about := call.Orders[0].Subject
	if h.Trial == crashtest.FailingWork && h.failsFirst(about.BusinessID) {
		h.struck.Store(true)
		h.scene.Emit(event.Of(event.Failed{Subject: about, Reason: "unavailable"}))
		return http.StatusServiceUnavailable
	}
	isVictim := about.Order == h.Where.Order && strings.HasSuffix(about.BusinessID, "."+crashedEvents[h.Point-1])
	if !isVictim || !h.struck.CompareAndSwap(false, true) {
		return work()
	}
	if h.Where.Point == crashtest.AfterEffect {
		work()
	}
	time.Sleep(crashtest.EarlyAckTime)
	h.scene.Emit(event.Of(event.Crash{Subject: about, Point: h.Where.Point}))
	h.guest.Kill()
	return httpshop.NoAnswer
}

func (h *listenerHost) failsFirst(businessID string) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	first := !h.failed[businessID]
	h.failed[businessID] = true
	return first
}
