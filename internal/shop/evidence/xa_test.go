package evidence

import (
	"testing"
	"time"

	"acklab/internal/event"
	"acklab/internal/home"
	"acklab/internal/shop/order"
)

func TestXAWorkCountsOnlyOnceTheDatabaseHasCommitted(t *testing.T) {
	subject := event.Subject{BusinessID: "a", Order: "order-1"}
	broker, database := event.Branch{Resource: event.BrokerResource, XID: "x"}, event.Branch{
		Resource: event.DatabaseResource, XID: "x",
	}
	prepare := func(b event.Branch) event.Declared { return event.Prepare{Subject: subject, Branch: b} }
	commit := func(b event.Branch) event.Declared { return event.BranchCommit{Subject: subject, Branch: b} }
	recovered := func(b event.Branch, outcome string) event.Declared {
		return event.Recover{Subject: subject, Branch: b, Outcome: outcome}
	}
	for name, c := range map[string]struct {
		afterWork []event.Declared
		audited   map[string]int // what a later look at the database found
		state     State
		work      int
	}{
		"one prepared":           {[]event.Declared{prepare(database)}, nil, InDoubt, 0},
		"the broker committed":   {[]event.Declared{prepare(broker), prepare(database), commit(broker)}, nil, InDoubt, 0},
		"the database committed": {[]event.Declared{prepare(broker), prepare(database), commit(database)}, nil, InDoubt, 1},
		"recovery committed": {
			[]event.Declared{prepare(broker), prepare(database), commit(broker), recovered(database, event.CommitOutcome)},
			nil, Done, 1,
		},
		"the two ends differ": {
			[]event.Declared{prepare(broker), prepare(database), commit(broker), recovered(database, event.RollbackOutcome)},
			nil, Lost, 0,
		},
		"a commit was not logged": {
			[]event.Declared{prepare(broker), prepare(database), commit(broker)}, map[string]int{"a": 1}, Done, 1,
		},
		"logged and audited": {
			[]event.Declared{prepare(broker), prepare(database), commit(broker), commit(database)},
			map[string]int{"a": 1}, Done, 1,
		},
		"gone with no word": {nil, nil, Unknown, 0},
	} {
		t.Run(name, func(t *testing.T) {
			logs := Logs{Home: home.Home(t.TempDir()), Namespace: "n"}
			recorder := Record(logs.Home, order.Lane{Namespace: "n", Scenario: order.XA}, Consume, true, t.Errorf)
			for _, step := range append([]event.Declared{
				event.Receive{Subject: subject, MessageID: "m"}, event.Work{Subject: subject},
			}, c.afterWork...) {
				recorder.Add(event.Of(step))
			}
			recorder.Close()
			if c.audited != nil {
				if err := (Audit{At: time.Now().Add(time.Second), Charges: c.audited}).Save(logs.Home, "n"); err != nil {
					t.Fatal(err)
				}
			}
			if _, err := logs.Update(&Holdings{began: time.Now().Add(time.Second)}); err != nil {
				t.Fatal(err)
			}
			if o, _ := logs.judgeEntry(0); o.State != c.state || o.Work != c.work {
				t.Errorf("%s", o.Event())
			}
		})
	}
}
