package check

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"time"

	"acklab/internal/crashtest"
	"acklab/internal/event"
	"acklab/internal/host/sandbox"
	"acklab/internal/shop/evidence"
	"acklab/internal/shop/order"
	"acklab/internal/station/scenario"
	"acklab/internal/station/xa"
)

func xaExercise() Exercise {
	return Exercise{
		Name: "xa", Part: MainPart, Scenario: order.XA,
		Promise: "Every order is charged exactly once, wherever the worker is killed, " +
			"and recovery leaves nothing prepared. " +
			"An order whose charge fails goes back, and is charged later.",
	}
}

// IsXA reports whether the exercise is the Java class of XASubject.
func (e Exercise) IsXA() bool { return e.Scenario == order.XA }

const (
	xaDeliveries = 5 * crashtest.Sweep // in one life: far more than a right answer gets
	xaRestarts   = 3
	xaFailures   = 2

	xaOrders = 3 // The worker is killed on the middle one.

	enlistHint, endHint = 1, 2
)

// xaTrial is one run of the xa exercise, with a database, a log and queues of its own.
type xaTrial struct {
	*crashtest.Outcome
	crashtest.Stage
	java   crashtest.Program
	worker xa.JavaWorker
	drawn  crashtest.Plan
}

// xaSubject kills the worker at each point of two-phase commit, recovers, and lets it finish. The verdict comes from
// the database's rows, the queues and the three lists of unfinished transactions.
type xaSubject struct {
	java crashtest.Program
	seed int
	box  *sandbox.Sandbox
}

// XASubject is the lab's Java worker, with a student's class in it.
func XASubject(java crashtest.Program, seed int) crashtest.Subject {
	return &xaSubject{java: java, seed: seed}
}

func (x *xaSubject) Trials() []crashtest.Outcome {
	var points []event.Point
	for _, point := range xa.Global.Points() {
		points = append(points, event.Point{Point: string(point)})
	}
	return trialsOf(points, []string{crashtest.FailingWork})
}

func (x *xaSubject) AtOnce() int { return min(runtime.NumCPU()+1, 4) } // Each is a JVM.

func (x *xaSubject) Open(_ context.Context, box *sandbox.Sandbox) error {
	x.box = box
	return nil
}

func (x *xaSubject) Close() {}

func (x *xaSubject) Play(ctx context.Context, outcome *crashtest.Outcome, watch func(line string)) (err error) {
	t := &xaTrial{Outcome: outcome, java: x.java}
	if t.Stage, err = stageFor(ctx, x.box, *outcome, order.XA); err != nil {
		return err
	}
	defer t.Broker.Close()
	count := xaOrders
	if t.Trial == crashtest.FailingWork {
		count = crashtest.Sweep
	}
	t.drawn = crashtest.NewPlanner(x.seed).Plan(crashtest.Times(count, crashtest.Valid)...)
	if err := t.Allow(ctx, xaFailures+3); err != nil {
		return err
	}
	if err := t.Send(ctx, order.Orders, t.drawn); err != nil {
		return err
	}
	t.worker = xa.JavaWorker{
		LaneRun: scenario.LaneRun{Broker: t.Broker, Home: t.Box.Home, Lane: t.Lane, Say: crashtest.IgnoreWarning},
		Program: t.java.Command,
	}
	if t.worker.Endpoint, err = t.Box.Endpoint(); err != nil {
		return err
	}
	if t.Finding, err = t.play(ctx, watch); err != nil {
		return err
	}
	return t.Illustrate(ctx, t.Finding)
}

func (t *xaTrial) play(ctx context.Context, watch func(line string)) (*crashtest.Finding, error) {
	const victim = xaOrders / 2
	c := xa.Consumer{Commit: xa.Exercise, Count: xaDeliveries}
	missed := false
	switch t.Trial {
	case crashtest.FailingWork:
		c.FailFirst, c.FailEach = xaFailures, true
	case crashtest.Crash:
		t.Where.Order = t.drawn.Orders[victim].Name
		doomed := xa.Consumer{Commit: xa.Exercise, Count: victim + 1, Timeout: 5 * time.Second}
		doomed.Crash = xa.Point(t.Where.Point)
		err := t.live(ctx, watch, func(ctx context.Context) error {
			_, err := t.worker.Consume(ctx, doomed)
			return err
		})
		missed = err == nil
		if !missed && !errors.Is(err, xa.ErrCrashed) {
			return stuckOn(err)
		}
	}
	var finding *crashtest.Finding
	for range xaRestarts {
		var state xa.State
		err := t.live(ctx, watch, func(ctx context.Context) (err error) {
			state, err = t.worker.Restart(ctx, c)
			return err
		})
		if err != nil {
			return stuckOn(err)
		}
		if finding, err = t.judge(ctx, state); err != nil {
			return nil, err
		} else if finding == nil || finding.Problem != crashtest.Stuck {
			break
		}
		c.FailFirst, c.FailEach, c.Timeout = 0, false, time.Second // An order may have been on its way back.
	}
	if finding == nil && missed {
		finding = &crashtest.Finding{Problem: crashtest.Settings, Hint: enlistHint,
			Text: "The worker never came to " + t.Where.Point +
				", so its order was not committed in two phases. The manager prepares only when it has two resources."}
	}
	if finding == nil && t.Trial == crashtest.FailingWork {
		return t.findOnePhaseCommit()
	}
	return finding, nil
}

// findOnePhaseCommit extends to every order what the crashes, which fall on one, show of it.
func (t *xaTrial) findOnePhaseCommit() (*crashtest.Finding, error) {
	stories, err := t.Stories(nil)
	if err != nil {
		return nil, err
	}
	for _, o := range t.drawn.Orders {
		if !preparedAfterWork(stories[o.ID].Steps) {
			text := o.Name + " was not received and charged in one transaction with two resources, " +
				"so a crash could double or lose its charge."
			return &crashtest.Finding{Problem: crashtest.Settings, Hint: enlistHint, Text: text, About: o.ID}, nil
		}
	}
	return nil, nil
}

// preparedAfterWork reports whether the last delivery went straight to its work, and then to two prepares.
func preparedAfterWork(steps []evidence.OrderStep) bool {
	wanted := []event.Declared{event.Receive{}, event.Work{}, event.Prepare{}, event.Prepare{}}
	var last []evidence.OrderStep
	for _, step := range steps {
		switch {
		case step.Command != evidence.Consume: // Only the worker's own log has these steps in their order.
		case step.Is(event.Receive{}):
			last = []evidence.OrderStep{step}
		default:
			last = append(last, step)
		}
	}
	is := func(step evidence.OrderStep, kind event.Declared) bool { return step.Is(kind) }
	return slices.EqualFunc(last[:min(len(last), len(wanted))], wanted, is)
}

var errSilent = errors.New("it did nothing for too long, and was ended")

// live runs one life of the worker, which has a log of its own, and ends it if it falls silent.
func (t *xaTrial) live(ctx context.Context, watch func(line string), life func(context.Context) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	silence := time.AfterFunc(t.java.StartTimeout+t.java.IdleTimeout, func() { cancel(errSilent) })
	defer silence.Stop()
	recorder := evidence.Record(t.Box.Home, t.Lane, evidence.Consume, true, crashtest.IgnoreWarning)
	defer recorder.Close()
	t.worker.Emit = func(e event.Event) {
		if e.Is(event.Receive{}) {
			silence.Reset(t.java.IdleTimeout)
		}
		recorder.Add(e)
		if watch != nil {
			watch(e.String())
		}
	}
	err := life(ctx)
	if err != nil && errors.Is(context.Cause(ctx), errSilent) {
		return &xa.Failure{Reason: errSilent.Error()}
	}
	return err
}

// stuckOn makes a finding of a worker that failed, and passes any other error on.
func stuckOn(err error) (*crashtest.Finding, error) {
	failure, failed := errors.AsType[*xa.Failure](err)
	if !failed {
		return nil, err
	}
	return &crashtest.Finding{
		Problem: crashtest.Stuck, Hint: endHint, Text: "The worker did not finish: " + failure.Reason + ".",
		Output: failure.Output,
	}, nil
}

var xaExplanations = map[crashtest.Problem]struct {
	text string
	hint int
}{
	crashtest.Doubled: {
		"was charged more than once. Its charge was committed and its receive was not, so they were not in one transaction.",
		enlistHint,
	},
	crashtest.Lost: {"has left the broker, and has no charge. Its receive was committed without one.", endHint},
	crashtest.Dead: {
		"is in the DLQ, though it could have been charged. Its receive was rolled back until its attempts ran out.", endHint,
	},
	crashtest.Stuck: {"is still on the queue. Its receive was never committed.", endHint},
}

func (t *xaTrial) judge(ctx context.Context, state xa.State) (*crashtest.Finding, error) {
	charges := func(context.Context) (map[string]int, error) { return state.ChargesByID(), nil }
	fates, err := t.Census(ctx, t.drawn.Orders, charges)
	if err != nil {
		return nil, err
	}
	var finding *crashtest.Finding
	for _, o := range t.drawn.Orders {
		problem := crashtest.Promise{Once: true}.Judge(o, fates[o.ID])
		if explanation := xaExplanations[problem]; problem != "" && (finding == nil || finding.Problem == crashtest.Stuck) {
			finding = &crashtest.Finding{
				Problem: problem, Text: o.Name + " " + explanation.text, Hint: explanation.hint, About: o.ID,
			}
		}
	}
	if finding == nil && !state.Settled() {
		finding = &crashtest.Finding{
			Problem: crashtest.Stuck, Hint: endHint,
			Text: fmt.Sprintf("Recovery left a transaction unfinished: %s.", state.Unfinished[0]),
		}
	}
	return finding, nil
}
