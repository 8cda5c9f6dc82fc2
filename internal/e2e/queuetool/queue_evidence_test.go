package queuetool_test

import (
	"math"
	"slices"
	"testing"

	"acklab/internal/e2e"
	"acklab/internal/event"
	"acklab/internal/shop/evidence"
	"acklab/internal/shop/order"
)

// logged lists the events with one name in the evidence logs of the commands with one role.
func logged(l e2e.Lab, role, name string) (found []event.Event) {
	l.Helper()
	namespace := l.Lane(order.Retry).Namespace
	e2e.Must(l.T, evidence.EachLog(l.Box.Home, namespace, math.MaxInt64, func(_ string, log []event.Event) {
		if event.As[event.LogStart](log[0]).Command == role {
			found = append(found, slices.DeleteFunc(log, func(e event.Event) bool { return e.Name != name })...)
		}
	}))
	return found
}

func TestADiscardAndAnImportAreLoggedButNotPrinted(t *testing.T) {
	e2e.EachEngine(t, func(l e2e.Lab) {
		l.Dir = l.TempDir()
		queue := l.Lane(order.Retry).Queue(order.Orders)
		id := l.OK("s06 produce --id a").Values("SEND", "JMSMessageID")[0]
		l.OK("s06 produce --id b")
		discard := l.OK("queue discard "+queue+" --match headers.businessId=a --save a.jsonl", "DISCARDED messages=1")
		l.OK("queue import "+queue+" a.jsonl", "IMPORTED messages=1")
		for role, name := range map[string]string{evidence.Discard: "DISCARD", evidence.Import: "SEND"} {
			want := name + " businessId=a order=order-1 JMSMessageID=" + id + " queue=" + queue
			if got := logged(l, role, name); len(got) != 1 || !discard.Matches(got[0], want) {
				l.Errorf("want %s, got %v", want, got)
			}
		}
	})
}

func TestAQueueCommandsLogNamesItsQueue(t *testing.T) {
	t.Parallel()
	l := e2e.OnShared(t, "builtin")
	l.Plant(order.DLQ, e2e.Poison("a"))
	l.OK("queue consume " + l.Lane(order.Retry).Queue(order.DLQ))
	starts := logged(l, evidence.Consume, event.NameOf(event.LogStart{}))
	if len(starts) != 1 || event.As[event.LogStart](starts[0]).Target != string(order.DLQ) {
		t.Error(starts)
	}
}
