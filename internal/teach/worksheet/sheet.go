package worksheet

import (
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"strings"

	"acklab/internal/platform/exit"
	"acklab/worksheets"
)

// The sections that commands and pages treat specially. docs/instructors.md lists them all.
const (
	Predict   = "Predict"
	Run       = "Run"
	Break     = "Break"
	Hints     = "Hints"
	Questions = "Questions"
	Reflect   = "Reflect"
	Checklist = "Checklist"
)

// Legend explains expected events to a student, in Markdown.
const Legend = "Expected events show only the fields that matter. `{name}` stands for one ID wherever it appears, " +
	"`500..` for 500 or more, `a|b` for either, and `...` for other lines."

// Sheet is one of the course's worksheets.
type Sheet struct {
	*Document
	Name, Title    string
	Goal, Duration string
}

// Section is a heading and all that is under it.
type Section struct {
	Title string
	Parts []Part
}

// Question is a multiple-choice question. Its texts are Markdown.
type Question struct {
	Text    string
	Options []Option
}

// Option is one answer, with what a student who picks it is told.
type Option struct {
	Text, Feedback string
	Correct        bool
}

// Course returns the embedded worksheets in teaching order.
func Course() ([]*Sheet, error) {
	var sheets []*Sheet
	for _, name := range worksheets.Order() {
		data, err := fs.ReadFile(worksheets.Files, name+".md")
		if err != nil {
			return nil, err
		}
		doc, err := Parse(data)
		if err != nil {
			return nil, fmt.Errorf("worksheets/%s.md:%w", name, err)
		}
		sheet := &Sheet{Document: doc, Name: name, Title: doc.Parts[0].Text}
		sheet.Goal, sheet.Duration = sheet.fact("Goal"), sheet.fact("Duration")
		sheets = append(sheets, sheet)
	}
	return sheets, nil
}

// Find returns the worksheet that a user named.
func Find(name string) (*Sheet, error) {
	sheets, err := Course()
	if err != nil {
		return nil, err
	}
	wanted := strings.ToLower(name)
	if wanted == "d" {
		wanted = "dead-letters"
	}
	if i := slices.IndexFunc(sheets, func(sheet *Sheet) bool { return sheet.Name == wanted }); i >= 0 {
		return sheets[i], nil
	}
	return nil, exit.Errorf(exit.Usage, "%q is not a station. Choose from %s.", name, strings.Join(worksheets.Order(), ", "))
}

// fact reads a list item such as "- **Goal:** ..." from the top of the sheet.
func (s *Sheet) fact(label string) string {
	item := regexp.MustCompile(`(?m)^- \*\*` + label + `:\*\*(.*(?:\n  .*)*)`).FindStringSubmatch(s.Parts[1].Text)
	if item == nil {
		return ""
	}
	return oneLine(item[1])
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

// Split cuts parts at the headings of one level. What precedes the first becomes a section with no title.
func Split(parts []Part, level int) []Section {
	var sections []Section
	for _, part := range parts {
		if part.Level == level {
			sections = append(sections, Section{Title: part.Text})
			continue
		}
		if len(sections) == 0 {
			sections = append(sections, Section{})
		}
		last := &sections[len(sections)-1]
		last.Parts = append(last.Parts, part)
	}
	return sections
}

// Sections are the sheet's main parts, starting with its untitled introduction.
func (s *Sheet) Sections() []Section { return Split(s.Parts[1:], 2) }

// Section returns the parts under one main heading; none if the sheet lacks it.
func (d *Document) Section(title string) []Part {
	for _, section := range Split(d.Parts, 2) {
		if section.Title == title {
			return section.Parts
		}
	}
	return nil
}

// Hints are the sheet's hints, in the order in which to reveal them.
func (s *Sheet) Hints() []Section { return Split(s.Section(Hints), 3) }

// Questions are the sheet's quiz.
func (s *Sheet) Questions() []Question {
	var questions []Question
	for _, section := range Split(s.Section(Questions), 3) {
		question := Question{Text: section.Title}
		for _, item := range Items(section.Parts) {
			text, feedback, _ := strings.Cut(item, " > ")
			question.Options = append(question.Options, Option{
				Text: text[len("[ ] "):], Feedback: strings.ReplaceAll(feedback, " > ", " "), Correct: strings.HasPrefix(text, "[x]"),
			})
		}
		questions = append(questions, question)
	}
	return questions
}

var itemPattern = regexp.MustCompile(`(?m)^(?:-|\d+\.) (.*(?:\n  .*)*)`)

// Items returns the Markdown of each list item in the parts, on one line.
func Items(parts []Part) []string {
	var items []string
	for _, part := range parts {
		for _, item := range itemPattern.FindAllStringSubmatch(part.Text, -1) {
			items = append(items, oneLine(item[1]))
		}
	}
	return items
}

// Namespaces lists those that the document's commands name, shown-only ones included, in order of first use.
func (d *Document) Namespaces() []string {
	var names []string
	for _, part := range d.Parts {
		if part.Block == nil {
			continue
		}
		for _, command := range part.Block.Commands {
			if name, given := command.Flag("--namespace"); given && !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	return names
}

// Experiments is a station's title with its Run and Break sections; any other document whole.
func (d *Document) Experiments() *Document {
	if len(d.Section(Predict)) == 0 {
		return d
	}
	return &Document{Parts: slices.Concat(d.Parts[:1], d.Section(Run), d.Section(Break))}
}
