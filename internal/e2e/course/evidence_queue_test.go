package course_test

import (
	"strings"
	"testing"

	"acklab/internal/e2e"
	"acklab/internal/platform/exit"
	"acklab/internal/shop/order"
)

// withDeadOrder leaves the order "dead" in a scenario's DLQ.
func withDeadOrder(l e2e.Lab, scenario string) (dlq string) {
	l.OK("policy set --max-attempts 1")
	l.OK(scenario + " produce --id dead")
	l.OK(scenario + " consume --rollback")
	l.Eventually("the dead letter", func() bool { return len(l.OK(scenario+" browse --target dlq").Named("BROWSE")) > 0 })
	return l.Lane(scenario).Queue(order.DLQ)
}

func TestAQueueConsumeDoesNoOrdersWork(t *testing.T) {
	e2e.EachEngine(t, func(l e2e.Lab) {
		l.OK("queue consume " + withDeadOrder(l, "s09"))
		l.OK("queue consume " + withDeadOrder(l, "s05"))
		l.OK("s09 produce --id fresh")
		l.OK("queue consume " + l.Lane("s09").Queue(order.Orders))
		l.OK("s05 produce --id fresh")
		l.OK("queue consume " + l.Lane("s05").Queue(order.Orders))
		l.Exec("evidence --complete").Is(exit.Failure,
			"ORDER scenario=s09 businessId=dead state=lost work=0 deliveries=1",
			"ORDER scenario=s05 businessId=dead state=lost work=0 deliveries=1",
			"ORDER scenario=s09 businessId=fresh state=lost work=0",
			"ORDER scenario=s05 businessId=fresh state=done work=1", "EVIDENCE lost=3")
	})
}

func TestADiscardedOrderIsLostUntilItIsImported(t *testing.T) {
	e2e.EachEngine(t, func(l e2e.Lab) {
		l.Dir = l.TempDir()
		dlq := withDeadOrder(l, "s05")
		l.OK("queue discard --all --save saved.jsonl "+dlq, "DISCARDED messages=1")
		seen := l.Exec("evidence --strict").Is(exit.Failure, "ORDER state=lost", "EVIDENCE lost=1")
		if !strings.Contains(seen.Values("ORDER", "why")[0], "queue discard") {
			l.Error(seen)
		}
		l.OK("queue import " + l.Lane("s05").Queue(order.Orders) + " saved.jsonl")
		l.OK("evidence --complete", "ORDER state=pending", "EVIDENCE lost=0")
		l.OK("s05 consume")
		l.OK("evidence --complete", "ORDER state=done work=1", "EVIDENCE done=1")
	})
}

func TestAnOrderWithItsIDOnlyInTheBodyIsFoundOnItsQueue(t *testing.T) {
	e2e.EachEngine(t, func(l e2e.Lab) {
		l.OK("s06 browse")
		l.Exec("queue send --body", `{"businessId":"b","order":"o"}`, l.Lane("s06").Queue(order.Orders)).Is(exit.OK)
		l.OK("evidence --complete", "ORDER businessId=b state=pending", "EVIDENCE sent=1 pending=1 unknown=0")
		l.OK("s06 consume --count 3")
		l.Eventually("it dead", func() bool { return l.OK("evidence").Values("ORDER", "state")[0] == "dead" })
		l.OK("evidence --complete", "ORDER businessId=b state=dead", "EVIDENCE unknown=0")
	})
}

func TestEvidenceSaysWhenAnOrderIsOnTheHomesOwnBroker(t *testing.T) {
	t.Parallel()
	l := e2e.InNewHome(t, "builtin")
	e2e.Must(t, l.Box.StartBroker(l.Ctx()))
	l.OK("s05 produce --namespace asked-elsewhere")
	shared := l.With("LAB_BROKER=" + e2e.OnShared(t, "builtin").Endpoint().URLWithLogin())
	if seen := shared.OK("evidence --namespace asked-elsewhere"); !strings.Contains(seen.Lines[0], "home's own broker") {
		t.Error(seen)
	}
}

func TestAnOrderThatAnotherHomeWorkedIsNotLostInARestart(t *testing.T) {
	e2e.EachEngineIn(t, e2e.InNewHome, func(l e2e.Lab) {
		l.LeaveArtemisToRelease()
		e2e.Must(l.T, l.Box.StartBroker(l.Ctx()))
		l.OK("s05 produce --non-persistent")
		e2e.InNewHome(l.T, l.Engine).With("LAB_BROKER=" + l.Endpoint().URLWithLogin()).OK("s05 consume")
		l.OK("s05 produce --non-persistent")
		l.OK("broker stop")
		e2e.Must(l.T, l.Box.StartBroker(l.Ctx()))
		l.OK("evidence", "ORDER state=unknown", "ORDER state=lost", "EVIDENCE lost=1")
	})
}
