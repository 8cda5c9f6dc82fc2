package transcript

import (
	"fmt"
	"slices"

	"acklab/internal/event"
	"acklab/internal/teach/worksheet"
)

// NoMore stands in a Mismatch for the end of the events, or of what was expected.
const NoMore = "no more events"

// Mismatch is where the events first went beyond any reading of what was expected.
type Mismatch struct {
	Line           int
	Expected, Seen string
	Why            string
	Field          string // the first that differs, where the event is of the expected kind
}

func (m *Mismatch) Error() string {
	return fmt.Sprintf("%d: %s\n  expected: %s\n  seen:     %s", m.Line, m.Why, m.Expected, m.Seen)
}

// The steps of backtracking that many `...` lines and names may cause: before the matcher asks whether any pairing can
// succeed, and in all.
const (
	stepsBeforeDoubt = 10_000
	mostSteps        = 1_000_000
)

// matcher searches for a way to pair expected lines with events. The events are in
// sequences that each keep their order: one for all, or one for each business ID.
type matcher struct {
	binder
	command    *worksheet.Command
	seen       []event.Event
	sequences  [][]event.Event // what is still unpaired
	sequenceOf map[string]int  // by business ID, in an unordered block
	skips      bool            // an unordered block has a `...`, which then holds everywhere
	steps      int
	hopeless   bool

	worst      *Mismatch
	worstScore int
}

// Match compares a command's events with what the transcript expects, and adds to names on success.
func Match(command *worksheet.Command, seen []event.Event, names Names) *Mismatch {
	m := &matcher{
		binder: newBinder(names), command: command, seen: seen, sequences: [][]event.Event{seen}, steps: -2 * len(seen),
		worstScore: -1,
	}
	if command.Unordered {
		m.sequences, m.sequenceOf = byBusinessID(seen)
		m.skips = slices.ContainsFunc(command.Expected, isSkip)
	}
	if m.from(0, false) {
		return nil
	}
	if m.steps >= mostSteps {
		m.worst.Why = "There are too many ways to pair these lines with the events. Write more fields, or fewer `...` lines."
	}
	return m.worst
}

func isSkip(expected worksheet.Expected) bool { return expected.Skip }

func byBusinessID(events []event.Event) (sequences [][]event.Event, index map[string]int) {
	index = map[string]int{}
	for _, e := range events {
		id := e.Get(event.BusinessIDKey)
		if _, known := index[id]; !known {
			index[id], sequences = len(sequences), append(sequences, nil)
		}
		sequences[index[id]] = append(sequences[index[id]], e)
	}
	return sequences, index
}

func (m *matcher) from(at int, skipping bool) bool {
	skipping = skipping || m.skips
	if at == len(m.command.Expected) {
		return skipping || m.nothingLeft()
	}
	expected := m.command.Expected[at]
	if expected.Skip {
		return m.from(at+1, true)
	}
	m.note(at, 0, Mismatch{expected.Line, expected.Text, NoMore, "An event is missing.", ""})
	for i, end := m.candidates(expected); i < end && !m.hopeless; i++ {
		sequence := m.sequences[i]
		for skipped := 0; skipped < len(sequence) && (skipping || skipped == 0) && m.step(); skipped++ {
			m.sequences[i] = sequence[skipped+1:]
			if m.pair(at, sequence[skipped]) {
				return true
			}
		}
		m.sequences[i] = sequence
	}
	return false
}

// candidates are all the sequences, unless the line names the business ID of one.
func (m *matcher) candidates(expected worksheet.Expected) (first, end int) {
	id := expected.Event.Get(event.BusinessIDKey)
	if name := namePattern.FindStringSubmatch(id); name != nil {
		id = m.names[name[1]]
	}
	if i, named := m.sequenceOf[id]; named && id != "" {
		return i, i + 1
	}
	return 0, len(m.sequences)
}

// step counts one, and reports whether to go on.
func (m *matcher) step() bool {
	m.steps++
	if m.steps == stepsBeforeDoubt {
		m.hopeless = m.countsDiffer() || slices.ContainsFunc(m.command.Expected, m.fitsNoEvent)
	}
	m.hopeless = m.hopeless || m.steps >= mostSteps
	return !m.hopeless
}

// countsDiffer reports whether some kind of event is too rare, or with no `...` too common, for any pairing.
func (m *matcher) countsDiffer() bool {
	spare := map[string]int{}
	for _, e := range m.seen {
		spare[e.Name]++
	}
	for _, expected := range m.command.Expected {
		spare[expected.Event.Name]--
		if spare[expected.Event.Name] < 0 && !expected.Skip {
			return true
		}
	}
	return len(m.seen) != len(m.command.Expected) && !slices.ContainsFunc(m.command.Expected, isSkip)
}

// fitsNoEvent tries a line by itself, with its names free. Its tries count as steps.
func (m *matcher) fitsNoEvent(expected worksheet.Expected) bool {
	free := newBinder(Names{})
	return !expected.Skip && !slices.ContainsFunc(m.seen, func(e event.Event) bool {
		m.steps++
		_, why, bound := free.try(expected.Event, e)
		free.unbind(bound)
		return why == "" || m.steps >= mostSteps
	})
}

func (m *matcher) nothingLeft() bool {
	line := m.command.Line
	if n := len(m.command.Expected); n > 0 {
		line = m.command.Expected[n-1].Line
	}
	for _, sequence := range m.sequences {
		if len(sequence) > 0 {
			m.note(len(m.command.Expected), 0,
				Mismatch{line, NoMore, sequence[0].String(), "There is an extra event.", ""})
			return false
		}
	}
	return true
}

// pair tries one event for one line, and the rest of the lines after it.
func (m *matcher) pair(at int, seen event.Event) bool {
	expected := m.command.Expected[at]
	agreed, why, bound := m.try(expected.Event, seen)
	if why == "" && m.from(at+1, false) {
		return true
	}
	if why != "" && m.score(at, agreed) > m.worstScore {
		mismatch := Mismatch{Line: expected.Line, Expected: expected.Text, Seen: seen.String(), Why: why}
		if agreed > 1 { // It counts the name, and the field that differs.
			mismatch.Field = expected.Event.Fields[agreed-2].Key
		}
		m.note(at, agreed, mismatch)
	}
	m.unbind(bound)
	return false
}

// score ranks failures, so that the one reported is the one that got furthest.
func (*matcher) score(at, agreed int) int { return at<<16 + agreed }

func (m *matcher) note(at, agreed int, mismatch Mismatch) {
	if score := m.score(at, agreed); score > m.worstScore {
		m.worst, m.worstScore = &mismatch, score
	}
}
