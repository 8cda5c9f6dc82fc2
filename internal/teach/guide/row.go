package guide

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"acklab/internal/broker/policy"
	"acklab/internal/event"
	"acklab/internal/shop/evidence"
)

// row is one business ID's timeline: a track for each of its JMSMessageIDs.
type row struct {
	evidence.Order
	Key     string // never changes
	Keep    string // what a page sends to keep the row where it is
	Tracks  []*track
	Effects []*box // of an event that is out of order: its order's events, as they took effect
}

// track is the boxes of one message, from left to right.
type track struct {
	Title, MessageID string
	Boxes            []*box

	latest time.Time // of its steps so far
}

// box is a send, a whole attempt, or a move by the broker.
type box struct {
	Gap   string // since its message's step before
	Kind  string // picks its colour
	Title string
	Notes []string
}

// outcome is what an event adds to its attempt's box.
// Each has a sign and a word, so that colour is never the only signal.
type outcome struct{ kind, note string }

var outcomes = map[event.Declared]outcome{
	event.Work{}:              {"", "● work"},
	event.Ship{}:              {"", "● ship"},
	event.Prepare{}:           {"", "◐ prepare"},
	event.Decision{}:          {"", "◆ decision"},
	event.Report{}:            {"", "! report"},
	event.Commit{}:            {"good", "✓ commit"},
	event.Ack{}:               {"good", "✓ ack"},
	event.Rollback{}:          {"retry", "↺ rollback"},
	event.Failed{}:            {"retry", "✗ failed"},
	event.AckTimeout{}:        {"retry", "↺ timed out"},
	event.Kept{}:              {"retry", "↺ kept"},
	event.AckRefused{}:        {"bad", "✗ ack refused"},
	event.InDoubt{}:           {"bad", "? in doubt"},
	event.Crash{}:             {"bad", "✗ crash"},
	event.CrashBeforeCommit{}: {"bad", "✗ crash"},
}

func outcomeOf(step evidence.OrderStep) (result outcome, shown bool) {
	for kind, result := range outcomes {
		if step.Is(kind) {
			return result, true
		}
	}
	return outcome{}, false
}

const mostBoxes = 12

func rowOf(placed placedOrder) row {
	o := placed.Order
	r := row{Order: o, Effects: effectsOf(o), Key: keyOf(o), Keep: placed.keep()}
	r.BusinessID, r.Name = event.Printable(o.BusinessID), event.Printable(o.Name)
	attempts := map[*evidence.Delivery]*box{}
	for _, step := range o.Steps {
		if attempt := attempts[step.Delivery]; attempt != nil && !step.Is(event.Recover{}) {
			attempt.add(step, o.State)
			if !step.Is(event.Report{}) { // A report's message ID is the notice's, not the order's.
				r.track(step.MessageID).latest = step.Time
			}
			continue
		}
		if step.Is(event.Recover{}) && len(r.Tracks) > 0 {
			step.MessageID = cmp.Or(step.MessageID, r.Tracks[len(r.Tracks)-1].MessageID)
		}
		next, on := boxFor(step), r.track(step.MessageID)
		if step.Is(event.Receive{}) {
			attempts[step.Delivery] = next
		}
		if len(on.Boxes) > 0 && !step.Is(event.DeadLetter{}) {
			next.Gap = evidence.Span(step.Time.Sub(on.latest))
		}
		on.Boxes, on.latest = append(on.Boxes, next), step.Time
	}
	messages := 0
	for _, t := range r.Tracks {
		t.Title = "the shop"
		if t.MessageID != "" {
			messages++
			t.Title = fmt.Sprint("message ", messages)
		}
		if extra := len(t.Boxes) - mostBoxes; extra > 1 {
			t.Boxes = slices.Replace(t.Boxes, mostBoxes/2, mostBoxes/2+extra,
				&box{Kind: "more", Title: fmt.Sprintf("… %d more", extra)})
		}
	}
	return r
}

func effectsOf(o evidence.Order) (boxes []*box) {
	for _, e := range o.Sequence {
		boxes = append(boxes, &box{Title: fmt.Sprint(e.Sequence, " ", e.Name())})
		if e.BusinessID() == o.BusinessID {
			boxes[len(boxes)-1].Kind, boxes[len(boxes)-1].Notes = "bad", []string{"✗ too early"}
		}
	}
	return boxes
}

// add notes on an attempt what came of it.
func (b *box) add(step evidence.OrderStep, state evidence.State) {
	outcome, shown := outcomeOf(step)
	if !shown {
		return
	}
	idle := step.ByWorker() && !step.Delivery.Worked && !step.Delivery.Reported
	switch {
	case event.As[event.Branch](step.Event).Resource != "":
		outcome.note += " " + event.As[event.Branch](step.Event).Resource
	case event.As[event.Work](step.Event).Effect == event.Duplicate:
		outcome.note = "○ duplicate"
	case event.As[event.Ack](step.Event).Nack:
		outcome.kind, outcome.note = "bad", "✗ nack, discarded"
	case outcome.kind == "good" && idle && step.Command == evidence.Client && state != evidence.Lost:
		outcome.kind, outcome.note = "", "○ "+strings.ToLower(step.Name)+", no work seen"
	case outcome.kind == "good" && idle && state == evidence.Lost:
		outcome.kind, outcome.note = "bad", "✗ "+strings.ToLower(step.Name)+", no work"
	case outcome.kind == "good" && idle:
		outcome.kind, outcome.note = "", "○ "+strings.ToLower(step.Name)+", no work"
	}
	b.Notes = append(b.Notes, outcome.note)
	if outcome.kind != "" && b.Kind != "bad" {
		b.Kind = outcome.kind
	}
}

func (r *row) track(messageID string) *track {
	messageID = event.Printable(messageID)
	i := slices.IndexFunc(r.Tracks, func(t *track) bool { return t.MessageID == messageID })
	if i < 0 {
		i, r.Tracks = len(r.Tracks), append(r.Tracks, &track{MessageID: messageID})
	}
	return r.Tracks[i]
}

func boxFor(step evidence.OrderStep) *box {
	switch {
	case step.Is(event.OrderPlaced{}):
		return &box{Title: "begun", Notes: []string{event.Printable(event.As[event.OrderPlaced](step.Event).Way)}}
	case step.Is(event.OrderSaved{}):
		return &box{Kind: "good", Title: "saved", Notes: []string{step.Detail()}}
	case step.Is(event.RowMarked{}):
		return &box{Kind: "good", Title: "marked", Notes: []string{"✓ as sent"}}
	case step.Is(event.Send{}) && step.Command == evidence.Client:
		return &box{Kind: "send", Title: "send", Notes: []string{"another client"}}
	case step.ByQueueReplay():
		return &box{Kind: "send", Title: "replay", Notes: []string{step.Detail()}}
	case step.Is(event.Send{}, event.Replay{}):
		return &box{
			Kind: "send", Title: strings.ToLower(step.Name),
			Notes: []string{event.Printable(event.As[event.Send](step.Event).PriorityClass)},
		}
	case step.Is(event.Receive{}) && step.Command == evidence.Replay:
		return &box{Title: "for replay"}
	case step.Is(event.Receive{}):
		return &box{Title: step.Detail()}
	case step.Is(event.DeadLetter{}) && event.As[event.DeadLetter](step.Event).To == event.Discard:
		return &box{Kind: "bad", Title: "discarded", Notes: []string{"✗ gone"}}
	case step.Is(event.DeadLetter{}) && event.As[event.DeadLetter](step.Event).To == event.NoSubscriber:
		return &box{Kind: "bad", Title: "no subscriber", Notes: []string{"✗ gone"}}
	case step.Is(event.DeadLetter{}) && policy.IsErrorTopic(event.As[event.DeadLetter](step.Event).To):
		return &box{Kind: "dead", Title: "error topic", Notes: []string{"† dead letter"}}
	case step.Is(event.MessageDiscarded{}):
		return &box{Kind: "bad", Title: "discarded", Notes: []string{"✗ by lab queue discard"}}
	case step.Is(event.Recover{}) && event.As[event.Recover](step.Event).Outcome == event.CommitOutcome:
		return &box{Kind: "good", Title: "recovery", Notes: []string{step.Detail()}}
	case step.Is(event.Recover{}):
		return &box{Kind: "retry", Title: "recovery", Notes: []string{step.Detail()}}
	case step.Is(event.DeadLetter{}):
		return &box{Kind: "dead", Title: "DLQ", Notes: []string{"† dead letter"}}
	case !step.Is(event.InDoubt{}): // Its delivery is not on record.
		result, _ := outcomeOf(step)
		return &box{Kind: result.kind, Title: step.Command, Notes: []string{result.note}}
	default: // A send in doubt.
		doubt, _ := outcomeOf(step)
		return &box{Kind: doubt.kind, Title: "send", Notes: []string{doubt.note}}
	}
}
