package cli

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"acklab/internal/event"
	"acklab/internal/host/home"
	"acklab/internal/platform/outfile"
	"acklab/internal/teach/handin"
)

func (a *app) handInCommand() *cobra.Command {
	var out string
	cmd := inHome("handin", "Write the file to hand in: your record, evidence and exercises", func(_ context.Context, h home.Home) error {
		source, err := a.handInSource(h)
		if err != nil {
			return err
		}
		file, err := handin.Make(source)
		if err != nil {
			return err
		}
		path := cmp.Or(out, file.Name)
		if info, err := os.Stat(path); err == nil && info.IsDir() {
			path = filepath.Join(path, file.Name)
		}
		if !handin.MayReplace(path) {
			return usagef("%s is there already, and is no hand-in. Give --out another name.", path)
		}
		if err := outfile.Replace(path, file.Content, 0o600); err != nil {
			return usagef("The hand-in cannot be written (%w). Give --out a file in a folder that you may write to.", err)
		}
		a.emit(event.Of(event.HandIn{Path: path}))
		if source.Exercises == "" {
			a.say("Note: it holds no code, as there is no exercises folder here. To hand that in too, run this in the lab root.")
		}
		if len(file.LeftOut) > 0 {
			a.say("Note: these are too large, and were left out: %s", strings.Join(file.LeftOut, ", "))
		}
		return nil
	})
	cmd.Flags().StringVar(&out, "out", "", "the `file` to write, instead of one named after you in this folder")
	return cmd
}

func (a *app) handInSource(h home.Home) (s handin.Source, err error) {
	s.Home = h
	if s.Prefix, err = a.ownPrefix(); err != nil {
		return s, err
	}
	if exercises, err := a.findExercises(); err == nil {
		s.Exercises = exercises
	}
	s.Course, err = a.stations()
	return s, err
}
