package workspace

import (
	"context"
	"errors"
	"path/filepath"

	"acklab/internal/crashtest"
	"acklab/internal/event"
	"acklab/internal/teach/check"
	"acklab/internal/teach/language"
	"acklab/internal/teach/training"
)

// Judge builds an answer, and puts it on trial. promise is what a pass means.
// Code that does not compile fails a trial of its own.
func (w *Workspace) Judge(
	ctx context.Context, a *Answer, o crashtest.Options,
) (outcomes []crashtest.Outcome, promise string, err error) {
	promise = a.Exercise.Promise
	switch {
	case a.Exercise.IsXA():
		outcomes, err = w.judgeXA(ctx, a, o)
	case a.IsInGo():
		outcomes, err = w.judgeGo(ctx, a, o)
	case a.Exercise.HasOwnTrials():
		outcomes, err = w.judgeProgram(ctx, a, o)
	default:
		var campaign crashtest.Campaign
		if campaign, err = w.campaignFor(ctx, a); err == nil {
			promise = campaign.Promise.String()
			outcomes, err = campaign.Run(ctx, o, w.Say)
		}
	}
	if broken, ok := errors.AsType[*language.BuildError](err); ok {
		return failedBuild(broken.Error()), promise, nil
	}
	return outcomes, promise, err
}

// IsInGo reports whether the answer is a function that is built into the lab.
func (a *Answer) IsInGo() bool {
	return a.Language == Go && a.Command.Args == nil && !a.Exercise.IsXA()
}

func (w *Workspace) judgeGo(ctx context.Context, a *Answer, o crashtest.Options) ([]crashtest.Outcome, error) {
	if a.Solution {
		w.Say("Checking the worked answer, with --seed %d.", o.Seed)
		return crashtest.Run(ctx, o, a.Exercise.InGo(o.Seed))
	}
	exercises, err := w.GoExercises()
	if err != nil {
		return nil, err
	}
	w.Say("Checking your code, with --seed %d: %s", o.Seed, filepath.Join(exercises, a.Path()))
	built, err := training.Build(ctx, exercises, check.Answers(), w.Say)
	if err != nil {
		return nil, err
	}
	if complaints := built.Broken[a.Exercise.File]; complaints != "" {
		return failedBuild(Uncompiled(a.Exercise, complaints)), nil
	}
	o.Binary = built.Binary
	return crashtest.Run(ctx, o, a.Exercise.InGo(o.Seed))
}

func (w *Workspace) judgeProgram(ctx context.Context, a *Answer, o crashtest.Options) ([]crashtest.Outcome, error) {
	if err := w.Prepare(ctx, a, "Checking"); err != nil {
		return nil, err
	}
	w.Say("Crash-testing on the %s broker, with --seed %d.", o.Engine, o.Seed)
	return crashtest.Run(ctx, o, a.Exercise.AsProgram(a.Program, o.Seed))
}

func (w *Workspace) judgeXA(ctx context.Context, a *Answer, o crashtest.Options) ([]crashtest.Outcome, error) {
	project, err := w.XAProject(a, "Checking")
	if err != nil {
		return nil, err
	}
	worker := a.Program
	if worker.Command, err = w.XAProgram(ctx, project); err != nil {
		return nil, err
	}
	w.Say("Crash-testing on the %s broker, with --seed %d. Each point starts Java twice.", o.Engine, o.Seed)
	return crashtest.Run(ctx, o, check.XASubject(worker, o.Seed))
}

func (w *Workspace) campaignFor(ctx context.Context, a *Answer) (campaign crashtest.Campaign, err error) {
	if campaign.Promise, err = a.Promise(); err != nil {
		return campaign, err
	}
	campaign.Trials = a.Exercise.Trials
	if a.Own != nil {
		campaign.Effects, campaign.Fresh = a.Own.Own.Effects, true
		if campaign.Body, err = w.course.Body(a.Own); err != nil {
			return campaign, err
		}
	}
	if campaign.Effects != "" {
		w.Say("The worksheet lists the worker's effects with the shell command: %s", event.Printable(campaign.Effects))
	}
	err = w.Prepare(ctx, a, "Checking")
	campaign.Program = a.Program
	return campaign, err
}

// Uncompiled words what Go had against an answer.
func Uncompiled(exercise check.Exercise, complaints string) string {
	return "Your code does not compile: exercises/" + exercise.File + ". Mend the first line that Go names:\n" + complaints
}

func failedBuild(text string) []crashtest.Outcome {
	finding := &crashtest.Finding{Problem: crashtest.Uncompiled, Text: text}
	return []crashtest.Outcome{{Trial: crashtest.Build, Finding: finding}}
}
