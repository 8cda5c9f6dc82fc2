package drill

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"acklab/internal/event"
	"acklab/internal/shop/ledger"
)

func TestWhatIsWrongWithALetter(t *testing.T) {
	for _, c := range []struct {
		cause   cause
		effects int
		on      held
		want    string // in alphabetical order
	}{
		{outage, 1, held{}, ""},
		{outage, 0, held{}, "lost"},
		{outage, 0, held{dead: 1}, "unrecovered"},
		{outage, 0, held{waiting: 1}, "unworked"},
		{outage, 0, held{waiting: 1, dead: 1}, "copied"},
		{outage, 1, held{waiting: 1}, "unsafe"},
		{outage, 1, held{dead: 1}, "done-left"},
		{badField, 0, held{}, "lost"},
		{badField, 2, held{}, "doubled"},
		{alreadyDone, 1, held{}, ""},
		{alreadyDone, 1, held{dead: 1}, "done-left"},
		{alreadyDone, 2, held{}, "reworked"},
		{junk, 0, held{}, ""},
		{junk, 0, held{waiting: 1}, "unsafe"},
		{junk, 1, held{dead: 1}, "junk-left junk-worked"},
	} {
		var names []string
		for _, p := range problemsOf(c.cause, c.effects, c.on) {
			names = append(names, p.name)
		}
		slices.Sort(names)
		if got := strings.Join(names, " "); got != c.want {
			t.Errorf("%s with %d effect(s), %+v: got %q, want %q", c.cause, c.effects, c.on, got, c.want)
		}
	}
}

func TestAVerdictCountsAndPutsTheWorstFirst(t *testing.T) {
	letters := []letter{{BusinessID: "a", Name: "order-1", Cause: outage}, {BusinessID: "b", Name: "order-2", Cause: junk}}
	worked := []ledger.Entry{{BusinessID: "a", Name: "order-1"}}
	for name, c := range map[string]struct {
		queued   map[string]held
		entries  []ledger.Entry
		noCopy   map[string]bool
		totals   event.Drill
		mistakes []string
	}{
		"cleared up": {entries: worked, totals: event.Drill{Recovered: 1}},
		"untouched": {
			queued: map[string]held{"a": {dead: 1}, "b": {dead: 1}},
			totals: event.Drill{Remaining: 2}, mistakes: []string{"2 untouched"},
		},
		"a made-up order under a real ID": {
			entries: []ledger.Entry{{BusinessID: "a", Name: "order-9"}},
			totals:  event.Drill{Lost: 1, Unwanted: 1}, mistakes: []string{"1 lost", "1 forged"},
		},
		"each message of a stranger counts": {
			entries: worked, queued: map[string]held{"x": {waiting: 1, dead: 1}},
			totals: event.Drill{Recovered: 1, Remaining: 2}, mistakes: []string{"2 stranger"},
		},
		"junk thrown away with no copy": {
			entries: worked, noCopy: map[string]bool{"b": true},
			totals: event.Drill{Recovered: 1, Unsaved: 1}, mistakes: []string{"1 unsaved"},
		},
		"a missing copy is only counted beside a loss": {
			noCopy: map[string]bool{"a": true, "b": true},
			totals: event.Drill{Lost: 1, Unsaved: 1}, mistakes: []string{"1 lost"},
		},
	} {
		verdict := judge(letters, c.queued, c.entries, c.noCopy)
		var mistakes []string
		for _, m := range verdict.Mistakes {
			mistakes = append(mistakes, fmt.Sprint(m.Count, " ", m.Problem))
		}
		if verdict.Totals != c.totals || !slices.Equal(mistakes, c.mistakes) {
			t.Errorf("%s: got %+v and %q, want %+v and %q", name, verdict.Totals, mistakes, c.totals, c.mistakes)
		}
	}
}
