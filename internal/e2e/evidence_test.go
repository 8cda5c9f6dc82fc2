package e2e

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/go-stomp/stomp/v3/frame"

	"acklab/internal/event"
	"acklab/internal/messaging"
	"acklab/internal/platform/exit"
	"acklab/internal/shop/order"
)

func TestEvidenceFollowsEachOrder(t *testing.T) {
	eachEngine(t, func(l lab) {
		l.ok("s06 produce --count 2 --id a")
		l.ok("s06 consume --count 4")
		l.ok("s05 produce --id twice")
		l.run("s05 consume --crash=after-work").is(exit.Crash)
		l.ok("evidence --strict", "ORDER businessId=a-1 state=done deliveries=1 work=1", "ORDER businessId=a-2 state=dead deliveries=3 work=0",
			"ORDER businessId=twice state=pending work=1", "EVIDENCE sent=3 done=1 pending=1 dead=1 lost=0 doubled=0")
		l.ok("s05 consume")
		timeline := l.run("evidence twice --strict").is(exit.Failure).says("1 doubled")
		if want := []string{"SEND", "RECEIVE", "WORK", "CRASH_BEFORE_JMS_COMMIT", "RECEIVE", "WORK", "COMMIT"}; !slices.Equal(timeline.values("STEP", "step"), want) {
			l.Fatal(timeline)
		}
		if matches := l.ok("evidence order-1"); len(matches.Named(event.NameOf(event.Verdict{}))) != 2 {
			l.Fatal(matches)
		}
		l.run("evidence order-9").refuses(exit.Usage, "no order")
		l.ok("s05 produce --id twice").says("has seen the business ID twice", "still holds 1")
	})
}

func TestWhatTheLogsCannotTellIsUnknownNotLost(t *testing.T) {
	eachEngine(t, func(l lab) {
		l.ok("s05 produce --id elsewhere")
		l.with("LAB_HOME="+l.TempDir(), "LAB_BROKER="+l.endpoint().URLWithLogin()).ok("s05 consume")
		l.through(func(f *frame.Frame) verdict {
			if isOrderSend(f) {
				return cut
			}
			return pass
		}).run("s05 produce --id limbo").is(exit.Failure, "IN_DOUBT")
		l.ok("evidence --strict", "ORDER businessId=elsewhere state=unknown", "ORDER businessId=limbo state=unknown", "EVIDENCE sent=1 lost=0 unknown=2")
	})
}

func TestMessagesWithNoBusinessIDAreNotOneDoubledOrder(t *testing.T) {
	t.Parallel()
	l := onShared(t, "builtin")
	broker, lane := l.connect(), l.lane(order.Acknowledgement)
	for range 2 {
		must(t, broker.Send(messaging.Outgoing{Message: messaging.NewMessage(messaging.Content{}), Queue: lane.Queue(order.Orders)})())
	}
	l.ok("s05 consume --count 2")
	l.ok("evidence --strict", "ORDER businessId=unknown state=unknown work=2", "EVIDENCE doubled=0")
}

func TestEvidenceSurvivesATornLogAndAStoppedBroker(t *testing.T) {
	t.Parallel()
	l := inNewHome(t, "builtin")
	l.ok("broker start --detach")
	l.ok("s05 produce --count 3 --id t")
	l.ok("s05 consume")
	l.ok("broker stop")
	logs, _ := filepath.Glob(filepath.Join(l.box.Home.NamespaceDir("default"), "evidence", "*-produce.jsonl"))
	content, err := os.ReadFile(logs[0])
	must(t, err)
	must(t, os.WriteFile(logs[0], content[:len(content)-100], 0o600))
	l.ok("evidence", "ORDER state=done", "ORDER state=unknown", "EVIDENCE sent=2 lost=0").says("lab broker start")
	l.run("evidence --strict").refuses(exit.NoBroker)
}

func TestAnOrderBelongsToItsScenario(t *testing.T) {
	eachEngine(t, func(l lab) {
		l.ok("s05 produce --id x")
		l.run("s05 consume --ack auto --crash=before-work").is(exit.Crash)
		for _, line := range []string{"s09 produce --id x", "s09 consume", "s05 produce --id y", "s05 consume", "s09 produce --id y", "s09 consume"} {
			l.ok(line)
		}
		l.run("evidence --strict").is(exit.Failure, "ORDER businessId=x scenario=s05 state=lost work=0", "ORDER businessId=x scenario=s09 state=done",
			"ORDER businessId=y scenario=s05 work=1", "ORDER businessId=y scenario=s09 work=1", "EVIDENCE sent=4 done=3 lost=1 doubled=0")
	})
}

func TestWorkIsToldWhereverACopyEnds(t *testing.T) {
	eachEngine(t, func(l lab) {
		l.ok("s09 produce --id copied --duplicate")
		l.ok("s09 consume")
		l.ok("s05 produce --id single")
		l.run("s05 consume --crash=after-work").is(exit.Crash)
		l.ok("evidence", `ORDER state=pending why="its work was done, and a copy is on the orders queue"`,
			`ORDER state=pending why="its work was done, and its message is on the orders queue"`, "EVIDENCE")
	})
}

func (l lab) awaitExpiries(count string) {
	l.eventually("the expiry", func() bool { return l.ok("evidence").values("EVIDENCE", "expired")[0] == count })
}

func TestAnExpiredCopyDoesNotHideTheWork(t *testing.T) {
	t.Parallel()
	l := onShared(t, "builtin")
	l.ok("s09 produce --id x")
	l.ok("s09 consume")
	l.ok("s09 produce --id x --ttl 1")
	l.awaitExpiries("1")
	l.ok("evidence", `ORDER state=expired work=1 why="its work was done, and a copy expired"`, "EVIDENCE")
}

func TestARestartLosesOnlyWhatHadNotExpired(t *testing.T) {
	t.Parallel()
	l := inNewHome(t, "builtin")
	l.ok("broker start --detach")
	l.ok("s05 produce --id stale --non-persistent --ttl 1")
	l.ok("s05 produce --id fresh --non-persistent --ttl 3600000")
	l.awaitExpiries("1")
	l.ok("broker stop --crash")
	l.ok("broker start --detach")
	l.ok("evidence", "ORDER businessId=stale state=expired", "ORDER businessId=fresh state=lost", "EVIDENCE expired=1 lost=1")
}

func TestWhatHappensDuringASurveyIsNotMisread(t *testing.T) {
	t.Parallel()
	l := onShared(t, "builtin")
	l.ok("s05 produce --id early")
	var meanwhile sync.Once
	// The orders queue has been listed when the DLQ's turn comes.
	l.through(func(f *frame.Frame) verdict {
		if f.Command == frame.SUBSCRIBE && strings.HasSuffix(f.Header.Get(frame.Destination), ".dlq") {
			meanwhile.Do(func() {
				l.run("s05 consume")
				l.with("LAB_HOME="+l.TempDir(), "LAB_BROKER="+l.endpoint().URLWithLogin()).run("s05 produce --id moving")
				l.run("s05 consume --fail-first 1")
				l.run("s05 produce --id late")
			})
		}
		return pass
	}).with("LAB_PATIENCE=1m").ok("evidence", "ORDER businessId=early state=done", "ORDER businessId=moving state=pending",
		"ORDER businessId=late state=pending", "EVIDENCE unknown=0")
}

func TestEvidenceOutlastsAListingThatArtemisFails(t *testing.T) {
	if !slices.Contains(engines, "artemis") {
		t.Skip("needs -tags full")
	}
	t.Parallel()
	s := newSubject(onShared(t, "artemis"))
	s.ok("s06 produce --id held")
	s.Expect("held", 1)
	failing := func(times int) lab {
		return s.through(func(f *frame.Frame) verdict {
			if f.Command == frame.MESSAGE && bytes.Contains(f.Body, []byte("consumerName")) && times > 0 {
				times--
				f.Header.Set("_AMQ_OperationSucceeded", "false")
			}
			return pass
		})
	}
	failing(1).ok("evidence", "ORDER state=pending", "EVIDENCE")
	failing(1000).ok("evidence", `ORDER state=unknown why="its queue kept changing while it was listed, so it may still be there"`, "EVIDENCE")
}

func TestCompleteNeedsEveryOrderAccountedFor(t *testing.T) {
	t.Parallel()
	l := onShared(t, "builtin")
	l.ok("evidence --strict").says("Warning", "no order to judge")
	l.run("evidence --complete").is(exit.Failure).says("no order to judge")
	l.ok("s05 produce --count 2")
	l.ok("s05 consume")
	if sound := l.ok("evidence --strict --complete"); sound.Stderr != "" {
		t.Fatal(sound)
	}
	l.with("LAB_HOME="+l.TempDir(), "LAB_BROKER="+l.endpoint().URLWithLogin()).ok("s05 consume")
	l.ok("evidence --strict").says("Warning", "1 order(s) are unknown")
	l.run("evidence --complete").is(exit.Failure).says("1 order(s) are unknown")
}

func TestMessagesWithNoBusinessIDAreNotTakenForOneDoubledOrder(t *testing.T) {
	eachEngine(t, func(l lab) {
		l.ok("s05 produce --id unknown")
		l.run("s05 consume --crash=after-work").is(exit.Crash)
		l.ok("s05 consume")
		l.ok("s06 browse")
		l.run("queue send --body hi --count 2", l.lane("s06").Queue(order.Orders)).is(exit.OK)
		l.run("queue send --body hi --header order=named", l.lane("s06").Queue(order.Orders)).is(exit.OK)
		l.run("queue consume --count 3", l.lane("s06").Queue(order.Orders)).is(exit.OK)
		l.run("evidence --strict").is(exit.Failure, "ORDER scenario=s05 state=done work=2",
			`ORDER scenario=s06 state=unknown why="messages with no business ID cannot be told apart"`, "EVIDENCE sent=1 doubled=1 unknown=1")
	})
}
