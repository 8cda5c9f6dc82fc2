package cli

import (
	"errors"
	"io/fs"
	"os"

	"github.com/spf13/cobra"

	"acklab/internal/event"
	"acklab/internal/platform/proc"
	"acklab/internal/teach/course"
	"acklab/internal/teach/transcript"
)

func (a *app) courseCommand() *cobra.Command {
	return group("course", "Make, check and pack a course of your own",
		a.courseNewCommand(), a.courseCheckCommand(), a.coursePackCommand())
}

func (a *app) courseNewCommand() *cobra.Command {
	language := course.TemplateLanguages[0]
	cmd := &cobra.Command{
		Use: "new DIR", Short: "Write a small course that works, with one station to copy", Args: takes(1, 1),
		RunE: func(_ *cobra.Command, args []string) error {
			dir := args[0]
			if err := refuseUsedFolder(dir); err != nil {
				return err
			}
			if err := course.WriteTemplate(dir, language); err != nil {
				return usagef("The course cannot be written (%w). Name a new folder in one that you may write to.", err)
			}
			a.emit(event.Of(event.CourseCreated{Path: dir}))
			a.say("Edit parcels.md there, or copy it and list the copy in course.toml. Then: %s",
				proc.ShellJoin([]string{"lab", "course", "check", dir}))
			return nil
		},
	}
	choiceVar(cmd.Flags(), &language, "lang", "the language of its exercise", course.TemplateLanguages...)
	return cmd
}

func refuseUsedFolder(dir string) error {
	if entries, err := os.ReadDir(dir); dir == "" || len(entries) > 0 || (err != nil && !errors.Is(err, fs.ErrNotExist)) {
		return usagef("%q is not an empty folder, and was left as it is. Name a new one.", dir)
	}
	return nil
}

func inspectCourse(dir string) (*course.Course, error) {
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return nil, usagef("%q is not a folder. Name the one that holds course.toml, or make one with `lab course new`.", dir)
	}
	return course.Inspect(dir)
}

func (a *app) courseCheckCommand() *cobra.Command {
	o := runOptions{repeat: 1}
	cmd := &cobra.Command{
		Use: "check DIR", Short: "List every fault in a course's files, then replay its stations", Args: takes(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			c, err := inspectCourse(args[0])
			if err != nil {
				return err
			}
			sources := transcript.Stations(c, c.Stations...)
			if !transcript.AnyRunnable(sources) {
				return usagef("No station has a command to replay, so nothing was checked. " +
					"Put `$ lab ...` lines in a fenced block marked console.")
			}
			o.course = c
			a.workspace().Use(c)
			return a.replay(cmd.Context(), sources, o)
		},
	}
	o.engine, o.timeout = engineFlag(cmd), commandTimeout
	o.junit.add(cmd)
	return cmd
}
