package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"github.com/go-stomp/stomp/v3/frame"

	"acklab/internal/crashtest"
	"acklab/internal/platform/exit"
	"acklab/internal/shop/order"
)

func TestStrictEvidenceFailsOnlyOnTheShopsHarm(t *testing.T) {
	eachEngine(t, func(l lab) {
		l.ok("outbox place --id waits")
		l.ok("outbox place --way save-then-send --id saved-first")
		l.ok("outbox place --way send-then-save --id sent-first")
		l.ok("s09 produce --id plain")
		l.run("outbox place --crash --id never").is(exit.Crash)
		l.ok("s09 consume --count 3")
		l.ok("evidence --complete", "ORDER businessId=waits state=pending", "ORDER state=done", "ORDER state=done", "ORDER businessId=plain state=done", "EVIDENCE")

		l.run("outbox place --way save-then-send --crash --count 2 --id silent").is(exit.Crash)
		l.run("evidence --strict").is(exit.Failure).says("1 unannounced.")
		l.run("outbox place --way send-then-save --crash --id ghost").is(exit.Crash)
		l.run("evidence --strict").is(exit.Failure).says("1 unannounced, 1 phantom.")

		// Each is mended by the write that it lacks.
		l.ok("s09 produce --id silent-2")
		l.ok("outbox place --id ghost")
		l.ok("evidence --complete")
	})
}

func TestAnOrderOfAnotherScenarioIsNotTheShops(t *testing.T) {
	eachEngine(t, func(l lab) {
		l.run("outbox place --way save-then-send --crash --id same").is(exit.Crash)
		l.ok("s05 produce --id same")
		l.ok("evidence", "ORDER state=unannounced scenario=s09", "ORDER state=pending scenario=s05", "EVIDENCE")
	})
}

// heldAt starts a command whose first send stalls: on its way to the broker or, if delivered, at its receipt.
func (l lab) heldAt(delivered bool, line string) running {
	held := make(chan struct{})
	arrive, judge := sync.OnceFunc(func() { close(held) }), atReceiptFor(isOrderSend, stall)
	started := l.through(func(f *frame.Frame) verdict {
		fault := judge(f)
		if !delivered && isOrderSend(f) {
			fault = stall
		}
		if fault == stall {
			arrive()
		}
		return fault
	}).start(line)
	select {
	case <-held:
	case <-l.ctx().Done():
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
			eachEngine(t, func(l lab) {
				if c.command == "relay" || c.command == "relay --mark-first" {
					l.ok("outbox place")
				}
				producer := l.heldAt(c.delivered, "outbox "+c.command)
				l.ok("evidence", "ORDER state=pending", "EVIDENCE")
				producer.Kill()
				producer.finish()
				l.ok("evidence", "ORDER state="+c.killed, "EVIDENCE")
			})
		})
	}
}

func TestOnlyASendThatCertainlyFailedLeavesAnOrderUnannounced(t *testing.T) {
	eachEngine(t, func(l lab) {
		failing := func(fault verdict) lab {
			return l.through(func(f *frame.Frame) verdict {
				if isOrderSend(f) {
					return fault
				}
				return pass
			})
		}
		failing(refuse).run("outbox place --way save-then-send").is(exit.Failure, "PLACE", "SAVE")
		failing(cut).run("outbox place --way save-then-send").is(exit.Failure, "PLACE", "SAVE", "IN_DOUBT")
		failing(refuse).run("outbox place --way send-then-save").is(exit.Failure, "PLACE")
		l.ok("outbox place")
		failing(cut).run("outbox relay").is(exit.Failure, "IN_DOUBT")
		l.ok("outbox relay --fail-first 1", "FAILED", "SUMMARY waiting=1")
		l.ok("evidence", "ORDER state=unannounced", "ORDER state=unknown", "ORDER state=pending", "EVIDENCE")
		l.ok("outbox relay", "SEND", "MARK", "SUMMARY saved=3 waiting=0")
	})
}

func TestRelaysAtOnceAndKilledLoseNothing(t *testing.T) {
	eachEngine(t, func(l lab) {
		const orders = 60
		a, b := l.start(fmt.Sprint("outbox place --count ", orders/2)), l.start(fmt.Sprint("outbox place --count ", orders/2))
		a.finish().is(exit.OK)
		b.finish().is(exit.OK)
		victim, second, third := l.start("outbox relay").await("SEND"), l.start("outbox relay"), l.start("outbox relay")
		victim.Kill()
		second.finish().is(exit.OK)
		third.finish().is(exit.OK)
		if states := l.ok("outbox show").values("ROW", "outbox"); !slices.Equal(states, slices.Repeat([]string{"sent"}, orders)) {
			l.Fatal(states)
		}
		l.ok("s09 consume --drain")
		if totals := l.ok("evidence --complete"); totals.values("EVIDENCE", "done")[0] != fmt.Sprint(orders) {
			l.Fatal(totals)
		}
	})
}

func TestAnOrderIsNotDoneWhileItsRowWaits(t *testing.T) {
	eachEngine(t, func(l lab) {
		l.ok("outbox place")
		l.run("outbox relay --crash").is(exit.Crash, "SEND", "CRASH point=after-send")
		l.ok("s09 consume")
		l.ok("evidence", "ORDER state=pending work=1", "EVIDENCE")
	})
}

func TestTheOutboxTakesOrdersWithNoBroker(t *testing.T) {
	t.Parallel()
	l := inNewHome(t, "builtin")
	const id = `o'; DROP TABLE orders; -- é:\`
	l.ok("outbox show", "SUMMARY saved=0 waiting=0")
	l.run("outbox place --id", id).is(exit.OK, "PLACE", "SAVE outbox=waiting")
	l.run("outbox relay").is(exit.NoBroker)
	l.ok("evidence", "ORDER state=pending", "EVIDENCE")
	l.ok("broker start --detach")
	l.ok("outbox relay", "SEND", "MARK", "SUMMARY")
	if got := l.ok("s09 consume", "RECEIVE", "WORK", "COMMIT").values("WORK", "businessId"); got[0] != id {
		t.Fatal(got)
	}
}

func TestPlaceRefusesBadInputBeforeItWrites(t *testing.T) {
	t.Parallel()
	l := onShared(t, "builtin")
	l.ok("outbox place --id a-2")
	l.run("outbox place --way send-then-save --id a --count 3").refuses(exit.Failure, "already has the order a-2")
	l.run("outbox place --crash after").refuses(exit.Usage, "--crash=after")
	l.run("outbox place --count 100001").is(exit.Usage)
	l.run("outbox place --id", " ").is(exit.Usage)
	l.ok("outbox show", "ROW businessId=a-2", "SUMMARY")
	l.ok("s09 browse", emptyQueue)
}

func TestALostDatabaseMakesNoPhantoms(t *testing.T) {
	t.Parallel()
	l := onShared(t, "builtin")
	l.ok("outbox place --way save-then-send")
	l.ok("outbox place")
	database := filepath.Join(l.box.Home.NamespaceDir(string(l.lane(order.OnceOnly).Namespace)), "shop.db")
	must(t, os.WriteFile(database, []byte("not a database"), 0o600))
	l.run("outbox relay").refuses(exit.Failure, "shop.db is damaged")
	must(t, os.Remove(database))
	l.ok("evidence", "ORDER state=pending", "ORDER state=unknown", "EVIDENCE")
}

func TestSavedOrdersAreJudgedWithoutTheirLogs(t *testing.T) {
	t.Parallel()
	l := onShared(t, "builtin")
	l.run("outbox place --way save-then-send --crash").is(exit.Crash)
	l.ok("outbox place")
	must(t, os.RemoveAll(filepath.Join(l.box.Home.NamespaceDir(string(l.lane(order.OnceOnly).Namespace)), "evidence")))
	l.ok("evidence order-1 --draw")
	l.ok("evidence", "ORDER state=unknown", "ORDER state=pending", "EVIDENCE")
}

func TestExercisesFromBeforeTheOutboxStillBuild(t *testing.T) {
	l := student(t)
	must(t, os.RemoveAll(filepath.Join(l.dir, "exercises", "outbox")))
	l.run("check outbox").finds(crashtest.Uncompiled).says("missing")
	l.run("check dead-letters").finds(crashtest.InvalidWorked)
}
