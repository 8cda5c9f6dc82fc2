// Package crashtest judges a worker by breaking it. Run plays a Subject's trials on a throwaway broker; a Campaign is
// the subject for any program, and faults.go has its faults.
// The census finds each order's fate, and Promise.Judge the verdict.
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

	"acklab/internal/broker/trace"
	"acklab/internal/driver"
	"acklab/internal/host/sandbox"
	"acklab/internal/platform/exit"
)

// Options say how to run a check.
type Options struct {
	Binary string // the lab that runs the broker, and any Go answers
	Engine string
	Seed   int
	Only   []string // the names of trials, to run no others
	Skip   []string
	Queue  string // of the subject's own, for the broker to trace too
	Point  int    // with the crash trial: only this point
	Watch  func(line string)
	// Borrowed, for an engine that is leased, is a running broker to use in place of a throwaway one.
	Borrowed *driver.Borrowed
}

// The trials.
const (
	Build        = "build" // reported only when it fails
	Clean        = "clean"
	Crash        = "crash"
	FailingWork  = "failing-work"  // the work fails, and then succeeds
	EndlessFault = "endless-fault" // the work always fails
	Outage       = "outage"
	Hang         = "hang"
	Disconnect   = "disconnect"
	Shutdown     = "shutdown"
	PoisonTrial  = "poison"
	Race         = "race"
	Storm        = "storm"
)

// Subject is whatever is on trial: a stranger's process, or code that its caller knows how to crash.
type Subject interface {
	// Trials lists those after the clean one. Crash trials may be missing until that has been played.
	Trials() []Outcome
	// AtOnce is how many trials it can play together. At 1 they share a worker, so none follows one that is stuck.
	AtOnce() int
	// Open prepares it, once the broker serves. Close is called whatever Open returns.
	Open(ctx context.Context, box *sandbox.Sandbox) error
	Close()
	// Play gives the trial its finding, if any, or empties one that there was nothing to try for.
	// watch is nil unless the user wants to see its events.
	Play(ctx context.Context, trial *Outcome, watch func(line string)) error
}

// Run plays the clean trial and, if that passes, the others. It returns the chosen ones' outcomes, in order.
func Run(ctx context.Context, o Options, subject Subject) (outcomes []Outcome, err error) {
	if err := o.checkChoice(subject.Trials()); err != nil {
		return nil, err
	}
	box, err := sandbox.New(o.Binary, "LAB_ENGINE="+o.Engine, trace.QueueVariable+"="+o.Queue)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, box.Close()) }()
	if driver.Named(o.Engine).Lease == nil { // The subject leases any other.
		if err := box.StartBroker(ctx); err != nil {
			return nil, err
		}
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
	if err == nil && !slices.ContainsFunc(outcomes, func(trial Outcome) bool { return trial.Skipped == "" }) {
		var reasons string
		for _, skipped := range outcomes {
			reasons += fmt.Sprintf(" %s was skipped: %s.", skipped.Trial, skipped.Skipped)
		}
		err = exit.Errorf(exit.Usage, "No trial ran, so nothing was checked.%s Leave out --trial and --crash-at.", reasons)
	}
	return outcomes, err
}

func (o Options) playFaults(ctx context.Context, subject Subject) ([]Outcome, error) {
	trials := slices.DeleteFunc(subject.Trials(), func(trial Outcome) bool { return !o.chooses(trial) })
	played := make([][]Outcome, len(trials))
	var stuck atomic.Bool
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(subject.AtOnce())
	for i, planned := range trials {
		if slices.Contains(o.Skip, planned.Trial) {
			if i == 0 || trials[i-1].Trial != planned.Trial {
				played[i] = []Outcome{{Trial: planned.Trial, Skipped: "--skip left it out"}}
			}
			continue
		}
		group.Go(func() error {
			for again := true; again && !stuck.Load() && ctx.Err() == nil; {
				trial := planned
				if err := o.play(ctx, subject, &trial); err != nil {
					return err
				}
				if subject.AtOnce() == 1 && trial.Finding != nil && trial.Finding.Problem == Stuck && !trial.afresh {
					stuck.Store(true)
				}
				played[i], again = append(played[i], trial), trial.sweeps
			}
			return ctx.Err()
		})
	}
	err := group.Wait()
	return slices.DeleteFunc(slices.Concat(played...), func(trial Outcome) bool { return trial.Trial == "" }), err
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

// chooses takes a crash trial with no number yet, whose subject then picks the point.
func (o Options) chooses(trial Outcome) bool {
	return len(o.Only) == 0 ||
		(slices.Contains(o.Only, trial.Trial) && (o.Point == 0 || trial.Point == 0 || o.Point == trial.Point))
}

// IsPartial reports whether the user left some trials out.
func (o Options) IsPartial() bool { return len(o.Only)+len(o.Skip) > 0 }

// checkChoice refuses a --trial or a --crash-at that would check nothing.
func (o Options) checkChoice(trials []Outcome) error {
	names, points := []string{Clean, Crash}, 0
	for _, trial := range trials {
		points = max(points, trial.Point)
		if !slices.Contains(names, trial.Trial) {
			names = append(names, trial.Trial)
		}
	}
	for _, name := range o.Only {
		if !slices.Contains(names, name) {
			return exit.Errorf(exit.Usage, "This check has no %s trial, so nothing was checked. Give --trial one of %s.",
				name, strings.Join(names, ", "))
		}
	}
	if points > 0 && o.Point > points {
		return tooFewPoints(points)
	}
	return nil
}

func tooFewPoints(points int) error {
	return exit.Errorf(exit.Usage, "The worker passes only %d points. Give --crash-at one of those.", points)
}
