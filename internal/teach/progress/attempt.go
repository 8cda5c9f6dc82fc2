package progress

import (
	"slices"
	"strings"

	"acklab/internal/event"
	"acklab/internal/teach/record"
	"acklab/internal/teach/worksheet"
)

// attempt is a run, with its events. Each has only its name until it is read: most of a long run is passed over
// by a `...`, and reading it all would be half the time of grading.
type attempt struct {
	*record.CommandRun
	events []event.Event
}

func attemptOf(run *record.CommandRun) *attempt {
	a := &attempt{CommandRun: run, events: make([]event.Event, len(run.Events))}
	for i, line := range run.Events {
		a.events[i].Name, _, _ = strings.Cut(line, " ")
	}
	return a
}

func (a *attempt) read(i int) event.Event {
	if a.events[i].Fields == nil {
		if e, err := event.Parse(a.Events[i]); err == nil {
			a.events[i] = e
		}
	}
	return a.events[i]
}

// eventsFor reads the events whose fields a command's match can depend on.
func (a *attempt) eventsFor(c *worksheet.Command) []event.Event {
	for i, e := range a.events {
		if c.Unordered || slices.ContainsFunc(c.Expected, func(x worksheet.Expected) bool { return x.Event.Name == e.Name }) {
			a.read(i)
		}
	}
	return a.events
}

func (a *attempt) readAll() {
	for i := range a.events {
		a.read(i)
	}
}

func (a *attempt) showsMessage() bool {
	for i := range a.events {
		if a.read(i).Get(event.BusinessIDKey) != "" {
			return true
		}
	}
	return false
}
