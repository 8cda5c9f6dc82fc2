package worksheet

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Prediction is an item of the Predict section. With no options, it is answered in the student's own words.
type Prediction struct {
	Question
	Step  int      // the one that settles it; 0 for none
	Shows []string // the names of that step's events that show the outcome; none for all of its last command's
}

// Predictions lists the sheet's predictions, in order.
func (s *Sheet) Predictions() []Prediction { return s.predictions }

const mostPredictions = 100

var (
	settlesPattern   = regexp.MustCompile(`(?i)\s*\(step (\d{1,4}) settles it([^)]*)\)`)
	eventNamePattern = regexp.MustCompile(`[A-Z][A-Z_]+`)
	optionPattern    = regexp.MustCompile(` [-*+] \[([ xX]?)\] `)
)

func (s *Sheet) readPredictions() ([]Prediction, error) {
	var predictions []Prediction
	var faults []error
	for line, item := range itemsByLine(s.Section(Predict)) {
		if boxPattern.MatchString(item) {
			faults = append(faults,
				&Error{line, "This option belongs to no prediction. Indent it by three spaces under its question."})
			continue
		}
		if len(predictions) == mostPredictions {
			faults = append(faults,
				&Error{line, fmt.Sprintf("A station has at most %d predictions. Remove some.", mostPredictions)})
			break
		}
		var p Prediction
		if settles := settlesPattern.FindStringSubmatch(item); settles != nil {
			p.Step, _ = strconv.Atoi(settles[1])
			p.Shows, item = eventNamePattern.FindAllString(settles[2], -1), strings.Replace(item, settles[0], "", 1)
		}
		texts := optionPattern.Split(item, -1)
		p.Text = texts[0]
		for i, box := range optionPattern.FindAllStringSubmatch(item, -1) {
			p.Options = append(p.Options, Option{Text: texts[i+1], Correct: strings.TrimSpace(box[1]) != ""})
		}
		if fault := s.faultIn(p, predictions); fault != "" {
			faults = append(faults, &Error{line, fault})
		}
		predictions = append(predictions, p)
	}
	return predictions, errors.Join(faults...)
}

func (s *Sheet) faultIn(p Prediction, earlier []Prediction) string {
	settling := slices.IndexFunc(s.steps, func(step Step) bool { return step.Number == p.Step && len(step.Commands) > 0 })
	outcomes := slices.DeleteFunc(slices.Clone(p.Options), func(o Option) bool { return !o.Correct })
	switch {
	case slices.ContainsFunc(earlier, func(other Prediction) bool { return other.Text == p.Text }):
		return "This prediction is asked twice. Remove one."
	case p.Step > 0 && settling < 0:
		return fmt.Sprintf("There is no step %d with a command to run. Name one that has.", p.Step)
	case len(p.Options) > len(OptionLetters):
		return fmt.Sprintf("A prediction has at most %d options. Remove some.", len(OptionLetters))
	case len(p.Options) > 0 && p.Step == 0:
		return "This prediction has options, and no step to settle it. End its question with `(Step 2 settles it.)`."
	case len(p.Options) > 0 && len(outcomes) != 1:
		return "One option must be what that step shows. Start just that one with `- [x]`."
	}
	return ""
}

// Introduction is the Markdown of a section above its list.
func Introduction(parts []Part) string {
	if len(parts) == 0 {
		return ""
	}
	text := parts[0].Text
	if list := itemPattern.FindStringIndex(text); list != nil {
		text = text[:list[0]]
	}
	return strings.TrimSpace(text)
}
