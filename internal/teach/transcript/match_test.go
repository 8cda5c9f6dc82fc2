package transcript

import (
	"fmt"
	"strings"
	"testing"

	"acklab/internal/event"
	"acklab/internal/teach/worksheet"
)

func TestAnUnorderedBlockThatCannotFitSaysWhy(t *testing.T) {
	var seen []event.Event
	var named string
	for i := range 12 {
		seen = append(seen,
			event.Of(event.Send{Subject: event.Subject{BusinessID: fmt.Sprint(i)}, PriorityClass: "standard"}))
		if i > 0 {
			named += fmt.Sprintf("SEND businessId={n%d}\n", i)
		}
	}
	for more, why := range map[string]string{
		"": "an extra event", "SEND\nSEND\n": "is missing", "SEND priorityClass=express\n": "standard, not express",
	} {
		doc, err := worksheet.Parse([]byte("```console unordered\n$ lab\n" + named + more + "```"))
		if err != nil {
			t.Fatal(err)
		}
		names := Names{}
		if mismatch := Match(doc.Commands()[0], seen, names); mismatch == nil || !strings.Contains(mismatch.Why, why) ||
			len(names) > 0 {
			t.Errorf("%q: %v, leaving %v", more, mismatch, names)
		}
	}
}

func TestMatch(t *testing.T) {
	const interleaved = "R businessId=a; R businessId=b; C businessId=b; C businessId=a"
	for _, c := range []struct {
		kind, expected, seen string
		fits                 bool
	}{
		{"", "R n=450..; R n=1..3; R n=..2", "R n=450; R n=3; R n=0", true},
		{"", "R n=450..", "R n=449", false},
		{"", "R a=1;    b=2; C", "R a=1 b=2; C", true},
		{"", "R a=1;    b=2; C", "R a=1 b=3; C", false},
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
		doc, err := worksheet.Parse(
			[]byte("```console " + c.kind + "\n$ lab\n" + strings.ReplaceAll(c.expected, ";", "\n") + "\n```"))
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
