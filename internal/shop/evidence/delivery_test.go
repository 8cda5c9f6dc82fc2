package evidence

import (
	"strings"
	"testing"

	"acklab/internal/event"
)

func TestAnotherClientsWorkGoesToOneDeliveryEach(t *testing.T) {
	for story, want := range map[string]string{
		"RECEIVE:1 RECEIVE:2 WORK ACK:1 WORK ACK:2":                      "12",
		"RECEIVE:1 RECEIVE:2 ACK:1 ACK:2 WORK WORK":                      "12",
		"RECEIVE:1 RECEIVE:2 FAILED WORK ACK:1 ACK:2":                    "1",
		"RECEIVE:1 ACK:1 RECEIVE:2 WORK ACK:2":                           "2",
		"RECEIVE:1 RECEIVE:2 ROLLBACK:1 WORK ACK:2 RECEIVE:1 WORK ACK:1": "21",
		"RECEIVE:1 WORK WORK ACK:1":                                      "11",
	} {
		var steps []OrderStep
		for word := range strings.FieldsSeq(story) {
			name, message, traced := strings.Cut(word, ":")
			step := OrderStep{Event: event.Event{Name: name}, Command: Shop, MessageID: message}
			if traced {
				step.Command = Client
			}
			steps = append(steps, step)
		}
		joinDeliveries(steps)
		got := ""
		for _, step := range steps {
			if step.Is(event.Work{}) {
				got += step.MessageID
			}
		}
		if got != want {
			t.Errorf("%s: worked on %s, want %s", story, got, want)
		}
	}
}
