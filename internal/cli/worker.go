package cli

import (
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"acklab/internal/event"
	"acklab/internal/teach/check"
	"acklab/internal/teach/language"
	"acklab/internal/teach/workspace"
)

// answerFlags choose whose program runs, for check and exercise alike.
func answerFlags(cmd *cobra.Command, answer *workspace.Answer) {
	answer.Language, answer.StartTimeout = workspace.Go, 45*time.Second
	choiceVar(cmd.Flags(), &answer.Language, "lang", "the language of your code in exercises/, if not the course's",
		language.WithGo()...)
	millisVar(cmd.Flags(), &answer.StartTimeout, "start-timeout",
		"how long a worker that is not in Go may take to start and subscribe")
}

// stationAndCommand accepts at most a station before --, and a command after it.
func stationAndCommand(cmd *cobra.Command, args []string) error {
	dash := cmd.ArgsLenAtDash()
	switch {
	case dash == len(args):
		return usagef("No command follows --. "+
			"Give the one that starts your worker, as in `%s dead-letters -- python3 worker.py`.", cmd.CommandPath())
	case dash > 1 || (dash < 0 && len(args) > 1):
		return usagef("%q was not expected here. Put -- before your worker's command, or see `%s --help`.",
			args[1], cmd.CommandPath())
	case dash >= 0 && (cmd.Flags().Changed("lang") || cmd.Flags().Changed("solution")):
		return usagef("--lang and --solution pick code from the lab's folders, so they contradict a command after --. " +
			"Drop one or the other.")
	}
	return nil
}

func splitAtDash(cmd *cobra.Command, args []string) (station, command []string) {
	if dash := cmd.ArgsLenAtDash(); dash >= 0 {
		return args[:dash], args[dash:]
	}
	return args, nil
}

// chooseAnswer completes the answer with the station that the arguments name.
func (a *app) chooseAnswer(cmd *cobra.Command, answer *workspace.Answer, names []string, part string) (err error) {
	if len(names) == 0 {
		return usagef("An argument is missing. Type `%s STATION`.", cmd.CommandPath())
	}
	answer.LanguageGiven = cmd.Flags().Changed("lang")
	// A check names the exercise itself, whatever the course.
	if os.Getenv(check.QuietVariable) != "" && cmd.Name() == "exercise" {
		answer.Exercise, err = check.Find(names[0], part)
		return err
	}
	sheet, err := a.findStation(names[0])
	if err != nil {
		return err
	}
	return answer.Choose(sheet, part)
}

// printable shows a worker's output as text, whatever it holds.
type printable struct{ *streams }

func (p printable) Write(output []byte) (int, error) {
	p.narrate(event.Printable(strings.ReplaceAll(event.Uncolour(string(output)), "\r\n", "\n")))
	return len(output), nil
}
