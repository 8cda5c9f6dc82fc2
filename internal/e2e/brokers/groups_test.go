package brokers_test

import (
	"testing"

	"acklab/internal/driver/drivertest"
	"acklab/internal/e2e"
	"acklab/internal/messaging"
	"acklab/internal/shop/order"
)

func TestAGroupSurvivesEachKindOfReplay(t *testing.T) {
	e2e.EachEngine(t, func(l e2e.Lab) {
		s := e2e.NewSubject(l)
		s.SetPolicy(drivertest.Retries(1, 0))
		l.Plant(order.Orders, e2e.Poison("a").WithHeader(messaging.GroupHeader, "g"))
		for _, replay := range []string{
			"s06 replay", "queue replay --all " + s.DLQ, "queue replay --all --set-header colour=red " + s.DLQ,
		} {
			e2e.Must(l.T, s.Broker.Rollback([]*messaging.Delivery{s.Expect("a", 1)}))
			s.AwaitCounts(s.DLQ, messaging.Counts{Visible: 1})
			l.OK(replay)
			s.AwaitCounts(s.Queue, messaging.Counts{Visible: 1})
			same(s, "the group after "+replay,
				s.List(s.Queue, messaging.ReadyHeaders).Ready[0].Headers[messaging.GroupHeader], "g")
		}
	})
}
