package course_test

import (
	"slices"
	"strings"
	"testing"

	"acklab/internal/e2e"
	"acklab/internal/event"
	"acklab/internal/teach/transcript"
	"acklab/internal/teach/worksheet"
)

// A class's Artemis can be seconds late in closing a session, and only then does the delay begin.
func TestALateRedeliveryCountsAndAnEarlyOneDoesNot(t *testing.T) {
	sheet, err := e2e.BuiltinCourse(t).Find("redelivery-delay")
	e2e.Must(t, err)
	step := sheet.Steps()[slices.IndexFunc(sheet.Steps(), func(step worksheet.Step) bool { return step.Number == 4 })]
	consume := step.Commands[len(step.Commands)-1]
	for _, c := range []struct {
		name, afterMs string
		timeouts      int
		counts        bool
	}{
		{"on time", "5010", 1, true},
		{"late", "11320", 3, true},
		{"early", "4000", 1, false},
		{"with no empty wait", "5010", 0, false},
	} {
		wait := "ROLLBACK businessId=patient\n" + strings.Repeat("TIMEOUT waitedMs=3000\n", c.timeouts)
		printed := "RECEIVE businessId=patient attempt=1\n" +
			wait + "RECEIVE businessId=patient attempt=2 afterMs=" + c.afterMs + "\n" +
			wait + "RECEIVE businessId=patient attempt=3 afterMs=" + c.afterMs + "\n" +
			"WORK businessId=patient\nCOMMIT businessId=patient"
		var seen []event.Event
		for line := range strings.SplitSeq(printed, "\n") {
			parsed, err := event.Parse(line)
			e2e.Must(t, err)
			seen = append(seen, parsed)
		}
		if mismatch := transcript.Match(consume, seen, transcript.Names{}); (mismatch == nil) != c.counts {
			t.Errorf("%s: want counted=%v, and the mismatch is %v", c.name, c.counts, mismatch)
		}
	}
}
