package crashtest

import (
	"fmt"
	"slices"
	"strings"

	"acklab/internal/event"
	"acklab/internal/shop/evidence"
)

// narrate tells an order's story in a sentence or two, with nothing that was not seen.
func narrate(story evidence.Order) string {
	const mostClauses = 9
	var clauses []string
	var lastCall event.Call
	for _, step := range story.Steps {
		if step.Is(event.Call{}) {
			lastCall = event.As[event.Call](step.Event)
		} else if step.Is(event.Receive{}) {
			lastCall = event.Call{}
		}
		if clause := clauseOf(step, lastCall); clause != "" {
			clauses = append(clauses, clause)
		}
	}
	if len(clauses) == 0 {
		return "It was never delivered."
	}
	if skipped := len(clauses) - mostClauses; skipped > 0 {
		const kept = mostClauses / 2
		clauses = append(append(clauses[:kept:kept], "so it went on"), clauses[len(clauses)-kept:]...)
	}
	return "Seen, in this order: " + strings.Join(clauses, "; ") + "."
}

var faultClauses = map[string]string{
	"sigterm":                    "the worker got SIGTERM",
	"no-answer":                  "the shop did not answer",
	"broker-link-cut":            "the link to the broker was cut",
	"broker-restarted":           "the broker was restarted",
	"two-instances-held-in-step": "two instances were held in step",
	refusedByShop:                "the shop answered 503",
	linkReset:                    "the connection was reset",
	answerLost:                   "the request was done, but its answer was lost",
	BeforeEffect:                 "the worker was killed with its request withheld",
	AfterEffect:                  "the request was done, and the worker was killed before the answer",
	writeDropped:                 "the worker's next write to the broker was dropped, and it was killed",
	eventDropped:                 "the worker's write of its event was dropped, and it was killed",
	children:                     "the worker's child processes were killed",
}

func clauseOf(step evidence.OrderStep, lastCall event.Call) string {
	at := ""
	if lastCall.Step > 0 {
		at = fmt.Sprintf("at step %d (%s), ", lastCall.Step, lastCall.To)
	}
	reason := event.As[event.Fault](step.Event).Reason
	switch {
	case step.Is(event.Receive{}) && event.As[event.Receive](step.Event).Redelivered:
		return "it was delivered again"
	case step.Is(event.Receive{}):
		return "it was delivered"
	case isSettlement(step):
		return "it was acknowledged"
	case isRejection(step):
		return "it was rejected"
	case step.Is(event.Rollback{}):
		return "it went back to the broker"
	case step.Is(event.DeadLetter{}):
		return "it was dead-lettered"
	case step.Is(event.Crash{}) && event.As[event.Crash](step.Event).Point == eventDropped:
		return faultClauses[eventDropped]
	case step.Is(event.Crash{}) && faultClauses[event.As[event.Crash](step.Event).Point] != "":
		return at + faultClauses[event.As[event.Crash](step.Event).Point]
	case step.Is(event.Crash{}):
		return "the worker was killed"
	case strings.HasPrefix(reason, exitedWith):
		return "the worker exited with code " + strings.TrimPrefix(reason, exitedWith)
	case faultClauses[reason] != "":
		return at + faultClauses[reason]
	default:
		return ""
	}
}

// Clause words one step of a story; "" if it needs no telling.
func Clause(step evidence.OrderStep) string { return clauseOf(step, event.Call{}) }

// WithholdsRequest reports whether a step of a story is a fault that kept the last request from taking effect.
func WithholdsRequest(step evidence.OrderStep) bool {
	point, reason := event.As[event.Crash](step.Event).Point, event.As[event.Fault](step.Event).Reason
	return point == BeforeEffect || point == children ||
		slices.Contains([]string{refusedByShop, linkReset, "no-answer"}, reason)
}
