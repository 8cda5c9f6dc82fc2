package e2e

import (
	"regexp"
	"testing"

	"acklab/internal/platform/exit"
	"acklab/internal/shop/order"
)

func init() { starterComplaints["ordering/worker.go"] = "took effect before its" }

func TestAnEventThatPassesADeadLetterIsOutOfOrder(t *testing.T) {
	eachEngine(t, func(l lab) {
		l.ok("policy set --max-attempts 1")
		l.ok("ordering produce --count 2 --id a.b --invalid paid")
		l.ok("ordering consume --count 2")
		l.ok("evidence --strict")
		l.ok("ordering consume --drain")
		l.run("evidence --strict").is(exit.Failure,
			"ORDER businessId=a.b-1.created state=done", "ORDER businessId=a.b-1.paid state=dead",
			`ORDER businessId=a.b-1.shipped state=out-of-order why="it took effect before paid, which is dead"`,
			"ORDER state=done", "ORDER state=done", "ORDER state=done", "EVIDENCE done=4 dead=1 outOfOrder=1")
		if picture := l.picture(l.guide(), ""); !regexp.MustCompile(`(?s)1</b> out-of-order.*1 created.*3 shipped</b> <span>✗ too early`).MatchString(picture) {
			l.Error(picture)
		}
		l.run("queue discard --all", l.lane(order.Ordering).Queue(order.DLQ)).is(exit.OK)
		l.run("evidence --strict").is(exit.Failure, "ORDER state=done", "ORDER businessId=a.b-1.paid state=lost",
			`ORDER state=out-of-order why="it took effect before paid, which is lost"`,
			"ORDER state=done", "ORDER state=done", "ORDER state=done", "EVIDENCE done=4 lost=1 outOfOrder=1")
	})
}

func TestAnEventWorkedFromAnotherHomeMakesNoneOutOfOrder(t *testing.T) {
	eachEngine(t, func(l lab) {
		l.ok("ordering produce --id a")
		elsewhere := inNewHome(l.T, l.engine).with("LAB_PREFIX="+l.prefix, "LAB_BROKER="+l.ok("broker url").Lines[0])
		elsewhere.ok("ordering consume")
		l.ok("ordering consume --count 2")
		l.ok("evidence", "ORDER businessId=a.created state=unknown",
			`ORDER state=done why="nothing here shows that created took effect first"`, "ORDER state=done", "EVIDENCE done=2")
	})
}

func TestADeadEventRepairedFromAnotherHomeMakesNoneOutOfOrder(t *testing.T) {
	eachEngine(t, func(l lab) {
		l.ok("policy set --max-attempts 1")
		l.ok("ordering produce --id a --invalid paid")
		l.ok("ordering consume --count 2")
		l.awaitSteps("a.paid", "SEND/produce RECEIVE/consume ROLLBACK/consume DEAD_LETTER/broker")
		elsewhere := inNewHome(l.T, l.engine).with("LAB_PREFIX="+l.prefix, "LAB_BROKER="+l.ok("broker url").Lines[0])
		elsewhere.run("queue consume", l.lane(order.Ordering).Queue(order.DLQ)).is(exit.OK)
		l.ok("ordering consume")
		l.ok("evidence --strict", "ORDER state=done", "ORDER state=unknown", "ORDER state=done", "EVIDENCE done=2")
	})
}

func TestGroupsKeepManyOrdersInSequenceAmongManyWorkers(t *testing.T) {
	eachEngine(t, func(l lab) {
		l.ok("ordering produce --count 30 --group")
		l.ok("ordering consume --workers 4 --work 5")
		if done := l.ok("evidence --complete").values("EVIDENCE", "done"); done[0] != "90" {
			l.Errorf("%s of 90 events are done", done[0])
		}
		l.run("ordering consume --workers 2 --count 3").is(exit.Usage)
	})
}
