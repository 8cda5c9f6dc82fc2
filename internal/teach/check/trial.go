// Package check has the course's exercises: what each must keep, and how its answer is put on trial.
// crashtest runs the trials, and by itself judges a plain worker that is not in Go.
package check

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strings"
	"time"

	"acklab/internal/crashtest"
	"acklab/internal/driver"
	"acklab/internal/event"
	"acklab/internal/host/sandbox"
	"acklab/internal/messaging/wire"
	"acklab/internal/platform/exit"
	"acklab/internal/shop/evidence"
	"acklab/internal/shop/order"
)

const (
	silenceLimit = 6 * time.Second // far beyond any wait that an exercise allows
	lineLimit    = 1000
	startLimit   = 12 // more than the attempts of any order
)

// QuietVariable keeps a checked process from saying whose code it runs, so that its stderr is only its error.
const QuietVariable = "LAB_CHECKING"

// trial is one run of an exercise, in a namespace of its own.
type trial struct {
	crashtest.Outcome
	crashtest.Stage
	exercise Exercise
	seed     int
	watch    func(line string)
	program  crashtest.Program // the answer, unless it is in Go

	points        []event.Point
	crashFlag     string // what makes the first run die in a crash trial
	begun         bool   // the first run has been made
	firstDelivery time.Time
}

// subject is an answer to one of the exercises.
type subject struct {
	exercise Exercise
	seed     int
	play     func(context.Context, *trial) error
	program  crashtest.Program
	atOnce   int
	box      *sandbox.Sandbox
	points   []event.Point
}

// InGo is the exercise as a subject, whose answer is in the binary that runs the check. It is crashed from inside, at
// every point that its clean trial passed.
func (e Exercise) InGo(seed int) crashtest.Subject {
	return &subject{exercise: e, seed: seed, play: e.play, atOnce: max(16, 4*runtime.NumCPU())} // They mostly wait.
}

func (s *subject) Trials() []crashtest.Outcome { return trialsOf(s.points, s.exercise.faults) }

func trialsOf(points []event.Point, faults []string) (trials []crashtest.Outcome) {
	for i, point := range points {
		trials = append(trials, crashtest.Outcome{Trial: crashtest.Crash, Point: i + 1, Where: point})
	}
	for _, name := range faults {
		trials = append(trials, crashtest.Outcome{Trial: name})
	}
	return trials
}

func (s *subject) AtOnce() int { return s.atOnce }

func (s *subject) Open(_ context.Context, box *sandbox.Sandbox) error {
	s.box = box
	return nil
}

func (s *subject) Close() {}

func (s *subject) Play(ctx context.Context, outcome *crashtest.Outcome, watch func(line string)) (err error) {
	t := &trial{Outcome: *outcome, exercise: s.exercise, seed: s.seed, watch: watch, program: s.program}
	t.crashFlag = fmt.Sprint(" --crash-at ", outcome.Point)
	if t.Stage, err = stageFor(ctx, s.box, *outcome, s.exercise.Scenario); err != nil {
		return err
	}
	defer t.Broker.Close()
	err = s.play(ctx, t)
	if outcome.Trial == crashtest.Clean && s.points == nil {
		s.points = t.points
	}
	finding, failed := errors.AsType[*crashtest.Finding](err)
	if !failed {
		return err
	}
	outcome.Finding = finding
	return t.Illustrate(ctx, finding)
}

// stageFor gives a trial a namespace of its own.
func stageFor(
	ctx context.Context, box *sandbox.Sandbox, outcome crashtest.Outcome, scenario string,
) (s crashtest.Stage, err error) {
	s.Box = box
	s.Lane = order.Lane{Namespace: order.Namespace(fmt.Sprint(outcome.Trial, "-", outcome.Point)), Scenario: scenario}
	s.Broker, err = s.Connect(ctx)
	return s, err
}

// facts are the orders' fates and what the workers logged, by business ID.
type facts struct {
	fates   map[string]crashtest.Fate
	stories map[string]evidence.Order
}

// observe gathers the facts. An order that was not placed is a finding.
func (t *trial) observe(ctx context.Context, placed []*crashtest.Order) (seen facts, err error) {
	seen.fates, err = t.Census(ctx, placed, func(context.Context) (effects map[string]int, err error) {
		seen.stories, err = t.Stories(nil)
		effects = map[string]int{}
		for id, story := range seen.stories {
			effects[id] = story.Work
		}
		return effects, err
	})
	if err != nil {
		return seen, err
	}
	for id := range seen.stories {
		if _, known := seen.fates[id]; !known {
			return seen, crashtest.Found(crashtest.Altered, 0,
				"Your code sent an order with the business ID %s, which nobody placed.", event.Quote(id))
		}
	}
	return seen, nil
}

func (t *trial) command(line string) sandbox.Command {
	return sandbox.Command{
		Args: strings.Fields(line), Env: []string{"LAB_NAMESPACE=" + string(t.Lane.Namespace), QuietVariable + "=1"},
	}
}

// prepare runs a command that involves none of the student's code.
func (t *trial) prepare(ctx context.Context, line string) error {
	result, err := t.Box.Run(ctx, t.command(line))
	if err == nil && result.Code != exit.OK {
		err = fmt.Errorf("The check could not run `lab %s`. %v", line, result.Err())
	}
	return err
}

var (
	errHang    = errors.New("hang")
	errRunaway = errors.New("runaway")
)

// student runs a command that calls the student's code. Any end but success or a crash is a finding.
func (t *trial) student(ctx context.Context, line string) (sandbox.Result, error) {
	run, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	last, lines := "it started", 0
	watchdog := time.AfterFunc(silenceLimit, func() { stop(errHang) })
	defer watchdog.Stop()
	command := t.command(line)
	command.Watch = func(line string) {
		watchdog.Reset(silenceLimit)
		lines++
		if lines == lineLimit {
			stop(errRunaway)
		}
		if t.watch != nil && !strings.HasPrefix(line, event.NameOf(event.Point{})+" ") {
			t.watch(line)
		}
	}
	result, err := t.Box.Run(run, command)
	for _, e := range result.Events {
		if !e.Is(event.Point{}) {
			last = strings.TrimSpace(e.Name + " " + event.As[event.Subject](e).Order)
		}
	}
	switch cause := context.Cause(run); {
	case ctx.Err() != nil:
		return result, ctx.Err()
	case errors.Is(cause, errHang):
		return result, crashtest.Found(crashtest.Stuck, 0,
			"Your code hangs: nothing happened for %v after %s. Look for a loop or a wait that never ends.", silenceLimit, last)
	case errors.Is(cause, errRunaway) && len(eventsOf[event.Replay](result)) > crashtest.Attempts &&
		t.exercise.Part == MainPart:
		return result, crashtest.Found(crashtest.Stuck, 0,
			"Your code never finishes: it sends copies of its orders, and each copy's attempts start afresh, "+
				"so the attempt limit can end none of them. To retry an order, roll it back.")
	case errors.Is(cause, errRunaway):
		return result, crashtest.Found(crashtest.Stuck, 0, "Your code never finishes: "+
			"it was stopped after %d events, the last of them %s. Look for a loop that never ends.", lineLimit, last)
	case err != nil || result.Code == exit.OK || result.Code == exit.Crash:
		return result, err
	}
	// After an empty line come the stack traces of a panic that no guard could catch.
	said, _, _ := strings.Cut(result.Err().Error(), "\n\n")
	if received := eventsOf[event.Receive](result); len(received) > 0 {
		return result, crashtest.Found(crashtest.Stuck, 0, "After receiving %s: %s", received[len(received)-1].Order, said)
	}
	if t.exercise.Role == evidence.Relay {
		return result, crashtest.Found(crashtest.Stuck, 0, "%s", said)
	}
	return result, crashtest.Found(crashtest.Settings, 0, "%s", said)
}

// firstRun begins a round. In the first round, the clean trial learns its points, and a crash trial dies at one.
func (t *trial) firstRun(ctx context.Context, line string) error {
	if t.begun {
		_, err := t.student(ctx, line)
		return err
	}
	t.begun = true
	result, err := t.student(ctx,
		line+map[string]string{crashtest.Clean: " --list-points", crashtest.Crash: t.crashFlag}[t.Trial])
	if err != nil {
		return err
	}
	if (result.Code == exit.Crash) != (t.Trial == crashtest.Crash) {
		return crashtest.Found(crashtest.Untried, 0, "Your code does not do the same for the same orders each time, "+
			"or ends the process itself, so the check cannot place its crashes.")
	}
	t.points = eventsOf[event.Point](result)
	if received := result.Named(event.NameOf(event.Receive{})); len(received) > 0 {
		t.firstDelivery = received[0].Time
	}
	return nil
}

// work runs the worker, crashing it in a crash trial, and restarts it until the queue is empty.
// line gives the command for each start, counted from 0.
func (t *trial) work(ctx context.Context, source order.Target, line func(start int) string) error {
	if err := t.firstRun(ctx, line(0)); err != nil {
		return err
	}
	for start := 1; start <= startLimit; start++ {
		if empty, err := t.isEmpty(ctx, source); err != nil || empty {
			return err
		}
		if _, err := t.student(ctx, line(start)); err != nil {
			return err
		}
	}
	return nil
}

// isEmpty does not trust a count of 0 while a delivery is still open: Artemis counts a message nowhere during its
// rollback's sync.
func (t *trial) isEmpty(ctx context.Context, source order.Target) (empty bool, err error) {
	_, err = wire.Poll(ctx, 3*time.Second, func() (bool, error) {
		stats, err := t.Broker.Stats(ctx, t.Lane.Queue(source))
		empty = stats.Total() == 0
		if err != nil || !empty || driver.Of(t.Broker).Can(driver.ExactCounts) {
			return true, err
		}
		stories, err := t.Stories(nil)
		return !slices.ContainsFunc(slices.Collect(maps.Values(stories)), endsInDelivery), err
	})
	return empty, err
}

func endsInDelivery(o evidence.Order) bool {
	for _, step := range slices.Backward(o.Steps) {
		if step.Is(event.Receive{}, event.Commit{}, event.Ack{}, event.DeadLetter{}) {
			return step.Is(event.Receive{})
		}
	}
	return false
}

func eventsOf[T event.Declared](result sandbox.Result) (typed []T) {
	var kind T
	for _, e := range result.Named(event.NameOf(kind)) {
		typed = append(typed, event.As[T](e))
	}
	return typed
}
