package guide

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"acklab/internal/home"
	"acklab/internal/messaging"
	"acklab/internal/queuetool"
	"acklab/internal/shop/evidence"
	"acklab/internal/shop/order"
	"acklab/internal/teach/handin"
	"acklab/internal/teach/record"
)

// Source is where the pages get their facts.
type Source struct {
	Home    home.Home
	Prefix  string
	Connect messaging.Connect
	Shared  bool // the broker is not this home's

	// These do what the commands do.
	StartRecord  func(record.Student) error
	HandInSource func() (handin.Source, error)
}

// snapshot is one look at a namespace.
type snapshot struct {
	evidence.Report
	logs     *sharedLogs
	holdings *evidence.Holdings // nil when the broker could not be asked
	unread   bool               // the logs could not be read
	dead     deadQueues
	trouble  string
	at       time.Time // zero before the first look has ended
}

// sharedLogs are updated by one look at a time, while pages pick their rows from them.
type sharedLogs struct {
	mu sync.Mutex
	evidence.Logs
}

func (s Source) logsOf(namespace order.Namespace) *sharedLogs {
	return &sharedLogs{Logs: evidence.Logs{Home: s.Home, Namespace: namespace, Shared: s.Shared}}
}

func (s Source) look(ctx context.Context, logs *sharedLogs) snapshot {
	holdings, err := logs.Survey(ctx, s.Connect)
	seen := snapshot{holdings: holdings, logs: logs}
	logs.mu.Lock()
	defer logs.mu.Unlock()
	// In words of our own: the broker's could name the login.
	if errors.Is(err, messaging.ErrCannotManage) {
		seen.trouble = "Your login may not list the broker's queues, so this shows only what your terminals logged."
	} else if err != nil {
		seen.trouble = "The broker is down, or does not answer. This shows only what your terminals logged; " +
			"`lab broker start` starts yours."
	}
	if seen.Report, err = logs.Update(holdings); err != nil {
		seen.unread, seen.trouble = true, "The evidence cannot be read. `lab evidence` says why."
	} else if seen.Damaged > 0 && seen.trouble == "" {
		seen.trouble = "A part of the logs cannot be read, so counts may be low and nothing is called lost."
	}
	seen.at = time.Now()
	return seen
}

const (
	staleAfter   = time.Second            // a look that takes longer leaves the picture marked as old
	restPerOrder = 200 * time.Microsecond // about three times what an order adds to a look
	forgetAfter  = 10 * time.Second

	panelClosedAfter = 3 * time.Second
)

// watcher looks in the background, so that neither a hung broker nor a cancelled request holds up or spoils a picture.
type watcher struct {
	Source
	lifetime context.Context // the server's

	mu      sync.Mutex
	watches map[order.Namespace]*watch
}

// watch keeps a namespace's logs, so that each look reads only what is new.
type watch struct {
	logs      *sharedLogs
	looking   chan struct{} // closed when that ends; nil between looks
	began     time.Time
	last      snapshot
	restUntil time.Time
	asked     time.Time
	panels    []panelAsk // of the last few seconds
}

// panelAsk is a request from a page whose dead-letter panel is open.
type panelAsk struct {
	reading
	at time.Time
}

// wanted sums up what the open panels ask for, and forgets those that have been closed.
func (w *watch) wanted() (letters bool, bodies bodiesWanted) {
	w.panels = slices.DeleteFunc(w.panels, func(ask panelAsk) bool { return time.Since(ask.at) > panelClosedAfter })
	bodies = bodiesWanted{paths: map[string]*queuetool.Expression{}, letters: map[string]bool{}}
	for _, ask := range w.panels {
		maps.Copy(bodies.letters, ask.bodies)
		if ask.groupsByBody() {
			bodies.paths[ask.path] = ask.by
		}
	}
	return len(w.panels) > 0, bodies
}

// latest returns the newest snapshot of the namespace. overdue says that a newer one should have come by now.
func (w *watcher) latest(namespace order.Namespace, r reading) (seen snapshot, overdue bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	watched := w.watch(namespace)
	if r.letters {
		watched.panels = append(watched.panels, panelAsk{r, time.Now()})
	}
	letters, bodies := watched.wanted()
	if watched.looking == nil && time.Now().After(watched.restUntil) {
		watched.looking, watched.began = make(chan struct{}), time.Now()
		go w.refresh(watched, letters, bodies)
	}
	if looking, wait := watched.looking, staleAfter-time.Since(watched.began); looking != nil {
		w.mu.Unlock()
		select {
		case <-looking:
		case <-time.After(wait):
		}
		w.mu.Lock()
		overdue = watched.looking == looking
	}
	return watched.last, overdue
}

// watch finds or starts a namespace's watch, and forgets those that no page asks for.
func (w *watcher) watch(namespace order.Namespace) *watch {
	if w.watches[namespace] == nil {
		w.watches[namespace] = &watch{logs: w.logsOf(namespace)}
	}
	w.watches[namespace].asked = time.Now()
	maps.DeleteFunc(w.watches, func(_ order.Namespace, other *watch) bool { return time.Since(other.asked) > forgetAfter })
	return w.watches[namespace]
}

func (w *watcher) refresh(watched *watch, letters bool, bodies bodiesWanted) {
	seen := w.look(w.lifetime, watched.logs)
	if letters && seen.holdings != nil {
		seen.dead = watched.last.dead.relisted(w.lifetime, w.Connect, seen.holdings.Queues, bodies)
	} else {
		seen.dead = watched.last.dead.outdated(seen.holdings == nil)
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	// Watching a deep queue must leave most of the broker's time to the workers. A broker that merely hung earns no rest.
	var rest time.Duration
	if seen.holdings != nil {
		rest = min(3*time.Since(watched.began), time.Duration(seen.Orders)*restPerOrder)
	}
	close(watched.looking)
	watched.last, watched.restUntil, watched.looking = seen, time.Now().Add(rest), nil
}

// awaitLooks gives the looks under way a moment to hand back the letters that they hold.
func (w *watcher) awaitLooks() {
	var looks []chan struct{}
	w.mu.Lock()
	for _, watched := range w.watches {
		if watched.looking != nil {
			looks = append(looks, watched.looking)
		}
	}
	w.mu.Unlock()
	for _, looking := range looks {
		select {
		case <-looking:
		case <-time.After(staleAfter):
		}
	}
}

// recent lists the user's namespaces, the one used last first.
func (w *watcher) recent() []string {
	namespaces, _ := evidence.UsedNamespaces(w.Home)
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
