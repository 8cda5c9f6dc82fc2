package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"acklab/internal/event"
	"acklab/internal/messaging"
	"acklab/internal/platform/proc"
	"acklab/internal/shop/order"
	"acklab/internal/shop/scenario"
	"acklab/internal/teach/check"
	"acklab/internal/teach/training"
	"acklab/internal/teach/worksheet"
)

// brokenVariable tells the student's build which of its answers did not compile, and why, as JSON.
const brokenVariable = "LAB_UNCOMPILED"

// handOver runs the same command line on the student's build, if it asks for that. It returns only if not, or on an error.
func (a *app) handOver(cmd *cobra.Command) error {
	// check builds for itself, and needs this binary's answers for --solution.
	if wanted, _ := cmd.Flags().GetBool("training"); !wanted || a.course.Training || cmd.Name() == "check" {
		return nil
	}
	exercises, err := training.FindExercises(check.Answers())
	if err != nil {
		return err
	}
	built, err := training.Build(cmd.Context(), exercises, check.Answers(), a.say)
	if err != nil {
		return err
	}
	broken, _ := json.Marshal(built.Broken)
	return cmp.Or(os.Setenv(brokenVariable, string(broken)), proc.Become(built.Binary, a.args))
}

// sayWhose tells a student whether it is their own code that runs, or that it cannot.
func (a *app) sayWhose(station, part string) error {
	if !a.course.Training {
		return nil
	}
	exercise, _ := check.Find(station, part)
	var broken map[string]string
	if json.Unmarshal([]byte(os.Getenv(brokenVariable)), &broken) == nil && broken[exercise.File] != "" {
		return errors.New(uncompiled(exercise, broken[exercise.File]))
	}
	a.sayUnlessChecked("Running your code: exercises/%s", exercise.File)
	return nil
}

func uncompiled(exercise check.Exercise, complaints string) string {
	return "Your code does not compile: exercises/" + exercise.File + ". Mend the first line that Go names:\n" + complaints
}

func (a *app) sayUnlessChecked(format string, args ...any) {
	if os.Getenv(check.QuietVariable) == "" {
		a.say(format, args...)
	}
}

func partFlag(cmd *cobra.Command) *string {
	part := check.MainPart
	choiceVar(cmd.Flags(), &part, "part", "which part of the dead-letters exercise", check.MainPart, check.ReplayPart)
	return &part
}

// crashPoints adds the flags that number a run's boundaries, and returns the plan that they make, if any.
func (a *app) crashPoints(cmd *cobra.Command) func() messaging.CrashPlan {
	var at int
	var list bool
	cmd.Flags().BoolVar(&list, "list-points", false, "print a numbered POINT after each receive, work, send and confirmation")
	boundedVar(cmd.Flags(), &at, "crash-at", "die at the point with this number", 1, mostOrders)
	return func() messaging.CrashPlan {
		if at == 0 && !list {
			return nil
		}
		number := 0
		return func(p messaging.Point) bool {
			if p.Step == messaging.OnFailure { // Nobody outside can tell it from the point before.
				return false
			}
			if number++; list {
				a.emit(event.Of(event.Point{Number: number, Point: string(p.Step), Order: p.Delivery.Label(order.Name)}))
			}
			return number == at
		}
	}
}

func (a *app) exerciseCommand() *cobra.Command {
	o := check.Practice{Course: a.course, Batch: 3}
	o.Intake = scenario.Intake{Timeout: defaultTimeout, WhenIdle: scenario.Drain}
	var cmd *cobra.Command
	var part *string
	var plan func() messaging.CrashPlan
	cmd = a.onStation("exercise STATION", "Run a station's exercise in a namespace: yours with --training, else the worked answer", 1,
		func(_ context.Context, sheet *worksheet.Sheet, _ []string) error {
			exercise, err := exerciseOf(sheet, *part)
			if err != nil {
				return err
			}
			if err := a.sayWhose(sheet.Exercise, *part); err != nil {
				return err
			}
			if !a.course.Training {
				a.sayUnlessChecked("Running the worked answer. For your own code: lab --training %s", strings.Join(a.args, " "))
			}
			o.Session.CrashAt = plan()
			return a.inLaneAs(cmd.Context(), exercise.Scenario, exercise.Role, meter{}, func(ctx context.Context, run scenario.Run) error {
				return exercise.Run(ctx, run, o)
			})
		})
	cmd.Example = "  lab --training exercise ack-modes --namespace try"
	part, plan = partFlag(cmd), a.crashPoints(cmd)
	boundedVar(cmd.Flags(), &o.Conditions.FailFirst, "fail-first", "fail the work of the first N deliveries", 0, mostOrders)
	boundedVar(cmd.Flags(), &o.Batch, "batch", "deliveries in the batch of ack-modes", 1, 100_000)
	return cmd
}
