package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"acklab/internal/check"
	"acklab/internal/engine"
	"acklab/internal/event"
	"acklab/internal/exit"
	"acklab/internal/order"
	"acklab/internal/training"
	"acklab/internal/worksheet"
)

func (a *app) checkCommand() *cobra.Command {
	var o check.Options
	var solution bool
	var part *string
	var chosenEngine func() (string, error)
	cmd := onStation("check STATION", "Judge your exercise by crashing it at every step", 1,
		func(ctx context.Context, sheet *worksheet.Sheet, _ []string) (err error) {
			if o.Exercise, err = check.Find(sheet.Name, *part); err != nil {
				return err
			}
			if o.Engine, err = chosenEngine(); err != nil {
				return err
			}
			if o.Engine = cmp.Or(o.Engine, engine.Builtin); o.Point > 0 {
				o.Only = check.Crash
			}
			if o.Point > 0 || o.Only == check.Clean || o.Only == check.FailingWork {
				o.Watch = a.relay
			}
			if o.Binary, err = a.binaryToCheck(ctx, o.Exercise, solution); err != nil {
				return err
			}
			outcomes, err := check.Run(ctx, o)
			if err != nil {
				return err
			}
			return a.reportCheck(o.Exercise, outcomes)
		})
	cmd.Example = "  lab check dead-letters\n  lab check dead-letters --crash-at 2"
	part, chosenEngine = partFlag(cmd), engineFlag(cmd)
	cmd.Flags().BoolVar(&solution, "solution", false, "check the worked answer instead")
	choiceVar(cmd.Flags(), &o.Only, "trial", "run only this kind of trial", check.Clean, check.Crash, check.FailingWork)
	boundedVar(cmd.Flags(), &o.Point, "crash-at", "run only the crash at this point, showing its events", 1, mostOrders)
	return cmd
}

func (a *app) binaryToCheck(ctx context.Context, exercise check.Exercise, solution bool) (string, error) {
	switch {
	case solution && a.course.Training:
		return "", usagef("This build holds your code, not the worked answers. Run `lab check --solution` through the launcher.")
	case solution:
		a.say("Checking the worked answer.")
		return os.Executable()
	default:
		a.say("Checking your code: exercises/%s", exercise.File)
		return training.Build(ctx, a.say)
	}
}

func (a *app) reportCheck(exercise check.Exercise, outcomes []check.Outcome) error {
	var failures []check.Outcome
	for _, outcome := range outcomes {
		e := event.New("PASS", "trial", outcome.Trial)
		if outcome.Trial == check.Crash {
			e = e.With("number", outcome.Point, "point", outcome.Where.Get("point"), order.Name, outcome.Where.Get(order.Name))
		}
		if outcome.Finding != nil {
			e.Name, failures = "FAIL", append(failures, outcome)
		}
		a.emit(e)
	}
	a.emit(event.New("CHECKED", "station", exercise.Station, "passed", len(outcomes)-len(failures), "failed", len(failures)))
	if len(failures) > 0 {
		a.explainFailure(exercise, failures[0])
		return exit.Silently(exit.Failure)
	}
	a.narrate(worksheet.Wrap("In every trial that ran, "+exercise.Promise+".", "", ""))
	return nil
}

func (a *app) explainFailure(exercise check.Exercise, failure check.Outcome) {
	a.narrate("\n" + worksheet.Wrap(event.Printable(failure.Finding.Text), "", "") + "\n")
	if about := failure.Finding.Timeline; about != nil {
		a.narrate(about.Draw() + "\n")
	}
	again := []string{"lab check", exercise.Station}
	if exercise.Part != check.MainPart {
		again = append(again, "--part", exercise.Part)
	}
	if failure.Trial == check.Crash {
		again = append(again, fmt.Sprint("--crash-at ", failure.Point))
	} else {
		again = append(again, "--trial", failure.Trial)
	}
	a.say("To watch just that run: %s", strings.Join(again, " "))
	if failure.Finding.Hint > 0 {
		a.say("If you are stuck: lab hint %s %d", exercise.Station, failure.Finding.Hint)
	}
}
