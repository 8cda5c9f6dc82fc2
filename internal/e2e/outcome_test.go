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

// outcome is what a command printed, with the checks that tests make of it.
type outcome struct {
	sandbox.Result
	l    lab
	line string
}

func (o outcome) String() string {
	lines := o.Lines[max(0, len(o.Lines)-60):]
	return fmt.Sprintf("$ lab %s\n%s\n%s[%d]", o.line, strings.Join(lines, "\n"), o.Stderr, o.Code)
}

// matches reports whether an event has the line's name, and the fields that the line writes.
func (o outcome) matches(seen event.Event, line string) bool {
	want, err := event.Parse(line)
	must(o.l.T, err)
	return seen.Name == want.Name && !slices.ContainsFunc(want.Fields, func(f event.Field) bool { return seen.Get(f.Key) != f.Value })
}

// is checks the exit code and, if any are given, the events.
func (o outcome) is(code exit.Code, events ...string) outcome {
	o.l.Helper()
	if o.Code != code || (len(events) > 0 && !slices.EqualFunc(o.Events, events, o.matches)) {
		o.l.Fatalf("want\n%s\n[%d]\ngot\n%s", strings.Join(events, "\n"), code, o)
	}
	return o
}

func (o outcome) says(phrases ...string) outcome {
	o.l.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(o.Stderr, phrase) {
			o.l.Fatalf("stderr lacks %q:\n%s", phrase, o)
		}
	}
	return o
}

// refuses checks for a short error, and no event.
func (o outcome) refuses(code exit.Code, phrases ...string) outcome {
	o.l.Helper()
	if len(o.Lines) > 0 || strings.Count(strings.TrimSpace(o.Stderr), "\n") > 0 {
		o.l.Fatalf("want one line on stderr and nothing else:\n%s", o)
	}
	return o.is(code).says(phrases...)
}

// values lists one field of the events with one name.
func (o outcome) values(name, key string) []string {
	var values []string
	for _, e := range o.Named(name) {
		values = append(values, e.Get(key))
	}
	return values
}

func (o outcome) number(e event.Event, key string) int {
	o.l.Helper()
	n, err := strconv.Atoi(e.Get(key))
	if err != nil {
		o.l.Fatalf("%s has no number %s:\n%s", e.Name, key, o)
	}
	return n
}

// checks looks for a CHECK with each set of fields, among whatever others there are.
func (o outcome) checks(wanted ...string) outcome {
	o.l.Helper()
	for _, fields := range wanted {
		if !slices.ContainsFunc(o.Events, func(seen event.Event) bool { return o.matches(seen, "CHECK "+fields) }) {
			o.l.Fatalf("no CHECK %s in\n%s", fields, o)
		}
	}
	return o
}
