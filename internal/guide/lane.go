package guide

import (
	"fmt"
	"slices"
	"strings"

	"acklab/internal/event"
	"acklab/internal/evidence"
	"acklab/internal/order"
)

// lane is one business ID's timeline: a track for each of its JMSMessageIDs.
type lane struct {
	evidence.Order
	Tracks []*track
}

type track struct {
	MessageID string
	Stops     []*stop
}

// stop is a send, a whole attempt, or a move by the broker.
type stop struct {
	Gap   string // since the stop before
	Kind  string // picks its colour
	Title string
	Notes []string
}

// outcomes say what each event adds to its attempt. Each has a sign and a word, so that colour is never the only signal.
var outcomes = map[string]struct{ kind, note string }{
	"WORK": {"", "● work"}, "REPORT": {"", "! report"}, "COMMIT": {"good", "✓ commit"}, "ACK": {"good", "✓ ack"},
	"ROLLBACK": {"retry", "↺ rollback"}, "FAILED": {"retry", "✗ failed"}, "ACK_TIMEOUT": {"retry", "↺ timed out"},
	"ACK_REFUSED": {"bad", "✗ ack refused"}, "IN_DOUBT": {"bad", "? in doubt"}, "KEPT": {"retry", "↺ kept"},
	"CRASH": {"bad", "✗ crash"}, "CRASH_BEFORE_JMS_COMMIT": {"bad", "✗ crash"},
}

const mostStops = 12

func laneOf(o evidence.Order) lane {
	l := lane{Order: o}
	l.BusinessID, l.Name = event.Printable(o.BusinessID), event.Printable(o.Name)
	var attempt *stop
	for i, step := range o.Steps {
		if outcome, ok := outcomes[step.Name]; ok && attempt != nil {
			if step.Get("effect") == "duplicate" {
				outcome.note = "○ duplicate"
			}
			if attempt.Notes = append(attempt.Notes, outcome.note); outcome.kind != "" {
				attempt.Kind = outcome.kind
			}
			continue
		}
		next := stopFor(step)
		if step.Name == "RECEIVE" {
			attempt = next
		}
		on := l.track(event.Printable(step.MessageID))
		if len(on.Stops) > 0 && step.Name != "DEAD_LETTER" {
			next.Gap = evidence.Span(step.Time.Sub(o.Steps[i-1].Time))
		}
		on.Stops = append(on.Stops, next)
	}
	for _, t := range l.Tracks {
		if extra := len(t.Stops) - mostStops; extra > 1 {
			t.Stops = slices.Replace(t.Stops, mostStops/2, mostStops/2+extra, &stop{Kind: "more", Title: fmt.Sprintf("… %d more", extra)})
		}
	}
	return l
}

func (l *lane) track(messageID string) *track {
	i := slices.IndexFunc(l.Tracks, func(t *track) bool { return t.MessageID == messageID })
	if i < 0 {
		i, l.Tracks = len(l.Tracks), append(l.Tracks, &track{MessageID: messageID})
	}
	return l.Tracks[i]
}

func stopFor(step evidence.Step) *stop {
	switch {
	case step.Name == "SEND" || step.Name == "REPLAY":
		return &stop{Kind: "send", Title: strings.ToLower(step.Name), Notes: []string{event.Printable(step.Get(order.PriorityClass))}}
	case step.Name == "RECEIVE" && step.Command == evidence.Replay:
		return &stop{Title: "for replay"}
	case step.Name == "RECEIVE":
		return &stop{Title: step.Detail()}
	case step.Name == "DEAD_LETTER" && step.Get("to") == "discard":
		return &stop{Kind: "bad", Title: "discarded", Notes: []string{"✗ gone"}}
	case step.Name == "DEAD_LETTER":
		return &stop{Kind: "dead", Title: "DLQ", Notes: []string{"† dead letter"}}
	default: // A send in doubt.
		return &stop{Kind: outcomes[step.Name].kind, Title: "send", Notes: []string{outcomes[step.Name].note}}
	}
}
