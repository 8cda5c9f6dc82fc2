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
	"acklab/internal/crashtest/report"
	"acklab/internal/driver"
	"acklab/internal/platform/outfile"
	"acklab/internal/station/production"
	"acklab/internal/teach/workspace"
)

// checkRun is one run of the command.
type checkRun struct {
	crashtest.Options
	workspace.Answer // With --promise it has only a command, and the promise's name as its station.
	part, promise    string
	service          serviceFlags
	junit            junitFlags
	page             string
	managementURL    string
	cure             production.Cure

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
	part, chosenEngine, flags := partFlag(cmd), engineFlagOf(cmd, driver.AllNames()), cmd.Flags()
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
	choiceVar(flags, &c.cure, "cure", "in production, check the station's own worker instead, with one flaw mended",
		production.Cures...)
	c.HangLimit = crashtest.DefaultHangLimit
	millisVar(flags, &c.HangLimit, "hang-limit", "how long a worker may wait for a call that is never answered")
	c.service.add(flags)
	flags.StringVar(&c.managementURL, "management-url", "",
		"`URL` of the HTTP API of the RabbitMQ after --broker, if it is not on port 15672")
	c.junit.add(cmd)
	flags.StringVar(&c.page, "html", "", "write one page with every trial to this `file`")
	names := crashtest.TrialNames()
	choicesVar(flags, &c.Only, "trial", "run only this trial; may be repeated: "+strings.Join(names, ", "), names...)
	choicesVar(flags, &c.Skip, "skip", "leave this trial out; may be repeated", names[1:]...)
	boundedVar(flags, &c.Seed, "seed", "repeat the orders of an earlier check; a new one is drawn unless given",
		0, math.MaxInt32)
	boundedVar(flags, &c.Point, "crash-at", "run only the crash at this point, showing its events", 1, mostOrders)
	return cmd
}

// planCheck refuses what contradicts itself, and fills in what the flags left open.
func (a *app) planCheck(cmd *cobra.Command, c *checkRun, args []string) (err error) {
	names, command := splitAtDash(cmd, args)
	c.Command.Args, c.Station = command, c.promise
	onlyCrashes := slices.Equal(c.Only, []string{crashtest.Crash})
	switch given := cmd.Flags().Changed; {
	case c.promise != "" && (len(names) > 0 || command == nil || given("part")):
		return usagef(
			"--promise takes the place of a station, and needs a command. Type `lab check --promise %s -- COMMAND`.", c.promise)
	case c.promise == "" && slices.ContainsFunc(serviceFlagNames, given):
		return usagef("--%s is for a worker that is no exercise. Add --promise, and leave out the station.",
			serviceFlagNames[slices.IndexFunc(serviceFlagNames, given)])
	case c.HangLimit < 100*time.Millisecond:
		return usagef("--hang-limit needs at least 100 ms. Write a time such as 10s.")
	case c.Point > 0 && len(c.Only) > 0 && !onlyCrashes:
		return usagef("--crash-at contradicts --trial %s: it picks a crash trial. Drop one of them.",
			strings.Join(c.Only, " and "))
	case slices.ContainsFunc(c.Only, func(name string) bool { return slices.Contains(c.Skip, name) }):
		return usagef("--skip leaves out a trial that --trial asks for. Drop one of them.")
	case c.promise == "":
		if err := a.chooseAnswer(cmd, &c.Answer, names, c.part); err != nil {
			return err
		}
	}
	if err := c.planSample(cmd.Flags().Changed); err != nil {
		return err
	}
	needed, why := c.NeededEngine()
	if why != "" && cmd.Flags().Changed("engine") && c.Engine != needed.Name {
		return usagef("%s Leave out --engine.", why)
	}
	c.Engine = cmp.Or(needed.Name, c.Engine, driver.Default().Name)
	if err := a.planLease(c); err != nil {
		return err
	}
	if c.Point > 0 {
		c.Only = []string{crashtest.Crash}
	}
	if c.Point > 0 || (len(c.Only) == 1 && !onlyCrashes && c.Only[0] != crashtest.Storm) {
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
	page := outfile.Target{Path: c.page, Mode: 0o644, IsEarlier: outfile.Marked(report.Marker), Force: c.junit.force}
	if c.page != "" {
		if err := page.Check(); err != nil {
			return err
		}
	}
	outcomes, err := a.judge(cmd.Context(), c)
	cases := junitCases(c.Station, outcomes, err)
	if err == nil && c.page != "" {
		err = writeCheckPage(page, cmd, c, outcomes)
	}
	if len(cases) > 0 && cases[0].Error == nil {
		err = errors.Join(a.reportCheck(cmd, c, outcomes), err)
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
	campaign, err := c.service.campaign(driver.Named(c.Engine))
	if err != nil {
		return nil, err
	}
	campaign.Program, campaign.Promise = c.Program, crashtest.Promises[c.promise]
	campaign.Promise.Announces = campaign.Output != ""
	c.held = campaign.Promise.String()
	if c.service.log == "" {
		return campaign.Run(ctx, c.Options, a.say)
	}
	log, err := openWorkerLog(c.service.log, c.junit.force)
	if err != nil {
		return nil, err
	}
	defer log.Discard()
	campaign.Log = log
	outcomes, err = campaign.Run(ctx, c.Options, a.say)
	return outcomes, errors.Join(err, log.Commit())
}
