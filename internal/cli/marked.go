package cli

import (
	"os"
	"slices"

	"acklab/internal/home"
	"acklab/internal/teach/progress"
	"acklab/internal/teach/record"
)

// replayVariable tells a command that a transcript runs it, so that its steps are nobody's.
const replayVariable = "LAB_REPLAYING"

func replayEnv(courseFolder string) []string {
	return []string{courseVariable + "=" + courseFolder, replayVariable + "=1"}
}

func (a *app) isMarkedAndUnrecorded() bool {
	if isRecording() || os.Getenv(replayVariable) != "" {
		return false
	}
	c, err := a.course()
	return err == nil && c.Marks != nil
}

// guardSteps refuses to erase the only sign of a marked course's steps. With no names, it is about every namespace.
func (a *app) guardSteps(h home.Home, namespaces ...string) error {
	if !a.isMarkedAndUnrecorded() {
		return nil
	}
	c, _ := a.course()
	known, _ := a.known(h) // Evidence that cannot be read holds no step, and must be removable.
	known.Runs = slices.DeleteFunc(known.Runs, func(run record.CommandRun) bool {
		return len(namespaces) > 0 && !slices.Contains(namespaces, run.Namespace)
	})
	for _, sheet := range c.Stations {
		if progress.Of(c, sheet, known).HasDoneAny() {
			return usagef("Nothing was removed: this course is marked, and no record holds your steps of %s. "+
				"Start one, which takes them in, and run this again: %s", sheet.Name, howToRecord)
		}
	}
	return nil
}

// courseEngine is "" if the course names none. The commands that need the course report its faults.
func (a *app) courseEngine() string {
	if a.workspace().CourseFolder() == "" {
		return ""
	}
	c, err := a.course()
	if err != nil {
		return ""
	}
	return c.Engine
}
