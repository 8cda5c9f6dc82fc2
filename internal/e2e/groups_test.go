package e2e

import (
	"testing"

	"acklab/internal/driver/drivertest"
	"acklab/internal/messaging"
	"acklab/internal/shop/order"
)

func TestAGroupSurvivesEachKindOfReplay(t *testing.T) {
	eachEngine(t, func(l lab) {
		s := newSubject(l)
		s.SetPolicy(drivertest.Retries(1, 0))
		l.plant(order.Orders, poison("a").WithHeader(messaging.GroupHeader, "g"))
		for _, replay := range []string{"s06 replay", "queue replay --all " + s.DLQ, "queue replay --all --set-header colour=red " + s.DLQ} {
			must(l.T, s.Broker.Rollback([]*messaging.Delivery{s.Expect("a", 1)}))
			s.AwaitCounts(s.DLQ, messaging.Counts{Visible: 1})
			l.ok(replay)
			s.AwaitCounts(s.Queue, messaging.Counts{Visible: 1})
			same(s, "the group after "+replay, s.List(s.Queue, messaging.ReadyHeaders).Ready[0].Headers[messaging.GroupHeader], "g")
		}
	})
}
