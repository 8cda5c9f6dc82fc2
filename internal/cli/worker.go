package cli

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"acklab/internal/crashtest"
	"acklab/internal/driver"
	"acklab/internal/event"
	"acklab/internal/host/supervisor"
	"acklab/internal/teach/check"
	"acklab/internal/teach/course"
	"acklab/internal/teach/language"
	"acklab/internal/teach/transcript"
	"acklab/internal/teach/worksheet"
)

const (
	goLanguage   = "go"
	javaLanguage = "java"
)

// workerFlags choose whose program runs, for check and exercise alike.
type workerFlags struct {
	language string
	solution bool
	own      *worksheet.Sheet // the station, if it defines its own exercise
	crashtest.Worker
}

func (f *workerFlags) add(cmd *cobra.Command) {
	f.language, f.StartTimeout = goLanguage, 45*time.Second
	choiceVar(cmd.Flags(), &f.language, "lang", "the language of your code in exercises/", append([]string{goLanguage}, language.Names()...)...)
	millisVar(cmd.Flags(), &f.StartTimeout, "start-timeout", "how long a worker that is not in Go may take to start and subscribe")
}

// stationAndCommand accepts at most a station before --, and a command after it.
func stationAndCommand(cmd *cobra.Command, args []string) error {
	dash := cmd.ArgsLenAtDash()
	switch {
	case dash == len(args):
		return usagef("No command follows --. Give the one that starts your worker, as in `%s dead-letters -- python3 worker.py`.", cmd.CommandPath())
	case dash > 1 || (dash < 0 && len(args) > 1):
		return usagef("%q was not expected here. Put -- before your worker's command, or see `%s --help`.", args[1], cmd.CommandPath())
	case dash >= 0 && (cmd.Flags().Changed("lang") || cmd.Flags().Changed("solution")):
		return usagef("--lang and --solution pick code from the lab's folders, so they contradict a command after --. Drop one or the other.")
	}
	return nil
}

func splitAtDash(cmd *cobra.Command, args []string) (station, command []string) {
	if dash := cmd.ArgsLenAtDash(); dash >= 0 {
		return args[:dash], args[dash:]
	}
	return args, nil
}

// findExercise returns the exercise of the station that the arguments name.
func (a *app) findExercise(cmd *cobra.Command, f *workerFlags, names []string, part string) (station string, exercise check.Exercise, err error) {
	if len(names) == 0 {
		return "", exercise, usagef("An argument is missing. Type `%s STATION`.", cmd.CommandPath())
	}
	if os.Getenv(check.QuietVariable) != "" && cmd.Name() == "exercise" { // A check names the exercise itself, whatever the course.
		exercise, err = check.Find(names[0], part)
		return names[0], exercise, err
	}
	sheet, err := a.findStation(names[0])
	if err != nil {
		return "", exercise, err
	}
	if sheet.Exercise == "" {
		return "", exercise, usagef("%s has no exercise. Try `lab check dead-letters`.", sheet.Name)
	}
	if sheet.IsOwn() && part != check.MainPart {
		return "", exercise, usagef("%s has no second part. Leave out --part.", sheet.Name)
	} else if sheet.IsOwn() {
		return sheet.Name, check.Own(sheet.Exercise, sheet.Own.Promise), f.adopt(sheet)
	}
	exercise, err = check.Find(sheet.Exercise, part)
	return sheet.Name, exercise, err
}

func promiseOf(exercise check.Exercise) (crashtest.Promise, error) {
	promise, isWorker := exercise.Keeps()
	if !isWorker {
		return promise, usagef("This exercise is no worker, and exists only in Go. Leave out --lang, or the command after --.")
	}
	return promise, nil
}

// neededEngine is the one that the worker must have, with the reason; "" if any will do.
func (f *workerFlags) neededEngine(exercise check.Exercise) (needed driver.Driver, why string) {
	chosen, _ := language.Find(f.language)
	if f.own != nil {
		needed = transcript.EngineOf(f.own.Needs)
	}
	switch {
	case exercise.IsXA():
		needed = driver.With(driver.XA)
		return needed, "Only " + needed.Title + " has XA."
	case needed.Name != "":
		return needed, "This exercise needs " + needed.Title + "."
	case chosen.SpeaksJMS:
		needed = driver.With(driver.JMS)
		return needed, "--lang " + f.language + " speaks JMS, which only " + needed.Title + " does."
	default:
		return needed, ""
	}
}

func (f *workerFlags) folder() (name, whose string) {
	if f.solution {
		return course.Solutions, "the worked answer"
	}
	return course.Exercises, "your code"
}

// prepareProject builds an exercise in a language other than Go, and sets the command that runs it.
func (a *app) prepareProject(ctx context.Context, f *workerFlags, exercise check.Exercise, doing string) error {
	if f.own != nil {
		return a.prepareOwn(ctx, f, doing)
	}
	project, err := a.findProject(f, exercise, doing)
	if err != nil {
		return err
	}
	chosen, _ := language.Find(f.language)
	launch, err := chosen.Prepare(ctx, project, a.say)
	f.Command = supervisor.Command{Args: launch.Args, Dir: launch.Dir, Env: launch.Env}
	return err
}

// findProject returns the folder of that exercise, and says whose code it is.
func (a *app) findProject(f *workerFlags, exercise check.Exercise, doing string) (string, error) {
	chosen, _ := language.Find(f.language)
	folder, whose := f.folder()
	root, err := a.findWork(folder, filepath.Join(chosen.Name, exercise.Name))
	if err != nil {
		root, err = a.findWork(folder, chosen.Name)
	}
	if err != nil && f.solution {
		return "", usagef("There is no folder solutions/%s here: the students' ZIP has none. Run this in the lab's own repository.", chosen.Name)
	} else if err != nil {
		return "", err
	}
	project := chosen.Project(root, exercise.Name)
	if _, err := os.Stat(project); err != nil {
		return "", usagef("There is no %s version of this exercise at %s. Choose another --lang, or give your own worker's command after --.", chosen.Title, project)
	}
	a.say("%s %s: %s", doing, whose, project)
	return project, nil
}

// printable shows a worker's output as text, whatever it holds.
type printable struct{ *streams }

func (p printable) Write(output []byte) (int, error) {
	p.narrate(event.Printable(strings.ReplaceAll(event.Uncolour(string(output)), "\r\n", "\n")))
	return len(output), nil
}
