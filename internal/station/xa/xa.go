// Package xa is what the xa commands do. STOMP has no XA, so they run a Java program, whose
// sources are in worker/: Artemis's JMS client and an H2 database, under Narayana.
package xa

import (
	"context"
	"time"

	"acklab/internal/event"
	"acklab/internal/platform/exit"
	"acklab/internal/platform/supervisor"
	"acklab/internal/remote"
	"acklab/internal/shop/evidence"
	"acklab/internal/shop/httpshop"
	"acklab/internal/shop/ledger"
	"acklab/internal/shop/order"
	"acklab/internal/station/scenario"
)

// MainClass starts the program.
const MainClass = "shop.Main"

// Commit is a way to commit the receive and the charge.
type Commit string

// The ways.
const (
	Global   Commit = "xa"
	Separate Commit = "separate" // the database, and then the broker
	Exercise Commit = "exercise" // as the student's class does it
)

// Point is a place where the worker can die.
type Point string

// The points, in order.
const (
	AfterReceive    Point = "after-receive"
	AfterWork       Point = "after-work"
	BetweenPrepares Point = "between-prepares"
	AfterPrepare    Point = "after-prepare"
	AfterDecision   Point = "after-decision"
	BetweenCommits  Point = "between-commits"
	AfterCommit     Point = "after-commit" // the decision is still in the log
)

// Points lists those that an order passes.
func (c Commit) Points() []Point {
	if c == Separate {
		return []Point{AfterReceive, AfterWork, BetweenCommits, AfterCommit}
	}
	return []Point{AfterReceive, AfterWork, BetweenPrepares, AfterPrepare, AfterDecision, BetweenCommits, AfterCommit}
}

// JavaWorker runs the Java program in one lane. Its database and its manager's log are in the namespace's folder.
type JavaWorker struct {
	scenario.LaneRun
	Endpoint remote.Endpoint
	Program  supervisor.Command
}

// Consumer is one way of consuming.
type Consumer struct {
	Commit    Commit
	Count     int           // deliveries
	Timeout   time.Duration // for each
	Crash     Point         // on the last delivery; "" for none
	FailFirst int           // charges
	FailEach  bool          // fail the first charge of each order too
	Ship      bool          // also call the shop
}

// ErrCrashed says that the worker died at its point.
var ErrCrashed = exit.Silently(exit.Crash)

// Consume takes deliveries, and charges for each. It returns how many came, which is fewer than wanted after a timeout.
func (w JavaWorker) Consume(ctx context.Context, c Consumer) (received int, err error) {
	var shopURL string
	if c.Ship {
		shop, err := httpshop.Open(httpshop.Config{Emit: func(event.Event) {}, Find: func(string, []byte) []httpshop.Order {
			return []httpshop.Order{{}}
		}})
		if err != nil {
			return 0, err
		}
		defer shop.Close()
		shopURL = shop.URL
	}
	seen, err := w.run(ctx, c, shopURL, string(c.Commit))
	return seen.received, err
}

// State is what the broker, the database and the manager's log hold.
type State struct {
	Unfinished []event.Event // PREPARED and LOGGED
	Summary    event.PreparedSummary
	Charges    []ledger.Entry // committed ones
}

// Settled reports whether no transaction is unfinished.
func (s State) Settled() bool { return len(s.Unfinished) == 0 }

// ChargesByID counts the charges of each business ID.
func (s State) ChargesByID() map[string]int { return ledger.ByBusinessID(s.Charges) }

// Inspect asks each of the three, and changes nothing.
func (w JavaWorker) Inspect(ctx context.Context) (State, error) { return w.stateAfter(ctx, Consumer{}) }

// Recover has Narayana end what is unfinished, and returns what is left.
func (w JavaWorker) Recover(ctx context.Context) (State, error) {
	return w.stateAfter(ctx, Consumer{}, "recover")
}

// Restart does what a server does when it starts: it recovers, and then consumes.
func (w JavaWorker) Restart(ctx context.Context, c Consumer) (State, error) {
	return w.stateAfter(ctx, c, "recover", string(c.Commit))
}

func (w JavaWorker) stateAfter(ctx context.Context, c Consumer, tasks ...string) (state State, err error) {
	seen, err := w.run(ctx, c, "", append(tasks, "prepared", "ledger")...)
	if err != nil {
		return state, err
	}
	for _, p := range seen.onBroker {
		state.Unfinished = append(state.Unfinished,
			event.Of(event.Prepared{
				Subject: p.Subject, Branch: event.Branch{Resource: event.BrokerResource, XID: shortXID(p.UID)},
			}))
	}
	state.Unfinished, state.Charges = append(state.Unfinished, seen.unfinished...), seen.charges
	count := map[string]int{}
	for _, e := range state.Unfinished {
		count[event.As[event.Branch](e).Resource]++
	}
	state.Summary = event.PreparedSummary{
		Broker: count[event.BrokerResource], Database: count[event.DatabaseResource], Log: count[event.LogResource],
	}
	if state.Settled() {
		err = evidence.Audit{At: seen.ended, Charges: state.ChargesByID()}.Save(w.Home, w.Lane.Namespace)
	}
	return state, err
}

// TimedOut reports a consumer that got fewer deliveries than it wanted, and why.
func (w JavaWorker) TimedOut(ctx context.Context, c Consumer, received int) error {
	queue := w.Lane.Queue(order.Orders)
	w.Emit(event.Of(event.Timeout{Queue: queue, Waited: &c.Timeout, Received: received, Wanted: c.Count}))
	if prepared, _ := order.PreparedIn(ctx, w.Broker, w.Lane.Namespace); len(prepared) > 0 {
		return exit.Errorf(exit.Timeout,
			"Nothing more came to %s in time: %d order(s) are in doubt, and nobody can receive those. "+
				"See `lab xa prepared --namespace %s`; `lab xa recover --namespace %[3]s` ends them.", queue, len(prepared),
			w.Lane.Namespace.Name())
	}
	return w.LaneRun.TimedOut(ctx, queue)
}
