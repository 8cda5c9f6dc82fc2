package evidence

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"acklab/internal/event"
	"acklab/internal/shop/outbox"
)

// StepEvents is the order's timeline, one STEP event each.
func (o Order) StepEvents() []event.Event {
	var events []event.Event
	for i, step := range o.Steps {
		events = append(events, event.Of(event.Step{
			BusinessID: o.BusinessID, Step: step.Name, By: cmp.Or(step.Command, "broker"),
			At: step.Time.Sub(o.Steps[0].Time), Gap: o.gapBefore(i), Details: event.WithoutSubject(step.Fields),
		}))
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
		if id := step.MessageID; id != "" && id != current && (step.Command != Client || !step.Is(event.Report{})) &&
			(step.Command != Replay || !step.Is(event.Commit{})) {
			current = id
			if numbers[id] == 0 {
				numbers[id] = len(numbers) + 1
			}
			line("", "●", fmt.Sprintf("message %d: %s", numbers[id], event.Quote(id)))
		}
		line(fmt.Sprintf("%.2fs", step.Time.Sub(o.Steps[0].Time).Seconds()), "│",
			strings.TrimSpace(fmt.Sprintf("  %-11s %s", step.Name, step.Detail())))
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

// ByQueueReplay reports whether the step is a REPLAY of `lab queue`, which knows nothing of an order's class.
func (s OrderStep) ByQueueReplay() bool {
	return s.Is(event.Replay{}) && event.As[event.MessageReplayed](s.Event).To != ""
}

// Detail says in a few words what a step's name does not.
func (s OrderStep) Detail() string {
	switch e := s.Event; {
	case e.Is(event.Send{}) && s.Command == Client:
		return "by another client"
	case event.As[event.Ack](e).Nack:
		return "a STOMP NACK, which on Artemis discards"
	case e.Is(event.Call{}):
		return fmt.Sprintf("step %d, to %s", event.As[event.Call](e).Step, event.Quote(event.As[event.Call](e).To))
	case e.Is(event.Send{}) && s.run == nil: // as a crash test logs it
		return ""
	case e.Is(event.MessageDiscarded{}), e.Is(event.Send{}) && s.run.via != "":
		return "by `lab " + s.run.via + "`"
	case e.Is(event.Send{}):
		return "priorityClass=" + event.Quote(event.As[event.Send](e).PriorityClass)
	case s.ByQueueReplay() && event.As[event.MessageReplayed](e).Edited:
		return "a new send, edited"
	case s.ByQueueReplay():
		return "moved as it is"
	case e.Is(event.Replay{}):
		return "a new send, priorityClass=" + event.Quote(event.As[event.Replay](e).PriorityClass)
	case e.Is(event.Receive{}) && s.Command == Replay:
		return "from the DLQ, to replay it"
	case e.Is(event.Receive{}) && s.Command == Consume && !s.run.takesOrders():
		return "from " + string(s.run.target) + ", by `lab " + s.run.via + "`"
	case e.Is(event.Receive{}):
		return fmt.Sprintf("attempt %v", event.As[event.Receive](e).Attempt.Value())
	case event.As[event.Branch](e).Resource != "":
		return strings.TrimSpace(event.As[event.Branch](e).Resource + " " +
			cmp.Or(event.As[event.Recover](e).Outcome, event.As[event.Rollback](e).Reason))
	case e.Is(event.OrderPlaced{}):
		return "way=" + event.Quote(event.As[event.OrderPlaced](e).Way)
	case e.Is(event.OrderSaved{}) && event.As[event.OrderSaved](e).Outbox == string(outbox.Waiting):
		return "in the shop's database, with its outbox row"
	case e.Is(event.OrderSaved{}):
		return "in the shop's database"
	case e.Is(event.RowMarked{}):
		return "its outbox row, as sent"
	case e.Is(event.DeadLetter{}):
		dead := event.As[event.DeadLetter](e)
		return fmt.Sprintf("after %v attempt(s), to %s", dead.Attempts.Value(), event.Quote(dead.To))
	case e.Is(event.Commit{}) && s.Command == Replay:
		return "the dead letter is gone"
	}
	// Several kinds share each of these keys: every one with a reason reads as a Rollback, and both crashes as a Crash.
	detail := cmp.Or(event.As[event.Rollback](s.Event).Reason, string(event.As[event.Work](s.Event).Effect),
		event.As[event.Crash](s.Event).Point, event.As[event.InDoubt](s.Event).Operation)
	if detail == "" {
		return ""
	}
	return event.Quote(detail)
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
