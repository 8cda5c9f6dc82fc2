package transcript

import (
	"strings"
	"testing"

	"acklab/internal/event"
	"acklab/internal/teach/worksheet"
)

func TestMatch(t *testing.T) {
	const interleaved = "R businessId=a; R businessId=b; C businessId=b; C businessId=a"
	for _, c := range []struct {
		kind, expected, seen string
		fits                 bool
	}{
		{"", "R n=450..; R n=1..3; R n=..2", "R n=450; R n=3; R n=0", true},
		{"", "R n=450..", "R n=449", false},
		{"", "R n=1..3", "R n=4", false},
		{"", "R n=1..", "R n=unknown", false},
		{"", "R n=2|unknown; R n=x|5..", "R n=unknown; R n=6", true},
		{"", "R n=2|unknown", "R n=3", false},
		{"", "...; R n={x}; ...; C n={x}", "R n=1; R n=2; W; C n=2", true},
		{"", "R n={x}; C b=<{x}.{y}>; W n={y}", "R n=1.5; C b=<1.5.2>; W n=2", true},
		{"", "R n={x}; C b=<{x}>", "R n=1; C b=<2>", false},
		{"", "C b=<{x}.{x}>", "C b=<1.2>", false},
		{"", "...; R; C", "R; W; C", false},
		{"", "...; R", "R; C", false},
		{"", "R businessId=a; C; R businessId=b; C", interleaved, false},
		{"unordered", "R businessId={x}; C businessId={x}; R businessId=a; C", interleaved, true},
		{"unordered", "C businessId=a; R businessId=a; R; C", interleaved, false},
		{"unordered", "R; C; R", interleaved, false},
		{"unordered", "C businessId=a; ...; R businessId=b", interleaved, true},
		{"", strings.Repeat("...; R; ", 30) + "C", strings.Repeat("R; ", 90) + "R", false},
	} {
		doc, err := worksheet.Parse([]byte("```console " + c.kind + "\n$ lab\n" + strings.ReplaceAll(c.expected, ";", "\n") + "\n```"))
		if err != nil {
			t.Fatal(err)
		}
		var seen []event.Event
		for line := range strings.SplitSeq(c.seen, ";") {
			e, _ := event.Parse(line)
			seen = append(seen, e)
		}
		if mismatch := Match(doc.Commands()[0], seen, Names{}); (mismatch == nil) != c.fits {
			t.Errorf("%+v: %v", c, mismatch)
		}
	}
}
