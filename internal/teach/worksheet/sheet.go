package worksheet

import (
	"iter"
	"regexp"
	"slices"
	"strings"
)

// The sections that commands and pages treat specially. docs/courses.md lists them all.
const (
	Predict   = "Predict"
	Run       = "Run"
	Break     = "Break"
	Hints     = "Hints"
	Questions = "Questions"
	Adapt     = "Adapt"
	Reflect   = "Reflect"
	Checklist = "Checklist"
)

var special = []string{Predict, Run, Break, Hints, Questions, Adapt, Reflect, Checklist}

// Legend explains expected events to a student, in Markdown.
const Legend = "Expected events show only the fields that matter. `{name}` stands for one ID wherever it appears, " +
	"`500..` for 500 or more, `a|b` for either, and `...` for other lines."

// Sheet is one of the course's worksheets.
type Sheet struct {
	*Document
	FrontMatter
	Name, Title    string
	Goal, Duration string
	Preferred      Language // the course's, if the exercise is offered in it

	questions   []Question
	predictions []Prediction
	reflections []string
	steps       []Step
}

// Section is a heading and all that is under it.
type Section struct {
	Title string
	Parts []Part
	Line  int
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

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

// Split cuts parts at the headings of one level. What precedes the first becomes a section with no title.
func Split(parts []Part, level int) []Section {
	var sections []Section
	for _, part := range parts {
		if part.Level == level {
			sections = append(sections, Section{Title: part.Text, Line: part.Line})
			continue
		}
		if len(sections) == 0 {
			sections = append(sections, Section{Line: part.Line})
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

// Reflections are the prompts that a student answers in writing.
func (s *Sheet) Reflections() []string { return s.reflections }

// Questions are the sheet's quiz.
func (s *Sheet) Questions() []Question { return s.questions }

var itemPattern = regexp.MustCompile(`(?m)^(?:[-*+]|\d+[.)])[ \t](.*(?:\n+(?:  |\t).*)*)`)

// Items returns the Markdown of each list item in the parts, on one line.
func Items(parts []Part) []string {
	var items []string
	for _, item := range itemsByLine(parts) {
		items = append(items, item)
	}
	return items
}

// itemsByLine yields each list item with the line on which it starts.
func itemsByLine(parts []Part) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		for _, part := range parts {
			line, counted := part.Line, 0
			for _, span := range itemPattern.FindAllStringSubmatchIndex(part.Text, -1) {
				line += strings.Count(part.Text[counted:span[0]], "\n")
				counted = span[0]
				if !yield(line, oneLine(part.Text[span[2]:span[3]])) {
					return
				}
			}
		}
	}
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

// Experiments is a station's title and its Run and Break sections, with any earlier section whose commands they may
// build on; any other document whole.
func (d *Document) Experiments() *Document {
	var parts, earlier []Part
	for _, section := range Split(d.Parts, 2) {
		if section.Title == Run || section.Title == Break {
			parts, earlier = slices.Concat(parts, earlier, section.Parts), nil
		} else if len((&Document{Parts: section.Parts}).Commands()) > 0 {
			earlier = append(earlier, section.Parts...)
		}
	}
	if len(d.Section(Predict)) == 0 || len(parts) == 0 {
		return d
	}
	return &Document{Parts: slices.Concat(d.Parts[:1], parts)}
}
