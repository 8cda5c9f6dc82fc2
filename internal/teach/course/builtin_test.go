package course

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"acklab/internal/teach/check"
	"acklab/internal/teach/worksheet"
	"acklab/worksheets"
)

func TestEveryStationHasAllItsParts(t *testing.T) {
	c, err := Builtin()
	if err != nil {
		t.Fatal(err)
	}
	sheets := c.Stations
	if files, _ := fs.Glob(worksheets.Files, "*.md"); len(files) != len(sheets) {
		t.Fatalf("%v are not all in the course", files)
	}
	owners := map[string]string{}
	for _, sheet := range sheets {
		if says := strings.Contains(sheet.Parts[1].Text,
			"a broker of your own"); says != slices.Contains(sheet.Needs, worksheet.OwnBroker) {
			t.Errorf("%s: its front matter and its introduction differ on whether it needs its own broker", sheet.Name)
		}
		if _, err := check.Find(sheet.Exercise, check.MainPart); sheet.HasCode() && err != nil {
			t.Errorf("%s names the exercise %q, which does not exist", sheet.Name, sheet.Exercise)
		}
		for _, namespace := range sheet.Namespaces() {
			if owner, taken := owners[namespace]; taken {
				t.Errorf("%s and %s share the namespace %s", owner, sheet.Name, namespace)
			}
			owners[namespace] = sheet.Name
		}
		if sheet.Name != "setup" && sheet.Name != "recap" {
			checkStation(t, sheet)
		}
	}
}

func checkStation(t *testing.T, sheet *worksheet.Sheet) {
	var titles []string
	for _, section := range sheet.Sections() {
		titles = append(titles, section.Title)
	}
	if want := []string{
		"", worksheet.Predict, worksheet.Run, worksheet.Break, "Explain", worksheet.Hints, worksheet.Questions,
		worksheet.Adapt, worksheet.Reflect, worksheet.Checklist, "Clean up",
	}; !slices.Equal(titles, want) {
		t.Errorf("%s has the sections %q", sheet.Name, titles)
	}
	if len(sheet.Hints()) < 2 || len(sheet.Questions()) < 3 {
		t.Errorf("%s has too few hints or questions", sheet.Name)
	}
	for _, question := range sheet.Questions() {
		right := slices.DeleteFunc(slices.Clone(question.Options), func(o worksheet.Option) bool { return !o.Correct })
		if len(right) != 1 ||
			slices.ContainsFunc(question.Options, func(o worksheet.Option) bool { return o.Feedback == "" }) {
			t.Errorf("%s: %q needs one right answer, and feedback on every option", sheet.Name, question.Text)
		}
	}
	if played := sheet.Experiments().Commands(); len(played) == 0 ||
		(!played[len(played)-1].Is("evidence") && !played[len(played)-1].Is("check")) {
		t.Errorf("the demo of %s does not end on its evidence or its verdict", sheet.Name)
	}
}

func TestEveryLanguageHasItsStarterAndItsOwnHint(t *testing.T) {
	c, err := Builtin()
	if err != nil {
		t.Fatal(err)
	}
	for _, sheet := range c.Stations {
		starters, _ := filepath.Glob("../../../exercises/*/" + sheet.Name)
		if exercise, _ := check.Find(sheet.Exercise, check.MainPart); exercise.File != "" && len(starters) > 0 &&
			len(sheet.Languages) != len(starters)+1 {
			t.Errorf("%s offers %v, but has Go and %v", sheet.Name, sheet.Languages, starters)
		}
		for _, language := range sheet.Languages {
			text := func(title string) string {
				return worksheet.Terminal{}.Render(sheet.In(language, sheet.Section(title))...)
			}
			paths := regexp.MustCompile("exercises/[^`]*").FindAllString(text(worksheet.Adapt), -1)
			if len(paths) == 0 || !strings.Contains(text(worksheet.Hints), string(language)+":") {
				t.Errorf("%s lacks a starter or a hint in %s", sheet.Name, language)
			}
			for _, path := range paths {
				if _, err := os.Stat("../../../" + path); err != nil {
					t.Error(err)
				}
			}
		}
	}
}

func TestEveryStationMapsItselfToJMSAndSpring(t *testing.T) {
	c, err := Builtin()
	if err != nil {
		t.Fatal(err)
	}
	var all string
	for _, sheet := range c.Stations {
		if len(sheet.Section(worksheet.Predict)) == 0 {
			continue
		}
		explained := worksheet.Terminal{}.Render(sheet.Section("Explain")...)
		all += explained
		if !strings.Contains(explained, "  in JMS  ") || !strings.Contains(explained, "  in Spring\n") {
			t.Errorf("%s has no table from the lab to JMS and Spring", sheet.Name)
		}
	}
	for _, term := range []string{"CLIENT_ACKNOWLEDGE", "recover()", "JMSXDeliveryCount"} {
		if !strings.Contains(all, term) {
			t.Errorf("no station names %s", term)
		}
	}
}
