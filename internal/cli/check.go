package cli

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"acklab/internal/crashtest"
	"acklab/internal/driver"
	"acklab/internal/platform/proc"
	"acklab/internal/teach/workspace"
)

// checkRun is one run of the command.
type checkRun struct {
	crashtest.Options
	workspace.Answer             // With --promise it has only a command, and the promise's name as its station.
	part, promise, body, effects string
	junit                        junitFlags

	held string // what a pass means
}

func (a *app) checkCommand() *cobra.Command {
	var c checkRun
	var all bool
	cmd := &cobra.Command{
		Use: "check [STATION] [-- COMMAND...]", Short: "Judge your exercise, or any worker, by crashing it",
		Args: stationAndCommand, ValidArgsFunction: a.completeStation,
		Example: "  lab check dead-letters\n  lab check once-only --lang python\n" +
			"  lab check --promise once --engine artemis -- java -jar service.jar",
	}
	part, chosenEngine, flags := partFlag(cmd), engineFlag(cmd), cmd.Flags()
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		c.part = *part
		if c.Engine, err = chosenEngine(); err != nil {
			return err
		}
		if all {
			return a.checkAll(cmd, c, args)
		}
		if err := a.planCheck(cmd, &c, args); err != nil {
			return err
		}
		return a.runCheck(cmd, &c)
	}
	answerFlags(cmd, &c.Answer)
	c.IdleTimeout = 20 * time.Second
	millisVar(flags, &c.IdleTimeout, "timeout", "how long a worker that is not in Go may go without finishing an order")
	flags.BoolVar(&all, "all", false, "check every exercise of the course, in --lang where it is offered")
	flags.BoolVar(&c.Solution, "solution", false, "check the worked answer instead")
	choiceVar(flags, &c.promise, "promise", "hold the command to this, instead of a station's promise",
		slices.Sorted(maps.Keys(crashtest.Promises))...)
	flags.StringVar(&c.body, "body", "",
		"with --promise: a `file` with the message to send, where "+crashtest.BodyPlaceholder+" stands for its ID")
	flags.StringVar(&c.effects, "effects", "",
		"with --promise: a shell `command` that prints a line, with the business ID, for each effect")
	c.junit.add(cmd)
	choiceVar(flags, &c.Only, "trial", "run only this kind of trial", crashtest.TrialNames()...)
	boundedVar(flags, &c.Seed, "seed", "repeat the orders of an earlier check; a new one is drawn unless given",
		0, math.MaxInt32)
	boundedVar(flags, &c.Point, "crash-at", "run only the crash at this point, showing its events", 1, mostOrders)
	return cmd
}

// planCheck refuses what contradicts itself, and fills in what the flags left open.
func (a *app) planCheck(cmd *cobra.Command, c *checkRun, args []string) (err error) {
	names, command := splitAtDash(cmd, args)
	c.Command.Args, c.Station = command, c.promise
	switch given := cmd.Flags().Changed; {
	case c.promise != "" && (len(names) > 0 || command == nil || given("part")):
		return usagef(
			"--promise takes the place of a station, and needs a command. Type `lab check --promise %s -- COMMAND`.", c.promise)
	case c.promise == "" && (given("body") || given("effects")):
		return usagef("--body and --effects are for a worker that is no exercise. Add --promise, and leave out the station.")
	case given("effects") && strings.TrimSpace(c.effects) == "":
		return usagef("--effects names no command. Give one that prints a line for each effect.")
	case c.Point > 0 && c.Only != "" && c.Only != crashtest.Crash:
		return usagef("--crash-at contradicts --trial %s: it picks a crash trial. Drop one of them.", c.Only)
	case c.promise == "":
		if err := a.chooseAnswer(cmd, &c.Answer, names, c.part); err != nil {
			return err
		}
	}
	needed, why := c.NeededEngine()
	if why != "" && cmd.Flags().Changed("engine") && c.Engine != needed.Name {
		return usagef("%s Leave out --engine.", why)
	}
	c.Engine = cmp.Or(needed.Name, c.Engine, driver.Default().Name)
	if c.Point > 0 {
		c.Only = crashtest.Crash
	}
	if c.Point > 0 || (c.Only != "" && c.Only != crashtest.Crash) {
		c.Watch = a.relay
	}
	if !cmd.Flags().Changed("seed") {
		c.Seed = newSeed()
	}
	return nil
}

func newSeed() int { return 1 + rand.IntN(999_999) }

func (a *app) runCheck(cmd *cobra.Command, c *checkRun) error {
	writeJUnit, err := c.junit.open("lab check")
	if err != nil {
		return err
	}
	outcomes, err := a.judge(cmd.Context(), c)
	cases := junitCases(c.Station, outcomes, err)
	if err == nil {
		err = a.reportCheck(cmd, c, outcomes)
	}
	return errors.Join(err, writeJUnit(cases))
}

func (a *app) judge(ctx context.Context, c *checkRun) (outcomes []crashtest.Outcome, err error) {
	if c.Binary, err = os.Executable(); err != nil {
		return nil, err
	}
	if c.promise != "" {
		return a.judgeByPromise(ctx, c)
	}
	if c.Solution && c.IsInGo() && a.answers.Training {
		return nil, usagef(
			"This build holds your code, not the worked answers. Run `lab check --solution` through the launcher.")
	}
	outcomes, c.held, err = a.workspace().Judge(ctx, &c.Answer, c.Options)
	return outcomes, err
}

func (a *app) judgeByPromise(ctx context.Context, c *checkRun) (outcomes []crashtest.Outcome, err error) {
	campaign := crashtest.Campaign{
		Program: c.Program, Promise: crashtest.Promises[c.promise], Effects: c.effects, Fresh: true,
	}
	if c.body != "" {
		if campaign.Body, err = readBodyTemplate(c.body); err != nil {
			return nil, err
		}
	}
	c.held = campaign.Promise.String()
	return campaign.Run(ctx, c.Options, a.say)
}

func readBodyTemplate(path string) ([]byte, error) {
	saved, err := proc.ReadAtMost(path, crashtest.LargestBody+1)
	if err != nil {
		return nil, usagef("The file after --body cannot be read (%w). Check its path.", err)
	}
	return crashtest.ParseBody(path, saved)
}
