package cli

import (
	"cmp"
	"context"
	"errors"

	"github.com/spf13/cobra"

	"acklab/internal/crashtest"
	"acklab/internal/driver"
	"acklab/internal/event"
	"acklab/internal/platform/exit"
	"acklab/internal/platform/jvm"
	"acklab/internal/teach/check"
	"acklab/internal/teach/course"
	"acklab/internal/teach/language"
	"acklab/internal/teach/training"
	"acklab/internal/teach/transcript"
	"acklab/internal/teach/workspace"
)

// checkAll judges each exercise of the course as `lab check STATION` would. What goes wrong with one stops no other.
func (a *app) checkAll(cmd *cobra.Command, asked checkRun, args []string) (err error) {
	if len(args) > 0 {
		return usagef("--all takes every station's exercise. Leave out %q, or --all.", args[0])
	}
	if err := refuseClashes(cmd, clash{
		"all", append([]string{"promise", "part", "trial", "skip", "crash-at", "html", "cure"}, serviceFlagNames...),
		"it judges each exercise whole",
	}); err != nil {
		return err
	}
	if err := a.planLease(&asked); err != nil {
		return err
	}
	c, err := a.course()
	if err != nil {
		return err
	}
	writeJUnit, err := asked.junit.open("lab check")
	if err != nil {
		return err
	}
	var cases []transcript.Case
	defer func() { err = errors.Join(err, writeJUnit(cases)) }()
	var counts event.Run
	asked.LanguageGiven = cmd.Flags().Changed("lang")
	for _, run := range runsOf(c, asked) {
		cases = append(cases, a.checkOneOfAll(cmd, &run, &counts)...)
		if err := cmd.Context().Err(); err != nil {
			return err
		}
	}
	a.emit(event.Of(counts))
	switch {
	case counts.Failed > 0:
		return exit.Silently(exit.Failure)
	case counts.Passed == 0:
		return usagef("No exercise was checked. Provide what any SKIP names, or use a course that has exercises.")
	default:
		return nil
	}
}

// runsOf takes the language that was asked for where a station offers it, and else the station's own.
func runsOf(c *course.Course, asked checkRun) (runs []checkRun) {
	for _, sheet := range c.Stations {
		if !sheet.HasCode() {
			continue
		}
		run := asked
		run.Station = sheet.Name
		if _, offered := sheet.Language(run.Language); !offered || !asked.LanguageGiven {
			run.Language, run.LanguageGiven = cmp.Or(sheet.Preferred.ID(), workspace.Go), false
		}
		runs = append(runs, run)
		if _, err := check.Find(sheet.Exercise, check.ReplayPart); err == nil && !sheet.IsOwn() &&
			run.Language == workspace.Go {
			run.part = check.ReplayPart
			runs = append(runs, run)
		}
	}
	return runs
}

func (a *app) checkOneOfAll(cmd *cobra.Command, c *checkRun, counts *event.Run) []transcript.Case {
	name := c.Station
	if c.part != check.MainPart {
		name += "." + c.part
	}
	skip := func(reason string) []transcript.Case {
		counts.Skipped++
		a.emit(event.Of(event.ExerciseSkipped{Station: c.Station, Part: c.part, Reason: reason}))
		return []transcript.Case{{Class: name, Name: "check", Skipped: reason}}
	}
	if reason := a.unmetNeed(cmd, c); reason != "" {
		return skip(reason)
	}
	station := c.Station
	err := a.planCheck(cmd, c, []string{station})
	c.Station = station
	if c.Exercise.IsXA() {
		c.Language = workspace.Java // its only one
	}
	var outcomes []crashtest.Outcome
	if err == nil {
		outcomes, err = a.judge(cmd.Context(), c)
	}
	_, lacksTool := errors.AsType[language.MissingTool](err)
	switch {
	case lacksTool || errors.Is(err, training.ErrNoGo) || errors.Is(err, workspace.ErrNoSolution):
		return skip(err.Error())
	case errors.Is(err, context.Canceled):
	case err != nil:
		counts.Failed++
		a.say("%s could not be checked. %v", name, err)
	case a.reportCheck(cmd, c, outcomes) != nil:
		counts.Failed++
	default:
		counts.Passed++
	}
	return junitCases(name, outcomes, err)
}

// unmetNeed says why a station's exercise cannot be judged here; "" if nothing is known against it.
func (a *app) unmetNeed(cmd *cobra.Command, c *checkRun) string {
	sheet, err := a.findStation(c.Station)
	if err != nil {
		return err.Error()
	}
	needed, why := c.NeededEngine()
	if why == "" {
		needed = transcript.EngineOf(sheet.Needs)
	}
	if needed.Name != "" && cmd.Flags().Changed("engine") && c.Engine != needed.Name {
		return "it needs " + needed.Title + ". Leave out --engine."
	}
	if used := driver.Named(cmp.Or(needed.Name, c.Engine)); used.NeedsJava {
		if _, err := jvm.Find(cmd.Context()); err != nil {
			return "it needs " + used.Title + ". " + err.Error()
		}
	}
	return transcript.MissingTools(cmd.Context(), sheet.Needs)
}
