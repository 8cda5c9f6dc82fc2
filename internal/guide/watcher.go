package guide

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"acklab/internal/evidence"
	"acklab/internal/home"
	"acklab/internal/messaging"
	"acklab/internal/order"
)

// Source is where the live view gets its facts.
type Source struct {
	Home    home.Home
	Prefix  string
	Connect messaging.Connect
}

// sight is one look at a namespace.
type sight struct {
	evidence.Report
	holdings *evidence.Holdings // nil when the broker could not be asked
	trouble  string
}

// watcher keeps the logs of the namespace last looked at, so that each look reads only what is new.
type watcher struct {
	Source

	mu         sync.Mutex
	logs       evidence.Logs
	last       sight
	freshUntil time.Time
}

func (w *watcher) look(ctx context.Context, namespace order.Namespace) sight {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.logs.Namespace != namespace {
		w.logs = evidence.Logs{Home: w.Home, Namespace: namespace}
	} else if time.Now().Before(w.freshUntil) {
		return w.last
	}
	began := time.Now()
	holdings, err := evidence.Survey(ctx, w.Connect, namespace)
	seen := sight{holdings: holdings}
	// In words of our own: the broker's could name the login.
	if errors.Is(err, messaging.ErrCannotManage) {
		seen.trouble = "Your login may not list the broker's queues, so this shows only what your terminals logged."
	} else if err != nil {
		seen.trouble = "The broker is down, or does not answer. This shows only what your terminals logged; `lab broker start` starts yours."
	}
	if seen.Report, err = w.logs.Judge(holdings); err != nil {
		seen.trouble = "The evidence cannot be read. `lab evidence` says why."
	}
	if ctx.Err() == nil {
		// Watching a deep queue must leave most of the broker's time to the workers.
		w.last, w.freshUntil = seen, time.Now().Add(3*time.Since(began))
	}
	return seen
}

// recent lists the user's namespaces, the one used last first.
func (w *watcher) recent() []string {
	namespaces, _ := w.Home.UsedNamespaces()
	namespaces = slices.DeleteFunc(namespaces, func(n order.Namespace) bool { return n.Prefix() != w.Prefix })
	used := map[order.Namespace]time.Time{}
	for _, namespace := range namespaces {
		used[namespace] = evidence.LastUsed(w.Home, namespace)
	}
	slices.SortStableFunc(namespaces, func(a, b order.Namespace) int { return used[b].Compare(used[a]) })
	names := make([]string, len(namespaces))
	for i, namespace := range namespaces {
		names[i] = namespace.Name()
	}
	return names
}
