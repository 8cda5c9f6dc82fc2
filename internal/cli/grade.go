package cli

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"math"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"acklab/internal/platform/exit"
	"acklab/internal/platform/outfile"
	"acklab/internal/platform/proc"
	"acklab/internal/teach/grade"
	"acklab/internal/teach/roster"
)

type gradeOptions struct {
	roster, column, csv, html string
	gradebook, into, feedback string
	recheck, force            bool
	seed                      int
}

func (a *app) gradeCommand() *cobra.Command {
	var o gradeOptions
	cmd := &cobra.Command{
		Use: "grade FILE|FOLDER...", Short: "Grade a class's hand-ins", Args: takes(1, math.MaxInt),
		Example: "  lab grade submissions.zip\n  lab grade hand-ins --roster class.csv --csv marks.csv --html class.html\n" +
			"  lab grade hand-ins --gradebook export.csv --into \"Lab 1\" --csv upload.csv --feedback feedback",
		RunE: func(cmd *cobra.Command, paths []string) error {
			if !cmd.Flags().Changed("seed") {
				o.seed = newSeed()
			} else if !o.recheck {
				return usagef("--seed is for a recheck. Add --recheck, or leave it out.")
			}
			if err := o.check(paths); err != nil {
				return err
			}
			o.roster = cmp.Or(o.gradebook, o.roster)
			return a.grade(cmd.Context(), paths, o)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&o.roster, "roster", "", "a `file` with one student a line, or a learning platform's CSV export")
	flags.StringVar(&o.column, "column", "", "the `title` of the roster's column of IDs; found unless given")
	flags.StringVar(&o.csv, "csv", "", "write the class's marks, or the filled --gradebook, to this `file`")
	flags.StringVar(&o.gradebook, "gradebook", "", "a learning platform's CSV export: the roster, and the `file` to fill")
	flags.StringVar(&o.into, "into", "", "the `title` of the gradebook's column that takes the marks")
	flags.StringVar(&o.feedback, "feedback", "", "write a page for each student into this `folder`")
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
	switch {
	case o.gradebook != "" && o.roster != "":
		return usagef("The gradebook is the roster too. Leave out --roster.")
	case (o.gradebook != "" || o.into != "") && (o.gradebook == "" || o.into == "" || o.csv == ""):
		return usagef("Filling a gradebook takes three flags. Give --gradebook FILE --into COLUMN --csv OUT.")
	case o.column != "" && o.roster+o.gradebook == "":
		return usagef(columnNeedsRoster)
	case o.csv != "" && filepath.Clean(o.csv) == filepath.Clean(o.html):
		return usagef("--csv and --html name the same file. Give each its own.")
	}
	for _, path := range paths {
		if _, err := os.Stat(path); err != nil {
			return usagef("%s cannot be read (%w). Check its path.", path, errors.Unwrap(err))
		}
	}
	for _, out := range []outfile.Target{o.table(), o.page()} {
		if out.Path == "" {
			continue
		}
		if isSameFile(out.Path, cmp.Or(o.gradebook, o.roster)) {
			return usagef("%s is the roster, and would be overwritten. Name another file to write.", out.Path)
		}
		if err := out.Check(); err != nil {
			return err
		}
	}
	if o.feedback != "" {
		return o.pages().CheckFolder()
	}
	return nil
}

func (o gradeOptions) table() outfile.Target {
	table := outfile.Target{Path: o.csv, Mode: 0o600, IsEarlier: grade.IsCSV, Force: o.force}
	if o.gradebook != "" { // The marks will tell, but a recheck is too long to be refused afterwards.
		table.IsEarlier = func(string) bool { return !o.recheck }
	}
	return table
}

func (o gradeOptions) pages() outfile.Target {
	return outfile.Target{Path: o.feedback, Mode: 0o600, IsEarlier: grade.IsFeedback, Force: o.force}
}

// isOwn tells the instructor's files from the hand-ins that they may lie among.
func (o gradeOptions) isOwn(path string) bool {
	isPath := func(own string) bool { return isSameFile(path, own) }
	return slices.ContainsFunc([]string{o.roster, o.csv, o.html}, isPath) || grade.IsFeedback(path)
}

func (o gradeOptions) page() outfile.Target {
	return outfile.Target{Path: o.html, Mode: 0o600, IsEarlier: grade.IsPage, Force: o.force}
}

func (a *app) grade(ctx context.Context, paths []string, o gradeOptions) error {
	c, err := a.course()
	if err != nil {
		return err
	}
	if o.gradebook != "" && c.Marks == nil {
		return usagef("The course gives no marks, so there are none to enter. Add a [marks] table to its course.toml, " +
			"with weights for steps, quiz, reflect and exercise.")
	}
	class, err := grade.Read(ctx, c, paths, o.isOwn)
	if err != nil {
		return err
	}
	a.sayNotes(class.Notes())
	book, err := a.matchRoster(class, o)
	if err != nil {
		return err
	}
	if o.recheck {
		if err := a.recheck(ctx, class, paths, o.seed); err != nil {
			return err
		}
	}
	var closing []string
	if book != nil {
		closing = append(class.Fill(book), book.Note)
	}
	if c.Marks != nil && !o.recheck && len(class.Students) > 0 {
		closing = append(closing, "the marks rest on the students' own word. --recheck judges their code again.")
	}
	written := o.write(class, book) // First, so that `| head` does not cost the files.
	class.Emit(a.emit)
	for _, s := range class.Students {
		for _, note := range s.Notes {
			a.say("Note: %s: %s", s.Label(), note)
		}
	}
	a.sayNotes(closing)
	return written
}

// matchRoster returns the gradebook, if the roster is one.
func (a *app) matchRoster(class *grade.Class, o gradeOptions) (*roster.Gradebook, error) {
	if o.roster == "" {
		return nil, nil
	}
	list, err := roster.Read(o.roster, o.column, class.IDs())
	if err != nil {
		return nil, err
	}
	a.sayNotes(list.Notes)
	class.Match(list.Distinct())
	if o.gradebook == "" {
		return nil, nil
	}
	return list.Gradebook(o.into)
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

func (o gradeOptions) write(class *grade.Class, book *roster.Gradebook) (err error) {
	if len(class.Students) == 0 {
		return exit.Errorf(exit.Failure,
			"Nothing was graded. Give the files that `lab handin` wrote, or a folder or ZIP of them.")
	}
	if book != nil {
		err = o.writeGradebook(book)
	} else if o.csv != "" {
		err = o.table().Write(class.CSV())
	}
	if o.feedback != "" {
		err = errors.Join(err, class.WriteFeedback(o.pages()))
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

// writeGradebook replaces only the very same file, since any other may hold a mark that was entered by hand.
func (o gradeOptions) writeGradebook(book *roster.Gradebook) error {
	filled, err := book.Bytes()
	if err != nil {
		return err
	}
	table := o.table()
	table.IsEarlier = func(path string) bool {
		earlier, _ := proc.ReadAtMost(path, int64(len(filled))+1)
		return bytes.Equal(earlier, filled)
	}
	return table.Write(filled)
}
