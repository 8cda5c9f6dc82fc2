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

// OnEngine takes out the advice on changing engines, if the course has chosen one.
func (s *Sheet) OnEngine(engine string) {
	if engine == "" {
		return
	}
	for i, part := range s.Parts {
		if part.Level == 0 && part.Block == nil {
			s.Parts[i].Text = strings.Trim(engineAdvicePattern.ReplaceAllString(part.Text, ""), "\n")
		}
	}
	s.steps, _ = s.readSteps() // Parsing has reported their faults.
}
