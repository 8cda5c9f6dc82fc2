package cli

import (
	"testing"

	"acklab/internal/event"
)

func TestATableDrawsBarsAndKeepsTextAsText(t *testing.T) {
	var shown string
	rows := &table{print: func(text string) { shown += text }, plain: func(e event.Event) { shown += e.Name + "\n" }}
	rows.add(event.Of(event.Group{Key: "a\tb\x1b[2J", Count: 300}))
	rows.add(event.Of(event.Group{Key: "unknown", Count: 1}))
	rows.add(event.Of(event.MatchSummary{}))
	rows.add(event.Of(event.MessageBrowsed{
		Subject: event.SubjectOf(func(string) string { return "" }), MessageID: "ID:1", Priority: 4,
		Body: event.BodyOf([]byte("a\nb")),
	}))
	rows.flush()
	const want = `key          count
a\tb\x1b[2J  300  ██████████████████████████████
unknown      1    █
SUMMARY
JMSMessageID  persistent  priority
ID:1          false       4
    body: a\nb
`
	if shown != want {
		t.Errorf("got\n%s", shown)
	}
}
