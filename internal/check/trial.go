package check

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"acklab/internal/dialect"
	"acklab/internal/event"
	"acklab/internal/evidence"
	"acklab/internal/exit"
	"acklab/internal/messaging"
	"acklab/internal/order"
	"acklab/internal/sandbox"
)

const (
	silenceLimit = 6 * time.Second // far beyond any wait that an exercise allows
	lineLimit    = 1000
	startLimit   = 12 // more than the attempts of any order
)

// trial is one run of an exercise, in a namespace of its own.
type trial struct {
	Outcome
	exercise  Exercise
	box       *sandbox.Sandbox
	namespace string
	chosen    bool
	watch     func(line string)

	points []event.Event
}

// Error lets a finding end a trial from any depth.
func (f *Finding) Error() string { return f.Text }

func found(hint int, about *evidence.Order, format string, args ...any) error {
	return &Finding{fmt.Sprintf(format, args...), hint, about}
}

func (t *trial) run(ctx context.Context) error {
	err := t.exercise.play(ctx, t)
	if finding, ok := errors.AsType[*Finding](err); ok {
		t.Finding, err = finding, nil
	}
	return err
}

func (t *trial) command(line string) sandbox.Command {
	return sandbox.Command{Args: strings.Fields(line), Env: []string{"LAB_NAMESPACE=" + t.namespace, QuietVariable + "=1"}}
}

// QuietVariable keeps a checked process from saying whose code it runs, so that its stderr is only its error.
const QuietVariable = "LAB_CHECKING"

// prepare runs commands that involve none of the student's code.
func (t *trial) prepare(ctx context.Context, lines ...string) error {
	for _, line := range lines {
		result, err := t.box.Run(ctx, t.command(line))
		if err == nil && result.Code != exit.OK {
			err = fmt.Errorf("The check could not run `lab %s`. %v", line, result.Err())
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// student runs a command that calls the student's code. Any end but success or the planned crash is a finding.
func (t *trial) student(ctx context.Context, line string) (sandbox.Result, error) {
	run, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	last, lines := "it started", 0
	watchdog := time.AfterFunc(silenceLimit, func() { stop(errHang) })
	defer watchdog.Stop()
	command := t.command(line)
	command.Watch = func(line string) {
		watchdog.Reset(silenceLimit)
		if lines++; lines == lineLimit {
			stop(errRunaway)
		}
		if t.watch != nil && !strings.HasPrefix(line, "POINT ") {
			t.watch(line)
		}
	}
	result, err := t.box.Run(run, command)
	for _, e := range result.Events {
		if e.Name != "POINT" {
			last = strings.TrimSpace(e.Name + " " + e.Get(order.Name))
		}
	}
	switch cause := context.Cause(run); {
	case ctx.Err() != nil:
		return result, ctx.Err()
	case errors.Is(cause, errHang):
		return result, found(0, nil, "Your code hangs: nothing happened for %v after %s. Look for a loop or a wait that never ends.", silenceLimit, last)
	case errors.Is(cause, errRunaway):
		return result, found(0, nil, "Your code never finishes: it was stopped after %d events, the last of them %s. Look for a loop that never ends.", lineLimit, last)
	case err != nil || result.Code == exit.OK || result.Code == exit.Crash:
		return result, err
	}
	// After an empty line come the stack traces of a panic that no guard could catch.
	said, _, _ := strings.Cut(result.Err().Error(), "\n\n")
	if received := result.Named("RECEIVE"); len(received) > 0 {
		said = "After receiving " + received[len(received)-1].Get(order.Name) + ": " + said
	}
	return result, found(0, nil, "%s", said)
}

var (
	errHang    = errors.New("hang")
	errRunaway = errors.New("runaway")
)

// work runs the worker, with this trial's fault, and restarts it until the queue is empty.
// line gives the command for a start that comes so long after the first delivery.
func (t *trial) work(ctx context.Context, queue string, line func(first bool, sinceDelivery time.Duration) string) (facts, error) {
	fault := map[string]string{Clean: " --list-points", Crash: " --crash-at " + strconv.Itoa(t.Point), FailingWork: " --fail-first 1"}[t.Trial]
	var began time.Time
	for start := 0; ; start++ {
		var since time.Duration
		if !began.IsZero() {
			since = time.Since(began)
		}
		result, err := t.student(ctx, line(start == 0, since)+fault)
		if err != nil {
			return facts{}, err
		}
		if start == 0 {
			t.points, fault = result.Named("POINT"), ""
		}
		if received := result.Named("RECEIVE"); began.IsZero() && len(received) > 0 {
			began = received[0].Time
		}
		seen, err := t.observe(ctx)
		if err != nil || seen.holdings.Queues[queue].Total() == 0 || start == startLimit {
			return seen, err
		}
	}
}

func always(line string) func(bool, time.Duration) string {
	return func(bool, time.Duration) string { return line }
}

func (t *trial) lane() order.Lane {
	return order.Lane{Namespace: order.Namespace(t.namespace), Scenario: t.exercise.Scenario}
}

// facts are what the broker, the ledger and the evidence say.
type facts struct {
	orders   []evidence.Order
	holdings *evidence.Holdings
}

func (t *trial) connect(ctx context.Context) (messaging.Broker, error) {
	endpoint, err := t.box.Endpoint()
	if err != nil {
		return nil, err
	}
	return dialect.Connect(ctx, endpoint)
}

func (t *trial) observe(ctx context.Context) (facts, error) {
	holdings, err := evidence.Survey(ctx, t.connect, t.lane().Namespace)
	if err != nil {
		return facts{}, err
	}
	logs := evidence.Logs{Home: t.box.Home, Namespace: t.lane().Namespace}
	report, err := logs.Judge(holdings)
	return facts{report.Orders, holdings}, err
}

// each returns the first finding about any order.
func (f facts) each(judge func(o *evidence.Order) error) error {
	for i := range f.orders {
		if err := judge(&f.orders[i]); err != nil {
			return err
		}
	}
	return nil
}

func logged(o *evidence.Order, name string) bool {
	return slices.ContainsFunc(o.Steps, func(step evidence.Step) bool { return step.Name == name })
}
