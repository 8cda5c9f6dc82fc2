package grade

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"acklab/internal/event"
	"acklab/internal/host/sandbox"
	"acklab/internal/platform/exit"
	"acklab/internal/platform/scratch"
	"acklab/internal/teach/check"
	"acklab/internal/teach/course"
	"acklab/internal/teach/handin"
	"acklab/internal/teach/language"
	"acklab/internal/teach/progress"
	"acklab/internal/teach/record"
	"acklab/internal/teach/training"
	"acklab/internal/teach/worksheet"
	"acklab/internal/teach/workspace"
)

// Unknown is the verdict of a recheck that could not run.
const Unknown progress.Verdict = "unknown"

const (
	longestCheck = 10 * time.Minute
	timeToTidy   = 5 * time.Second
)

// Judge is the instructor's side of a recheck.
type Judge struct {
	Binary string
	Seed   int // the same for the whole class, so that the same code gets the same orders
	Say    func(format string, args ...any)
}

// Recheck judges the handed-in code again, which runs it. paths are those that the class was read from.
// One check runs at a time, since some trials are timed.
func (c *Class) Recheck(ctx context.Context, paths []string, j Judge) error {
	c.rechecked, c.seed = true, j.Seed
	byPlace := map[int]*Student{}
	for _, s := range c.Students {
		byPlace[s.place] = s
		for i, m := range s.Marks {
			if c.Course.Stations[i].HasCode() {
				s.Marks[i].Claimed, s.Marks[i].Exercise = m.Exercise, Unknown
			}
		}
	}
	place, count := 0, 0
	err := handin.Find(ctx, paths, func(found handin.Found) {
		if s := byPlace[place]; s != nil && found.Err == nil && found.Path == s.File && found.Cover.At.Equal(s.HandedIn) {
			delete(byPlace, place)
			count++
			j.Say("Rechecking %d of %d: %s", count, len(c.Students), s.Label())
			if err := j.student(ctx, c.Course, s, found); err != nil {
				s.note("Not rechecked: %v.", err)
			}
		}
		place++
	})
	for _, s := range byPlace {
		s.note("Not rechecked: the files changed while they were being graded.")
	}
	return err
}

func (j Judge) student(ctx context.Context, c *course.Course, s *Student, found handin.Found) error {
	space, err := scratch.Folder()
	if err != nil {
		return err
	}
	defer func() { _ = space.Remove() }()
	root := space.Path
	resolved, err := filepath.EvalSymlinks(root) // as the check will see it
	if err != nil {
		return err
	}
	exercises := filepath.Join(resolved, handin.SourceFolder)
	defer func() { _ = training.Forget(exercises) }()
	if err := found.Unpack(root); err != nil {
		return err
	}
	if _, err := os.Stat(exercises); err != nil && !s.onlyChanged {
		return errors.New("the hand-in holds no code")
	}
	for i, sheet := range c.Stations {
		switch m := &s.Marks[i]; {
		case m.Claimed == "" || ctx.Err() != nil:
		case s.leftAsItCame(sheet, *m):
			m.Exercise = m.Claimed
			if m.Claimed == progress.Passed {
				m.Exercise = progress.Failed
				m.failure = &record.Failure{Text: "Your hand-in holds no change to the starter."}
				s.note("%s passed in the record, and the hand-in holds no change to its starter.", sheet.Name)
			}
		default:
			s.recheck(m, sheet.Name, func(claim record.Check) (progress.Verdict, error) {
				verdict, failure, err := j.part(ctx, c, sheet, exercises, claim)
				if claim.Part == check.MainPart && verdict == progress.Failed {
					m.failure = failure
				}
				return verdict, err
			})
		}
	}
	return nil
}

// leftAsItCame reports whether the student's checks, if any, were of a starter that the hand-in lacks for that reason.
func (s *Student) leftAsItCame(sheet *worksheet.Sheet, m Mark) bool {
	changed := func(project string) bool { return s.code[project] != "" }
	ofOtherCode := func(c record.Check) bool { return sheet.Preferred != "" && c.Language != sheet.Preferred.ID() }
	return s.onlyChanged && !slices.ContainsFunc(course.Projects(sheet), changed) &&
		!slices.ContainsFunc(m.checks, ofOtherCode)
}

// recheck judges the main part, which gives the mark, and any other that the record says passed.
func (s *Student) recheck(m *Mark, station string, judge func(record.Check) (progress.Verdict, error)) {
	var passed, failed []record.Check
	for _, claim := range m.checks {
		saidPassed := progress.VerdictOf(claim) == progress.Passed
		switch {
		case claim.Part == check.MainPart && saidPassed:
			passed = append(passed, claim)
		case claim.Part == check.MainPart:
			failed = append(failed, claim)
		case saidPassed:
			s.best(fmt.Sprintf("%s --part %.40s", station, claim.Part), progress.Passed, []record.Check{claim}, judge)
		}
	}
	claims := slices.Concat(passed, failed)
	if len(claims) == 0 {
		claims = []record.Check{{Part: check.MainPart}}
	}
	m.Exercise = s.best(station, m.Claimed, claims, judge)
}

// best judges each language's code until one passes. It is no failure while any of them could not be judged.
func (s *Student) best(
	what string, claimed progress.Verdict, claims []record.Check, judge func(record.Check) (progress.Verdict, error),
) progress.Verdict {
	var obstacle error
	for _, claim := range claims {
		verdict, err := judge(claim)
		if verdict == progress.Passed {
			return verdict
		}
		obstacle = cmp.Or(obstacle, err)
	}
	if obstacle != nil {
		s.note("%s could not be rechecked: %v", what, obstacle)
		return Unknown
	}
	if claimed == progress.Passed {
		s.note("%s passed in the record, and failed the recheck.", what)
	}
	return progress.Failed
}

// part runs one check, in the claim's language.
func (j Judge) part(
	ctx context.Context, c *course.Course, sheet *worksheet.Sheet, exercises string, claim record.Check,
) (progress.Verdict, *record.Failure, error) {
	args := []string{"check", sheet.Name, "--json", "--course=" + c.Dir, "--part=" + claim.Part}
	args = append(args, fmt.Sprint("--seed=", j.Seed))
	answer := workspace.Answer{Language: workspace.Go}
	_, named := language.Find(claim.Language)
	if named || (claim.Language == workspace.Go && sheet.Preferred != "") {
		answer.Language, answer.LanguageGiven = claim.Language, true
		args = append(args, "--lang="+claim.Language)
	}
	_ = answer.Choose(sheet, claim.Part) // The check itself refuses an unknown part or language.
	// Without the student's code, the check would look further, and judge the instructor's own.
	code := answer.Path()
	if _, err := os.Stat(filepath.Join(exercises, code)); err != nil {
		return Unknown, nil, fmt.Errorf("The hand-in has no %s.", path.Join(handin.SourceFolder, filepath.ToSlash(code)))
	}
	box, err := sandbox.NewWith(buildEnvironment(os.Environ()), j.Binary, labRoot()...)
	if err != nil {
		return Unknown, nil, err
	}
	defer box.Close()
	// The check explains a failure to a record, as it does for a student.
	if err := record.Start(box.Home, record.Student{Name: recheck}, nil); err != nil {
		return Unknown, nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, longestCheck)
	defer cancel()
	running, err := box.Start(sandbox.Command{Args: args, Dir: filepath.Dir(exercises)})
	if err != nil {
		return Unknown, nil, err
	}
	defer context.AfterFunc(ctx, func() { // Asked first, so that it removes its own throwaway home.
		_ = running.OS().Signal(os.Interrupt)
		time.AfterFunc(timeToTidy, running.Kill)
	})()
	result := running.Wait(context.WithoutCancel(ctx))
	if ctx.Err() != nil {
		return Unknown, nil, fmt.Errorf("It had no verdict after %v.", longestCheck)
	}
	verdict, err := verdictIn(result)
	explained, _ := record.Read(box.Home) // The verdict stands without it.
	return verdict, lastFailure(explained.Checks), err
}

// labRoot tells a check, which runs elsewhere, of the lab's sources that a Go exercise is built with.
func labRoot() (settings []string) {
	if commands, err := training.FindFolder("cmd", "lab-training"); err == nil && os.Getenv("LAB_ROOT") == "" {
		return []string{"LAB_ROOT=" + filepath.Dir(commands)}
	}
	return nil
}

func verdictIn(result sandbox.Result) (progress.Verdict, error) {
	var last event.Event
	if len(result.Lines) > 0 && last.UnmarshalJSON([]byte(result.Lines[len(result.Lines)-1])) == nil &&
		last.Is(event.Checked{}) {
		switch checked := event.As[event.Checked](last); {
		case checked.Failed > 0:
			return progress.Failed, nil
		case checked.Passed > 0 && result.Code == exit.OK:
			return progress.Passed, nil
		}
	}
	said := strings.TrimSpace(result.Stderr)
	return Unknown, fmt.Errorf("%.400s", cmp.Or(said[strings.LastIndex(said, "\n")+1:], "It gave no verdict."))
}
