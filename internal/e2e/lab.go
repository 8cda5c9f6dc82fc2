package e2e

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"acklab/internal/host/sandbox"
	"acklab/internal/messaging"
	"acklab/internal/platform/exit"
	"acklab/internal/remote"
	"acklab/internal/shop/order"
	"acklab/internal/stomp"
)

// Lab is one user's terminal.
type Lab struct {
	*testing.T
	Box    *sandbox.Sandbox
	Engine string
	Prefix string
	Env    []string
	Dir    string // the working folder; "" for the test's
}

var prefixes atomic.Int64

// OnShared is a terminal on the engine's shared broker, under a prefix of its own.
func OnShared(t *testing.T, engine string) Lab {
	t.Helper()
	skipRepeat(t, engine)
	box, err := sharedBrokers[engine]()
	Must(t, err)
	prefix := fmt.Sprint("t", prefixes.Add(1))
	return Lab{T: t, Box: box, Engine: engine, Prefix: prefix, Env: []string{"LAB_PREFIX=" + prefix}}
}

// InNewHome is a terminal in an empty lab home, with no broker running.
func InNewHome(t *testing.T, engine string) Lab {
	t.Helper()
	skipRepeat(t, engine)
	box, err := sandbox.New(Binary, "LAB_ENGINE="+engine)
	Must(t, err)
	t.Cleanup(func() { Must(t, box.Close()) })
	return Lab{T: t, Box: box, Engine: engine}
}

func EachEngine(t *testing.T, test func(Lab)) { EachEngineIn(t, OnShared, test) }

func EachEngineIn(t *testing.T, terminal func(*testing.T, string) Lab, test func(Lab)) {
	t.Parallel()
	for _, engine := range Engines {
		t.Run(engine, func(t *testing.T) {
			t.Parallel()
			test(terminal(t, engine))
		})
	}
}

// skipRepeat spares `make test-rest` what `make test` has just run on the built-in broker.
func skipRepeat(t *testing.T, engine string) {
	test, _, _ := strings.Cut(t.Name(), "/")
	passed := slices.Contains(strings.Fields(os.Getenv("ACKLAB_TESTS_PASSED")), test)
	if passed && engine != "artemis" && !strings.Contains(t.Name(), "/artemis") {
		t.Skip("make test has run it")
	}
}

// LeaveToRelease skips a slow repetition of what another test or row covers, unless `make release-check` runs it.
func LeaveToRelease(t *testing.T) {
	t.Helper()
	if !releasing {
		t.Skip("it needs -tags full,release")
	}
}

// LeaveArtemisToRelease is for a test that hardly depends on the engine, and is slow on Artemis.
func (l Lab) LeaveArtemisToRelease() {
	l.Helper()
	if l.Engine == "artemis" {
		LeaveToRelease(l.T)
	}
}

// Repeats is how many seeds or rounds a slow test takes: a few, unless `make release-check` runs it.
func Repeats(few, forRelease int) int {
	if releasing {
		return forRelease
	}
	return few
}

func Must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (l Lab) With(env ...string) Lab {
	l.Env = slices.Concat(l.Env, env)
	return l
}

// Ctx bounds a wait that should end long before; it only turns a hang into a failure.
func (l Lab) Ctx() context.Context {
	minutes := Repeats(5, 20) // A release checks a whole course in one command, on a full machine.
	ctx, cancel := context.WithTimeout(l.Context(), time.Duration(minutes)*time.Minute)
	l.Cleanup(cancel)
	return ctx
}

// Running is a command that has been started.
type Running struct {
	*sandbox.Process
	Lab  Lab
	Line string
}

// Start splits line at spaces, and adds the other arguments as they are.
func (l Lab) Start(line string, verbatim ...string) Running {
	l.Helper()
	process, err := l.Box.Start(sandbox.Command{Args: append(strings.Fields(line), verbatim...), Env: l.Env, Dir: l.Dir})
	Must(l.T, err)
	l.Cleanup(process.Kill)
	return Running{process, l, line}
}

func (r Running) Await(name string) Running {
	r.Lab.Helper()
	if !r.WaitFor(r.Lab.Ctx(), name) {
		r.Lab.Fatalf("no %s from\n%s", name, Outcome{r.SoFar(), r.Lab, r.Line})
	}
	return r
}

func (r Running) Finish() Outcome { return Outcome{r.Wait(r.Lab.Ctx()), r.Lab, r.Line} }

func (l Lab) Exec(line string, verbatim ...string) Outcome {
	l.Helper()
	return l.Start(line, verbatim...).Finish()
}

// OK runs a command that must succeed and, if any are given, print exactly these events.
func (l Lab) OK(line string, events ...string) Outcome {
	l.Helper()
	return l.Exec(line).Is(exit.OK, events...)
}

func (l Lab) Lane(scenario string) order.Lane {
	namespace, err := order.NewNamespace(l.Prefix, "default")
	Must(l.T, err)
	return order.Lane{Namespace: namespace, Scenario: scenario}
}

func (l Lab) Endpoint() remote.Endpoint {
	endpoint, err := l.Box.Endpoint()
	for _, setting := range l.Env {
		if url, named := strings.CutPrefix(setting, "LAB_BROKER="); named {
			endpoint, err = remote.ParseURL(url)
		}
	}
	Must(l.T, err)
	return endpoint
}

func (l Lab) Connect() messaging.Broker {
	l.Helper()
	broker, err := order.Connect(l.Ctx(), l.Endpoint())
	Must(l.T, err)
	l.Cleanup(broker.Close)
	return broker
}

// Plant puts messages that lab's producer would never write on a queue of s06.
func (l Lab) Plant(target order.Target, orders ...messaging.Content) {
	l.Helper()
	broker, lane := l.Connect(), l.Lane(order.Retry)
	Must(l.T, broker.Provision(l.Ctx(), lane.Queue(order.Orders)))
	for _, o := range orders {
		Must(l.T, broker.Send(messaging.Outgoing{Message: messaging.NewMessage(o), Queue: lane.Queue(target)})())
	}
}

// Eventually waits for a condition that nothing announces.
func (l Lab) Eventually(what string, holds func() bool) {
	l.Helper()
	for ctx := l.Ctx(); !holds(); {
		select {
		case <-ctx.Done():
			l.Fatalf("never saw %s", what)
		case <-time.After(10 * time.Millisecond):
		}
	}
}

const (
	EmptyQueue = "SUMMARY visible=0 scheduled=0 delivering=0"
	Patience   = time.Minute // for a delivery that must come
)

// DialRaw is another STOMP client, which knows nothing of lab.
func (l Lab) DialRaw() *stomp.Conn {
	l.Helper()
	conn, err := stomp.Dial(l.Ctx(), l.Endpoint())
	Must(l.T, err)
	l.Cleanup(conn.Close)
	return conn
}
