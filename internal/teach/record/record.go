// Package record keeps what a student did and answered, once they have asked for that.
// docs/formats.md describes the file.
package record

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

// Format is the version of the record.
const Format = 1

// Entry is one line of the record: a time, and one of the others.
type Entry struct {
	At      time.Time   `json:"at"`
	Student *Student    `json:"student,omitempty"`
	Run     *CommandRun `json:"run,omitempty"`
	Answer  *Answer     `json:"answer,omitempty"`
	Check   *Check      `json:"check,omitempty"`
}

// Student opens a record. A later one corrects it.
type Student struct {
	Format int    `json:"format"`
	Name   string `json:"name"`
	ID     string `json:"id,omitempty"`
	Course string `json:"course,omitempty"` // the folder that --course named, so that other terminals need not name it
}

// IsName reports whether a text may be a student's name or ID: one line, of up to 200 bytes.
func IsName(text string) bool {
	return len(text) <= 200 && utf8.ValidString(text) && !strings.ContainsFunc(text, unicode.IsControl)
}

// CommandRun is one command that the student typed.
type CommandRun struct {
	At        time.Time `json:"-"`     // when it began
	Words     []string  `json:"words"` // its name, and the queue or station that it is about; never a flag
	Namespace string    `json:"namespace"`
	Events    []string  `json:"events"`         // as printed, but with no prefix
	Code      *int      `json:"code,omitempty"` // nil for a run that is known only from its evidence log
}

// mostEvents bounds a run. A worksheet that expects more writes `...` in the middle.
const mostEvents = 1000

// longestEvent is in bytes, and far more than a worksheet compares.
const longestEvent = 16 << 10

// Add appends an event, keeping the start and the end of a long run, and the start of a long line.
func (r *CommandRun) Add(line string) {
	if len(line) > longestEvent {
		line = strings.Clone(line[:longestEvent])
	}
	if len(r.Events) == mostEvents {
		r.Events = slices.Delete(r.Events, mostEvents/2, 3*mostEvents/4)
	}
	r.Events = append(r.Events, line)
}

// Kind is what an answer is to.
type Kind string

// The kinds. The first answer to a prediction or a quiz question counts, and the last of any other.
const (
	Prediction Kind = "prediction"
	Quiz       Kind = "quiz"
	Note       Kind = "note" // a reflection, a tick, or anything else that may be changed
)

// Answer names its question and option by their texts, so that it outlives a change in their order.
type Answer struct {
	At       time.Time `json:"-"`
	Station  string    `json:"station"`
	Kind     Kind      `json:"kind"`
	Question string    `json:"question"`
	Text     string    `json:"text"`
}

// Check is the verdict of a whole check on the student's own code.
type Check struct {
	At       time.Time `json:"-"`
	Station  string    `json:"station"`
	Part     string    `json:"part"`
	Language string    `json:"language"`
	Passed   int       `json:"passed"` // trials
	Failed   int       `json:"failed"`
	Seed     int       `json:"seed"`
	Failure  *Failure  `json:"failure,omitempty"` // the first, as the student was shown it
}

// Failure is what a check found.
type Failure struct {
	Text     string `json:"text"`
	Timeline string `json:"timeline,omitempty"`
	Repeat   string `json:"repeat,omitempty"` // the command that runs that trial again
}

// Record is all the entries.
type Record struct {
	Student *Student     // nil when nobody is recording
	Began   time.Time    // of the first `record start`, which tells one record from another
	Runs    []CommandRun // in the order in which they began
	Answers []Answer     // those that count
	Checks  []Check
	Damaged int // lines that cannot be read, as after a kill in mid-write
}

// Parse reads a record's lines. One from a newer release is refused.
func Parse(data []byte) (r Record, err error) {
	counted := map[Answer]int{}
	for line := range bytes.Lines(data) {
		var e Entry
		switch {
		case len(bytes.TrimSpace(line)) == 0:
		case json.Unmarshal(line, &e) != nil:
			r.Damaged++
		case e.Student != nil && e.Student.Format > Format:
			return Record{}, fmt.Errorf("it is in format %d, and this lab reads up to %d", e.Student.Format, Format)
		case e.Student != nil:
			if r.Student == nil {
				r.Began = e.At
			}
			r.Student = e.Student
		case e.Run != nil:
			e.Run.At = e.At
			r.Runs = append(r.Runs, *e.Run)
		case e.Check != nil:
			e.Check.At = e.At
			r.Checks = append(r.Checks, *e.Check)
		case e.Answer != nil:
			e.Answer.At = e.At
			r.addAnswer(*e.Answer, counted)
		default:
			r.Damaged++
		}
	}
	slices.SortStableFunc(r.Runs, func(a, b CommandRun) int { return a.At.Compare(b.At) })
	return r, nil
}

func (r *Record) addAnswer(a Answer, counted map[Answer]int) {
	question := Answer{Station: a.Station, Kind: a.Kind, Question: a.Question}
	if at, answered := counted[question]; !answered {
		counted[question], r.Answers = len(r.Answers), append(r.Answers, a)
	} else if a.Kind == Note {
		r.Answers[at] = a
	}
}

// Answer returns the answer that counts; nil for none.
func (r Record) Answer(station string, kind Kind, question string) *Answer {
	for i, a := range r.Answers {
		if a.Station == station && a.Kind == kind && a.Question == question {
			return &r.Answers[i]
		}
	}
	return nil
}

// LastChecks returns the check that counts for each part of a station's exercise, in each language.
func (r Record) LastChecks(station string) (last []Check) {
	for _, c := range r.Checks {
		if c.Station == station {
			outdated := func(earlier Check) bool { return earlier.Part == c.Part && earlier.Language == c.Language }
			last = append(slices.DeleteFunc(last, outdated), c)
		}
	}
	return last
}
