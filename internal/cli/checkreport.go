package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"acklab/internal/crashtest"
	"acklab/internal/driver"
	"acklab/internal/event"
	"acklab/internal/platform/exit"
	"acklab/internal/platform/proc"
	"acklab/internal/teach/check"
	"acklab/internal/teach/record"
	"acklab/internal/teach/transcript"
	"acklab/internal/teach/worksheet"
	"acklab/internal/teach/workspace"
)

func (a *app) reportCheck(cmd *cobra.Command, c *checkRun, outcomes []crashtest.Outcome) error {
	var failures []crashtest.Outcome
	for _, outcome := range outcomes {
		trial := event.Trial{
			Name: outcome.Trial, Number: outcome.Point, Point: outcome.Where.Point, Order: outcome.Where.Order,
		}
		if outcome.Finding == nil {
			a.emit(event.Of(event.TrialPassed{Trial: trial}))
			continue
		}
		a.emit(event.Of(event.TrialFailed{Trial: trial, Problem: string(outcome.Finding.Problem)}))
		failures = append(failures, outcome)
	}
	a.emit(event.Of(event.Checked{
		Station: c.Station, Passed: len(outcomes) - len(failures), Failed: len(failures), Seed: c.Seed,
	}))
	if !c.Solution && c.Only == "" && c.promise == "" {
		a.keep(record.Entry{Check: &record.Check{
			Station: c.Station, Part: c.part, Language: c.recordedLanguage(cmd), Passed: len(outcomes) - len(failures),
			Failed: len(failures), Seed: c.Seed,
		}})
	}
	switch {
	case len(failures) > 0:
		a.explainFailure(cmd, c, failures[0])
		return exit.Silently(exit.Failure)
	case c.Only != "":
		a.say("That was only part of the check. Leave out --trial and --crash-at for the verdict.")
	default:
		a.narrate(worksheet.Wrap("The promise held in every trial. "+c.held, "", ""))
	}
	return nil
}

// recordedLanguage is "" for a command after --, which is a program apart from any in exercises/.
func (c *checkRun) recordedLanguage(cmd *cobra.Command) string {
	switch {
	case cmd.ArgsLenAtDash() >= 0:
		return ""
	case c.Exercise.IsXA():
		return workspace.Java // its only one
	default:
		return c.Language
	}
}

func (a *app) explainFailure(cmd *cobra.Command, c *checkRun, failure crashtest.Outcome) {
	finding := failure.Finding
	if failure.Trial == crashtest.Build {
		a.say("%s", finding.Text)
		return
	}
	a.narrate("\n" + worksheet.Wrap(event.Printable(finding.Text), "", "") + "\n")
	if finding.Timeline != "" {
		a.narrate(finding.Timeline + "\n")
	}
	if finding.Output != "" {
		a.narrate(
			"The worker's last output:\n  " + strings.ReplaceAll(event.Printable(finding.Output), "\n", "\n  ") + "\n\n")
	}
	a.say("To watch just that run: %s", repeatCommand(cmd, c, failure))
	if finding.Hint > 0 && c.Own == nil {
		a.say("If you are stuck: lab hint %s %d", c.Station, finding.Hint)
	}
}

// repeatCommand is the command line that runs the failed trial alone, with the same orders.
func repeatCommand(cmd *cobra.Command, c *checkRun, failure crashtest.Outcome) string {
	words := []string{"lab", "check"}
	if c.promise == "" {
		words = append(words, c.Station)
	}
	if c.part != check.MainPart {
		words = append(words, "--part", c.part)
	}
	if cmd.Flags().Changed("lang") && c.Language != workspace.Go && c.Language != "" {
		words = append(words, "--lang", c.Language)
	}
	for _, name := range []string{"course", "promise", "body", "effects", "start-timeout", "timeout"} {
		if flag := cmd.Flag(name); flag.Value.String() != flag.DefValue {
			words = append(words, "--"+name, flag.Value.String())
		}
	}
	if c.Solution {
		words = append(words, "--solution")
	}
	if needed, _ := c.NeededEngine(); c.Engine != cmp.Or(needed.Name, driver.Default().Name) {
		words = append(words, "--engine", c.Engine)
	}
	words = append(words, "--seed", strconv.Itoa(c.Seed))
	if failure.Trial == crashtest.Crash {
		words = append(words, "--crash-at", strconv.Itoa(failure.Point))
	} else {
		words = append(words, "--trial", failure.Trial)
	}
	if _, command := splitAtDash(cmd, cmd.Flags().Args()); command != nil {
		words = slices.Concat(words, []string{"--"}, command)
	}
	return proc.ShellJoin(words)
}

func junitCases(station string, outcomes []crashtest.Outcome, err error) []transcript.Case {
	if err != nil {
		return []transcript.Case{{Class: station, Name: "check", Error: err}}
	}
	var cases []transcript.Case
	for _, outcome := range outcomes {
		c := transcript.Case{Class: station, Name: outcome.Trial, Duration: outcome.Duration}
		if outcome.Trial == crashtest.Crash {
			c.Name = fmt.Sprint(c.Name, " ", outcome.Point, " ", outcome.Where.Point)
		}
		if f := outcome.Finding; f != nil {
			c.Failure = fmt.Errorf("%s: %s\n\n%s\n%s", f.Problem, f.Text, f.Timeline, event.Printable(f.Output))
		}
		cases = append(cases, c)
	}
	return cases
}
