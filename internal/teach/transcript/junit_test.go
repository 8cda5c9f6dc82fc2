package transcript

import (
	"encoding/xml"
	"errors"
	"slices"
	"strings"
	"testing"
)

func TestJUnitCountsEachKindAndNamesEachCaseApart(t *testing.T) {
	var report strings.Builder
	if err := WriteJUnit(&report, "suite", []Case{
		{Name: "a"}, {Name: "a (run 2)", Skipped: "why"}, {Name: "a", Failure: errors.New("<wrong>\x1b")},
		{Name: "a", Error: errors.New("broken")}, {Class: "other", Name: "a"},
	}); err != nil {
		t.Fatal(err)
	}
	var suite junitSuite
	if err := xml.Unmarshal([]byte(report.String()), &suite); err != nil {
		t.Fatal(err)
	}
	var names []string
	for _, c := range suite.Cases {
		names = append(names, c.Name)
	}
	if !slices.Equal(names, []string{"a", "a (run 2)", "a (run 3)", "a (run 4)", "a"}) ||
		!strings.Contains(report.String(), `name="suite" tests="5" failures="1" errors="1" skipped="1"`) {
		t.Fatal(report.String())
	}
}
