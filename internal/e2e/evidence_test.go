package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/go-stomp/stomp/v3/frame"

	"acklab/internal/exit"
	"acklab/internal/messaging"
	"acklab/internal/order"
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
		if matches := l.ok("evidence order-1"); len(matches.Named("ORDER")) != 2 {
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
		must(t, broker.Send(messaging.Outgoing{Message: messaging.NewMessage(order.Order{}), Queue: lane.Queue(order.Orders)})())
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
