// Package check judges an exercise by running it as a real process: once cleanly,
// and then crashing at every point that the clean run passed.
package check

import (
	"context"
	"errors"
	"fmt"
	"runtime"

	"golang.org/x/sync/errgroup"

	"acklab/internal/event"
	"acklab/internal/evidence"
	"acklab/internal/exit"
	"acklab/internal/sandbox"
)

// Finding is what went wrong, in the station's words.
type Finding struct {
	Text     string
	Hint     int             // the worksheet's hint that fits; 0 for none
	Timeline *evidence.Order // of the order concerned, if any
}

// Outcome is one trial's result.
type Outcome struct {
	Trial   string      // clean, crash or failing-work
	Point   int         // the crash point, counted from 1
	Where   event.Event // its POINT event
	Finding *Finding    // nil when it passed
}

// Options say what to check, and with what.
type Options struct {
	Exercise Exercise
	Binary   string // the lab with the answers to judge
	Engine   string
	Only     string // a trial's name, to run no other
	Point    int    // with the crash trial: only this point
	Watch    func(line string)
}

// The trials.
const (
	Clean       = "clean"
	Crash       = "crash"
	FailingWork = "failing-work"
)

// Run returns the trials' outcomes in order. It stops after a clean run that fails.
func Run(ctx context.Context, o Options) (outcomes []Outcome, err error) {
	box, err := sandbox.New(o.Binary, "LAB_ENGINE="+o.Engine)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, box.Close()) }()
	if err := box.StartBroker(ctx); err != nil {
		return nil, err
	}
	clean := o.newTrial(box, Outcome{Trial: Clean})
	if err := clean.run(ctx); err != nil || clean.Finding != nil || o.Only == Clean {
		return []Outcome{clean.Outcome}, err
	}
	if o.Point > len(clean.points) {
		return nil, exit.Errorf(exit.Usage, "This code passes only %d points. Give --crash-at one of those.", len(clean.points))
	}
	var trials []*trial
	for i, point := range clean.points {
		trials = append(trials, o.newTrial(box, Outcome{Trial: Crash, Point: i + 1, Where: point}))
	}
	if o.Exercise.failsWork {
		trials = append(trials, o.newTrial(box, Outcome{Trial: FailingWork}))
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(max(16, 4*runtime.NumCPU())) // They mostly wait.
	for _, t := range trials {
		if t.chosen {
			group.Go(func() error { return t.run(ctx) })
		}
	}
	err = group.Wait()
	for _, t := range append([]*trial{clean}, trials...) {
		if t.chosen {
			outcomes = append(outcomes, t.Outcome)
		}
	}
	return outcomes, err
}

func (o Options) newTrial(box *sandbox.Sandbox, outcome Outcome) *trial {
	t := &trial{Outcome: outcome, exercise: o.Exercise, box: box, namespace: fmt.Sprint(outcome.Trial, "-", outcome.Point)}
	if t.chosen = o.Only == "" || (o.Only == outcome.Trial && (o.Point == 0 || o.Point == outcome.Point)); t.chosen {
		t.watch = o.Watch
	}
	return t
}
