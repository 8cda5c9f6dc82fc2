package e2e

import (
	"math"
	"slices"
	"testing"

	"acklab/internal/event"
	"acklab/internal/shop/evidence"
	"acklab/internal/shop/order"
)

// logged lists the events with one name in the evidence logs of the commands with one role.
func (l lab) logged(role, name string) (found []event.Event) {
	l.Helper()
	namespace := l.lane(order.Retry).Namespace
	must(l.T, evidence.EachLog(l.box.Home, namespace, math.MaxInt64, func(_ string, log []event.Event) {
		if event.As[event.LogStart](log[0]).Command == role {
			found = append(found, slices.DeleteFunc(log, func(e event.Event) bool { return e.Name != name })...)
		}
	}))
	return found
}

func TestADiscardAndAnImportAreLoggedButNotPrinted(t *testing.T) {
	eachEngine(t, func(l lab) {
		l.dir = l.TempDir()
		queue := l.lane(order.Retry).Queue(order.Orders)
		id := l.ok("s06 produce --id a").values("SEND", "JMSMessageID")[0]
		l.ok("s06 produce --id b")
		discard := l.ok("queue discard "+queue+" --match headers.businessId=a --save a.jsonl", "DISCARDED messages=1")
		l.ok("queue import "+queue+" a.jsonl", "IMPORTED messages=1")
		for role, name := range map[string]string{evidence.Discard: "DISCARD", evidence.Import: "SEND"} {
			want := name + " businessId=a order=order-1 JMSMessageID=" + id + " queue=" + queue
			if got := l.logged(role, name); len(got) != 1 || !discard.matches(got[0], want) {
				l.Errorf("want %s, got %v", want, got)
			}
		}
	})
}

func TestAQueueCommandsLogNamesItsQueue(t *testing.T) {
	t.Parallel()
	l := onShared(t, "builtin")
	l.plant(order.DLQ, poison("a"))
	l.ok("queue consume " + l.lane(order.Retry).Queue(order.DLQ))
	starts := l.logged(evidence.Consume, event.NameOf(event.LogStart{}))
	if len(starts) != 1 || event.As[event.LogStart](starts[0]).Target != string(order.DLQ) {
		t.Error(starts)
	}
}
