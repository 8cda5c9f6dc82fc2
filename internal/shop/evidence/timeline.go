package evidence

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"acklab/internal/event"
	"acklab/internal/shop/order"
)

// StepEvents is the order's timeline, one STEP event each.
func (o Order) StepEvents() []event.Event {
	var events []event.Event
	for i, step := range o.Steps {
		e := event.New("STEP", order.BusinessID, o.BusinessID, "step", step.Name, "by", cmp.Or(step.Command, "broker"),
			"atMs", step.Time.Sub(o.Steps[0].Time).Milliseconds(), "gapMs", o.gapBefore(i).Milliseconds())
		for _, field := range step.Fields {
			if field.Key != order.BusinessID && field.Key != order.Name {
				e = e.With(field.Key, field.Value)
			}
		}
		events = append(events, e)
	}
	return events
}

func (o Order) gapBefore(i int) time.Duration { return o.Steps[i].Time.Sub(o.Steps[max(0, i-1)].Time) }

// noticeableGap is the shortest wait that gets a line of its own.
const noticeableGap = 100 * time.Millisecond

// Draw is the order's timeline as a picture for a terminal.
func (o Order) Draw() string {
	var out strings.Builder
	fmt.Fprintf(&out, "%s, business ID %s\n", event.Quote(o.Name), event.Quote(o.BusinessID))
	line := func(at, rail, text string) { fmt.Fprintf(&out, "%10s %s %s\n", at, rail, text) }
	numbers, current := map[string]int{}, ""
	for i, step := range o.Steps {
		if gap := o.gapBefore(i); gap >= noticeableGap {
			line("", "┊", Span(gap)+" later")
		}
		// A replay's COMMIT reads best beside the send that it publishes.
		if id := step.MessageID; id != "" && id != current && (step.Command != Replay || step.Name != "COMMIT") {
			if current = id; numbers[id] == 0 {
				numbers[id] = len(numbers) + 1
			}
			line("", "●", fmt.Sprintf("message %d: %s", numbers[id], event.Quote(id)))
		}
		line(fmt.Sprintf("%.2fs", step.Time.Sub(o.Steps[0].Time).Seconds()), "│", strings.TrimSpace(fmt.Sprintf("  %-11s %s", step.Name, step.Detail())))
	}
	line("now", "└", o.Verdict())
	return out.String()
}

// Span writes a wait as people say it.
func Span(d time.Duration) string {
	switch {
	case d < time.Second:
		return fmt.Sprintf("%d ms", d.Milliseconds())
	case d < time.Minute:
		return fmt.Sprintf("%.1f s", d.Seconds())
	default:
		return d.Round(time.Second).String()
	}
}

// Detail says in a few words what a step's name does not.
func (s Step) Detail() string {
	value := func(key string) string { return event.Quote(s.Get(key)) }
	switch s.Name {
	case "SEND":
		return "priorityClass=" + value(order.PriorityClass)
	case "REPLAY":
		return "a new send, priorityClass=" + value(order.PriorityClass)
	case "RECEIVE":
		if s.Command == Replay {
			return "from the DLQ, to replay it"
		}
		return "attempt " + value("attempt")
	case "DEAD_LETTER":
		return "after " + value("attempts") + " attempt(s), to " + value("to")
	case "COMMIT":
		if s.Command == Replay {
			return "the dead letter is gone"
		}
	}
	for _, key := range []string{"reason", "effect", "point", "operation"} {
		if s.Get(key) != "" {
			return value(key)
		}
	}
	return ""
}

// Verdict is the order's state in a sentence.
func (o Order) Verdict() string {
	verdict := string(o.State) + ": " + cmp.Or(o.Why, map[State]string{
		Pending: "it is on the orders queue", Dead: "it is in the DLQ", Expired: "it is on the expiry queue",
		Done: "it has left the broker", Reported: "a notice went to the errors queue",
	}[o.State])
	switch {
	case o.Doubled():
		return fmt.Sprintf("%s; DOUBLED, its work took effect %d times", verdict, o.Work)
	case o.Work == 1 && o.Why == "":
		return verdict + "; its work took effect once"
	default:
		return verdict
	}
}
