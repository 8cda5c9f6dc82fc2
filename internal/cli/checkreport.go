package cli

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"acklab/internal/crashtest"
	"acklab/internal/crashtest/report"
	"acklab/internal/driver"
	"acklab/internal/event"
	"acklab/internal/platform/exit"
	"acklab/internal/platform/outfile"
	"acklab/internal/platform/proc"
	"acklab/internal/remote"
	"acklab/internal/teach/check"
	"acklab/internal/teach/record"
	"acklab/internal/teach/transcript"
	"acklab/internal/teach/worksheet"
	"acklab/internal/teach/workspace"
)

func (a *app) reportCheck(cmd *cobra.Command, c *checkRun, outcomes []crashtest.Outcome) error {
	var failures []crashtest.Outcome
	checked := event.Checked{Station: c.Station, Seed: c.Seed}
	for _, outcome := range outcomes {
		trial := event.Trial{
			Name: outcome.Trial, Number: outcome.Point, Point: outcome.Where.Point, Order: outcome.Where.Order,
			Step: outcome.Step,
		}
		switch {
		case outcome.Finding != nil:
			a.emit(event.Of(event.TrialFailed{Trial: trial, Problem: string(outcome.Finding.Problem)}))
			failures = append(failures, outcome)
			checked.Failed++
		case outcome.Skipped != "":
			a.emit(event.Of(event.TrialSkipped{Trial: trial, Reason: outcome.Skipped}))
			checked.Skipped++
		default:
			a.emit(event.Of(event.TrialPassed{Trial: trial}))
			checked.Passed++
		}
	}
	a.emit(event.Of(checked))
	if !c.Solution && !c.IsPartial() && c.promise == "" && c.cure == "" {
		a.keep(record.Entry{Check: &record.Check{
			Station: c.Station, Part: c.part, Language: c.recordedLanguage(cmd), Passed: checked.Passed,
			Failed: checked.Failed, Seed: c.Seed, Failure: recordedFailure(cmd, c, failures),
		}})
	}
	if len(failures) == 0 {
		a.narrate(worksheet.Wrap(c.closing(outcomes), "", ""))
		return nil
	}
	if c.promise == "" { // A student mends one thing at a time.
		failures = failures[:1]
	}
	for _, failure := range failures {
		a.explainFailure(cmd, c, failure)
	}
	return exit.Silently(exit.Failure)
}

// recordedFailure goes on the student's feedback page, so its command names no folder of this machine.
func recordedFailure(cmd *cobra.Command, c *checkRun, failures []crashtest.Outcome) *record.Failure {
	if len(failures) == 0 {
		return nil
	}
	first := failures[0]
	failure := &record.Failure{Text: fmt.Sprintf("%.4000s", first.Finding.Text), Timeline: first.Finding.Timeline}
	failure.Repeat = "lab check " + c.Station
	if first.Trial != crashtest.Build && cmd.ArgsLenAtDash() < 0 {
		failure.Repeat = repeatCommand(cmd, c, first, "course")
	}
	return failure
}

// closing words a check in which nothing failed.
func (c *checkRun) closing(outcomes []crashtest.Outcome) string {
	if len(c.Only) > 0 {
		return "That was only part of the check. Leave out --trial and --crash-at for the verdict."
	}
	if c.promise == "" { // The clean trial's caveats name flags that a station does not take.
		outcomes = outcomes[1:]
	}
	open := crashtest.NotRuledOut(outcomes)
	if len(open) == 0 {
		return "The promise held in every trial. " + c.held
	}
	return "The promise held in every trial that ran. " + c.held + " Not ruled out: " + strings.Join(open, "; ") + "."
}

func writeCheckPage(page outfile.Target, cmd *cobra.Command, c *checkRun, outcomes []crashtest.Outcome) error {
	content, err := report.Page(report.Check{
		Name: c.Station, Engine: driver.Named(c.Engine).Title, Seed: c.Seed, Partial: len(c.Only) > 0, Held: c.held,
		Outcomes: outcomes,
		Repeat:   func(failure crashtest.Outcome) string { return repeatCommand(cmd, c, failure) },
	})
	if err != nil {
		return err
	}
	return page.Write(content)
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
	if title, printed := finding.Printed(); printed != "" {
		a.narrate(title + ":\n  " + strings.ReplaceAll(printed, "\n", "\n  ") + "\n\n")
	}
	a.say("To watch just that run: %s", repeatCommand(cmd, c, failure))
	if finding.Hint > 0 && c.Own == nil {
		a.say("If you are stuck: lab hint %s %d", c.Station, finding.Hint)
	}
}

var repeatedFlags = []string{
	"course", "promise", "cure", "start-timeout", "timeout", "hang-limit", "broker", "management-url", "ca-file",
}

// repeatCommand is the command line that runs the failed trial alone, with the same orders.
func repeatCommand(cmd *cobra.Command, c *checkRun, failure crashtest.Outcome, withoutFlags ...string) string {
	words := []string{"lab", "check"}
	if c.promise == "" {
		words = append(words, c.Station)
	}
	if c.part != check.MainPart {
		words = append(words, "--part", c.part)
	}
	if c.LanguageGiven && c.Language != cmp.Or(c.Preferred, workspace.Go) && c.Language != "" {
		words = append(words, "--lang", c.Language)
	}
	for _, name := range slices.Concat(repeatedFlags, serviceFlagNames) {
		flag := cmd.Flag(name)
		if repeated, isList := flag.Value.(pflag.SliceValue); isList {
			for _, value := range repeated.GetSlice() {
				words = append(words, "--"+name, value)
			}
		} else if flag.Changed && name != "log" && !slices.Contains(withoutFlags, name) {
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
	if failure.Trial == crashtest.Crash && failure.Point > 0 {
		words = append(words, "--crash-at", strconv.Itoa(failure.Point))
	} else {
		words = append(words, "--trial", failure.Trial)
	}
	if _, command := splitAtDash(cmd, cmd.Flags().Args()); command != nil {
		words = slices.Concat(words, []string{"--"}, command)
	}
	for i, word := range words { // It goes into logs and reports.
		words[i] = secretValue.ReplaceAllString(remote.HidePasswords(word), "$1***")
	}
	return proc.ShellJoin(words)
}

// secretValue leaves a {LAB_...} as it is.
var secretValue = regexp.MustCompile(`(?i)((?:passw(?:or)?d|secret|token|api_?key)\w*=)[^\s&;{]+`)

func junitCases(station string, outcomes []crashtest.Outcome, err error) []transcript.Case {
	if err != nil {
		return []transcript.Case{{Class: station, Name: "check", Error: err}}
	}
	var cases []transcript.Case
	for _, outcome := range outcomes {
		c := transcript.Case{Class: station, Name: outcome.Title(), Duration: outcome.Duration, Skipped: outcome.Skipped}
		if f := outcome.Finding; f != nil {
			_, printed := f.Printed()
			c.Failure = fmt.Errorf("%s: %s\n\n%s\n%s", f.Problem, f.Text, f.Timeline, printed)
		}
		cases = append(cases, c)
	}
	return cases
}
