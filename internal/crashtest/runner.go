// Package crashtest judges a worker by breaking it. Run plays a Subject's trials on a throwaway broker; a Campaign is
// the subject for any program, and faults.go has its faults.
// Census finds each order's fate, and Promise.Judge the verdict.
package crashtest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"acklab/internal/event"
	"acklab/internal/host/sandbox"
	"acklab/internal/platform/exit"
)

// Options say how to run a check.
type Options struct {
	Binary string // the lab that runs the broker, and any Go answers
	Engine string
	Seed   int
	Only   string // a trial's name, to run no other
	Point  int    // with the crash trial: only this point
	Watch  func(line string)
}

// The trials.
const (
	Build        = "build" // reported only when it fails
	Clean        = "clean"
	Crash        = "crash"
	FailingWork  = "failing-work"  // the work fails, and then succeeds
	EndlessFault = "endless-fault" // the work always fails
)

// Outcome is one trial and, once it has been played, its result.
type Outcome struct {
	Trial    string
	Point    int // the crash point, counted from 1
	Where    event.Point
	Finding  *Finding // nil when it passed
	Duration time.Duration
}

// Finding is what went wrong.
type Finding struct {
	Problem  Problem
	Text     string
	Hint     int    // of the caller's hints, the one that fits; 0 for none
	Timeline string // of the order concerned, if any
	Output   string // the worker's last lines

	About string // that order's business ID
}

// Error lets a finding end a trial from any depth.
func (f *Finding) Error() string { return f.Text }

// Found makes a finding that is about no one order.
func Found(problem Problem, hint int, format string, args ...any) *Finding {
	return &Finding{Problem: problem, Hint: hint, Text: fmt.Sprintf(format, args...)}
}

// Subject is whatever is on trial: a stranger's process, or code that its caller knows how to crash.
type Subject interface {
	// Trials lists those after the clean one. Crash trials may be missing until that has been played.
	Trials() []Outcome
	// AtOnce is how many trials it can play together. At 1 they share a worker, so none follows one that is stuck.
	AtOnce() int
	// Open prepares it, once the broker serves. Close is called whatever Open returns.
	Open(ctx context.Context, box *sandbox.Sandbox) error
	Close()
	// Play gives the trial its finding, if any. watch is nil unless the user wants to see its events.
	Play(ctx context.Context, trial *Outcome, watch func(line string)) error
}

// Run plays the clean trial and, if that passes, the others. It returns the chosen ones' outcomes, in order.
func Run(ctx context.Context, o Options, subject Subject) (outcomes []Outcome, err error) {
	if err := o.checkChoice(subject.Trials()); err != nil {
		return nil, err
	}
	box, err := sandbox.New(o.Binary, "LAB_ENGINE="+o.Engine)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, box.Close()) }()
	if err := box.StartBroker(ctx); err != nil {
		return nil, err
	}
	defer subject.Close()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	if err := subject.Open(ctx, box); err != nil {
		return nil, err
	}
	clean := Outcome{Trial: Clean}
	if err := o.play(ctx, subject, &clean); err != nil || clean.Finding != nil {
		return []Outcome{clean}, err
	}
	if err := o.checkChoice(subject.Trials()); err != nil {
		return nil, err
	}
	outcomes, err = o.playFaults(ctx, subject)
	if o.chooses(clean) {
		outcomes = slices.Insert(outcomes, 0, clean)
	}
	if err == nil && len(outcomes) == 0 {
		err = exit.Errorf(exit.Usage, "No trial ran, so nothing was checked. Leave out --trial and --crash-at.")
	}
	return outcomes, err
}

func (o Options) playFaults(ctx context.Context, subject Subject) ([]Outcome, error) {
	trials := slices.DeleteFunc(subject.Trials(), func(trial Outcome) bool { return !o.chooses(trial) })
	var stuck atomic.Bool
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(subject.AtOnce())
	for i := range trials {
		trial := &trials[i]
		group.Go(func() error {
			if stuck.Load() || ctx.Err() != nil {
				*trial = Outcome{}
				return ctx.Err()
			}
			err := o.play(ctx, subject, trial)
			if subject.AtOnce() == 1 && trial.Finding != nil && trial.Finding.Problem == Stuck {
				stuck.Store(true)
			}
			return err
		})
	}
	err := group.Wait()
	return slices.DeleteFunc(trials, func(trial Outcome) bool { return trial.Trial == "" }), err
}

func (o Options) play(ctx context.Context, subject Subject, trial *Outcome) error {
	watch := o.Watch
	if !o.chooses(*trial) {
		watch = nil
	}
	began := time.Now()
	err := subject.Play(ctx, trial, watch)
	trial.Duration = time.Since(began)
	return err
}

func (o Options) chooses(trial Outcome) bool {
	return o.Only == "" || (o.Only == trial.Trial && (o.Point == 0 || o.Point == trial.Point))
}

// checkChoice refuses a --trial or a --crash-at that would check nothing.
func (o Options) checkChoice(trials []Outcome) error {
	names, points := []string{Clean, Crash}, 0
	for _, trial := range trials {
		points = max(points, trial.Point)
		if !slices.Contains(names, trial.Trial) {
			names = append(names, trial.Trial)
		}
	}
	switch {
	case o.Only != "" && !slices.Contains(names, o.Only):
		return exit.Errorf(exit.Usage, "This check has no %s trial, so nothing was checked. Give --trial one of %s.",
			o.Only, strings.Join(names, ", "))
	case points > 0 && o.Point > points:
		return exit.Errorf(exit.Usage, "The worker passes only %d points. Give --crash-at one of those.", points)
	default:
		return nil
	}
}
