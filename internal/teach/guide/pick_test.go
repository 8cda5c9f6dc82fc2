package guide

import (
	"testing"

	"acklab/internal/shop/evidence"
)

func TestWhatFindMatches(t *testing.T) {
	o := evidence.Order{
		BusinessID: "Parcel-A", Name: "order-12", Scenario: "s06", State: evidence.Dead, Work: 1,
		Steps: []evidence.OrderStep{{MessageID: "ID:9f3c77e0"}},
	}
	for find, want := range map[string]bool{
		"": true, "cel-a": true, "order-12": true, "s06": true, "dead": true, "dlq": true, "9f3c77": true,
		"order-1": false, "s05": false, "lost": false, "doubled": false, "9f3c7": false,
	} {
		if got := matches(o, find); got != want {
			t.Errorf("%q: got %v", find, got)
		}
	}
}

func TestTheWorstOrdersRankFirst(t *testing.T) {
	for _, c := range []struct {
		state   evidence.State
		doubled bool
		want    int
	}{
		{evidence.Lost, false, 0}, {evidence.OutOfOrder, false, 0}, {evidence.Done, true, 0},
		{evidence.Dead, false, 1}, {evidence.Expired, false, 1}, {evidence.InDoubt, false, 1},
		{evidence.Pending, false, 2}, {evidence.Done, false, 2},
	} {
		if got := rank(c.state, c.doubled); got != c.want {
			t.Errorf("%+v: got %d", c, got)
		}
	}
}

func TestAStateIsNotCountedWithoutItsSource(t *testing.T) {
	whole := snapshot{holdings: &evidence.Holdings{}}
	damaged, unread := whole, whole
	damaged.Damaged, unread.unread = 1, true
	for name, c := range map[string]struct {
		seen  snapshot
		state evidence.State
		want  bool
	}{
		"all is known":                {whole, evidence.Lost, false},
		"the broker is silent":        {snapshot{}, evidence.Dead, true},
		"the logs are unread":         {unread, evidence.Done, true},
		"damage may hide the work":    {damaged, evidence.Lost, true},
		"damage hides no dead letter": {damaged, evidence.Dead, false},
	} {
		if got := c.seen.cannotTell(c.state); got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}
