package worksheet

import (
	"io/fs"
	"slices"
	"testing"

	"acklab/worksheets"
)

func TestEveryStationHasAllItsParts(t *testing.T) {
	sheets, err := Course()
	if files, _ := fs.Glob(worksheets.Files, "*.md"); err != nil || len(files) != len(sheets) {
		t.Fatalf("%v are not all in the course: %v", files, err)
	}
	owners := map[string]string{}
	for _, sheet := range sheets {
		if sheet.Goal == "" || sheet.Duration == "" {
			t.Errorf("%s lacks its goal or duration", sheet.Name)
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

func checkStation(t *testing.T, sheet *Sheet) {
	var titles []string
	for _, section := range sheet.Sections() {
		titles = append(titles, section.Title)
	}
	if want := []string{"", Predict, Run, Break, "Explain", Hints, Questions, "Adapt", Reflect, Checklist, "Clean up"}; !slices.Equal(titles, want) {
		t.Errorf("%s has the sections %q", sheet.Name, titles)
	}
	if len(sheet.Hints()) < 2 || len(sheet.Questions()) < 3 {
		t.Errorf("%s has too few hints or questions", sheet.Name)
	}
	for _, question := range sheet.Questions() {
		right := slices.DeleteFunc(slices.Clone(question.Options), func(o Option) bool { return !o.Correct })
		if len(right) != 1 || slices.ContainsFunc(question.Options, func(o Option) bool { return o.Feedback == "" }) {
			t.Errorf("%s: %q needs one right answer, and feedback on every option", sheet.Name, question.Text)
		}
	}
	if played := sheet.Experiments().Commands(); !played[len(played)-1].Is("evidence") {
		t.Errorf("the demo of %s does not end on its evidence", sheet.Name)
	}
}
