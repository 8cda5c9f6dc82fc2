package progress

import (
	"slices"
	"strconv"
	"strings"
)

// looks are the commands that a student may type at any time, and so say little of how far they have come.
var looks = []string{
	"browse", "stats", "ledger", "evidence", "namespaces", "show", "list", "log", "status", "prepared", "verify",
	"export", "doctor", "version", "clear", "station",
}

func (s StepResult) onlyLooks() bool {
	return !slices.ContainsFunc(s.tasks, func(t *task) bool {
		return !slices.ContainsFunc(looks, func(word string) bool { return t.Is(word) || t.Is(t.Args[0], word) })
	})
}

// markSkipped tells the steps that were passed over from those not yet reached. A step that acts vouches for all
// before it; one that only looks, for the looks just before it.
func markSkipped(steps []StepResult) {
	var actedLater, lookedLater bool
	stop := len(steps)
	for i, step := range slices.Backward(steps) {
		switch {
		case step.State == Unseen:
		case step.State == Done:
			actedLater, lookedLater = actedLater || !step.onlyLooks(), true
		case !actedLater && (!lookedLater || !step.onlyLooks()):
			stop, lookedLater = i, false
		}
	}
	for i := range stop {
		steps[i].Skipped = steps[i].Next != nil
	}
}

// Numbers are those of some steps.
type Numbers []int

func (n Numbers) String() string {
	var texts []string
	for _, number := range n {
		texts = append(texts, strconv.Itoa(number))
	}
	return strings.Join(texts, ",")
}

// Skipped lists the steps that the student has gone past.
func (s Station) Skipped() (numbers Numbers) {
	for _, step := range s.Steps {
		if step.Skipped {
			numbers = append(numbers, step.Number)
		}
	}
	return numbers
}
