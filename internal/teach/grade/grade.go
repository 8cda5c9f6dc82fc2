// Package grade marks a class's hand-ins against the instructor's course.
package grade

import (
	"context"
	"fmt"
	"runtime"
	"time"

	"golang.org/x/sync/errgroup"

	"acklab/internal/event"
	"acklab/internal/teach/check"
	"acklab/internal/teach/course"
	"acklab/internal/teach/handin"
	"acklab/internal/teach/progress"
	"acklab/internal/teach/record"
	"acklab/internal/teach/roster"
	"acklab/internal/teach/worksheet"
)

// Class is what a set of hand-ins came to.
type Class struct {
	Course     *course.Course
	Students   []*Student // by name
	Unreadable []event.Unreadable
	Missing    []roster.Person

	hasRoster, rechecked bool
	seed                 int // of the recheck
	receipts             []string
}

// Student is the marks of one hand-in. The record itself is let go, so that a large class fits in memory.
type Student struct {
	Name, ID string
	File     string
	HandedIn time.Time
	Marks    []Mark   // one for each station
	Notes    []string // what the instructor should know

	Listed *roster.Person // nil if they are not on the roster, or there is none

	began       time.Time // when the record was started
	place       int       // among all that handin.Find visits
	onlyChanged bool      // the hand-in lacks the exercises that were left as they came
	code        handin.Fingerprints
}

// Mark is how far a student came with one station.
type Mark struct {
	Done, Steps int
	Next        int  // the step at which they stopped; 0 for none
	Differs     bool // that step was tried, and went otherwise
	Begun       bool
	Skipped     progress.Numbers
	Quiz        progress.Quiz
	Exercise    progress.Verdict // as the record has it, until a recheck
	Claimed     progress.Verdict // as the record has it, after a recheck

	requiredDone, required int // steps, without the optional ones
	steps                  []stepState
	predictions            []progress.Prediction
	chosen                 []*worksheet.Option // for each quiz question; nil for no answer
	reflections            []string
	checks                 []record.Check  // the last of each part and language
	failure                *record.Failure // of the check that counts, where it is known
}

// stepState is what a student made of one of the sheet's steps.
type stepState struct {
	state progress.State
	why   string
}

// Read marks every hand-in in some files and folders.
// own tells the files that are the instructor's, such as the roster.
func Read(ctx context.Context, c *course.Course, paths []string, own func(path string) bool) (*Class, error) {
	type result struct {
		file    string
		student *Student
		err     error
		receipt bool
	}
	var results []*result
	projects := c.Projects()
	var markers errgroup.Group
	markers.SetLimit(min(runtime.GOMAXPROCS(0), 8))
	err := handin.Find(ctx, paths, func(found handin.Found) {
		r := &result{file: found.Path, err: found.Err, receipt: found.MayBeReceipt()}
		results = append(results, r)
		if r.err == nil {
			code := found.Fingerprints(projects)
			markers.Go(func() error {
				r.student, r.err = mark(c, found, code)
				return nil
			})
		}
	})
	_ = markers.Wait() // Each has kept its own error.
	class := &Class{Course: c}
	var handIns []*Student
	for place, r := range results {
		if r.err == nil {
			r.student.place, handIns = place, append(handIns, r.student)
		}
	}
	for _, r := range results {
		switch {
		case r.err == nil, own(r.file):
		case r.receipt && len(handIns) > 0:
			class.receipts = append(class.receipts, r.file)
		default:
			class.Unreadable = append(class.Unreadable, event.Unreadable{File: r.file, Why: r.err.Error()})
		}
	}
	class.Students = latestOf(handIns)
	class.noteSharedWork()
	return class, err
}

// Notes say what was passed over.
func (c *Class) Notes() []string {
	if len(c.receipts) == 0 {
		return nil
	}
	return []string{fmt.Sprintf("%d text file(s) were left out, as a learning platform's receipts. The first is %s.",
		len(c.receipts), c.receipts[0])}
}

func mark(c *course.Course, found handin.Found, code handin.Fingerprints) (*Student, error) {
	if found.Cover.Course != c.Title {
		return nil, fmt.Errorf("It is for the course %.80q, not %q. Grade it with that course's folder after --course.",
			found.Cover.Course, c.Title)
	}
	r, err := found.Record()
	if err != nil {
		return nil, err
	}
	s := &Student{Name: r.Student.Name, ID: r.Student.ID, File: found.Path, HandedIn: found.Cover.At, began: r.Began}
	s.onlyChanged, s.code = found.Cover.OnlyChanged, code
	if r.Damaged > 0 {
		s.note("%d line(s) of the record cannot be read, so some work may not be counted.", r.Damaged)
	}
	if strays := straysIn(c, r); strays > 0 {
		s.note("%d command(s) or answer(s) in the record are not in this course, and do not count. "+
			"A worksheet may have changed since.", strays)
	}
	for _, sheet := range c.Stations {
		s.Marks = append(s.Marks, markOf(progress.Of(c, sheet, r), r))
	}
	return s, nil
}

func markOf(s progress.Station, r record.Record) Mark {
	m := Mark{Done: s.Done, Steps: s.Seen, Begun: s.Begun(), Skipped: s.Skipped(), Quiz: s.Quiz, Exercise: s.Exercise}
	if next := s.Next(); next != nil && m.Begun {
		m.Next, m.Differs = next.Number, next.State == progress.Differs
	}
	m.requiredDone, m.required = s.Required()
	m.predictions, m.reflections = s.Predictions, s.Reflections
	for i, p := range m.predictions {
		if p.Answer != nil { // The original would keep all of the record's answers in memory.
			m.predictions[i].Answer = &record.Answer{Text: p.Answer.Text}
		}
	}
	for _, step := range s.Steps {
		m.steps = append(m.steps, stepState{step.State, step.Why})
	}
	for _, question := range s.Sheet.Questions() {
		m.chosen = append(m.chosen, progress.Chosen(s.Sheet, question, r))
	}
	m.checks = r.LastChecks(s.Sheet.Name)
	m.failure = lastFailure(m.checks)
	return m
}

func lastFailure(checks []record.Check) (failure *record.Failure) {
	for _, c := range checks {
		if c.Part == check.MainPart && c.Failure != nil {
			failure = c.Failure
		}
	}
	return failure
}

func (s *Student) note(format string, args ...any) {
	s.Notes = append(s.Notes, fmt.Sprintf(format, args...))
}

// Label names the student, with their ID if they gave one.
func (s *Student) Label() string {
	if s.ID == "" {
		return s.Name
	}
	return s.Name + " (" + s.ID + ")"
}

func (s *Student) done() (steps int) {
	for _, m := range s.Marks {
		steps += m.Done
	}
	return steps
}

// Emit prints the class as events.
func (c *Class) Emit(emit event.Sink) {
	for _, s := range c.Students {
		for i, m := range s.Marks {
			line := event.Grade{
				Student: s.Name, ID: s.ID, Station: c.Course.Stations[i].Name, Done: m.Done, Steps: m.Steps, Next: m.Next,
				Quiz: m.Quiz.Right, Questions: m.Quiz.Questions, Exercise: string(m.Exercise), Claimed: string(m.Claimed),
				Skipped: m.Skipped.String(),
			}
			if score := c.StationScore(m); score != noScore {
				line.Mark, line.Basis = new(event.Count(score)), m.basis()
			}
			emit(event.Of(line))
		}
	}
	for _, person := range c.Missing {
		emit(event.Of(event.Missing{Student: person.Name, ID: person.ID}))
	}
	for _, file := range c.Unreadable {
		emit(event.Of(file))
	}
	summary := event.Graded{Students: len(c.Students), Missing: -1, Unreadable: len(c.Unreadable)}
	if c.hasRoster {
		summary.Missing = event.Count(len(c.Missing))
	}
	if c.rechecked {
		summary.Seed = &c.seed
	}
	emit(event.Of(summary))
}
