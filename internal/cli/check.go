package cli

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"acklab/internal/event"
	"acklab/internal/host/engine"
	"acklab/internal/platform/exit"
	"acklab/internal/teach/check"
	"acklab/internal/teach/training"
	"acklab/internal/teach/worksheet"
)

func (a *app) checkCommand() *cobra.Command {
	var o check.Options
	var solution bool
	var part *string
	var chosenEngine func() (string, error)
	var cmd *cobra.Command
	cmd = a.onStation("check STATION", "Judge your exercise by crashing it at every step", 1,
		func(ctx context.Context, sheet *worksheet.Sheet, _ []string) (err error) {
			if o.Exercise, err = exerciseOf(sheet, *part); err != nil {
				return err
			}
			if o.Engine, err = chosenEngine(); err != nil {
				return err
			}
			if o.Point > 0 && o.Only != "" && o.Only != check.Crash {
				return usagef("--crash-at contradicts --trial %s: it picks a crash trial. Drop one of them.", o.Only)
			}
			if o.Engine = cmp.Or(o.Engine, engine.Builtin); o.Point > 0 {
				o.Only = check.Crash
			}
			if o.Point > 0 || (o.Only != "" && o.Only != check.Crash) {
				o.Watch = a.relay
			}
			if !cmd.Flags().Changed("seed") {
				o.Seed = 1 + rand.IntN(999_999)
			}
			outcomes, err := a.runCheck(ctx, o, solution)
			if err != nil {
				return err
			}
			return a.reportCheck(sheet.Name, o, solution, outcomes)
		})
	cmd.Example = "  lab check dead-letters\n  lab check dead-letters --seed 7 --crash-at 2"
	part, chosenEngine = partFlag(cmd), engineFlag(cmd)
	cmd.Flags().BoolVar(&solution, "solution", false, "check the worked answer instead")
	choiceVar(cmd.Flags(), &o.Only, "trial", "run only this kind of trial", check.Clean, check.Crash, check.FailingWork, check.EndlessFault)
	boundedVar(cmd.Flags(), &o.Seed, "seed", "repeat the orders of an earlier check; a new one is drawn unless given", 0, math.MaxInt32)
	boundedVar(cmd.Flags(), &o.Point, "crash-at", "run only the crash at this point, showing its events", 1, mostOrders)
	return cmd
}

// exerciseOf returns the exercise that a worksheet's front matter names.
func exerciseOf(sheet *worksheet.Sheet, part string) (check.Exercise, error) {
	if sheet.Exercise == "" {
		return check.Exercise{}, usagef("%s has no exercise. Try `lab check dead-letters`.", sheet.Name)
	}
	return check.Find(sheet.Exercise, part)
}

func (a *app) runCheck(ctx context.Context, o check.Options, solution bool) (outcomes []check.Outcome, err error) {
	if solution {
		if a.course.Training {
			return nil, usagef("This build holds your code, not the worked answers. Run `lab check --solution` through the launcher.")
		}
		a.say("Checking the worked answer, with --seed %d.", o.Seed)
		if o.Binary, err = os.Executable(); err != nil {
			return nil, err
		}
		return check.Run(ctx, o)
	}
	exercises, err := training.FindExercises(check.Answers())
	if err != nil {
		return nil, err
	}
	a.say("Checking your code, with --seed %d: %s", o.Seed, filepath.Join(exercises, o.Exercise.File))
	built, err := training.Build(ctx, exercises, check.Answers(), a.say)
	if err != nil {
		return nil, err
	}
	if complaints := built.Broken[o.Exercise.File]; complaints != "" {
		return []check.Outcome{{Trial: check.Build, Finding: &check.Finding{Problem: check.Uncompiled, Text: uncompiled(o.Exercise, complaints)}}}, nil
	}
	o.Binary = built.Binary
	return check.Run(ctx, o)
}

func (a *app) reportCheck(station string, o check.Options, solution bool, outcomes []check.Outcome) error {
	var failures []check.Outcome
	for _, outcome := range outcomes {
		trial := event.Trial{Name: outcome.Trial, Number: outcome.Point, Point: outcome.Where.Point, Order: outcome.Where.Order}
		if outcome.Finding == nil {
			a.emit(event.Of(event.TrialPassed{Trial: trial}))
			continue
		}
		a.emit(event.Of(event.TrialFailed{Trial: trial, Problem: string(outcome.Finding.Problem)}))
		failures = append(failures, outcome)
	}
	a.emit(event.Of(event.Checked{Station: station, Passed: len(outcomes) - len(failures), Failed: len(failures), Seed: o.Seed}))
	switch {
	case len(failures) > 0:
		a.explainFailure(station, o, solution, failures[0])
		return exit.Silently(exit.Failure)
	case o.Only != "":
		a.say("That was only part of the check. Leave out --trial and --crash-at for the verdict.")
	default:
		a.narrate(worksheet.Wrap("The promise held in every trial. "+o.Exercise.Promise, "", ""))
	}
	return nil
}

func (a *app) explainFailure(station string, o check.Options, solution bool, failure check.Outcome) {
	if failure.Trial == check.Build {
		a.say("%s", failure.Finding.Text)
		return
	}
	a.narrate("\n" + worksheet.Wrap(event.Printable(failure.Finding.Text), "", "") + "\n")
	if failure.Finding.Timeline != "" {
		a.narrate(failure.Finding.Timeline + "\n")
	}
	again := []string{"lab check", station}
	if o.Exercise.Part != check.MainPart {
		again = append(again, "--part", o.Exercise.Part)
	}
	if solution {
		again = append(again, "--solution")
	}
	if o.Engine != engine.Builtin {
		again = append(again, "--engine", o.Engine)
	}
	if again = append(again, fmt.Sprint("--seed ", o.Seed)); failure.Trial == check.Crash {
		again = append(again, fmt.Sprint("--crash-at ", failure.Point))
	} else {
		again = append(again, "--trial", failure.Trial)
	}
	a.say("To watch just that run: %s", strings.Join(again, " "))
	if failure.Finding.Hint > 0 {
		a.say("If you are stuck: lab hint %s %d", station, failure.Finding.Hint)
	}
}
