package course_test

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/go-stomp/stomp/v3/frame"

	"acklab/internal/e2e"
	"acklab/internal/event"
	"acklab/internal/messaging"
	"acklab/internal/platform/exit"
	"acklab/internal/shop/order"
)

func TestEvidenceFollowsEachOrder(t *testing.T) {
	e2e.EachEngine(t, func(l e2e.Lab) {
		l.OK("s06 produce --count 2 --id a")
		l.OK("s06 consume --count 4")
		l.OK("s05 produce --id twice")
		l.Exec("s05 consume --crash=after-work").Is(exit.Crash)
		l.OK("evidence --strict", "ORDER businessId=a-1 state=done deliveries=1 work=1",
			"ORDER businessId=a-2 state=dead deliveries=3 work=0",
			"ORDER businessId=twice state=pending work=1", "EVIDENCE sent=3 done=1 pending=1 dead=1 lost=0 doubled=0")
		l.OK("s05 consume")
		timeline := l.Exec("evidence twice --strict").Is(exit.Failure).Says("1 doubled")
		if want := []string{
			"SEND", "RECEIVE", "WORK", "CRASH_BEFORE_JMS_COMMIT", "RECEIVE", "WORK", "COMMIT",
		}; !slices.Equal(timeline.Values("STEP", "step"), want) {
			l.Fatal(timeline)
		}
		if matches := l.OK("evidence order-1"); len(matches.Named(event.NameOf(event.Verdict{}))) != 2 {
			l.Fatal(matches)
		}
		l.Exec("evidence order-9").Refuses(exit.Usage, "no order")
		l.OK("s05 produce --id twice").Says("has seen the business ID twice", "still holds 1")
	})
}

func TestWhatTheLogsCannotTellIsUnknownNotLost(t *testing.T) {
	e2e.EachEngine(t, func(l e2e.Lab) {
		l.OK("s05 produce --id elsewhere")
		l.With("LAB_HOME="+l.TempDir(), "LAB_BROKER="+l.Endpoint().URLWithLogin()).OK("s05 consume")
		l.Through(func(f *frame.Frame) e2e.Verdict {
			if e2e.IsOrderSend(f) {
				return e2e.Cut
			}
			return e2e.Pass
		}).Exec("s05 produce --id limbo").Is(exit.Failure, "IN_DOUBT")
		l.OK("evidence --strict", "ORDER businessId=elsewhere state=unknown", "ORDER businessId=limbo state=unknown",
			"EVIDENCE sent=1 lost=0 unknown=2")
	})
}

func TestMessagesWithNoBusinessIDAreNotOneDoubledOrder(t *testing.T) {
	t.Parallel()
	l := e2e.OnShared(t, "builtin")
	broker, lane := l.Connect(), l.Lane(order.Acknowledgement)
	for range 2 {
		e2e.Must(t, broker.Send(messaging.Outgoing{
			Message: messaging.NewMessage(messaging.Content{}), Queue: lane.Queue(order.Orders),
		})())
	}
	l.OK("s05 consume --count 2")
	l.OK("evidence --strict", "ORDER businessId=unknown state=unknown work=2", "EVIDENCE doubled=0")
}

func TestEvidenceSurvivesATornLogAndAStoppedBroker(t *testing.T) {
	t.Parallel()
	l := e2e.InNewHome(t, "builtin")
	l.OK("broker start --detach")
	l.OK("s05 produce --count 3 --id t")
	l.OK("s05 consume")
	l.OK("broker stop")
	logs, _ := filepath.Glob(filepath.Join(l.Box.Home.NamespaceDir("default"), "evidence", "*-produce.jsonl"))
	content, err := os.ReadFile(logs[0])
	e2e.Must(t, err)
	e2e.Must(t, os.WriteFile(logs[0], content[:len(content)-100], 0o600))
	l.OK("evidence", "ORDER state=done", "ORDER state=unknown", "EVIDENCE sent=2 lost=0").Says("lab broker start")
	l.Exec("evidence --strict").Refuses(exit.NoBroker)
}

func TestAnOrderBelongsToItsScenario(t *testing.T) {
	e2e.EachEngine(t, func(l e2e.Lab) {
		l.OK("s05 produce --id x")
		l.Exec("s05 consume --ack auto --crash=before-work").Is(exit.Crash)
		for _, line := range []string{
			"s09 produce --id x", "s09 consume", "s05 produce --id y", "s05 consume", "s09 produce --id y", "s09 consume",
		} {
			l.OK(line)
		}
		l.Exec("evidence --strict").Is(exit.Failure, "ORDER businessId=x scenario=s05 state=lost work=0",
			"ORDER businessId=x scenario=s09 state=done",
			"ORDER businessId=y scenario=s05 work=1", "ORDER businessId=y scenario=s09 work=1",
			"EVIDENCE sent=4 done=3 lost=1 doubled=0")
	})
}

func TestWorkIsToldWhereverACopyEnds(t *testing.T) {
	e2e.EachEngine(t, func(l e2e.Lab) {
		l.OK("s09 produce --id copied --duplicate")
		l.OK("s09 consume")
		l.OK("s05 produce --id single")
		l.Exec("s05 consume --crash=after-work").Is(exit.Crash)
		l.OK("evidence", `ORDER state=pending why="its work was done, and a copy is on the orders queue"`,
			`ORDER state=pending why="its work was done, and its message is on the orders queue"`, "EVIDENCE")
	})
}

func awaitExpiries(l e2e.Lab, count string) {
	l.Eventually("the expiry", func() bool { return l.OK("evidence").Values("EVIDENCE", "expired")[0] == count })
}

func TestAnExpiredCopyDoesNotHideTheWork(t *testing.T) {
	t.Parallel()
	l := e2e.OnShared(t, "builtin")
	l.OK("s09 produce --id x")
	l.OK("s09 consume")
	l.OK("s09 produce --id x --ttl 1")
	awaitExpiries(l, "1")
	l.OK("evidence", `ORDER state=expired work=1 why="its work was done, and a copy expired"`, "EVIDENCE")
}

func TestARestartLosesOnlyWhatHadNotExpired(t *testing.T) {
	t.Parallel()
	l := e2e.InNewHome(t, "builtin")
	l.OK("broker start --detach")
	l.OK("s05 produce --id stale --non-persistent --ttl 1")
	l.OK("s05 produce --id fresh --non-persistent --ttl 3600000")
	awaitExpiries(l, "1")
	l.OK("broker stop --crash")
	l.OK("broker start --detach")
	l.OK("evidence", "ORDER businessId=stale state=expired", "ORDER businessId=fresh state=lost",
		"EVIDENCE expired=1 lost=1")
}

func TestWhatHappensDuringASurveyIsNotMisread(t *testing.T) {
	t.Parallel()
	l := e2e.OnShared(t, "builtin")
	l.OK("s05 produce --id early")
	var meanwhile sync.Once
	// The orders queue has been listed when the DLQ's turn comes.
	l.Through(func(f *frame.Frame) e2e.Verdict {
		if f.Command == frame.SUBSCRIBE && strings.HasSuffix(f.Header.Get(frame.Destination), ".dlq") {
			meanwhile.Do(func() {
				l.Exec("s05 consume")
				l.With("LAB_HOME="+l.TempDir(), "LAB_BROKER="+l.Endpoint().URLWithLogin()).Exec("s05 produce --id moving")
				l.Exec("s05 consume --fail-first 1")
				l.Exec("s05 produce --id late")
			})
		}
		return e2e.Pass
	}).With("LAB_PATIENCE=1m").OK("evidence", "ORDER businessId=early state=done", "ORDER businessId=moving state=pending",
		"ORDER businessId=late state=pending", "EVIDENCE unknown=0")
}

func TestEvidenceOutlastsAListingThatArtemisFails(t *testing.T) {
	if !slices.Contains(e2e.Engines, "artemis") {
		t.Skip("needs -tags full")
	}
	t.Parallel()
	s := e2e.NewSubject(e2e.OnShared(t, "artemis"))
	s.OK("s06 produce --id held")
	s.Expect("held", 1)
	failing := func(times int) e2e.Lab {
		return s.Through(func(f *frame.Frame) e2e.Verdict {
			if f.Command == frame.MESSAGE && bytes.Contains(f.Body, []byte("consumerName")) && times > 0 {
				times--
				f.Header.Set("_AMQ_OperationSucceeded", "false")
			}
			return e2e.Pass
		})
	}
	failing(1).OK("evidence", "ORDER state=pending", "EVIDENCE")
	failing(1000).OK("evidence",
		`ORDER state=unknown why="its queue kept changing while it was listed, so it may still be there"`, "EVIDENCE")
}

func TestCompleteNeedsEveryOrderAccountedFor(t *testing.T) {
	t.Parallel()
	l := e2e.OnShared(t, "builtin")
	l.OK("evidence --strict").Says("Warning", "no order to judge")
	l.Exec("evidence --complete").Is(exit.Failure).Says("no order to judge")
	l.OK("s05 produce --count 2")
	l.OK("s05 consume")
	if sound := l.OK("evidence --strict --complete"); sound.Stderr != "" {
		t.Fatal(sound)
	}
	l.With("LAB_HOME="+l.TempDir(), "LAB_BROKER="+l.Endpoint().URLWithLogin()).OK("s05 consume")
	l.OK("evidence --strict").Says("Warning", "1 order(s) are unknown")
	l.Exec("evidence --complete").Is(exit.Failure).Says("1 order(s) are unknown")
}

func TestMessagesWithNoBusinessIDAreNotTakenForOneDoubledOrder(t *testing.T) {
	e2e.EachEngine(t, func(l e2e.Lab) {
		l.OK("s05 produce --id unknown")
		l.Exec("s05 consume --crash=after-work").Is(exit.Crash)
		l.OK("s05 consume")
		l.OK("s06 browse")
		l.Exec("queue send --body hi --count 2", l.Lane("s06").Queue(order.Orders)).Is(exit.OK)
		l.Exec("queue send --body hi --header order=named", l.Lane("s06").Queue(order.Orders)).Is(exit.OK)
		l.Exec("queue consume --count 3", l.Lane("s06").Queue(order.Orders)).Is(exit.OK)
		l.Exec("evidence --strict").Is(exit.Failure, "ORDER scenario=s05 state=done work=2",
			`ORDER scenario=s06 state=unknown why="messages with no business ID cannot be told apart"`,
			"EVIDENCE sent=1 doubled=1 unknown=1")
	})
}
