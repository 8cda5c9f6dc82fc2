package progress

import (
	"fmt"
	"slices"

	"acklab/internal/event"
	"acklab/internal/teach/transcript"
)

// binding is what one {name} of a worksheet has stood for. A student who repeats a step gives it another value.
type binding struct {
	origin *task // the first that mentions it
	values []string
}

// linkNames tells each task which of its {names} an earlier one brings in.
// An unordered block is left out, as its names can be dealt to its events in more than one way.
func linkNames(tasks []*task) {
	bindings := map[string]*binding{}
	for _, t := range tasks {
		if t.Unordered {
			continue
		}
		for _, name := range transcript.Mentions(t.Command) {
			if bindings[name] == nil {
				bindings[name] = &binding{origin: t}
			}
			t.names = append(t.names, mention{name, bindings[name]})
		}
	}
}

type mention struct {
	name string
	*binding
}

// match is transcript.Match, and also wants each inherited name to be one that the student's earlier steps gave.
// Else any good order would do for "ship the repaired one".
func (t *task) match(a *attempt) (names transcript.Names, fault string) {
	names = transcript.Names{}
	if mismatch := transcript.Match(t.Command, a.eventsFor(t.Command), names); mismatch != nil {
		return nil, plainly(mismatch)
	}
	latest := transcript.Names{}
	for _, m := range t.names {
		if m.origin == t || len(m.values) == 0 {
			continue
		}
		latest[m.name] = m.values[len(m.values)-1]
		if value, taken := names[m.name]; taken && !slices.Contains(m.values, value) {
			fault = fmt.Sprintf("It is about %s, where an earlier step had %s.", event.Quote(value), event.Quote(latest[m.name]))
		}
	}
	if fault != "" && transcript.Match(t.Command, a.events, latest) == nil {
		// Past a `...` there may be a second way to read it.
		return latest, ""
	}
	return names, fault
}

// learn keeps the values of the names that the task brings in, and reports whether any was new.
func (t *task) learn(names transcript.Names) (anyNew bool) {
	for _, m := range t.names {
		if value, taken := names[m.name]; taken && m.origin == t && !slices.Contains(m.values, value) {
			m.values, anyNew = append(m.values, value), true
		}
	}
	return anyNew
}

// isUnproven reports whether the task is about a message that no earlier step has shown.
func (t *task) isUnproven() bool {
	return slices.ContainsFunc(t.names, func(m mention) bool { return m.origin != t && len(m.values) == 0 })
}
