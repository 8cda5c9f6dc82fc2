package grade

import (
	"slices"
	"testing"

	"acklab/internal/teach/course"
	"acklab/internal/teach/progress"
)

func TestWeightsAreSharedOutAmongAStationsParts(t *testing.T) {
	class := Class{Course: &course.Course{Marks: &course.Weights{Steps: 20, Quiz: 10, Reflect: 10, Exercise: 60}}}
	half := Mark{
		requiredDone: 1, required: 2, Quiz: progress.Quiz{Right: 1, Questions: 4}, reflections: []string{"a", ""},
	}
	with := func(exercise, claimed progress.Verdict) Mark {
		m := half
		m.Exercise, m.Claimed = exercise, claimed
		return m
	}
	for name, c := range map[string]struct {
		marks []Mark
		want  string
	}{
		"only steps":             {[]Mark{{requiredDone: 2, required: 3}}, "67"},
		"no exercise":            {[]Mark{half}, "44"}, // 17.5 of 40
		"an exercise untried":    {[]Mark{with(progress.Untried, "")}, "18"},
		"passed":                 {[]Mark{with(progress.Passed, "")}, "78"},
		"failed on a recheck":    {[]Mark{with(progress.Failed, progress.Passed)}, "18"},
		"a pass not rechecked":   {[]Mark{half, with(Unknown, progress.Passed)}, "unknown"},
		"no claim to recheck":    {[]Mark{with(Unknown, progress.Untried)}, "18"},
		"the mean, without bare": {[]Mark{half, {}, with(progress.Passed, "")}, "61"},
		"nothing to mark":        {[]Mark{{}}, ""},
	} {
		if got := class.CourseScore(&Student{Marks: c.marks}).String(); got != c.want {
			t.Errorf("%s: %s", name, got)
		}
	}
}

func TestNoTwoStudentsShareAFeedbackFile(t *testing.T) {
	var class Class
	for _, name := range []string{"../../Ann Lee", "ann lee", "Zoe\u0308", "Zo\u00eb", "<>", "Ann Lee 2"} {
		class.Students = append(class.Students, &Student{Name: name})
	}
	want := []string{"ann-lee", "ann-lee_2", "zoe\u0308", "zo\u00eb_2", "student", "ann-lee-2"}
	for i := range want {
		want[i] += "-feedback.html"
	}
	if got := class.feedbackNames(); !slices.Equal(got, want) {
		t.Error(got)
	}
}
