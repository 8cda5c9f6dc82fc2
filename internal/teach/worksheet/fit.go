package worksheet

import (
	"regexp"
	"slices"
	"strings"
)

// Drill is the exercise that has no code: an incident on a seed of the student's own.
const Drill = "drill"

// IsDrill reports whether `lab drill verify` judges the station's exercise.
func (f FrontMatter) IsDrill() bool { return f.Exercise == Drill && !f.IsOwn() }

// HasCode reports whether the station has an exercise that `lab check` judges.
func (f FrontMatter) HasCode() bool { return f.Exercise != "" && !f.IsDrill() }

// NeededEngine is the one that the station cannot do without; "" if any will do.
func (f FrontMatter) NeededEngine() string {
	if slices.Contains(f.Needs, Artemis) {
		return string(Artemis)
	}
	return ""
}

// Offered are the languages in which this course shows and ships the exercise.
func (s *Sheet) Offered() []Language {
	if s.Preferred != "" {
		return []Language{s.Preferred}
	}
	return s.Languages
}

// DropExercise takes the exercise out of the station, with its steps and hints.
func (s *Sheet) DropExercise() {
	dropped := false
	s.Parts = slices.DeleteFunc(s.Parts, func(part Part) bool {
		if part.Level == 2 {
			dropped = part.Text == Adapt || part.Text == Hints
		}
		return dropped
	})
	s.Exercise, s.Languages, s.Own = "", nil, OwnExercise{}
	s.steps, _ = s.readSteps() // Parsing has reported their faults.
}

// A paragraph or a list item, with any label of languages, that opens with **Engine:**.
var engineAdvicePattern = regexp.MustCompile(
	`(?m)^(?:- (?:\*\*[^*\n]+:\*\* )?\*\*Engine:\*\*.*(?:\n  .*)*|\*\*Engine:\*\*.*(?:\n.+)*)\n?`)

// DropEngineAdvice is for a course that has chosen its engine.
func (s *Sheet) DropEngineAdvice() {
	s.rewriteProse(func(text string) string { return strings.Trim(engineAdvicePattern.ReplaceAllString(text, ""), "\n") })
}

var stationCallPattern = regexp.MustCompile("`lab station ([a-z0-9-]+)`")

// PointOnlyTo leaves just the name of any other station, so that no page sends a reader to one that the course lacks.
func (s *Sheet) PointOnlyTo(stations []string) {
	s.rewriteProse(func(text string) string {
		return stationCallPattern.ReplaceAllStringFunc(text, func(call string) string {
			if name := stationCallPattern.FindStringSubmatch(call)[1]; !slices.Contains(stations, name) {
				return "`" + name + "`"
			}
			return call
		})
	})
}

// rewriteProse leaves the sections alone whose texts name a student's answers.
func (s *Sheet) rewriteProse(rewrite func(text string) string) {
	isAnswered := false
	for i, part := range s.Parts {
		if part.Level == 2 {
			isAnswered = slices.Contains([]string{Predict, Questions, Reflect, Checklist}, part.Text)
		} else if part.Level == 0 && part.Block == nil && !isAnswered {
			s.Parts[i].Text = rewrite(part.Text)
		}
	}
	s.steps, _ = s.readSteps() // Parsing has reported their faults.
}
