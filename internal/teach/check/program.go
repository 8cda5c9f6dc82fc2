package check

import (
	"context"
	"runtime"
	"time"

	"acklab/internal/crashtest"
	"acklab/internal/event"
	"acklab/internal/shop/evidence"
)

// asProgram is how an exercise that is no plain worker is run and judged when it is not in Go.
type asProgram struct {
	points []event.Point // few, since each costs two starts of a JVM; nil: those that the clean trial passes
	play   func(context.Context, *trial) error
	run    func(context.Context, crashtest.Scene, crashtest.Program, ExerciseOptions) error // nil: as any worker
}

// HasOwnTrials reports whether an answer that is not in Go is judged by AsProgram, and not as a plain worker.
func (e Exercise) HasOwnTrials() bool { return e.program.play != nil }

// RunProgram is `lab exercise` for an answer that is not in Go.
func (e Exercise) RunProgram(
	ctx context.Context, scene crashtest.Scene, program crashtest.Program, o ExerciseOptions, follow bool,
) error {
	if e.program.run == nil {
		return crashtest.Watch(ctx, scene, program, follow)
	}
	return e.program.run(ctx, scene, program, o)
}

// AsProgram is the exercise as a subject, whose answer is a process of its own, and is crashed from outside.
func (e Exercise) AsProgram(program crashtest.Program, seed int) crashtest.Subject {
	return &subject{
		exercise: e, seed: seed, play: e.program.play, program: program, points: e.program.points,
		atOnce: min(runtime.NumCPU()+1, 4), // Each may be a JVM.
	}
}

// inScene gives the trial's program its surroundings, with a log in the given role.
func (t *trial) inScene(role string, act func(crashtest.Scene) error) error {
	endpoint, err := t.Box.Endpoint()
	if err != nil {
		return err
	}
	recorder := evidence.Record(t.Box.Home, t.Lane, role, true, crashtest.IgnoreWarning)
	defer recorder.Close()
	show := func(e event.Event) {
		if t.watch != nil {
			t.watch(e.String())
		}
	}
	return act(crashtest.Scene{
		Home: t.Box.Home, Lane: t.Lane, Broker: t.Broker, Endpoint: endpoint, Show: show, Say: crashtest.IgnoreWarning,
		Emit: func(e event.Event) {
			recorder.Add(e)
			show(e)
		},
	})
}

const lookPeriod = 50 * time.Millisecond

// await looks at a program until it has ended, or is done by the caller's measure.
func await(ctx context.Context, guest *crashtest.Guest, isDone func() (bool, error)) error {
	for {
		if ended, _, _ := guest.Ended(); ended {
			return nil
		}
		if done, err := isDone(); done || err != nil {
			return err
		}
		select {
		case <-time.After(lookPeriod):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// stuck is a finding that the program's own output may explain.
func stuck(guest *crashtest.Guest, format string, args ...any) *crashtest.Finding {
	finding := crashtest.Found(crashtest.Stuck, 0, format, args...)
	finding.Output = guest.Printed()
	return finding
}
