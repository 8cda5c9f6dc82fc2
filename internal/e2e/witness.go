package e2e

import (
	"slices"
	"strings"
)

// AwaitSteps waits for an order's timeline, as "STEP/by ...", since Artemis reports a moment after it acts.
func (l Lab) AwaitSteps(id, want string) (seen Outcome) {
	l.Helper()
	var steps []string
	l.Eventually("the steps of "+id, func() bool {
		seen, steps = l.Exec("evidence "+id), nil
		for _, step := range seen.Named("STEP") {
			steps = append(steps, step.Get("step")+"/"+step.Get("by"))
		}
		return len(steps) >= len(strings.Fields(want))
	})
	if !slices.Equal(steps, strings.Fields(want)) {
		l.Fatalf("want %s, got\n%s", want, seen)
	}
	return seen
}
