package grade

import (
	"encoding/csv"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"acklab/internal/teach/course"
	"acklab/internal/teach/handin"
	"acklab/internal/teach/progress"
	"acklab/internal/teach/record"
	"acklab/internal/teach/roster"
	"acklab/internal/teach/worksheet"
)

// students reads "name/id/record", in the order of handing in. Those with no record have one each.
func students(texts ...string) (all []*Student) {
	for i, text := range texts {
		parts := strings.Split(text+"//", "/")
		s := &Student{
			Name: parts[0], ID: parts[1], File: fmt.Sprint(i), HandedIn: time.Unix(int64(i), 0), began: time.Unix(int64(i), 0),
		}
		if parts[2] != "" {
			s.began = time.Unix(-int64(parts[2][0]), 0)
		}
		all = append(all, s)
	}
	return all
}

func TestWhoseHandInCounts(t *testing.T) {
	for _, c := range []struct {
		handIns     []string
		files, note string
	}{
		{[]string{"Ann Lee/1", "lee,  ANN/1"}, "1", "The later counts"},
		{[]string{"Ann/1", "Ann/2"}, "01", ""},
		{[]string{"Ann", "Ann"}, "10", "Each is graded"},
		{[]string{"Ann//r", "Ann//r"}, "1", "The later counts"},
		{[]string{"Ann//r", "Ann/1/r"}, "1", "The later counts"},
		{[]string{"An/1/r", "Ann/1/r"}, "1", "The later counts"},
		{[]string{"Ann", "Ann/1"}, "01", "may be one person"},
		{[]string{"Ann/1", "Bo/1"}, "01", "give this ID"},
		{[]string{"Ann/1/r", "Bo/2/r"}, "01", "same instant as that of Bo (2)"},
	} {
		files, notes := "", ""
		class := Class{Course: &course.Course{}, Students: latestOf(students(c.handIns...))}
		class.noteSharedWork()
		for _, s := range class.Students {
			files, notes = files+s.File, notes+strings.Join(s.Notes, "")
		}
		if files != c.files || !strings.Contains(notes, c.note) || (c.note == "" && notes != "") {
			t.Errorf("%q: %s %s", c.handIns, files, notes)
		}
	}
}

func TestTheRosterIsMatchedWithoutGuessing(t *testing.T) {
	people := []roster.Person{
		{ID: "a", Name: "Lee, Ann"}, {ID: "b", Name: "Lee, Ann"}, {ID: "c", Name: "Åsa O’Neil"}, {ID: "d", Name: "Di"},
	}
	for handIns, want := range map[string]string{
		"Ann Lee/B;Ann Lee/a":  "ba cd",
		"Ann Lee":              "- abcd",
		"Ann Lee/a;Ann Lee":    "a- bcd",
		"A\u030asa o'neil/77":  "c abd",
		"Annie/a":              "a bcd",
		"Di/c":                 "- abcd",
		"Di/1;Di/2":            "-- abcd",
		"Nobody/d;Di/d;Else/z": "-d- abc",
	} {
		class, got := Class{Students: students(strings.Split(handIns, ";")...)}, ""
		class.Match(people)
		for _, s := range class.Students {
			if s.Listed != nil {
				got += s.Listed.ID
			} else if len(s.Notes) > 0 {
				got += "-"
			}
		}
		got += " "
		for _, p := range class.Missing {
			got += p.ID
		}
		if got != want {
			t.Errorf("%s: got %s, want %s", handIns, got, want)
		}
	}
}

func TestNamesStayTextInASpreadsheet(t *testing.T) {
	for name, want := range map[string]string{
		"=1+1": "'=1+1", " @x": "' @x", "-a": "'-a", "a;=1": "a;'=1", "007": "'007", "12e3": "'12e3", "\u202ea": `\u202ea`,
		`Lee, "Å"-Li`: `Lee, "Å"-Li`, "900": "900",
	} {
		class := Class{Course: &course.Course{}, Students: []*Student{{Name: name}}, Missing: []roster.Person{{Name: name}}}
		text, marked := strings.CutPrefix(string(class.CSV()), "\ufeff")
		rows, err := csv.NewReader(strings.NewReader(text)).ReadAll()
		if err != nil || !marked || rows[1][0] != want || rows[2][0] != want {
			t.Errorf("%q: %q, %v", name, rows, err)
		}
	}
}

func TestLatePredictionsAreCountedApart(t *testing.T) {
	builtin, _ := course.Builtin()
	sheet, _ := builtin.Find("dead-letters")
	right := slices.IndexFunc(sheet.Predictions()[0].Options, func(o worksheet.Option) bool { return o.Correct })
	wrong := (right + 1) % len(sheet.Predictions()[0].Options)
	class := Class{Course: &course.Course{Stations: []*worksheet.Sheet{sheet}}}
	for i, option := range []int{right, wrong, wrong, wrong, -1} {
		p := progress.Prediction{Prediction: sheet.Predictions()[0], Late: i == 3}
		if option >= 0 {
			p.Answer = &record.Answer{Text: p.Options[option].Text}
		}
		class.Students = append(class.Students, &Student{Marks: []Mark{{predictions: []progress.Prediction{p}}}})
	}
	if got := class.tallyPrediction(0, 0); got.OnTime != 3 || got.Wrong != 2 || got.Late != 1 ||
		got.Options[wrong].OnTime != 2 {
		t.Errorf("%+v", got)
	}
}

func TestAnotherCoursesHandInIsNotMarked(t *testing.T) {
	theirs := handin.Found{Cover: handin.Cover{Course: "Theirs"}}
	if _, err := mark(&course.Course{Title: "Ours"}, theirs, nil); err == nil ||
		!strings.Contains(err.Error(), `"Theirs", not "Ours"`) {
		t.Error(err)
	}
}

func TestWorkForAChangedWorksheetIsNoticed(t *testing.T) {
	builtin, _ := course.Builtin()
	sheet, _ := builtin.Find("dead-letters")
	asked := sheet.Questions()[0]
	r := record.Record{
		Runs: []record.CommandRun{{Words: []string{"s05", "produce"}, Code: new(0)}},
		Answers: []record.Answer{
			{Station: sheet.Name, Kind: record.Quiz, Question: asked.Text, Text: asked.Options[0].Text}, {Kind: record.Note},
		},
	}
	before := straysIn(builtin, r)
	r.Runs[0].Words[1], r.Answers[0].Text = "gone", "reworded"
	if after := straysIn(builtin, r); before != 0 || after != 2 {
		t.Error(before, after)
	}
}

func TestTheBestLanguageCountsInARecheck(t *testing.T) {
	claims := []record.Check{{Part: "main", Language: "java", Passed: 3}, {Part: "main", Language: "go", Failed: 1}}
	for inJava, want := range map[progress.Verdict]progress.Verdict{
		progress.Passed: progress.Passed, progress.Failed: progress.Failed, Unknown: Unknown,
	} {
		m := Mark{Claimed: progress.Passed, checks: claims}
		new(Student).recheck(&m, "s", func(claim record.Check) (progress.Verdict, error) {
			switch {
			case claim.Language == "go":
				return progress.Failed, nil
			case inJava == Unknown:
				return Unknown, errors.New("no JDK")
			}
			return inJava, nil
		})
		if m.Exercise != want {
			t.Errorf("%s in Java gave %s", inJava, m.Exercise)
		}
	}
}
