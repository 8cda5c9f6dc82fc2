package main

import (
	"context"
	"errors"
	"math"
	"time"

	"acklab/internal/event"
	"acklab/internal/host/sandbox"
	"acklab/internal/teach/language"
	"acklab/internal/teach/training"
)

const checkedExercise = "once-only" // It has the most orders.

// measureCheck times whole checks of the worked answers, already built, with the throwaway broker's start.
func measureCheck(ctx context.Context, r *rig) ([]row, error) {
	box, err := sandbox.New(r.binary)
	if err != nil {
		return nil, err
	}
	defer box.Close()
	judge := func(lang, engine string) (float64, error) {
		began := time.Now()
		result, err := box.Run(ctx,
			sandbox.Command{Args: []string{"check", checkedExercise, "--solution", "--lang", lang, "--engine", engine}})
		return time.Since(began).Seconds(), errors.Join(err, result.Err())
	}
	var rows []row
	for _, lang := range []string{"go", "python"} {
		if _, err := judge(lang, builtin); err != nil { // Unmeasured: it fetches what the answer needs.
			return nil, err
		}
		taken, err := r.sample(func(engine string) (float64, error) { return judge(lang, engine) })
		if err != nil {
			return nil, err
		}
		rows = append(rows, row{name: "`check` in " + lang, unit: "s", byEngine: taken, target: bothAtMost(10)})
	}
	var starts, checks series
	for range r.samples {
		start, err := r.timeSpringStart(ctx)
		if err != nil {
			return nil, err
		}
		check, err := judge("spring", artemis)
		if err != nil {
			return nil, err
		}
		starts, checks = append(starts, start), append(checks, check)
	}
	return append(rows,
		row{name: "Spring's own start, to its first delivery", unit: "s", byEngine: map[string]series{artemis: starts}},
		row{
			name: "`check` in spring", unit: "s", byEngine: map[string]series{artemis: checks},
			target: artemisAtMost(8*starts.median() + 10),
		}), nil
}

func (r *rig) timeSpringStart(ctx context.Context) (seconds float64, err error) {
	spring, _ := language.Find("spring")
	solutions, err := training.FindFolder("solutions", spring.Name)
	if err != nil {
		return 0, err
	}
	launch, err := spring.Prepare(ctx, spring.Project(solutions, checkedExercise), func(string, ...any) {})
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, r.closeBrokers()) }()
	b, err := r.start(ctx, artemis)
	if err != nil {
		return 0, err
	}
	if sent, err := b.box.Run(ctx, sandbox.Command{Args: []string{"s09", "produce"}}); err != nil || sent.Err() != nil {
		return 0, errors.Join(err, sent.Err())
	}
	began := time.Now()
	worker, err := b.box.Start(sandbox.Command{
		Args: append([]string{"exercise", checkedExercise, "--"}, launch.Args...), Dir: launch.Dir, Env: launch.Env,
	})
	if err != nil {
		return 0, err
	}
	if !worker.WaitFor(ctx, event.NameOf(event.Receive{})) {
		return 0, errors.Join(errors.New("the Spring worker took no order"), worker.Wait(ctx).Err())
	}
	return time.Since(began).Seconds(), nil
}

func bothAtMost(limit float64) target {
	return target{"each ≤ " + number(limit), math.Max, func(v float64) bool { return v <= limit }}
}

func artemisAtMost(limit float64) target {
	return target{"≤ " + number(limit), func(_, theirs float64) float64 { return theirs }, func(v float64) bool {
		return v <= limit
	}}
}
