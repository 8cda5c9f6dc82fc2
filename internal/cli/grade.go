package cli

import (
	"context"
	"errors"
	"math"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"acklab/internal/platform/exit"
	"acklab/internal/platform/outfile"
	"acklab/internal/teach/grade"
	"acklab/internal/teach/roster"
)

type gradeOptions struct {
	roster, column, csv, html string
	recheck, force            bool
	seed                      int
}

func (a *app) gradeCommand() *cobra.Command {
	var o gradeOptions
	cmd := &cobra.Command{
		Use: "grade FILE|FOLDER...", Short: "Grade a class's hand-ins", Args: takes(1, math.MaxInt),
		Example: "  lab grade submissions.zip\n  lab grade hand-ins --roster class.csv --csv marks.csv --html class.html",
		RunE: func(cmd *cobra.Command, paths []string) error {
			if !cmd.Flags().Changed("seed") {
				o.seed = newSeed()
			} else if !o.recheck {
				return usagef("--seed is for a recheck. Add --recheck, or leave it out.")
			}
			if err := o.check(paths); err != nil {
				return err
			}
			return a.grade(cmd.Context(), paths, o)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&o.roster, "roster", "", "a `file` with one student a line, or a learning platform's CSV export")
	flags.StringVar(&o.column, "column", "", "the `title` of the roster's column of IDs; found unless given")
	flags.StringVar(&o.csv, "csv", "", "write a gradebook to this `file`")
	flags.StringVar(&o.html, "html", "", "write a page of the class's predictions and progress to this `file`")
	flags.BoolVar(&o.recheck, "recheck", false, "judge the handed-in code again; this runs students' programs as you")
	boundedVar(flags, &o.seed, "seed", "with --recheck: the whole class's seed; a new one is drawn unless given",
		0, math.MaxInt32)
	forceFlag(cmd, &o.force)
	return cmd
}

func isSameFile(a, b string) bool {
	one, errA := os.Stat(a)
	other, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(one, other)
}

// check refuses before the work, which a recheck makes long.
func (o gradeOptions) check(paths []string) error {
	if o.column != "" && o.roster == "" {
		return usagef(columnNeedsRoster)
	}
	if o.csv != "" && filepath.Clean(o.csv) == filepath.Clean(o.html) {
		return usagef("--csv and --html name the same file. Give each its own.")
	}
	for _, path := range paths {
		if _, err := os.Stat(path); err != nil {
			return usagef("%s cannot be read (%w). Check its path.", path, errors.Unwrap(err))
		}
	}
	for _, out := range []outfile.Target{o.gradebook(), o.page()} {
		if out.Path == "" {
			continue
		}
		if isSameFile(out.Path, o.roster) {
			return usagef("%s is the roster, and would be overwritten. Name another file to write.", out.Path)
		}
		if err := out.Check(); err != nil {
			return err
		}
	}
	return nil
}

func (o gradeOptions) gradebook() outfile.Target {
	return outfile.Target{Path: o.csv, Mode: 0o600, IsEarlier: grade.IsCSV, Force: o.force}
}

func (o gradeOptions) page() outfile.Target {
	return outfile.Target{Path: o.html, Mode: 0o600, IsEarlier: grade.IsPage, Force: o.force}
}

func (a *app) grade(ctx context.Context, paths []string, o gradeOptions) error {
	c, err := a.course()
	if err != nil {
		return err
	}
	class, err := grade.Read(ctx, c, paths, func(path string) bool {
		return slices.ContainsFunc([]string{o.roster, o.csv, o.html}, func(own string) bool { return isSameFile(path, own) })
	})
	if err != nil {
		return err
	}
	a.sayNotes(class.Notes())
	if o.roster != "" {
		list, err := roster.Read(o.roster, o.column, class.IDs())
		if err != nil {
			return err
		}
		a.sayNotes(list.Notes)
		class.Match(list.Distinct())
	}
	if o.recheck {
		if err := a.recheck(ctx, class, paths, o.seed); err != nil {
			return err
		}
	}
	written := o.write(class) // First, so that `| head` does not cost the files.
	class.Emit(a.emit)
	for _, s := range class.Students {
		for _, note := range s.Notes {
			a.say("Note: %s: %s", s.Label(), note)
		}
	}
	return written
}

func (a *app) recheck(ctx context.Context, class *grade.Class, paths []string, seed int) (err error) {
	judge := grade.Judge{Seed: seed, Say: a.say}
	if judge.Binary, err = os.Executable(); err != nil {
		return err
	}
	a.say("Warning: --recheck runs the students' programs, with your rights and your files. " +
		"Use an account or a machine that holds nothing of value.")
	return class.Recheck(ctx, paths, judge)
}

func (o gradeOptions) write(class *grade.Class) (err error) {
	if len(class.Students) == 0 {
		return exit.Errorf(exit.Failure,
			"Nothing was graded. Give the files that `lab handin` wrote, or a folder or ZIP of them.")
	}
	if o.csv != "" {
		err = o.gradebook().Write(class.CSV())
	}
	if o.html != "" {
		page, pageErr := class.Page()
		if pageErr == nil {
			pageErr = o.page().Write(page)
		}
		err = errors.Join(err, pageErr)
	}
	return err
}
