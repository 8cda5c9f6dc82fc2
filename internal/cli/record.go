package cli

import (
	"context"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"acklab/internal/event"
	"acklab/internal/home"
	"acklab/internal/teach/record"
)

const howToRecord = `lab record start --name "YOUR NAME"`

func (a *app) recordCommand() *cobra.Command {
	return group("record", "Keep your steps and answers in the lab home, to hand in", a.recordStartCommand(),
		a.recordReflectCommand(),
		inHome("show", "Show all that is kept", a.showRecord), a.recordForgetCommand())
}

func (a *app) recordForgetCommand() *cobra.Command {
	var yes bool
	cmd := inHome("forget", "Delete the record", func(ctx context.Context, h home.Home) error {
		existed := record.Exists(h)
		if existed && !yes {
			agreed, err := a.agrees(ctx, "Delete every step, answer and check result in "+h.Path(record.FileName)+"?")
			if err != nil {
				return err
			}
			if !agreed {
				return usagef("Nothing was deleted. Answer yes, or pass --yes.")
			}
		}
		return a.report(event.Of(event.Forgotten{Existed: existed}), record.Forget(h))
	})
	cmd.Flags().BoolVar(&yes, "yes", false, "do not ask")
	return cmd
}

func (a *app) recordStartCommand() *cobra.Command {
	var student record.Student
	cmd := inHome("start", "From now on, keep your steps, predictions, answers and check results",
		func(_ context.Context, h home.Home) error {
			old, err := a.startRecord(h, &student)
			if err != nil {
				return err
			}
			a.emit(event.Of(event.Recording{Name: student.Name, ID: student.ID}))
			if old != nil && (old.Name != student.Name || old.ID != student.ID) {
				a.say("Note: this goes on with the record of %s, under the new name and ID. "+
					"If that is somebody else's, set LAB_HOME to a folder of your own.", old.Name)
			}
			a.say("It stays in %s, and is sent nowhere. `lab record show` shows it, and `lab record forget` deletes it.", h)
			return nil
		})
	cmd.Example = `  lab record start --name "YOUR NAME" --id s1234`
	cmd.Flags().StringVar(&student.Name, "name", "", "your `name`, as your instructor knows it")
	cmd.Flags().StringVar(&student.ID, "id", "", "your student `ID` or login, as the class list has it")
	return cmd
}

// startRecord tidies the student's name, and returns whose record it was before, if anybody's.
func (a *app) startRecord(h home.Home, student *record.Student) (*record.Student, error) {
	student.Name, student.ID = strings.TrimSpace(student.Name), strings.TrimSpace(student.ID)
	if student.Name == "" || !record.IsName(student.Name) || !record.IsName(student.ID) {
		return nil, usagef("A record needs your name, on one line of up to 200 bytes. Type: %s", howToRecord)
	}
	known, err := a.known(h)
	if err != nil {
		return nil, err
	}
	if _, err := a.course(); err != nil {
		return nil, err
	}
	if folder := a.workspace().CourseFolder(); folder != "" {
		student.Course, _ = filepath.Abs(folder)
	}
	return known.Student, record.Start(h, *student, known.Runs)
}

func (a *app) showRecord(_ context.Context, h home.Home) error {
	r, err := record.Read(h)
	if err != nil {
		return err
	}
	if r.Student == nil {
		a.say("Nothing is kept about you. To begin: %s", howToRecord)
		return nil
	}
	a.emit(event.Of(event.Recording{Name: r.Student.Name, ID: r.Student.ID}))
	for _, run := range r.Runs {
		a.emit(event.Of(event.RecordedRun{
			Command: strings.Join(run.Words, " "), Namespace: run.Namespace, Events: len(run.Events), At: event.Moment(run.At),
		}))
	}
	for _, answer := range r.Answers {
		a.emit(event.Of(event.RecordedAnswer{
			Station: answer.Station, Kind: string(answer.Kind), Question: answer.Question, Text: answer.Text,
			At: event.Moment(answer.At),
		}))
	}
	for _, check := range r.Checks {
		a.emit(event.Of(event.Checked{Station: check.Station, Passed: check.Passed, Failed: check.Failed, Seed: check.Seed}))
	}
	a.say("The file has each command's events too, and your earlier drafts: %s", h.Path(record.FileName))
	if r.Damaged > 0 {
		a.say("Note: %d line(s) of it cannot be read, as after a kill in mid-write. The others count.", r.Damaged)
	}
	return nil
}

// keep adds to the record, if there is one. A failure only warns, since the command's own work is done.
func (a *app) keep(entry record.Entry) {
	h, err := home.Locate()
	if err == nil {
		err = record.Add(h, entry)
	}
	if err != nil {
		a.say("Warning: this was not recorded. %v", err)
	}
}

func isRecording() bool {
	h, err := home.Locate()
	return err == nil && record.Exists(h)
}
