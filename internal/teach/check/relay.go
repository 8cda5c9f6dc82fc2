package check

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"acklab/internal/crashtest"
	"acklab/internal/event"
	"acklab/internal/messaging"
	"acklab/internal/platform/exit"
	"acklab/internal/platform/proxy"
	"acklab/internal/shop/evidence"
	"acklab/internal/shop/httpshop"
	"acklab/internal/shop/order"
	"acklab/internal/shop/outbox"
)

const (
	// mostFailedSends is far more than a relay that gives up needs to know that the broker is away.
	mostFailedSends = 50
	// lingerTime is what a relay gets to end by itself once no row waits. One that polls is then ended.
	lingerTime = 2 * time.Second
)

// relayHost serves the outbox's rows to a relay that is a program, and cuts its connection where a send is to fail.
type relayHost struct {
	pass  *outbox.Pass
	guest *crashtest.Guest

	crashed     atomic.Bool
	failedSends atomic.Int64

	mu       sync.Mutex
	served   []outbox.Row
	waiting  map[string]bool // by business ID, of those served
	lastStep time.Time       // when a row was first served, or marked; zero before the first read
}

func runRelayProgram(ctx context.Context, scene crashtest.Scene, program crashtest.Program, o ExerciseOptions) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	showSends, emit := evidence.FollowSends(ctx, scene.Home, scene.Lane.Queue(order.Orders), scene.Show), scene.Emit
	scene.Emit = func(e event.Event) {
		time.Sleep(lookPeriod) // The broker tells of a send a moment after it has confirmed it.
		showSends()
		emit(e)
	}
	program.IdleTimeout = program.StartTimeout
	host, err := relayOnce(ctx, scene, program, o)
	if err == nil && host.crashed.Load() {
		return exit.Silently(exit.Crash)
	}
	return err
}

// relayOnce runs the relay until it ends, or is crashed. It returns the host, for what that saw.
func relayOnce(
	ctx context.Context, scene crashtest.Scene, program crashtest.Program, o ExerciseOptions,
) (*relayHost, error) {
	h := &relayHost{waiting: map[string]bool{}}
	store, err := outbox.Open(scene.Home, scene.Lane.Namespace)
	if err != nil {
		return h, err
	}
	defer store.Close()
	routes := http.NewServeMux()
	routes.HandleFunc("GET /outbox", h.serveWaiting)
	routes.HandleFunc("POST /outbox/sent", h.serveMark)
	config := httpshop.Config{Emit: scene.Emit, Outbox: routes, Find: func(string, []byte) []httpshop.Order { return nil }}
	if h.guest, err = crashtest.Host(scene, program, config, h.filter); err != nil {
		return h, err
	}
	defer h.guest.Close()
	shop := outbox.Shop{Store: store, Lane: scene.Lane, Emit: scene.Emit, CrashAt: o.Session.CrashAt, Die: h.crash}
	return h, shop.Relay(ctx, func(pass *outbox.Pass) error {
		h.pass = pass
		return h.supervise(ctx, program)
	}, outbox.FailingSends{After: o.FailAfter, Count: o.Conditions.FailFirst})
}

func (h *relayHost) crash() {
	h.crashed.Store(true)
	h.guest.Kill()
}

func (h *relayHost) supervise(ctx context.Context, program crashtest.Program) error {
	if err := h.guest.Start(); err != nil {
		return err
	}
	defer h.guest.Kill()
	started := time.Now()
	if err := await(ctx, h.guest, func() (bool, error) {
		h.mu.Lock()
		defer h.mu.Unlock()
		switch quiet := time.Since(h.lastStep); {
		case h.failedSends.Load() > mostFailedSends:
			return true, stuck(h.guest, "Your relay never gives up: it was stopped after %d failed sends.", mostFailedSends)
		case h.lastStep.IsZero() && time.Since(started) > program.StartTimeout:
			return true, stuck(h.guest, "Your relay had not read the outbox after %v.", program.StartTimeout)
		case h.lastStep.IsZero():
			return false, nil
		case len(h.waiting) > 0 && quiet > program.IdleTimeout:
			return true, stuck(h.guest, "Your relay neither marked a row nor ended for %v. If sends keep failing, give up.",
				quiet.Round(time.Second))
		default:
			return len(h.waiting) == 0 && quiet > lingerTime, nil
		}
	}); err != nil {
		return err
	}
	if _, byItself, code := h.guest.Ended(); byItself && code != 0 && h.failedSends.Load() == 0 {
		return stuck(h.guest, "Your relay ended with code %d, although nothing had failed.", code)
	}
	return nil
}

// serveWaiting answers with a line for each row: its business ID, priority class and body, with tabs between.
func (h *relayHost) serveWaiting(w http.ResponseWriter, _ *http.Request) {
	rows, err := h.pass.Waiting()
	if err != nil {
		http.Error(w, err.Error(), http.StatusServiceUnavailable)
		return
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.lastStep.IsZero() {
		h.lastStep = time.Now()
	}
	for _, row := range rows {
		id := row.Label(order.BusinessID)
		if !h.waiting[id] {
			h.served, h.waiting[id], h.lastStep = append(h.served, row), true, time.Now()
		}
		_, _ = fmt.Fprintf(w, "%s\t%s\t%s\n", id, row.Label(order.PriorityClass), row.Body) // It may have been killed.
	}
}

// serveMark takes a row's business ID as the body.
func (h *relayHost) serveMark(w http.ResponseWriter, r *http.Request) {
	id, _ := io.ReadAll(r.Body) // The shop has it in memory.
	rows := h.servedRows(func(row outbox.Row) bool { return row.Label(order.BusinessID) == string(id) })
	if len(rows) == 0 {
		http.Error(w, "no row with that business ID has been read", http.StatusNotFound)
		return
	}
	h.pass.AboutToMark(rows[0])
	err := errors.New("the relay has been killed")
	if !h.crashed.Load() {
		err = h.pass.MarkSent(rows[0])
	}
	if err != nil {
		http.Error(w, err.Error(), http.StatusServiceUnavailable)
		return
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.waiting[string(id)] {
		delete(h.waiting, string(id))
		h.lastStep = time.Now()
	}
}

func (h *relayHost) servedRows(wanted func(outbox.Row) bool) []outbox.Row {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(h.served), func(row outbox.Row) bool { return !wanted(row) })
}

// filter knows a send by the row's business ID, as its JSON has it. One that is to fail never reaches the broker.
func (h *relayHost) filter(direction proxy.Direction, written []byte) proxy.Verdict {
	if direction != proxy.ToServer {
		return proxy.Pass
	}
	plain := bytes.ReplaceAll(written, []byte{0}, nil) // Core has its strings in UTF-16.
	for _, row := range h.servedRows(func(row outbox.Row) bool {
		return bytes.Contains(plain, messaging.JSONText(row.Label(order.BusinessID)))
	}) {
		if !h.pass.Admit(row) {
			h.failedSends.Add(1)
			return proxy.Reset
		}
	}
	return proxy.Pass
}
