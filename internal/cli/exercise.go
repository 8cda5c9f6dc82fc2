package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"acklab/internal/crashtest"
	"acklab/internal/driver"
	"acklab/internal/event"
	"acklab/internal/messaging"
	"acklab/internal/platform/proc"
	"acklab/internal/shop/evidence"
	"acklab/internal/shop/order"
	"acklab/internal/station/scenario"
	"acklab/internal/teach/check"
	"acklab/internal/teach/training"
	"acklab/internal/teach/workspace"
)

// brokenVariable tells the student's build which of its answers did not compile, and why, as JSON.
const brokenVariable = "LAB_UNCOMPILED"

// handOver runs the same command line on the student's build, if it asks for that.
// It returns only if not, or on an error.
func (a *app) handOver(cmd *cobra.Command) error {
	// check builds for itself, and needs this binary's answers for --solution.
	wanted, _ := cmd.Flags().GetBool("training")
	wanted = wanted || (cmd.Name() == "exercise" && cmd.Flags().Changed("lang"))
	isXA := strings.HasPrefix(cmd.CommandPath(), "lab xa ") || (cmd.Name() == "exercise" && cmd.Flags().Arg(0) == order.XA)
	if !wanted || a.answers.Training || cmd.Name() == "check" || runsOtherWorker(cmd) || isXA {
		return nil
	}
	exercises, err := a.workspace().GoExercises()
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
	if !a.answers.Training {
		return nil
	}
	exercise, _ := check.Find(station, part)
	var broken map[string]string
	if json.Unmarshal([]byte(os.Getenv(brokenVariable)), &broken) == nil && broken[exercise.File] != "" {
		return errors.New(workspace.Uncompiled(exercise, broken[exercise.File]))
	}
	a.sayUnlessChecked("Running your code: exercises/%s", exercise.File)
	return nil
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
	var on string
	var list bool
	cmd.Flags().BoolVar(&list, "list-points", false,
		"print a numbered POINT after each receive, work, send and confirmation")
	boundedVar(cmd.Flags(), &at, "crash-at", "die at the point with this number", 1, mostOrders)
	cmd.Flags().StringVar(&on, "crash-on", "", "for check: die at this step of the message with this business ID")
	_ = cmd.Flags().MarkHidden("crash-on") // The flag is there.
	return func() messaging.CrashPlan {
		if on != "" {
			return func(p messaging.Point) bool { return check.StepOf(p.Step, p.Delivery.Label(order.BusinessID)) == on }
		}
		if at == 0 && !list {
			return nil
		}
		number := 0
		return func(p messaging.Point) bool {
			if p.Step == messaging.OnFailure { // Nobody outside can tell it from the point before.
				return false
			}
			number++
			if list {
				a.emit(event.Of(event.Point{Number: number, Point: string(p.Step), Order: p.Delivery.Label(order.Name)}))
			}
			return number == at
		}
	}
}

func (a *app) exerciseCommand() *cobra.Command {
	o := check.ExerciseOptions{Course: a.answers, Batch: 3}
	o.Intake = scenario.Intake{Timeout: defaultTimeout, WhenIdle: scenario.Drain}
	var answer workspace.Answer
	var follow bool
	cmd := &cobra.Command{
		Use: "exercise STATION [-- COMMAND...]", Short: "Run an exercise, or any worker, in a namespace of your own broker",
		Long: "Run a station's exercise in a namespace. In Go that is the worked answer, or yours with --training.\n" +
			"With --lang it is your code; after -- it is any program.",
		Args: stationAndCommand, ValidArgsFunction: a.completeStation,
		Example: "  lab --training exercise ack-modes --namespace try\n" +
			"  lab exercise dead-letters --lang python --namespace try",
	}
	part, plan := partFlag(cmd), a.crashPoints(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		names, command := splitAtDash(cmd, args)
		answer.Command.Args = command
		if err := a.chooseAnswer(cmd, &answer, names, *part); err != nil {
			return err
		}
		exercise := answer.Exercise
		if o.FailAfter > 0 && exercise.Role != evidence.Relay {
			return usagef("--fail-after is for the outbox exercise. Leave it out.")
		}
		if exercise.IsXA() {
			return a.exerciseXA(cmd, &answer, o.Conditions.FailFirst)
		}
		if !answer.IsInGo() {
			o.Session.CrashAt = plan()
			return a.exerciseWorker(cmd, &answer, o, follow)
		}
		if follow {
			return usagef("--follow is for --lang, or a command after --. In Go, use `lab --training %s consume --follow`.",
				exercise.Scenario)
		}
		if err := a.sayWhose(exercise.Name, *part); err != nil {
			return err
		}
		if !a.answers.Training {
			a.sayUnlessChecked("Running the worked answer. For your own code: lab --training %s", strings.Join(a.args, " "))
		}
		o.Session.CrashAt = plan()
		return a.inLaneAs(cmd.Context(), exercise.Scenario, exercise.Role, meter{},
			func(ctx context.Context, run scenario.LaneRun) error {
				return exercise.Run(ctx, run, o)
			})
	}
	answerFlags(cmd, &answer)
	cmd.Flags().BoolVar(&follow, "follow", false,
		"keep a worker that is not in Go running until Ctrl-C, also once the queue is empty")
	boundedVar(cmd.Flags(), &o.Conditions.FailFirst, "fail-first", "fail the work of the first N deliveries",
		0, mostOrders)
	cmd.Flags().BoolVar(&o.Conditions.FailEach, "fail-each", false, "for check: fail the first work on each order")
	_ = cmd.Flags().MarkHidden("fail-each") // The flag is there.
	boundedVar(cmd.Flags(), &o.FailAfter, "fail-after", "in outbox, let N sends go well before those of --fail-first",
		0, mostOrders)
	boundedVar(cmd.Flags(), &o.Batch, "batch", "deliveries in the batch of ack-modes", 1, 100_000)
	return cmd
}

func runsOtherWorker(cmd *cobra.Command) bool {
	return cmd.Name() == "exercise" && (cmd.ArgsLenAtDash() >= 0 || cmd.Flag("lang").Value.String() != workspace.Go)
}

func (a *app) exerciseWorker(cmd *cobra.Command, answer *workspace.Answer, o check.ExerciseOptions, follow bool) error {
	if _, err := answer.Promise(); err != nil {
		return err
	}
	role, isRelay := evidence.Shop, answer.Exercise.Role == evidence.Relay
	if isRelay || answer.Exercise.SettingsFile != "" {
		role = answer.Exercise.Role
	}
	for _, flag := range []string{"crash-at", "list-points", "fail-first", "batch"} {
		if cmd.Flags().Changed(flag) && (!isRelay || flag == "batch") {
			return usagef("--%s acts inside a Go exercise. To crash another worker, use `lab check`.", flag)
		}
	}
	endpoint, err := a.endpoint()
	if err != nil {
		return err
	}
	if endpoint.TLS && answer.Exercise.SettingsFile == "" {
		return usagef("A worker's variables cannot describe a stomp+ssl:// broker. Use a broker of your own: " +
			"unset LAB_BROKER and run `lab broker start`.")
	}
	return a.inLaneAs(cmd.Context(), answer.Exercise.Scenario, role, meter{},
		func(ctx context.Context, run scenario.LaneRun) error {
			if needed, why := answer.NeededEngine(); why != "" && driver.Of(run.Broker).Name != needed.Name {
				return usagef("%s Run %s, and send your orders again.", why, switchTo(needed))
			}
			if err := a.workspace().Prepare(ctx, answer, "Running"); err != nil {
				return err
			}
			if a.brokerURL() != "" && role == evidence.Shop {
				a.say("Note: only your own broker tells the lab what it delivers, so this shows just the shop's side.")
			}
			answer.Command.Output = printable{a.streams}
			scene := crashtest.Scene{
				Home: run.Home, Lane: run.Lane, Broker: run.Broker, Endpoint: endpoint, Emit: run.Emit, Show: a.emit, Say: run.Say,
			}
			return answer.Exercise.RunProgram(ctx, scene, answer.Program, o, follow)
		})
}
