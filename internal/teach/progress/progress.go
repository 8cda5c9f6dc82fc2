// Package progress holds what a student did against a station's worksheet.
package progress

import (
	"slices"
	"strings"
	"time"

	"acklab/internal/event"
	"acklab/internal/teach/check"
	"acklab/internal/teach/course"
	"acklab/internal/teach/record"
	"acklab/internal/teach/worksheet"
)

// State is how far a step has come.
type State string

// The states.
const (
	Done    State = "done"
	Differs State = "differs"
	Todo    State = "todo"
	Unseen  State = "unseen" // it leaves no trace
)

// StepResult is a worksheet's step, and what the student made of it.
type StepResult struct {
	worksheet.Step
	State State
	Why   string             // how it differs
	Next  *worksheet.Command // its first command that is not done; nil if it is done or unseen
	Began time.Time          // when it first printed an event, or was done; a prediction made after that is late

	Skipped bool // it is not done, and the student has gone on past it
	tried   bool

	tasks []*task
}

// Verdict is what the student's checks said of an exercise.
type Verdict string

// The verdicts. A station with no exercise has "".
const (
	Passed  Verdict = "passed"
	Failed  Verdict = "failed"
	Untried Verdict = "untried"
)

// Station is how far the student is with one station.
type Station struct {
	Sheet       *worksheet.Sheet
	Steps       []StepResult
	Done, Seen  int // Seen counts the steps that are not unseen
	Predictions []Prediction
	Quiz        Quiz
	Reflections []string // one for each prompt; "" until it is written
	Exercise    Verdict

	lastRun time.Time // of any command that was given to one of its steps
}

// Quiz counts first answers.
type Quiz struct{ Right, Answered, Questions int }

// Of holds a record against one station of the course.
func Of(c *course.Course, sheet *worksheet.Sheet, r record.Record) Station {
	s := Station{Sheet: sheet, Quiz: quizOf(sheet, r), Exercise: verdictOf(sheet, r)}
	var tasks []*task
	distinct := !isHousekeeping(sheet)
	for _, written := range sheet.Steps() {
		step := StepResult{Step: written}
		for _, command := range written.Commands {
			if distinct && leavesTrace(command, r.Student != nil) {
				step.tasks = append(step.tasks, &task{Command: command, namespace: namespaceOf(command)})
			}
		}
		s.Steps, tasks = append(s.Steps, step), append(tasks, step.tasks...)
	}
	align(tasks, r.Runs, func(namespace string) bool {
		return slices.ContainsFunc(c.Stations, func(other *worksheet.Sheet) bool {
			return other != sheet && slices.Contains(other.Namespaces(), namespace)
		})
	})
	for i := range s.Steps {
		step := &s.Steps[i]
		step.sumUp()
		if step.State == Done {
			s.Done++
		}
		if step.State != Unseen {
			s.Seen++
		}
	}
	for _, t := range tasks {
		if t.isDistinct() && t.last.After(s.lastRun) {
			s.lastRun = t.last
		}
	}
	markSkipped(s.Steps)
	s.Predictions, s.Reflections = s.predictions(r), reflectionsOf(sheet, r)
	return s
}

func (s *StepResult) sumUp() {
	s.State = Done
	if len(s.tasks) == 0 {
		s.State = Unseen
	}
	// Of a step that was done before the record began, only the evidence logs are known.
	beforeRecord := slices.ContainsFunc(s.tasks, func(t *task) bool { return t.done != nil && t.done.Code == nil })
	for _, t := range s.tasks {
		s.tried = s.tried || !t.tried.IsZero()
		if !t.shown.IsZero() && (s.Began.IsZero() || t.shown.Before(s.Began)) {
			s.Began = t.shown
		}
		if t.done != nil || (beforeRecord && !isLogged(t.Command)) {
			continue
		}
		if s.Next == nil {
			s.State, s.Next = Todo, t.Command
		}
		if t.differs != "" && s.Why == "" {
			s.State, s.Why = Differs, t.differs
		}
	}
	if s.State != Done && !s.tried && len(s.tasks) > 0 && !s.Commands[0].Wait {
		s.Next = s.Commands[0] // It may be one that leaves no trace.
	}
}

// Begun reports whether any of the station's commands has been run.
func (s Station) Begun() bool {
	return slices.ContainsFunc(s.Steps, func(step StepResult) bool { return step.tried || step.State == Differs })
}

// HasDoneAny reports whether any command went as the worksheet expects, be its step unfinished.
func (s Station) HasDoneAny() bool {
	return slices.ContainsFunc(s.Steps, func(step StepResult) bool { return slices.ContainsFunc(step.tasks, isDone) })
}

// Next is the step at which the student stopped; nil if they came to the end.
func (s Station) Next() *StepResult {
	if at := slices.IndexFunc(s.Steps, func(step StepResult) bool { return step.Next != nil && !step.Skipped }); at >= 0 {
		return &s.Steps[at]
	}
	return nil
}

// Event is the STATION line.
func (s Station) Event() event.Event {
	return event.Of(event.StationProgress{
		Name: s.Sheet.Name, Done: s.Done, Steps: s.Seen, Unseen: len(s.Steps) - s.Seen,
		Exercise: string(s.Exercise), Skipped: s.Skipped().String(),
	})
}

// Required counts the steps that a mark rests on.
func (s Station) Required() (done, steps int) {
	for _, step := range s.Steps {
		if step.Optional || step.State == Unseen {
			continue
		}
		steps++
		if step.State == Done {
			done++
		}
	}
	return done, steps
}

// Chosen is the student's first answer to a quiz question; nil for none, or for one that is no option now.
func Chosen(sheet *worksheet.Sheet, question worksheet.Question, r record.Record) *worksheet.Option {
	answer := r.Answer(sheet.Name, record.Quiz, question.Text)
	for i, option := range question.Options {
		if answer != nil && option.Text == answer.Text {
			return &question.Options[i]
		}
	}
	return nil
}

func quizOf(sheet *worksheet.Sheet, r record.Record) Quiz {
	quiz := Quiz{Questions: len(sheet.Questions())}
	for _, question := range sheet.Questions() {
		if r.Answer(sheet.Name, record.Quiz, question.Text) != nil {
			quiz.Answered++
		}
		if chosen := Chosen(sheet, question, r); chosen != nil && chosen.Correct {
			quiz.Right++
		}
	}
	return quiz
}

func reflectionsOf(sheet *worksheet.Sheet, r record.Record) []string {
	texts := make([]string, len(sheet.Reflections()))
	for i, prompt := range sheet.Reflections() {
		if answer := r.Answer(sheet.Name, record.Note, prompt); answer != nil {
			texts[i] = strings.TrimSpace(answer.Text)
		}
	}
	return texts
}

// verdictOf goes by the main part's best language. Another part is optional, so trying it cannot cost a pass.
func verdictOf(sheet *worksheet.Sheet, r record.Record) Verdict {
	if sheet.Exercise == "" || r.Student == nil {
		return ""
	}
	best := Untried
	for _, c := range r.LastChecks(sheet.Name) {
		if c.Part == check.MainPart && best != Passed {
			best = VerdictOf(c)
		}
	}
	return best
}

// VerdictOf is what one check said. With no trial, it is no pass.
func VerdictOf(c record.Check) Verdict {
	if c.Failed == 0 && c.Passed > 0 {
		return Passed
	}
	return Failed
}
