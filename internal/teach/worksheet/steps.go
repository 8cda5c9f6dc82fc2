package worksheet

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"acklab/internal/platform/exit"
)

// Step is a `###` heading with a console block under it.
type Step struct {
	Number   int
	Heading  string     // as written
	Title    string     // the heading without its number
	Optional bool       // its heading ends in "(optional)", and it counts for no mark
	Commands []*Command // those that a replay runs

	parts []Part
}

// Steps lists the sheet's steps, in order.
func (s *Sheet) Steps() []Step { return s.steps }

// StepParts is one step, under the sheet's title.
func (s *Sheet) StepParts(number int, language Language) ([]Part, error) {
	at := slices.IndexFunc(s.steps, func(step Step) bool { return step.Number == number })
	switch {
	case len(s.steps) == 0:
		return nil, exit.Errorf(exit.Usage, "%s has no steps. Leave out --step.", s.Name)
	case at < 0:
		return nil, exit.Errorf(exit.Usage, "%s has no step %d. Give --step one from %d to %d.",
			s.Name, number, s.steps[0].Number, s.steps[len(s.steps)-1].Number)
	}
	parts := s.In(language, s.steps[at].parts)
	if len(parts) == 0 {
		return nil, exit.Errorf(exit.Usage, "Step %d of %s is for another language than %s. Go on to the next.",
			number, s.Name, language)
	}
	return slices.Concat(s.Parts[:1], parts), nil
}

var numberPattern = regexp.MustCompile(`^(\d{1,4})[.)]\s+`)

// readSteps numbers a step as its heading does, and else as the one after the last.
func (s *Sheet) readSteps() (steps []Step, err error) {
	var faults []error
	last := 0
	for _, section := range s.Sections() {
		for _, under := range Split(section.Parts, 3) {
			number := numberPattern.FindStringSubmatch(under.Title)
			hasBlock := slices.ContainsFunc(under.Parts, func(part Part) bool { return part.Block != nil })
			if section.Title == Hints || section.Title == Questions || under.Title == "" || (!hasBlock && number == nil) {
				continue
			}
			step := Step{
				Number: last + 1, Heading: under.Title, Title: under.Title, Commands: (&Document{Parts: under.Parts}).Commands(),
			}
			step.parts = append([]Part{{Level: 3, Text: under.Title}}, under.Parts...)
			if number != nil {
				step.Number, _ = strconv.Atoi(number[1])
				step.Title = under.Title[len(number[0]):]
			}
			step.Title, step.Optional = strings.CutSuffix(step.Title, " (optional)")
			if step.Number <= last {
				faults = append(faults, &Error{
					under.Line, fmt.Sprintf("Step %d comes after step %d. Number the steps upwards through the whole worksheet.",
						step.Number, last),
				})
			}
			steps, last = append(steps, step), step.Number
		}
	}
	return steps, errors.Join(faults...)
}
