package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"time"

	"acklab/internal/teach/course"
	"acklab/internal/teach/transcript"
)

// measureClass has every student start the dead-letters station in the same instant, and type without a pause.
// A student is correct when each command printed what the worksheet says, and the clean-up succeeded.
func measureClass(ctx context.Context, r *rig) ([]row, error) {
	station, err := transcript.Load(course.Builtin, "dead-letters")
	if err != nil {
		return nil, err
	}
	b, err := r.start(ctx, artemis)
	if err != nil {
		return nil, err
	}
	endpoint, err := b.box.Endpoint()
	if err != nil {
		return nil, err
	}
	runner := transcript.Runner{Binary: r.binary, Engine: artemis, Shared: &endpoint, Timeout: time.Minute}
	failures := make([]error, r.students)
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
	correct := r.students
	for student, failure := range failures {
		if failure != nil {
			correct--
			fmt.Fprintf(os.Stderr, "student %d: %v\n", student+1, failure)
		}
	}
	name := fmt.Sprintf("The dead-letters station, %s students at once: ", grouped(r.students))
	return []row{
		{name: name + "until the last is done", unit: "s", byEngine: map[string]series{artemis: {took.Seconds()}}},
		{name: name + "correct", unit: "students", byEngine: map[string]series{artemis: {float64(correct)}}, target: allOnArtemis(r.students)},
	}, nil
}
