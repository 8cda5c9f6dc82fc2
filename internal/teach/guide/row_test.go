package guide

import (
	"slices"
	"testing"

	"acklab/internal/event"
	"acklab/internal/shop/evidence"
)

func TestHowAnAttemptsBoxIsDrawn(t *testing.T) {
	for _, c := range []struct {
		events []string
		worked bool
		state  evidence.State
		kind   string
		notes  []string
	}{
		{[]string{"WORK", "COMMIT"}, true, evidence.Done, "good", []string{"● work", "✓ commit"}},
		{[]string{"ROLLBACK"}, false, evidence.Pending, "retry", []string{"↺ rollback"}},
		{[]string{"WORK effect=duplicate", "ACK"}, true, evidence.Done, "good", []string{"○ duplicate", "✓ ack"}},
		{[]string{"ACK"}, false, evidence.Lost, "bad", []string{"✗ ack, no work"}},
		{[]string{"ACK"}, false, evidence.Done, "", []string{"○ ack, no work seen"}},
		{[]string{"CRASH", "ROLLBACK"}, false, evidence.Pending, "bad", []string{"✗ crash", "↺ rollback"}},
	} {
		var attempt box
		delivery := &evidence.Delivery{Worked: c.worked}
		for _, line := range c.events {
			e, err := event.Parse(line)
			if err != nil {
				t.Fatal(err)
			}
			attempt.add(evidence.OrderStep{Event: e, Command: evidence.Client, Delivery: delivery}, c.state)
		}
		if attempt.Kind != c.kind || !slices.Equal(attempt.Notes, c.notes) {
			t.Errorf("%q of an order that is %s: got %q with %q", c.events, c.state, attempt.Kind, attempt.Notes)
		}
	}
}
