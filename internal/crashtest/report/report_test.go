package report

import (
	"slices"
	"strings"
	"testing"

	"acklab/internal/crashtest"
	"acklab/internal/event"
	"acklab/internal/shop/evidence"
)

func storyOf(steps ...event.Declared) (story evidence.Order) {
	for _, step := range steps {
		story.Steps = append(story.Steps, evidence.OrderStep{Event: event.Of(step)})
	}
	return story
}

func TestTheFaultIsMarkedOnTheStepThatItStruck(t *testing.T) {
	d := draw(storyOf(event.Receive{Attempt: 1}, event.Call{To: "db", Step: 1}, event.Call{To: "POST charge", Step: 2},
		event.Crash{Point: "before-effect"}, event.Ack{}))
	if !slices.Equal(d.Parties, []string{broker, worker, "db", shop}) {
		t.Fatal(d.Parties)
	}
	done, withheld, kill, ack := d.Rows[1], d.Rows[2], d.Rows[3], d.Rows[4]
	if done.IsWithheld || !withheld.IsWithheld || !kill.IsFault || withheld.To != 8 || ack.Arrow != "left" {
		t.Errorf("%+v", d.Rows)
	}
}

func TestAWorkersTextStaysText(t *testing.T) {
	const script = "<script>alert(1)</script>"
	finding := &crashtest.Finding{Text: script, FirstError: script, Story: storyOf(event.Call{To: script, Step: 1})}
	page, err := Page(Check{
		Name: script, Outcomes: []crashtest.Outcome{{Trial: "crash", Step: script, Finding: finding}},
		Repeat: func(crashtest.Outcome) string { return script },
	})
	if err != nil || strings.Contains(string(page), "<script") || !strings.Contains(string(page), Marker) ||
		!strings.Contains(string(page), "&lt;script&gt;") {
		t.Errorf("%v: %s", err, page)
	}
}
