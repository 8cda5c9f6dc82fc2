package e2e

import (
	"strings"
	"testing"

	"acklab/internal/platform/exit"
	"acklab/internal/shop/order"
)

// withDeadOrder leaves the order "dead" in a scenario's DLQ.
func (l lab) withDeadOrder(scenario string) (dlq string) {
	l.ok("policy set --max-attempts 1")
	l.ok(scenario + " produce --id dead")
	l.ok(scenario + " consume --rollback")
	l.eventually("the dead letter", func() bool { return len(l.ok(scenario+" browse --target dlq").Named("BROWSE")) > 0 })
	return l.lane(scenario).Queue(order.DLQ)
}

func TestAQueueConsumeDoesNoOrdersWork(t *testing.T) {
	eachEngine(t, func(l lab) {
		l.ok("queue consume " + l.withDeadOrder("s09"))
		l.ok("queue consume " + l.withDeadOrder("s05"))
		l.ok("s09 produce --id fresh")
		l.ok("queue consume " + l.lane("s09").Queue(order.Orders))
		l.ok("s05 produce --id fresh")
		l.ok("queue consume " + l.lane("s05").Queue(order.Orders))
		l.run("evidence --complete").is(exit.Failure,
			"ORDER scenario=s09 businessId=dead state=lost work=0 deliveries=1",
			"ORDER scenario=s05 businessId=dead state=lost work=0 deliveries=1",
			"ORDER scenario=s09 businessId=fresh state=lost work=0",
			"ORDER scenario=s05 businessId=fresh state=done work=1", "EVIDENCE lost=3")
	})
}

func TestADiscardedOrderIsLostUntilItIsImported(t *testing.T) {
	eachEngine(t, func(l lab) {
		l.dir = l.TempDir()
		dlq := l.withDeadOrder("s05")
		l.ok("queue discard --all --save saved.jsonl "+dlq, "DISCARDED messages=1")
		seen := l.run("evidence --strict").is(exit.Failure, "ORDER state=lost", "EVIDENCE lost=1")
		if !strings.Contains(seen.values("ORDER", "why")[0], "queue discard") {
			l.Error(seen)
		}
		l.ok("queue import " + l.lane("s05").Queue(order.Orders) + " saved.jsonl")
		l.ok("evidence --complete", "ORDER state=pending", "EVIDENCE lost=0")
		l.ok("s05 consume")
		l.ok("evidence --complete", "ORDER state=done work=1", "EVIDENCE done=1")
	})
}

func TestAnOrderWithItsIDOnlyInTheBodyIsFoundOnItsQueue(t *testing.T) {
	eachEngine(t, func(l lab) {
		l.ok("s06 browse")
		l.run("queue send --body", `{"businessId":"b","order":"o"}`, l.lane("s06").Queue(order.Orders)).is(exit.OK)
		l.ok("evidence --complete", "ORDER businessId=b state=pending", "EVIDENCE sent=1 pending=1 unknown=0")
		l.ok("s06 consume --count 3")
		l.eventually("it dead", func() bool { return l.ok("evidence").values("ORDER", "state")[0] == "dead" })
		l.ok("evidence --complete", "ORDER businessId=b state=dead", "EVIDENCE unknown=0")
	})
}

func TestEvidenceSaysWhenAnOrderIsOnTheHomesOwnBroker(t *testing.T) {
	t.Parallel()
	l := inNewHome(t, "builtin")
	must(t, l.box.StartBroker(l.ctx()))
	l.ok("s05 produce --namespace asked-elsewhere")
	shared := l.with("LAB_BROKER=" + onShared(t, "builtin").endpoint().URLWithLogin())
	if seen := shared.ok("evidence --namespace asked-elsewhere"); !strings.Contains(seen.Lines[0], "home's own broker") {
		t.Error(seen)
	}
}

func TestAnOrderThatAnotherHomeWorkedIsNotLostInARestart(t *testing.T) {
	eachEngineIn(t, inNewHome, func(l lab) {
		must(l.T, l.box.StartBroker(l.ctx()))
		l.ok("s05 produce --non-persistent")
		inNewHome(l.T, l.engine).with("LAB_BROKER=" + l.endpoint().URLWithLogin()).ok("s05 consume")
		l.ok("s05 produce --non-persistent")
		l.ok("broker stop")
		must(l.T, l.box.StartBroker(l.ctx()))
		l.ok("evidence", "ORDER state=unknown", "ORDER state=lost", "EVIDENCE lost=1")
	})
}
