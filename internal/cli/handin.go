package cli

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"acklab/internal/event"
	"acklab/internal/home"
	"acklab/internal/platform/outfile"
	"acklab/internal/teach/handin"
)

func (a *app) handInCommand() *cobra.Command {
	var out string
	var force bool
	cmd := inHome("handin", "Write the file to hand in: your record, evidence and exercises",
		func(_ context.Context, h home.Home) error {
			source, err := a.handInSource(h)
			if err != nil {
				return err
			}
			file, err := handin.Make(source)
			if err != nil {
				return err
			}
			path := cmp.Or(out, file.Name)
			if info, err := os.Stat(path); (err == nil && info.IsDir()) || os.IsPathSeparator(path[len(path)-1]) {
				path = filepath.Join(path, file.Name)
			}
			target := outfile.Target{Path: path, Mode: 0o600, IsEarlier: file.Supersedes, Force: force}
			if err := target.Write(file.Content); err != nil {
				return err
			}
			a.emit(event.Of(event.HandIn{Path: path}))
			if source.Exercises == "" {
				a.say(
					"Note: it holds no code, as there is no exercises folder here. To hand that in too, run this in the lab root.")
			}
			if len(file.LeftOut) > 0 {
				a.say("Note: these are too large, and were left out: %s", strings.Join(file.LeftOut, ", "))
			}
			if file.Thinned > 0 {
				a.say("Note: your record is long, so %d command(s) that count for no step were left out.", file.Thinned)
			}
			return nil
		})
	cmd.Flags().StringVar(&out, "out", "", "the `file` to write, instead of one named after you in this folder")
	forceFlag(cmd, &force)
	return cmd
}

func (a *app) handInSource(h home.Home) (s handin.Source, err error) {
	s.Home = h
	if s.Prefix, err = a.ownPrefix(); err != nil {
		return s, err
	}
	if exercises, err := a.workspace().FindExercises(); err == nil {
		s.Exercises = exercises
	}
	s.Course, err = a.course()
	return s, err
}
