package worksheet

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// OptionLetters label a question's options, and so limit their number.
const OptionLetters = "abcdefgh"

var boxPattern = regexp.MustCompile(`^\[([ xX])\] `)

// ParseSheet reads a station's worksheet.
// It refuses one that the terminal or the guide could not show, with all its Faults.
// A sheet that comes with an error is only good for finding more of them.
func ParseSheet(name string, data []byte) (*Sheet, error) {
	if len(data) > largestSheet {
		return nil, &Error{
			1, fmt.Sprintf("The worksheet is larger than %d KiB. Split it into several stations.", largestSheet>>10),
		}
	}
	doc, inBlocks := parse(data)
	if doc == nil {
		return nil, inBlocks
	}
	if err := doc.checkLimits(); err != nil {
		return nil, errors.Join(inBlocks, err)
	}
	sheet := &Sheet{Document: doc, Name: name}
	if len(doc.Parts) == 0 {
		return nil, &Error{1, "The worksheet is empty. Start it with `# Title`."}
	}
	var inFront, inQuestions, inSteps, inPredictions error
	sheet.FrontMatter, inFront = doc.frontMatter()
	sheet.questions, inQuestions = readQuestions(doc.Section(Questions))
	sheet.reflections = Items(doc.Section(Reflect))
	sheet.steps, inSteps = sheet.readSteps()
	sheet.predictions, inPredictions = sheet.readPredictions()
	return sheet, errors.Join(inBlocks, inFront, sheet.settleOwn(), sheet.readTop(), sheet.checkSections(), inQuestions,
		inSteps, inPredictions)
}

func (s *Sheet) readTop() error {
	top := s.Parts[0]
	if strings.HasPrefix(top.Text, "---") {
		return &Error{top.Line, "This is not front matter. Write `key: value` lines, and end them with a line of ---."}
	}
	if top.Level != 1 || top.Text == "" {
		return &Error{top.Line, "The worksheet has no title. Start it with `# Title`."}
	}
	s.Title = top.Text
	if len(s.Parts) > 1 {
		s.Goal, s.Duration = labelledItem(s.Parts[1], "Goal"), labelledItem(s.Parts[1], "Duration")
	}
	if s.Goal == "" || s.Duration == "" {
		return &Error{
			top.Line, "The goal or the duration is missing. Under the title, write `- **Goal:** ...` and `- **Duration:** ...`.",
		}
	}
	return nil
}

// labelledItem reads a list item such as "- **Goal:** ...".
func labelledItem(part Part, label string) string {
	for _, item := range Items([]Part{part}) {
		if text, found := strings.CutPrefix(item, "**"+label+":**"); found {
			return strings.TrimSpace(text)
		}
	}
	return ""
}

func (s *Sheet) checkSections() error {
	var faults []error
	seen := map[string]bool{}
	for _, section := range s.Sections() {
		title := section.Title
		meant := slices.IndexFunc(special, func(name string) bool {
			return strings.EqualFold(name, strings.Trim(title, " #*:"))
		})
		switch {
		case meant < 0:
		case special[meant] != title:
			faults = append(faults,
				&Error{section.Line, fmt.Sprintf("This section would be read as plain text. Write `## %s`.", special[meant])})
		case seen[title]:
			faults = append(faults,
				&Error{section.Line, fmt.Sprintf("This is a second %s section. Move what it holds into the first.", title)})
		case (title == Predict || title == Reflect || title == Checklist) && len(Items(section.Parts)) == 0:
			faults = append(faults,
				&Error{section.Line, fmt.Sprintf("The %s section has no list. Add an item, or remove the heading.", title)})
		}
		seen[title] = true
	}
	return errors.Join(faults...)
}

func readQuestions(parts []Part) ([]Question, error) {
	var questions []Question
	var faults []error
	for _, section := range Split(parts, 3) {
		question, err := readQuestion(section)
		questions, faults = append(questions, question), append(faults, err)
	}
	return questions, errors.Join(faults...)
}

func readQuestion(section Section) (Question, error) {
	question := Question{Text: section.Title}
	if section.Title == "" {
		return question, &Error{section.Line, "This belongs to no question. Start each with `### The question`."}
	}
	for line, item := range itemsByLine(section.Parts) {
		box := boxPattern.FindStringSubmatch(item)
		if box == nil {
			return question, &Error{
				line, "This option lacks its box or its text. Write `- [ ] text`, or `- [x] text` for the right one.",
			}
		}
		if len(question.Options) == len(OptionLetters) {
			return question, &Error{line, fmt.Sprintf("A question has at most %d options. Remove some.", len(OptionLetters))}
		}
		text, feedback, _ := strings.Cut(strings.TrimPrefix(item, box[0]), " > ")
		question.Options = append(question.Options,
			Option{Text: text, Feedback: strings.ReplaceAll(feedback, " > ", " "), Correct: box[1] != " "})
	}
	if !slices.ContainsFunc(question.Options, func(o Option) bool { return o.Correct }) {
		return question, &Error{section.Line, "This question has no right answer. Start one option with `- [x]`."}
	}
	return question, nil
}
