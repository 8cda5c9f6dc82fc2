package e2e

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"acklab/internal/event"
	"acklab/internal/host/sandbox"
	"acklab/internal/platform/exit"
)

// Outcome is what a command printed, with the checks that tests make of it.
type Outcome struct {
	sandbox.Result
	Lab  Lab
	Line string
}

func (o Outcome) String() string {
	lines := o.Lines[max(0, len(o.Lines)-60):]
	return fmt.Sprintf("$ lab %s\n%s\n%s[%d]", o.Line, strings.Join(lines, "\n"), o.Stderr, o.Code)
}

// Matches reports whether an event has the line's name, and the fields that the line writes.
func (o Outcome) Matches(seen event.Event, line string) bool {
	want, err := event.Parse(line)
	Must(o.Lab.T, err)
	return seen.Name == want.Name &&
		!slices.ContainsFunc(want.Fields, func(f event.Field) bool { return seen.Get(f.Key) != f.Value })
}

// Is checks the exit code and, if any are given, the events.
func (o Outcome) Is(code exit.Code, events ...string) Outcome {
	o.Lab.Helper()
	if o.Code != code || (len(events) > 0 && !slices.EqualFunc(o.Events, events, o.Matches)) {
		o.Lab.Fatalf("want\n%s\n[%d]\ngot\n%s", strings.Join(events, "\n"), code, o)
	}
	return o
}

func (o Outcome) Says(phrases ...string) Outcome {
	o.Lab.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(o.Stderr, phrase) {
			o.Lab.Fatalf("stderr lacks %q:\n%s", phrase, o)
		}
	}
	return o
}

// Refuses checks for a short error, and no event.
func (o Outcome) Refuses(code exit.Code, phrases ...string) Outcome {
	o.Lab.Helper()
	if len(o.Lines) > 0 || strings.Count(strings.TrimSpace(o.Stderr), "\n") > 0 {
		o.Lab.Fatalf("want one line on stderr and nothing else:\n%s", o)
	}
	return o.Is(code).Says(phrases...)
}

// Values lists one field of the events with one name.
func (o Outcome) Values(name, key string) []string {
	var values []string
	for _, e := range o.Named(name) {
		values = append(values, e.Get(key))
	}
	return values
}

func (o Outcome) Number(e event.Event, key string) int {
	o.Lab.Helper()
	n, err := strconv.Atoi(e.Get(key))
	if err != nil {
		o.Lab.Fatalf("%s has no number %s:\n%s", e.Name, key, o)
	}
	return n
}

// Checks looks for a CHECK with each set of fields, among whatever others there are.
func (o Outcome) Checks(wanted ...string) Outcome {
	o.Lab.Helper()
	for _, fields := range wanted {
		if !slices.ContainsFunc(o.Events, func(seen event.Event) bool { return o.Matches(seen, "CHECK "+fields) }) {
			o.Lab.Fatalf("no CHECK %s in\n%s", fields, o)
		}
	}
	return o
}
