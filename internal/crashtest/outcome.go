package crashtest

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"acklab/internal/event"
	"acklab/internal/shop/evidence"
)

// Outcome is one trial and, once it has been played, its result.
type Outcome struct {
	Trial    string
	Point    int // the crash point, counted from 1
	Where    event.Point
	Step     string   // at which its fault struck
	Finding  *Finding // nil when it passed
	Skipped  string   // why it could not apply; it then neither passed nor failed
	Caveats  []string // what it cannot rule out; the clean trial has those of the whole check
	Duration time.Duration

	fault  *fault
	sweeps bool // it is to be played again, at its next point
	afresh bool // the worker was started anew after it
}

// Finding is what went wrong.
type Finding struct {
	Problem    Problem
	Text       string
	Hint       int            // of the caller's hints, the one that fits; 0 for none
	Timeline   string         // of the order concerned, if any
	Story      evidence.Order // the same, as events; only of a campaign
	Output     string         // the worker's last lines
	FirstError string         // that the worker printed meanwhile, if any

	About string // that order's business ID
}

// Error lets a finding end a trial from any depth.
func (f *Finding) Error() string { return f.Text }

// Found makes a finding that is about no one order.
func Found(problem Problem, hint int, format string, args ...any) *Finding {
	return &Finding{Problem: problem, Hint: hint, Text: fmt.Sprintf(format, args...)}
}

// Title tells the trial from the others of its check.
func (o Outcome) Title() string {
	words := []string{o.Trial}
	if o.Point > 0 {
		words = append(words, strconv.Itoa(o.Point))
	}
	if o.Where.Point != "" {
		words = append(words, o.Where.Point)
	}
	if number, place, struck := strings.Cut(o.Step, " "); struck {
		words = append(words, "at step "+number+" ("+place+")")
	}
	return strings.Join(words, " ")
}

// Printed is the worker's first error if it had one, and else its last lines; fit for a terminal.
func (f *Finding) Printed() (title, lines string) {
	if f.FirstError != "" {
		return "The worker's first error", event.Printable(f.FirstError)
	}
	return "The worker's last output", event.Printable(f.Output)
}

// NotRuledOut lists what a check did not try, each with the flag that would.
func NotRuledOut(outcomes []Outcome) []string {
	var reasons, caveats []string
	trials := map[string][]string{}
	for _, o := range outcomes {
		caveats = append(caveats, o.Caveats...)
		if o.Skipped == "" || strings.HasPrefix(o.Skipped, notNeeded) || slices.Contains(trials[o.Skipped], o.Trial) {
			continue
		}
		if trials[o.Skipped] == nil {
			reasons = append(reasons, o.Skipped)
		}
		trials[o.Skipped] = append(trials[o.Skipped], o.Trial)
	}
	for i, reason := range reasons {
		reasons[i] = fmt.Sprintf("what %s would show (%s)", strings.Join(trials[reason], " and "), reason)
	}
	return append(reasons, slices.Compact(caveats)...)
}
