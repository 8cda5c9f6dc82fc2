package grade

import (
	"bytes"
	_ "embed"
	"fmt"
	"html/template"
	"math"
	"strconv"

	"acklab/internal/platform/outfile"
	"acklab/internal/teach/handin"
	"acklab/internal/teach/progress"
	"acklab/internal/teach/record"
	"acklab/internal/teach/roster"
	"acklab/internal/teach/worksheet"
)

var (
	//go:embed feedback.html
	feedbackTemplate string
	//go:embed feedback.css
	feedbackStyle string
)

// feedback is what the template sees. It has nothing of the instructor's notes, which may name other students.
type feedback struct {
	Style            template.CSS
	Course, Name, ID string
	HandedIn         string
	Score            Score
	Rechecked        bool
	Stations         []stationFeedback
}

type stationFeedback struct {
	Mark
	Sheet       *worksheet.Sheet
	Score       Score
	Shares      []share
	OpenSteps   []openStep
	Answers     []quizAnswer
	Predictions []progress.Prediction // those that were made
	Reflections []ownReflection
	Failure     *record.Failure
}

// openStep is one that is not done.
type openStep struct {
	worksheet.Step
	Why string
}

type quizAnswer struct {
	Question      string
	Chosen, Right *worksheet.Option
}

type ownReflection struct{ Prompt, Text string }

// IsFeedback reports whether a file is an earlier feedback page.
func IsFeedback(path string) bool { return outfile.Marked(`content="acklab feedback"`)(path) }

// WriteFeedback writes a self-contained page for each student into a folder.
func (c *Class) WriteFeedback(folder outfile.Target) error {
	rendered := map[string]template.HTML{} // Every page has the same worksheets' lines.
	layout, err := template.New("").Funcs(template.FuncMap{
		"inline": func(markdown string) (_ template.HTML, err error) {
			if _, known := rendered[markdown]; !known {
				rendered[markdown], err = inline(markdown)
			}
			return rendered[markdown], err
		},
		"points": func(points float64) string { return strconv.FormatFloat(math.Round(points*10)/10, 'f', -1, 64) },
	}).Parse(feedbackTemplate)
	if err != nil {
		return err
	}
	return folder.WriteEach(c.feedbackNames(), func(i int) ([]byte, error) {
		var file bytes.Buffer
		err := layout.Execute(&file, c.feedbackFor(c.Students[i]))
		return file.Bytes(), err
	})
}

// feedbackNames differ also where a disk takes two spellings of a letter for one.
func (c *Class) feedbackNames() (names []string) {
	taken := map[string]int{}
	for _, s := range c.Students {
		stem := handin.FileStem(s.Name, s.ID)
		key := roster.Fold(stem)
		taken[key]++
		if taken[key] > 1 {
			stem = fmt.Sprintf("%s_%d", stem, taken[key])
		}
		names = append(names, stem+"-feedback.html")
	}
	return names
}

func (c *Class) feedbackFor(s *Student) feedback {
	f := feedback{
		Style: template.CSS(paletteStyle + feedbackStyle), Course: c.Course.Title, Name: s.Name, ID: s.ID,
		HandedIn: s.HandedIn.UTC().Format("2006-01-02 15:04 UTC"), Score: c.CourseScore(s), Rechecked: c.rechecked,
	}
	for at, m := range s.Marks {
		if m.Steps+m.Quiz.Questions+len(m.reflections) > 0 || m.Exercise != "" {
			f.Stations = append(f.Stations, c.stationFeedback(c.Course.Stations[at], m))
		}
	}
	return f
}

func (c *Class) stationFeedback(sheet *worksheet.Sheet, m Mark) stationFeedback {
	f := stationFeedback{Mark: m, Sheet: sheet, Score: c.StationScore(m), Shares: m.shares(c.Course.Marks)}
	for i, step := range m.steps {
		if m.Begun && (step.state == progress.Todo || step.state == progress.Differs) {
			f.OpenSteps = append(f.OpenSteps, openStep{sheet.Steps()[i], step.why})
		}
	}
	for i, question := range sheet.Questions() {
		if m.chosen[i] != nil { // An open question keeps its answer, for the student who goes back to it.
			f.Answers = append(f.Answers, quizAnswer{question.Text, m.chosen[i], rightOption(question)})
		}
	}
	for _, p := range m.predictions {
		if p.Answer != nil {
			f.Predictions = append(f.Predictions, p)
		}
	}
	for i, text := range m.reflections {
		if text != "" {
			f.Reflections = append(f.Reflections, ownReflection{sheet.Reflections()[i], text})
		}
	}
	if m.Exercise == progress.Failed {
		f.Failure = m.failure
	}
	return f
}

func rightOption(question worksheet.Question) *worksheet.Option {
	for i, option := range question.Options {
		if option.Correct {
			return &question.Options[i]
		}
	}
	return nil
}

// Chose is the option that a prediction's answer names; "" if it is in the student's own words.
func (stationFeedback) Chose(p progress.Prediction) string {
	for _, option := range p.Options {
		if option.Text == p.Answer.Text {
			return option.Text
		}
	}
	return ""
}
