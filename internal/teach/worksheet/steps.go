package worksheet

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Step is a `###` heading with a console block under it.
type Step struct {
	Number   int
	Heading  string     // as written
	Title    string     // the heading without its number
	Optional bool       // its heading ends in "(optional)", and it counts for no mark
	Commands []*Command // those that a replay runs
}

// Steps lists the sheet's steps, in order.
func (s *Sheet) Steps() []Step { return s.steps }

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
