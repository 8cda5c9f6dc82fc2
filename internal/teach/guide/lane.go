package guide

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"acklab/internal/event"
	"acklab/internal/shop/evidence"
	"acklab/internal/shop/order"
)

// lane is one business ID's timeline: a track for each of its JMSMessageIDs.
type lane struct {
	evidence.Order
	Key    string // changes only when the lane must move
	Tracks []*track
}

type track struct {
	MessageID string
	Stops     []*stop

	latest time.Time // of its steps so far
}

// stop is a send, a whole attempt, or a move by the broker.
type stop struct {
	Gap   string // since its message's step before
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
	l := lane{Order: o, Key: fmt.Sprintf("%d %s %q", rank(o), o.Scenario, o.BusinessID)}
	l.BusinessID, l.Name = event.Printable(o.BusinessID), event.Printable(o.Name)
	attempts := map[*evidence.Delivery]*stop{}
	for _, step := range o.Steps {
		if attempt := attempts[step.Delivery]; attempt != nil {
			attempt.add(step, o.State)
			if step.Name != "REPORT" { // Its message is the notice.
				l.track(step.MessageID).latest = step.Time
			}
			continue
		}
		next, on := stopFor(step), l.track(step.MessageID)
		if step.Name == "RECEIVE" {
			attempts[step.Delivery] = next
		}
		if len(on.Stops) > 0 && step.Name != "DEAD_LETTER" {
			next.Gap = evidence.Span(step.Time.Sub(on.latest))
		}
		on.Stops, on.latest = append(on.Stops, next), step.Time
	}
	for _, t := range l.Tracks {
		if extra := len(t.Stops) - mostStops; extra > 1 {
			t.Stops = slices.Replace(t.Stops, mostStops/2, mostStops/2+extra, &stop{Kind: "more", Title: fmt.Sprintf("… %d more", extra)})
		}
	}
	return l
}

// add notes on an attempt what came of it.
func (s *stop) add(step evidence.Step, state evidence.State) {
	outcome, shown := outcomes[step.Name]
	if !shown {
		return
	}
	idle := step.Command == evidence.Consume && !step.Delivery.Worked && !step.Delivery.Reported
	switch {
	case step.Get("effect") == "duplicate":
		outcome.note = "○ duplicate"
	case outcome.kind == "good" && idle && state == evidence.Lost:
		outcome.kind, outcome.note = "bad", "✗ "+strings.ToLower(step.Name)+", no work"
	case outcome.kind == "good" && idle:
		outcome.kind, outcome.note = "", "○ "+strings.ToLower(step.Name)+", no work"
	}
	if s.Notes = append(s.Notes, outcome.note); outcome.kind != "" && s.Kind != "bad" {
		s.Kind = outcome.kind
	}
}

func (l *lane) track(messageID string) *track {
	messageID = event.Printable(messageID)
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
