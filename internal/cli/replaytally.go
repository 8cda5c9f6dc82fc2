package cli

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"

	"acklab/internal/event"
)

const (
	shortReplay  = 20   // letters that each get a line on a terminal
	mostOutcomes = 1000 // a reason may quote its letter, so there is no other bound on them
)

// replayTally shows a person a long replay as counts, since its lines would scroll the KEPT ones away.
type replayTally struct {
	letters  int
	first    []event.Event // shown after all, if the replay turns out to be short
	replayed map[string]int
	kept     map[string]int
}

// tallied returns the sink for a replay of up to so many letters. flush ends it.
func (s *streams) tallied(most int, bar *progressBar, next event.Sink) (emit event.Sink, flush func()) {
	if most <= shortReplay || s.printer.JSON || !isTerminal(os.Stdout) {
		return next, func() {}
	}
	tally := newReplayTally()
	flush = func() {
		bar.stop()
		if tally.letters > shortReplay {
			s.print(tally.String())
		} else {
			for _, e := range tally.first {
				s.printEvent(e)
			}
		}
		tally = newReplayTally()
	}
	return func(e event.Event) {
		if e.Is(event.MessageReplayed{}, event.Kept{}) {
			s.hear(e)
			tally.add(e)
			return
		}
		flush()
		next(e)
	}, flush
}

func newReplayTally() *replayTally {
	return &replayTally{replayed: map[string]int{}, kept: map[string]int{}}
}

func (t *replayTally) add(e event.Event) {
	t.letters++
	if t.letters <= shortReplay {
		t.first = append(t.first, e)
	}
	if !e.Is(event.Kept{}) {
		t.replayed[event.As[event.MessageReplayed](e).To]++
		return
	}
	reason := event.As[event.Kept](e).Reason
	if t.kept[reason] == 0 && len(t.kept) >= mostOutcomes {
		reason = "other reasons, which --json shows"
	}
	t.kept[reason]++
}

func (t *replayTally) String() string {
	var text strings.Builder
	width := len(strconv.Itoa(t.letters))
	list := func(label string, counts map[string]int) {
		largestFirst := func(a, b string) int { return cmp.Or(counts[b]-counts[a], strings.Compare(a, b)) }
		for _, key := range slices.SortedFunc(maps.Keys(counts), largestFirst) {
			fmt.Fprintf(&text, "%*d %s %s\n", width, counts[key], label, oneLine(key))
		}
	}
	list("replayed to", t.replayed)
	list("KEPT:", t.kept)
	return text.String()
}
