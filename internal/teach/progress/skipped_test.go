package progress

import (
	"testing"

	"acklab/internal/teach/worksheet"
)

// stationOf reads one letter a step: a for one that acts, l for one that looks, in upper case once done.
func stationOf(letters string) (s Station) {
	for i, letter := range letters {
		command := &worksheet.Command{Args: []string{"s05", "consume"}}
		if letter == 'l' || letter == 'L' {
			command.Args[1] = "browse"
		}
		step := StepResult{Step: worksheet.Step{Number: i + 1}, State: Done, tasks: []*task{{Command: command}}}
		if letter >= 'a' {
			step.State, step.Next = Todo, command
		}
		s.Steps = append(s.Steps, step)
	}
	markSkipped(s.Steps)
	return s
}

func TestStuckIsWhereTheyStopped(t *testing.T) {
	for letters, want := range map[string]struct {
		next    int
		skipped string
	}{
		"aaa": {1, ""}, "AAa": {3, ""}, "AlAa": {4, "2"}, "aaAl": {4, "1,2"}, "AlA": {0, "2"}, "AlL": {0, "2"},
		"AalLa": {2, ""}, // An early look is no progress.
	} {
		s, next := stationOf(letters), 0
		if s.Next() != nil {
			next = s.Next().Number
		}
		if next != want.next || s.Skipped().String() != want.skipped {
			t.Errorf("%s: next %d, skipped %v", letters, next, s.Skipped())
		}
	}
}
