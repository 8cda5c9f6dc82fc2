package check

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"acklab/internal/event"
	"acklab/internal/messaging"
	"acklab/internal/platform/exit"
	"acklab/internal/shop/evidence"
	"acklab/internal/shop/order"
	"acklab/internal/station/scenario"
	"acklab/internal/station/xa"
)

func xaExercise() Exercise {
	return Exercise{
		Name: "xa", Part: MainPart, Scenario: order.XA, faults: []string{FailingWork},
		Promise: "Every order is charged exactly once, wherever the worker is killed, and recovery leaves nothing prepared. " +
			"An order whose charge fails goes back, and is charged later.",
	}
}

// IsXA reports whether the exercise is the Java class that RunXA judges.
func (e Exercise) IsXA() bool { return e.Scenario == order.XA }

const (
	xaDeliveries = 5 * sweep // in one life: far more than a right answer gets
	xaRestarts   = 3
	xaFailures   = 2

	xaOrders = 3 // The worker is killed on the middle one.

	enlistHint, endHint = 1, 2
)

// xaTrial is one run of the xa exercise, with a database, a log and queues of its own.
type xaTrial struct {
	Outcome
	stage
	java   Worker
	worker xa.Worker
	drawn  plan
}

// RunXA kills the worker at each point of two-phase commit, recovers, and lets it finish. The verdict comes from the
// database's rows, the queues and the three lists of unfinished transactions. It stops after a clean run that fails.
func RunXA(ctx context.Context, o Options, java Worker) (outcomes []Outcome, err error) {
	points := xa.Global.Points()
	if o.Point > len(points) {
		return nil, exit.Errorf(exit.Usage, "The worker is killed at %d points. Give --crash-at one of those.", len(points))
	}
	box, err := o.startBroker(ctx, o.Exercise.Trials())
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, box.Close()) }()
	outcomes = []Outcome{{Trial: Clean}}
	for i, point := range points {
		outcomes = append(outcomes, Outcome{Trial: Crash, Point: i + 1, Where: event.Point{Point: string(point)}})
	}
	outcomes = slices.DeleteFunc(append(outcomes, Outcome{Trial: FailingWork}), func(outcome Outcome) bool { return !o.chooses(outcome) })
	play := func(ctx context.Context, i int) error {
		t := &xaTrial{Outcome: outcomes[i], stage: stage{box: box}, java: java}
		began := time.Now()
		err := t.run(ctx, o)
		outcomes[i], outcomes[i].Duration = t.Outcome, time.Since(began)
		return err
	}
	if err := play(ctx, 0); err != nil || outcomes[0].Finding != nil {
		return outcomes[:1], err
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(min(runtime.NumCPU()+1, 4)) // Each is a JVM.
	for i := 1; i < len(outcomes); i++ {
		group.Go(func() error { return play(ctx, i) })
	}
	return outcomes, group.Wait()
}

func (t *xaTrial) run(ctx context.Context, o Options) (err error) {
	t.lane = order.Lane{Namespace: order.Namespace(fmt.Sprint(t.Trial, "-", t.Point)), Scenario: order.XA}
	if t.broker, err = t.connect(ctx); err != nil {
		return err
	}
	defer t.broker.Close()
	count := xaOrders
	if t.Trial == FailingWork {
		count = sweep
	}
	t.drawn = newPlanner(o.Seed).plan(times(count, valid)...)
	if err := t.allow(ctx, xaFailures+3); err != nil {
		return err
	}
	if err := t.send(ctx, order.Orders, t.drawn); err != nil {
		return err
	}
	t.worker = xa.Worker{Run: scenario.Run{Broker: t.broker, Home: t.box.Home, Lane: t.lane, Say: ignoreWarning}, Program: t.java.Command}
	if t.worker.Endpoint, err = t.box.Endpoint(); err != nil {
		return err
	}
	if t.Finding, err = t.play(ctx, o.Watch); t.Finding != nil && t.Finding.about != "" && err == nil {
		story, err := t.story(ctx, t.Finding.about)
		t.Finding.Timeline = story.Draw()
		return err
	}
	return err
}

func (t *xaTrial) play(ctx context.Context, watch func(line string)) (*Finding, error) {
	const victim = xaOrders / 2
	c := xa.Consumer{Commit: xa.Exercise, Count: xaDeliveries}
	missed := false
	switch t.Trial {
	case FailingWork:
		c.FailFirst, c.FailEach = xaFailures, true
	case Crash:
		t.Where.Order = t.drawn.orders[victim].name
		doomed := xa.Consumer{Commit: xa.Exercise, Count: victim + 1, Timeout: 5 * time.Second}
		doomed.Crash = xa.Point(t.Where.Point)
		err := t.live(ctx, watch, func(ctx context.Context) error {
			_, err := t.worker.Consume(ctx, doomed)
			return err
		})
		if missed = err == nil; !missed && !errors.Is(err, xa.ErrCrashed) {
			return stuckOn(err)
		}
	}
	var finding *Finding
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
		} else if finding == nil || finding.Problem != Stuck {
			break
		}
		c.FailFirst, c.FailEach, c.Timeout = 0, false, time.Second // An order may have been on its way back.
	}
	if finding == nil && missed {
		finding = &Finding{Problem: Settings, Hint: enlistHint, Text: "The worker never came to " + t.Where.Point +
			", so its order was not committed in two phases. The manager prepares only when it has two resources."}
	}
	if finding == nil && t.Trial == FailingWork {
		return t.findOnePhaseCommit()
	}
	return finding, nil
}

// findOnePhaseCommit extends to every order what the crashes, which fall on one, show of it.
func (t *xaTrial) findOnePhaseCommit() (*Finding, error) {
	stories, err := t.stories(nil)
	if err != nil {
		return nil, err
	}
	for _, o := range t.drawn.orders {
		if !preparedAfterWork(stories[o.id].Steps) {
			text := o.name + " was not received and charged in one transaction with two resources, " +
				"so a crash could double or lose its charge."
			return &Finding{Problem: Settings, Hint: enlistHint, Text: text, about: o.id}, nil
		}
	}
	return nil, nil
}

// preparedAfterWork reports whether the last delivery went straight to its work, and then to two prepares.
func preparedAfterWork(steps []evidence.Step) bool {
	wanted := []event.Declared{event.Receive{}, event.Work{}, event.Prepare{}, event.Prepare{}}
	var last []evidence.Step
	for _, step := range steps {
		switch {
		case step.Command != evidence.Consume: // Only the worker's own log has these steps in their order.
		case step.Is(event.Receive{}):
			last = []evidence.Step{step}
		default:
			last = append(last, step)
		}
	}
	is := func(step evidence.Step, kind event.Declared) bool { return step.Is(kind) }
	return slices.EqualFunc(last[:min(len(last), len(wanted))], wanted, is)
}

var errSilent = errors.New("it did nothing for too long, and was ended")

// live runs one life of the worker, which has a log of its own, and ends it if it falls silent.
func (t *xaTrial) live(ctx context.Context, watch func(line string), life func(context.Context) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	silence := time.AfterFunc(t.java.StartTimeout+t.java.IdleTimeout, func() { cancel(errSilent) })
	defer silence.Stop()
	recorder := evidence.Record(t.box.Home, t.lane, evidence.Consume, true, ignoreWarning)
	defer recorder.Close()
	t.worker.Emit = func(e event.Event) {
		if e.Is(event.Receive{}) {
			silence.Reset(t.java.IdleTimeout)
		}
		if recorder.Add(e); watch != nil {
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
func stuckOn(err error) (*Finding, error) {
	failure, failed := errors.AsType[*xa.Failure](err)
	if !failed {
		return nil, err
	}
	return &Finding{Problem: Stuck, Hint: endHint, Text: "The worker did not finish: " + failure.Reason + ".", Output: failure.Output}, nil
}

var xaExplanations = map[Problem]struct {
	text string
	hint int
}{
	Doubled: {"was charged more than once. Its charge was committed and its receive was not, so they were not in one transaction.", enlistHint},
	Lost:    {"has left the broker, and has no charge. Its receive was committed without one.", endHint},
	Dead:    {"is in the DLQ, though it could have been charged. Its receive was rolled back until its attempts ran out.", endHint},
	Stuck:   {"is still on the queue. Its receive was never committed.", endHint},
}

func (t *xaTrial) judge(ctx context.Context, state xa.State) (*Finding, error) {
	queued, err := t.list(ctx, order.Orders, messaging.AllHeaders)
	if err != nil {
		return nil, err
	}
	dead, err := t.list(ctx, order.DLQ, messaging.AllHeaders)
	if err != nil {
		return nil, err
	}
	var finding *Finding
	charges := state.ChargesByID()
	for _, o := range t.drawn.orders {
		problem := Promise{Once: true}.judge(o, fate{effects: charges[o.id], queued: len(queued[o.id]), dead: len(dead[o.id])})
		if explanation := xaExplanations[problem]; problem != "" && (finding == nil || finding.Problem == Stuck) {
			finding = &Finding{Problem: problem, Text: o.name + " " + explanation.text, Hint: explanation.hint, about: o.id}
		}
	}
	if finding == nil && !state.Settled() {
		finding = &Finding{Problem: Stuck, Hint: endHint, Text: fmt.Sprintf("Recovery left a transaction unfinished: %s.", state.Unfinished[0])}
	}
	return finding, nil
}
