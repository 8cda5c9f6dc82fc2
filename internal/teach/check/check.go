// Package check judges a worker by running it as a real process, on the cases of workloads.go. A Go exercise
// is crashed at every point that its clean run passed (trial.go). Any other program meets a campaign of faults
// at the shop and on its link to the broker (campaign.go). promise.go holds an order's fate against a promise.
package check

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"acklab/internal/event"
	"acklab/internal/host/sandbox"
	"acklab/internal/platform/exit"
	"acklab/internal/shop/order"
)

// Finding is what went wrong, in the station's words.
type Finding struct {
	Problem  Problem
	Text     string
	Hint     int    // the worksheet's hint that fits; 0 for none
	Timeline string // of the order concerned, if any
	Output   string // the worker's last lines

	about string // that order's business ID
}

// Outcome is one trial's result.
type Outcome struct {
	Trial    string
	Point    int // the crash point, counted from 1
	Where    event.Point
	Finding  *Finding // nil when it passed
	Duration time.Duration
}

// Options say what to check, and with what.
type Options struct {
	Exercise Exercise
	Binary   string // the lab with the answers to judge
	Engine   string
	Seed     int
	Only     string // a trial's name, to run no other
	Point    int    // with the crash trial: only this point
	Watch    func(line string)
}

// The trials.
const (
	Build        = "build" // reported only when it fails
	Clean        = "clean"
	Crash        = "crash"
	FailingWork  = "failing-work"  // the work fails twice, and then succeeds
	EndlessFault = "endless-fault" // the work always fails
)

// Run returns the trials' outcomes in order. It stops after a clean run that fails.
func Run(ctx context.Context, o Options) (outcomes []Outcome, err error) {
	box, err := o.startBroker(ctx, o.Exercise.Trials())
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, box.Close()) }()
	clean := o.newTrial(box, Outcome{Trial: Clean})
	if err := clean.run(ctx); err != nil || clean.Finding != nil || o.Only == Clean {
		return []Outcome{clean.Outcome}, err
	}
	if o.Point > len(clean.points) {
		return nil, exit.Errorf(exit.Usage,
			"This code passes only %d points. Give --crash-at one of those.", len(clean.points))
	}
	var trials []*trial
	for i, point := range clean.points {
		trials = append(trials, o.newTrial(box, Outcome{Trial: Crash, Point: i + 1, Where: point}))
	}
	for _, name := range o.Exercise.faults {
		trials = append(trials, o.newTrial(box, Outcome{Trial: name}))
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
	t := &trial{Outcome: outcome, exercise: o.Exercise, seed: o.Seed, stage: stage{box: box}}
	t.lane = order.Lane{Namespace: order.Namespace(fmt.Sprint(outcome.Trial, "-", outcome.Point)), Scenario: o.Exercise.Scenario}
	t.crashFlag = fmt.Sprint(" --crash-at ", outcome.Point)
	if t.chosen = o.chooses(outcome); t.chosen {
		t.watch = o.Watch
	}
	return t
}

func (o Options) chooses(outcome Outcome) bool {
	return o.Only == "" || (o.Only == outcome.Trial && (o.Point == 0 || o.Point == outcome.Point))
}

// startBroker first makes sure that at least one of the trials is chosen.
func (o Options) startBroker(ctx context.Context, trials []string) (*sandbox.Sandbox, error) {
	if o.Only != "" && !slices.Contains(trials, o.Only) {
		return nil, exit.Errorf(exit.Usage, "This check has no %s trial, so nothing was checked. Give --trial one of %s.", o.Only, strings.Join(trials, ", "))
	}
	box, err := sandbox.New(o.Binary, "LAB_ENGINE="+o.Engine)
	if err != nil {
		return nil, err
	}
	if err := box.StartBroker(ctx); err != nil {
		return nil, errors.Join(err, box.Close())
	}
	return box, nil
}
