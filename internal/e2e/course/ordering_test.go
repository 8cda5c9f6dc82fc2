package course_test

import (
	"regexp"
	"testing"

	"acklab/internal/e2e"
	"acklab/internal/platform/exit"
	"acklab/internal/shop/order"
)

func init() { e2e.StarterComplaints["ordering/worker.go"] = "took effect before its" }

func TestAnEventThatPassesADeadLetterIsOutOfOrder(t *testing.T) {
	e2e.EachEngine(t, func(l e2e.Lab) {
		l.OK("policy set --max-attempts 1")
		l.OK("ordering produce --count 2 --id a.b --invalid paid")
		l.OK("ordering consume --count 2")
		l.OK("evidence --strict")
		l.OK("ordering consume --drain")
		l.Exec("evidence --strict").Is(exit.Failure,
			"ORDER businessId=a.b-1.created state=done", "ORDER businessId=a.b-1.paid state=dead",
			`ORDER businessId=a.b-1.shipped state=out-of-order why="it took effect before paid, which is dead"`,
			"ORDER state=done", "ORDER state=done", "ORDER state=done", "EVIDENCE done=4 dead=1 outOfOrder=1")
		if picture := l.Picture(l.Guide(),
			""); !regexp.MustCompile(`(?s)1</b> out-of-order.*1 created.*3 shipped</b> <span>✗ too early`).MatchString(picture) {
			l.Error(picture)
		}
		l.Exec("queue discard --all", l.Lane(order.Ordering).Queue(order.DLQ)).Is(exit.OK)
		l.Exec("evidence --strict").Is(exit.Failure, "ORDER state=done", "ORDER businessId=a.b-1.paid state=lost",
			`ORDER state=out-of-order why="it took effect before paid, which is lost"`,
			"ORDER state=done", "ORDER state=done", "ORDER state=done", "EVIDENCE done=4 lost=1 outOfOrder=1")
	})
}

func TestAnEventWorkedFromAnotherHomeMakesNoneOutOfOrder(t *testing.T) {
	e2e.EachEngine(t, func(l e2e.Lab) {
		l.OK("ordering produce --id a")
		elsewhere := e2e.InNewHome(l.T, l.Engine).With("LAB_PREFIX="+l.Prefix, "LAB_BROKER="+l.OK("broker url").Lines[0])
		elsewhere.OK("ordering consume")
		l.OK("ordering consume --count 2")
		l.OK("evidence", "ORDER businessId=a.created state=unknown",
			`ORDER state=done why="nothing here shows that created took effect first"`, "ORDER state=done", "EVIDENCE done=2")
	})
}

func TestADeadEventRepairedFromAnotherHomeMakesNoneOutOfOrder(t *testing.T) {
	e2e.EachEngine(t, func(l e2e.Lab) {
		l.OK("policy set --max-attempts 1")
		l.OK("ordering produce --id a --invalid paid")
		l.OK("ordering consume --count 2")
		l.AwaitSteps("a.paid", "SEND/produce RECEIVE/consume ROLLBACK/consume DEAD_LETTER/broker")
		elsewhere := e2e.InNewHome(l.T, l.Engine).With("LAB_PREFIX="+l.Prefix, "LAB_BROKER="+l.OK("broker url").Lines[0])
		elsewhere.Exec("queue consume", l.Lane(order.Ordering).Queue(order.DLQ)).Is(exit.OK)
		l.OK("ordering consume")
		l.OK("evidence --strict", "ORDER state=done", "ORDER state=unknown", "ORDER state=done", "EVIDENCE done=2")
	})
}

func TestGroupsKeepManyOrdersInSequenceAmongManyWorkers(t *testing.T) {
	e2e.EachEngine(t, func(l e2e.Lab) {
		l.OK("ordering produce --count 30 --group")
		l.OK("ordering consume --workers 4 --work 5")
		if done := l.OK("evidence --complete").Values("EVIDENCE", "done"); done[0] != "90" {
			l.Errorf("%s of 90 events are done", done[0])
		}
		l.Exec("ordering consume --workers 2 --count 3").Is(exit.Usage)
	})
}
