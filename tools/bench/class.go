package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"acklab/internal/host/sandbox"
	"acklab/internal/teach/course"
	"acklab/internal/teach/transcript"
	"acklab/internal/teach/worksheet"
)

// measureClass takes a large class on a quiet machine, and then the usual one beside a busy core.
func measureClass(ctx context.Context, r *rig) ([]row, error) {
	large := r.students * 5 / 2
	quiet, err := teachClass(ctx, r, large, fmt.Sprintf("%s students at once", grouped(large)))
	if err != nil {
		return nil, err
	}
	defer keepCoreBusy()()
	busy, err := teachClass(ctx, r, r.students,
		fmt.Sprintf("%s students at once, beside a busy core", grouped(r.students)))
	return append(quiet, busy...), err
}

// keepCoreBusy spins on a thread of its own, beyond those that run the class.
func keepCoreBusy() (stop func()) {
	threads := runtime.GOMAXPROCS(runtime.GOMAXPROCS(0) + 1)
	var stopped atomic.Bool
	go func() {
		for !stopped.Load() {
			continue
		}
	}()
	return func() {
		stopped.Store(true)
		runtime.GOMAXPROCS(threads)
	}
}

// slowestCommand is safe for a whole class to report to.
type slowestCommand struct {
	mu   sync.Mutex
	text string
	took time.Duration
}

func (s *slowestCommand) note(command *worksheet.Command, took time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if took > s.took {
		s.text, s.took = command.Text, took
	}
}

// teachClass has every student start the dead-letters station in the same instant on a cold broker, and type without a
// pause. A student is correct when each command printed what the worksheet says, and the clean-up succeeded.
func teachClass(ctx context.Context, r *rig, students int, title string) ([]row, error) {
	station, err := transcript.Load(course.Builtin, "dead-letters")
	if err != nil {
		return nil, err
	}
	b, err := r.start(ctx, artemis)
	if err != nil {
		return nil, err
	}
	defer func() { _, _ = b.box.Run(ctx, sandbox.Command{Args: []string{"broker", "stop", "--crash"}}) }()
	endpoint, err := b.box.Endpoint()
	if err != nil {
		return nil, err
	}
	var slowest slowestCommand
	runner := transcript.Runner{
		Binary: r.binary, Engine: artemis, Shared: &endpoint, Timeout: 5 * time.Minute, After: slowest.note,
	}
	failures := make([]error, students)
	var class sync.WaitGroup
	began := time.Now()
	for student := range failures {
		class.Go(func() {
			outcome, err := runner.Run(ctx, station[0])
			if outcome.Skipped != "" {
				err = errors.New("skipped: " + outcome.Skipped)
			}
			failures[student] = errors.Join(outcome.Failure, err)
		})
	}
	class.Wait()
	took := time.Since(began)
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	correct := students
	for student, failure := range failures {
		if failure != nil {
			correct--
			fmt.Fprintf(os.Stderr, "student %d: %v\n", student+1, failure)
		}
	}
	name := "The dead-letters station, " + title + ": "
	return []row{
		{name: name + "until the last is done", unit: "s", byEngine: map[string]series{artemis: {took.Seconds()}}},
		{
			name: name + "correct", unit: "students", byEngine: map[string]series{artemis: {float64(correct)}},
			target: allOnArtemis(students),
		},
		{
			name: name + "the slowest command, `lab " + slowest.text + "`", unit: "s",
			byEngine: map[string]series{artemis: {slowest.took.Seconds()}},
		},
	}, nil
}
