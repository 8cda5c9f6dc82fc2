package course_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"github.com/go-stomp/stomp/v3/frame"

	"acklab/internal/crashtest"
	"acklab/internal/e2e"
	"acklab/internal/platform/exit"
	"acklab/internal/shop/order"
)

func TestStrictEvidenceFailsOnlyOnTheShopsHarm(t *testing.T) {
	e2e.EachEngine(t, func(l e2e.Lab) {
		l.OK("outbox place --id waits")
		l.OK("outbox place --way save-then-send --id saved-first")
		l.OK("outbox place --way send-then-save --id sent-first")
		l.OK("s09 produce --id plain")
		l.Exec("outbox place --crash --id never").Is(exit.Crash)
		l.OK("s09 consume --count 3")
		l.OK("evidence --complete", "ORDER businessId=waits state=pending",
			"ORDER state=done", "ORDER state=done", "ORDER businessId=plain state=done", "EVIDENCE")

		l.Exec("outbox place --way save-then-send --crash --count 2 --id silent").Is(exit.Crash)
		l.Exec("evidence --strict").Is(exit.Failure).Says("1 unannounced.")
		l.Exec("outbox place --way send-then-save --crash --id ghost").Is(exit.Crash)
		l.Exec("evidence --strict").Is(exit.Failure).Says("1 unannounced, 1 phantom.")

		// Each is mended by the write that it lacks.
		l.OK("s09 produce --id silent-2")
		l.OK("outbox place --id ghost")
		l.OK("evidence --complete")
	})
}

func TestAnOrderOfAnotherScenarioIsNotTheShops(t *testing.T) {
	e2e.EachEngine(t, func(l e2e.Lab) {
		l.Exec("outbox place --way save-then-send --crash --id same").Is(exit.Crash)
		l.OK("s05 produce --id same")
		l.OK("evidence", "ORDER state=unannounced scenario=s09", "ORDER state=pending scenario=s05", "EVIDENCE")
	})
}

// heldAt starts a command whose first send stalls: on its way to the broker or, if delivered, at its receipt.
func heldAt(l e2e.Lab, delivered bool, line string) e2e.Running {
	held := make(chan struct{})
	arrive, judge := sync.OnceFunc(func() { close(held) }), e2e.AtReceiptFor(e2e.IsOrderSend, e2e.Stall)
	started := l.Through(func(f *frame.Frame) e2e.Verdict {
		fault := judge(f)
		if !delivered && e2e.IsOrderSend(f) {
			fault = e2e.Stall
		}
		if fault == e2e.Stall {
			arrive()
		}
		return fault
	}).Start(line)
	select {
	case <-held:
	case <-l.Ctx().Done():
		l.Fatal("no send from ", line)
	}
	return started
}

func TestAProducerThatRunsOrWasKilledIsNotMisreported(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		command   string
		delivered bool
		killed    string
	}{
		{"place --way save-then-send", false, "unknown"},
		{"place --way save-then-send", true, "pending"},
		{"place --way send-then-save", false, "unknown"},
		{"place --way send-then-save", true, "phantom"},
		{"relay", false, "pending"},
		{"relay --mark-first", false, "unknown"},
	} {
		t.Run(fmt.Sprint(c.command, " delivered=", c.delivered), func(t *testing.T) {
			e2e.EachEngine(t, func(l e2e.Lab) {
				if c.command == "relay" || c.command == "relay --mark-first" {
					l.OK("outbox place")
				}
				producer := heldAt(l, c.delivered, "outbox "+c.command)
				l.OK("evidence", "ORDER state=pending", "EVIDENCE")
				producer.Kill()
				producer.Finish()
				l.OK("evidence", "ORDER state="+c.killed, "EVIDENCE")
			})
		})
	}
}

func TestOnlyASendThatCertainlyFailedLeavesAnOrderUnannounced(t *testing.T) {
	e2e.EachEngine(t, func(l e2e.Lab) {
		failing := func(fault e2e.Verdict) e2e.Lab {
			return l.Through(func(f *frame.Frame) e2e.Verdict {
				if e2e.IsOrderSend(f) {
					return fault
				}
				return e2e.Pass
			})
		}
		failing(e2e.Refuse).Exec("outbox place --way save-then-send").Is(exit.Failure, "PLACE", "SAVE")
		failing(e2e.Cut).Exec("outbox place --way save-then-send").Is(exit.Failure, "PLACE", "SAVE", "IN_DOUBT")
		failing(e2e.Refuse).Exec("outbox place --way send-then-save").Is(exit.Failure, "PLACE")
		l.OK("outbox place")
		failing(e2e.Cut).Exec("outbox relay").Is(exit.Failure, "IN_DOUBT")
		l.OK("outbox relay --fail-first 1", "FAILED", "SUMMARY waiting=1")
		l.OK("evidence", "ORDER state=unannounced", "ORDER state=unknown", "ORDER state=pending", "EVIDENCE")
		l.OK("outbox relay", "SEND", "MARK", "SUMMARY saved=3 waiting=0")
	})
}

func TestRelaysAtOnceAndKilledLoseNothing(t *testing.T) {
	e2e.EachEngine(t, func(l e2e.Lab) {
		const orders = 60
		a, b := l.Start(fmt.Sprint("outbox place --count ", orders/2)), l.Start(fmt.Sprint("outbox place --count ", orders/2))
		a.Finish().Is(exit.OK)
		b.Finish().Is(exit.OK)
		victim, second, third := l.Start("outbox relay").Await("SEND"), l.Start("outbox relay"), l.Start("outbox relay")
		victim.Kill()
		second.Finish().Is(exit.OK)
		third.Finish().Is(exit.OK)
		if states := l.OK("outbox show").
			Values("ROW", "outbox"); !slices.Equal(states, slices.Repeat([]string{"sent"}, orders)) {
			l.Fatal(states)
		}
		l.OK("s09 consume --drain")
		if totals := l.OK("evidence --complete"); totals.Values("EVIDENCE", "done")[0] != fmt.Sprint(orders) {
			l.Fatal(totals)
		}
	})
}

func TestAnOrderIsNotDoneWhileItsRowWaits(t *testing.T) {
	e2e.EachEngine(t, func(l e2e.Lab) {
		l.OK("outbox place")
		l.Exec("outbox relay --crash").Is(exit.Crash, "SEND", "CRASH point=after-send")
		l.OK("s09 consume")
		l.OK("evidence", "ORDER state=pending work=1", "EVIDENCE")
	})
}

func TestTheOutboxTakesOrdersWithNoBroker(t *testing.T) {
	t.Parallel()
	l := e2e.InNewHome(t, "builtin")
	const id = `o'; DROP TABLE orders; -- é:\`
	l.OK("outbox show", "SUMMARY saved=0 waiting=0")
	l.Exec("outbox place --id", id).Is(exit.OK, "PLACE", "SAVE outbox=waiting")
	l.Exec("outbox relay").Is(exit.NoBroker)
	l.OK("evidence", "ORDER state=pending", "EVIDENCE")
	l.OK("broker start --detach")
	l.OK("outbox relay", "SEND", "MARK", "SUMMARY")
	if got := l.OK("s09 consume", "RECEIVE", "WORK", "COMMIT").Values("WORK", "businessId"); got[0] != id {
		t.Fatal(got)
	}
}

func TestPlaceRefusesBadInputBeforeItWrites(t *testing.T) {
	t.Parallel()
	l := e2e.OnShared(t, "builtin")
	l.OK("outbox place --id a-2")
	l.Exec("outbox place --way send-then-save --id a --count 3").Refuses(exit.Failure, "already has the order a-2")
	l.Exec("outbox place --crash after").Refuses(exit.Usage, "--crash=after")
	l.Exec("outbox place --count 100001").Is(exit.Usage)
	l.Exec("outbox place --id", " ").Is(exit.Usage)
	l.OK("outbox show", "ROW businessId=a-2", "SUMMARY")
	l.OK("s09 browse", e2e.EmptyQueue)
}

func TestALostDatabaseMakesNoPhantoms(t *testing.T) {
	t.Parallel()
	l := e2e.OnShared(t, "builtin")
	l.OK("outbox place --way save-then-send")
	l.OK("outbox place")
	database := filepath.Join(l.Box.Home.NamespaceDir(string(l.Lane(order.OnceOnly).Namespace)), "shop.db")
	e2e.Must(t, os.WriteFile(database, []byte("not a database"), 0o600))
	l.Exec("outbox relay").Refuses(exit.Failure, "shop.db is damaged")
	e2e.Must(t, os.Remove(database))
	l.OK("evidence", "ORDER state=pending", "ORDER state=unknown", "EVIDENCE")
}

func TestSavedOrdersAreJudgedWithoutTheirLogs(t *testing.T) {
	t.Parallel()
	l := e2e.OnShared(t, "builtin")
	l.Exec("outbox place --way save-then-send --crash").Is(exit.Crash)
	l.OK("outbox place")
	e2e.Must(t, os.RemoveAll(filepath.Join(l.Box.Home.NamespaceDir(string(l.Lane(order.OnceOnly).Namespace)), "evidence")))
	l.OK("evidence order-1 --draw")
	l.OK("evidence", "ORDER state=unknown", "ORDER state=pending", "EVIDENCE")
}

func TestExercisesFromBeforeTheOutboxStillBuild(t *testing.T) {
	t.Parallel()
	l := e2e.Student(t)
	e2e.Must(t, os.RemoveAll(filepath.Join(l.Dir, "exercises", "outbox")))
	l.Exec("check outbox").Finds(crashtest.Uncompiled).Says("missing")
	l.Exec("check dead-letters").Finds(crashtest.InvalidWorked)
}
