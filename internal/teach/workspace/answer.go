package workspace

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"acklab/internal/crashtest"
	"acklab/internal/driver"
	"acklab/internal/event"
	"acklab/internal/platform/exit"
	"acklab/internal/platform/proc"
	"acklab/internal/platform/supervisor"
	"acklab/internal/station/xa"
	"acklab/internal/teach/check"
	"acklab/internal/teach/course"
	"acklab/internal/teach/language"
	"acklab/internal/teach/transcript"
	"acklab/internal/teach/worksheet"
)

// The languages that the lab treats apart: a Go answer is built into it, and the xa exercise is one Java class.
const (
	Go   = language.Go
	Java = "java"
)

// ErrNoSolution is why a worked answer cannot be found.
var ErrNoSolution = errors.New("the students' ZIP has no worked answers")

// Answer is somebody's code for an exercise. Its Command is empty until Prepare, unless the user gave one.
type Answer struct {
	crashtest.Program
	Language      string // "" for a station whose worksheet gives the command
	LanguageGiven bool
	Preferred     string // the course's language, if the exercise is offered in it
	Solution      bool   // the worked answer, and not the student's

	Station  string
	Exercise check.Exercise
	Own      *worksheet.Sheet // the station, if it defines its own exercise

	isOffered bool // the station has the exercise in this language
}

// Choose makes it the answer to a part of a station's exercise.
func (a *Answer) Choose(sheet *worksheet.Sheet, part string) (err error) {
	a.Station = sheet.Name
	if part == check.MainPart { // Any other is only in Go.
		a.Preferred = sheet.Preferred.ID()
	}
	if !a.LanguageGiven && a.Preferred != "" && a.Command.Args == nil {
		a.Language = a.Preferred
	}
	switch {
	case sheet.IsDrill():
		return exit.Errorf(exit.Usage, "The exercise of %s is a drill, with no code. `lab drill verify` judges it.",
			sheet.Name)
	case sheet.Exercise == "":
		return exit.Errorf(exit.Usage, "%s has no exercise. Try `lab check dead-letters`.", sheet.Name)
	case !sheet.IsOwn():
		a.Exercise, err = check.Find(sheet.Exercise, part)
		if err == nil && a.Exercise.File == "" && a.Language == Go && len(sheet.Languages) > 0 {
			err = a.avoidGo(sheet)
		}
		_, a.isOffered = sheet.Language(a.Language)
		a.isOffered = a.isOffered || a.Exercise.IsXA()
		return err
	case part != check.MainPart:
		return exit.Errorf(exit.Usage, "%s has no second part. Leave out --part.", sheet.Name)
	}
	a.Exercise, a.Own = check.Own(sheet.Exercise, sheet.Own.Promise, sheet.Own.Trials), sheet
	if a.Language != Go {
		_, err = sheet.ChosenLanguage(a.Language)
		return err
	}
	// Go is only the flag's default here, since such an exercise has no Go version.
	a.Language = ""
	if len(sheet.Languages) > 0 && sheet.Own.Command == nil {
		a.Language = sheet.Languages[0].ID()
	}
	return nil
}

// avoidGo is for an exercise with no Go version, where Go may be only the flag's default.
func (a *Answer) avoidGo(sheet *worksheet.Sheet) (err error) {
	if a.LanguageGiven {
		_, err = sheet.ChosenLanguage(a.Language)
	}
	if a.Language = ""; a.Command.Args == nil {
		a.Language = sheet.Languages[0].ID()
	}
	return err
}

// Path is where the answer is under exercises/ or solutions/: a file if it is in Go, and else a folder.
func (a *Answer) Path() string {
	switch {
	case a.Own != nil && a.Own.Own.Command != nil:
		return a.Exercise.Name
	case a.Exercise.IsXA():
		return filepath.Join(Java, a.Exercise.Name)
	case a.Language == Go:
		return a.Exercise.File
	default:
		return filepath.Join(a.Language, a.Exercise.Name)
	}
}

// Promise is what the answer must keep, if it is to run as a worker of its own.
func (a *Answer) Promise() (crashtest.Promise, error) {
	promise, isWorker := a.Exercise.Keeps()
	if !isWorker && !a.Exercise.HasOwnTrials() {
		return promise, exit.Errorf(exit.Usage,
			"This exercise is no worker, and exists only in Go. Leave out --lang, or the command after --.")
	}
	return promise, nil
}

// NeededEngine is the one that the answer must have, with the reason; "" if any will do.
func (a *Answer) NeededEngine() (needed driver.Driver, why string) {
	chosen, _ := language.Find(a.Language)
	if a.Own != nil {
		needed = transcript.EngineOf(a.Own.Needs)
	}
	switch {
	case a.Exercise.IsXA():
		needed = driver.With(driver.XA)
		return needed, "Only " + needed.Title + " has XA."
	case needed.Name != "":
		return needed, "This exercise needs " + needed.Title + "."
	case chosen.SpeaksJMS && a.Exercise.SettingsFile == "":
		needed = driver.With(driver.JMS)
		return needed, "--lang " + a.Language + " speaks JMS, which only " + needed.Title + " does."
	default:
		return needed, ""
	}
}

// Prepare builds an answer that is a worker of its own, and sets the command that runs it, unless the user gave one.
// doing opens the sentence that says whose code it is.
func (w *Workspace) Prepare(ctx context.Context, a *Answer, doing string) error {
	if a.Command.Args != nil && a.Exercise.SettingsFile != "" {
		return exit.Errorf(exit.Usage, "This exercise is a setting, and no program. Leave out the command after --.")
	} else if a.Command.Args != nil {
		return nil
	}
	project, err := w.project(a, doing)
	if err != nil || a.Exercise.SettingsFile != "" {
		a.Command.Dir = project
		return err
	}
	var launch language.Launch
	if a.Own != nil && a.Own.Own.Command != nil {
		w.Say("The worksheet starts it there with: %s", event.Printable(proc.ShellJoin(a.Own.Own.Command)))
		launch, err = language.PrepareCommand(ctx, project, a.Own.Own.Command, w.Say)
	} else {
		chosen, _ := language.Find(a.Language)
		launch, err = chosen.Prepare(ctx, project, w.Say)
	}
	a.Command = supervisor.Command{Args: launch.Args, Dir: launch.Dir, Env: launch.Env}
	return err
}

// XAProject is the folder of an answer to the xa exercise.
func (w *Workspace) XAProject(a *Answer, doing string) (string, error) {
	if a.Command.Args != nil || (a.LanguageGiven && a.Language != Java) {
		return "", exit.Errorf(exit.Usage, "The xa exercise is one Java class, which runs inside lab's own worker. "+
			"Leave out --lang, or the command after --.")
	}
	a.Language = Java
	return w.project(a, doing)
}

// XAProgram builds the Java worker: with an answer's class, if project names its folder.
func (w *Workspace) XAProgram(ctx context.Context, project string) (supervisor.Command, error) {
	if w.XAWorker == nil {
		return supervisor.Command{}, exit.Errorf(exit.Usage,
			"This build holds your Go code, and no Java worker. Run this through the launcher, without --training.")
	}
	launch, err := language.PrepareEmbedded(ctx, w.XAWorker, xa.MainClass, project, w.Say)
	return supervisor.Command{Args: launch.Args, Env: launch.Env}, err
}

// GoExercises is the folder with the student's Go answers.
func (w *Workspace) GoExercises() (string, error) {
	return w.findWork(course.Exercises, check.AnswerFiles()...)
}

// project returns the answer's folder, and says whose code it is.
func (w *Workspace) project(a *Answer, doing string) (string, error) {
	folder, whose := course.Exercises, "your code"
	if a.Solution {
		folder, whose = course.Solutions, "the worked answer"
	}
	find := w.builtinProject
	if a.Own != nil {
		find = w.ownProject
	}
	project, err := find(a, folder)
	if err == nil {
		w.Say("%s %s: %s", doing, whose, project)
	}
	return project, err
}

func (w *Workspace) builtinProject(a *Answer, folder string) (string, error) {
	chosen, _ := language.Find(a.Language)
	root, err := w.findWork(folder, a.Path())
	if err != nil {
		root, err = w.findWork(folder, chosen.Name)
	}
	if err != nil && a.Solution {
		return "", exit.Errorf(exit.Usage, "There is no folder solutions/%s here: %w. "+
			"Run this in the lab's own repository.", chosen.Name, ErrNoSolution)
	} else if err != nil {
		return "", err
	}
	project := filepath.Join(root, a.Path())
	if _, err := os.Stat(project); err != nil && a.Solution && a.isOffered {
		return "", exit.Errorf(exit.Usage, "There is no folder %s: %w. Run this in the lab's own repository.",
			project, ErrNoSolution)
	} else if err != nil {
		return "", exit.Errorf(exit.Usage, "There is no %s version of this exercise at %s. "+
			"Choose another --lang, or give your own worker's command after --.", chosen.Title, project)
	}
	return project, nil
}

func (w *Workspace) ownProject(a *Answer, folder string) (string, error) {
	project := a.Path()
	root, err := w.findWork(folder, project)
	switch {
	case err == nil && isFolder(filepath.Join(root, project)):
		return filepath.Join(root, project), nil
	case a.Solution:
		return "", exit.Errorf(exit.Usage, "The course has no folder %s: %w. Leave out --solution.",
			filepath.Join(folder, project), ErrNoSolution)
	default:
		return "", exit.Errorf(exit.Usage, "There is no folder %s here. "+
			"Go to the folder that holds your exercises, and run this again.", filepath.Join(folder, project))
	}
}
