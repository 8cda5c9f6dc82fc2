package progress

import (
	"cmp"
	"slices"
	"strings"

	"acklab/internal/event"
	"acklab/internal/home"
	"acklab/internal/remote"
	"acklab/internal/shop/evidence"
	"acklab/internal/shop/order"
	"acklab/internal/teach/course"
	"acklab/internal/teach/record"
	"acklab/internal/teach/worksheet"
)

// LongestLog is far more than any step of a worksheet writes, in bytes.
const LongestLog = 1 << 20

// Known is what the home knows of the student: their record, or else only the runs that its evidence shows.
func Known(h home.Home, prefix string) (record.Record, error) {
	r, err := record.Read(h)
	if err != nil || r.Student != nil {
		return r, err
	}
	names, err := h.NamespaceNames()
	for _, name := range names {
		if namespace := order.Namespace(name); err == nil && namespace.Prefix() == prefix {
			err = evidence.EachLog(h, namespace, LongestLog, func(_ string, events []event.Event) {
				r.Runs = append(r.Runs, runOf(namespace, events))
			})
		}
	}
	slices.SortStableFunc(r.Runs, func(a, b record.CommandRun) int { return a.At.Compare(b.At) })
	return r, err
}

func runOf(namespace order.Namespace, events []event.Event) record.CommandRun {
	start := event.As[event.LogStart](events[0])
	run := record.CommandRun{
		At: events[0].Time, Words: []string{start.Scenario, start.Command}, Namespace: namespace.Name(),
	}
	if start.Via != "" {
		run.Words = strings.Fields(start.Via)
	} else if start.Command == evidence.Place || start.Command == evidence.Relay {
		run.Words[0] = outbox
	}
	for _, e := range events[1:] {
		if !e.Is(event.LogEnd{}) {
			run.Add(Neutral(e.String(), namespace.Prefix()))
		}
	}
	return run
}

// Neutral gives a text the form that it has in a worksheet: with no student's prefix, and no password.
func Neutral(text, prefix string) string {
	if prefix != "" {
		text = strings.ReplaceAll(text, prefix+order.PrefixSeparator, "")
	}
	return remote.HidePasswords(text)
}

const outbox = "outbox"

// isLogged reports whether a command leaves an evidence log of all that it prints.
func isLogged(c *worksheet.Command) bool {
	for _, scenario := range order.Scenarios() {
		for _, name := range []string{evidence.Produce, evidence.Consume, evidence.Replay, "browse", "stats"} {
			if c.Is(scenario, name) {
				return true
			}
		}
	}
	return c.Is(outbox, evidence.Place) || c.Is(outbox, evidence.Relay)
}

// leavesTrace leaves out `broker start` even with a record, which takes a command down only when it ends.
func leavesTrace(c *worksheet.Command, recording bool) bool {
	if c.WhenShared == worksheet.SkipShared { // Not everybody can run it.
		return false
	}
	return isLogged(c) || (recording && !c.Wait && !c.Is("broker", "start"))
}

// isHousekeeping reports whether a station has only what any other's clean-up has too, so that its own runs cannot be
// told.
func isHousekeeping(sheet *worksheet.Sheet) bool {
	return !slices.ContainsFunc(sheet.Steps(), func(step worksheet.Step) bool {
		return slices.ContainsFunc(step.Commands, func(c *worksheet.Command) bool {
			return !c.Is("namespaces") && !c.Is("broker", "stop")
		})
	})
}

// Concerns reports whether a run is worth keeping: the course has such a command. Work on any other queue is not.
func Concerns(c *course.Course, run record.CommandRun) bool {
	for _, sheet := range c.Stations {
		for _, step := range sheet.Steps() {
			if slices.ContainsFunc(step.Commands, func(c *worksheet.Command) bool {
				return c.Is(run.Words...) && leavesTrace(c, true)
			}) {
				return true
			}
		}
	}
	return false
}

func namespaceOf(c *worksheet.Command) string {
	name, _ := c.Flag("--namespace")
	return strings.ToLower(cmp.Or(name, "default"))
}

// Counting returns the record's runs on which any step's state rests. Without the others, each mark is the same.
func Counting(c *course.Course, r record.Record) (runs []record.CommandRun) {
	counts := map[*record.CommandRun]bool{}
	for _, sheet := range c.Stations {
		for _, step := range Of(c, sheet, r).Steps {
			for _, t := range step.tasks {
				for _, run := range t.decidedBy {
					counts[run] = true
				}
			}
		}
	}
	for i := range r.Runs {
		if counts[&r.Runs[i]] {
			runs = append(runs, r.Runs[i])
		}
	}
	return runs
}
