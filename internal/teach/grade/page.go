package grade

import (
	"bytes"
	"cmp"
	_ "embed"
	"html/template"
	"slices"
	"strings"

	"github.com/yuin/goldmark"

	"acklab/internal/platform/outfile"
	"acklab/internal/teach/progress"
	"acklab/internal/teach/worksheet"
)

var (
	//go:embed page.html
	pageTemplate string
	//go:embed page.css
	pageStyle string
	//go:embed palette.css
	paletteStyle string
)

// leadingPredictions is how many open the page. The others are folded away.
const leadingPredictions = 4

// page is what the template sees.
type page struct {
	*Class
	Style         template.CSS
	Rechecked     bool
	HasRoster     bool
	Leading, Rest []tally
	Stations      []stationTally
	Untouched     []*worksheet.Sheet
	Reflections   []stationReflections
}

// stationReflections are a class's answers, question by question.
type stationReflections struct {
	Station string
	Prompts []promptAnswers
}

type promptAnswers struct {
	Prompt  string
	Answers []reflection
}

type reflection struct {
	*Student
	Text string
}

// tally counts a class's answers to one prediction. Only those made before the step are in OnTime and Wrong.
type tally struct {
	Station             string
	Prediction          worksheet.Prediction
	Options             []optionTally
	OnTime, Wrong, Late int
}

type optionTally struct {
	worksheet.Option
	OnTime, Late int
}

// stationTally counts how far a class came with one station.
type stationTally struct {
	Sheet                        *worksheet.Sheet
	Finished, UnderWay, NotBegun int
	Skipping                     int    // students who went past a step
	Stops                        []stop // the most crowded first
	Passed, Failed, Unknown      int
	Tried                        int // the exercise, by their own word or with a pass
	QuizRight, QuizAnswered      int
}

// stop is a step, with those who stopped at it.
type stop struct {
	worksheet.Step
	Students []*Student
	Differs  int
}

// IsPage reports whether a file is an earlier page: it opens as the template does, around any course's title.
func IsPage(path string) bool {
	opening, _, _ := strings.Cut(pageTemplate, "{{")
	return outfile.Marked(opening)(path) && outfile.Marked(": the class</title>")(path)
}

// Page is one self-contained file. What it shows when opened names nobody, so that it can be projected.
func (c *Class) Page() ([]byte, error) {
	layout, err := template.New("").Funcs(template.FuncMap{
		"inline":  inline,
		"percent": func(part, whole int) int { return (100*part + whole/2) / max(whole, 1) },
	}).Parse(pageTemplate)
	if err != nil {
		return nil, err
	}
	p := page{Class: c, Style: template.CSS(paletteStyle + pageStyle), Rechecked: c.rechecked, HasRoster: c.hasRoster}
	var tallies []tally
	for at, sheet := range c.Course.Stations {
		if t := c.tallyStation(at); t.NotBegun < len(c.Students) || t.Tried+t.QuizAnswered > 0 {
			p.Stations = append(p.Stations, t)
		} else if len(c.Students) > 0 && c.Students[0].Marks[at].Steps > 0 {
			p.Untouched = append(p.Untouched, sheet)
		}
		if written := c.reflectionsOn(at); len(written.Prompts) > 0 {
			p.Reflections = append(p.Reflections, written)
		}
		for number := range sheet.Predictions() {
			if t := c.tallyPrediction(at, number); t.OnTime+t.Late > 0 {
				tallies = append(tallies, t)
			}
		}
	}
	slices.SortStableFunc(tallies, func(a, b tally) int { return b.Wrong - a.Wrong })
	leading := min(len(tallies), leadingPredictions)
	p.Leading, p.Rest = tallies[:leading], tallies[leading:]
	var file bytes.Buffer
	err = layout.Execute(&file, p)
	return file.Bytes(), err
}

func (c *Class) tallyPrediction(station, number int) tally {
	sheet := c.Course.Stations[station]
	t := tally{Station: sheet.Name, Prediction: sheet.Predictions()[number]}
	for _, option := range t.Prediction.Options {
		t.Options = append(t.Options, optionTally{Option: option})
	}
	for _, s := range c.Students {
		p := s.Marks[station].predictions[number]
		chosen := func(o worksheet.Option) bool { return p.Answer != nil && o.Text == p.Answer.Text }
		switch option := slices.IndexFunc(p.Options, chosen); {
		case option < 0:
		case p.Late:
			t.Late++
			t.Options[option].Late++
		default:
			t.OnTime++
			t.Options[option].OnTime++
			if !t.Options[option].Correct {
				t.Wrong++
			}
		}
	}
	return t
}

func (c *Class) reflectionsOn(station int) stationReflections {
	sheet := c.Course.Stations[station]
	all := stationReflections{Station: sheet.Name}
	for number, prompt := range sheet.Reflections() {
		written := promptAnswers{Prompt: prompt}
		for _, s := range c.Students {
			if text := s.Marks[station].reflections[number]; text != "" {
				written.Answers = append(written.Answers, reflection{s, text})
			}
		}
		if len(written.Answers) > 0 {
			all.Prompts = append(all.Prompts, written)
		}
	}
	return all
}

func (c *Class) tallyStation(station int) stationTally {
	t := stationTally{Sheet: c.Course.Stations[station]}
	stops := map[int]*stop{}
	for _, step := range t.Sheet.Steps() {
		stops[step.Number] = &stop{Step: step}
	}
	for _, s := range c.Students {
		m := s.Marks[station]
		t.QuizRight, t.QuizAnswered = t.QuizRight+m.Quiz.Right, t.QuizAnswered+m.Quiz.Answered
		if claim := cmp.Or(m.Claimed, m.Exercise); claim == progress.Passed || claim == progress.Failed ||
			m.Exercise == progress.Passed {
			t.Tried++
		}
		switch m.Exercise {
		case progress.Passed:
			t.Passed++
		case progress.Failed:
			t.Failed++
		case Unknown:
			t.Unknown++
		}
		if len(m.Skipped) > 0 {
			t.Skipping++
		}
		switch {
		case !m.Begun:
			t.NotBegun++
		case m.Next == 0:
			t.Finished++
		default:
			t.UnderWay++
			stops[m.Next].Students = append(stops[m.Next].Students, s)
			if m.Differs {
				stops[m.Next].Differs++
			}
		}
	}
	for _, s := range stops {
		if len(s.Students) > 0 {
			t.Stops = append(t.Stops, *s)
		}
	}
	slices.SortFunc(t.Stops, func(a, b stop) int { return cmp.Or(len(b.Students)-len(a.Students), a.Number-b.Number) })
	return t
}

// inline renders a line of the worksheet. Goldmark leaves out raw HTML, and a student's text never comes here.
func inline(markdown string) (template.HTML, error) {
	var out strings.Builder
	err := goldmark.Convert([]byte(markdown), &out)
	return template.HTML(strings.TrimSuffix(strings.TrimPrefix(out.String(), "<p>"), "</p>\n")), err
}
