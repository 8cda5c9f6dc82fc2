//go:build full

package e2e

import (
	"slices"
	"testing"

	"github.com/go-stomp/stomp/v3/frame"

	"acklab/internal/event"
	"acklab/internal/platform/exit"
)

func TestReleasedHomesOpenWhole(t *testing.T) {
	eachRelease(t, opensHomeOf)
}

func opensHomeOf(t *testing.T, r release) {
	eachEngineIn(t, inNewHome, func(l lab) {
		l.box.Binary = r.path(l.T, "lab.exe")
		l.ok("broker start --detach")
		fillHome(l)
		var before []outcome
		for _, line := range []string{
			"policy show --all", "policy show", "policy show --scenario s06", "policy show --namespace later --scenario s05",
			"s05 browse --body", "s06 browse --body --target dlq", "s05 browse --target expiry", "s09 browse --body",
			"s05 browse --namespace slow", "s09 ledger", "evidence",
		} {
			before = append(before, l.ok(line))
		}
		holder := l.start("s05 consume --namespace held --work 1h").await("RECEIVE")
		l.ok("broker stop --crash")
		holder.Kill()

		l.box.Binary = binary
		l.ok("broker start --detach")
		for _, old := range before {
			if now := l.ok(old.line); len(old.Events) == 0 || !slices.EqualFunc(old.Events, now.Events, keepsFields) {
				l.Errorf("the released lab printed\n%s\nand this one\n%s", old, now)
			}
		}
		l.ok("s05 browse --namespace slow", "SUMMARY visible=0 scheduled=1")
		l.ok("s05 consume --namespace held", "RECEIVE businessId=held", "WORK", "COMMIT")
		l.ok("s09 consume", "RECEIVE businessId=charged attempt=2", "WORK effect=duplicate", "COMMIT")
		l.ok("s06 replay", "RECEIVE businessId=dead", "REPLAY", "COMMIT")

		// Each scope's limit on attempts still ends an order.
		for scope, attempts := range map[string]int{"s05 --namespace other": 5, "s09": 4, "s06": 2, "s05 --namespace later": 1} {
			l.ok(scope + " produce --id doomed")
			if got := l.ok(scope+" consume --rollback --drain").values("RECEIVE", "businessId"); countOf(got, "doomed") != attempts {
				l.Errorf("%s: want %d attempts, got %v", scope, attempts, got)
			}
			if dead := l.ok(scope + " browse --target dlq"); !slices.Contains(dead.values("BROWSE", "businessId"), "doomed") {
				l.Error(dead)
			}
		}
	})
}

// The second release added the shop's database, the trace, the drill, the record, the hand-in and the export.
func TestWhatTheSecondReleaseStoredOpensWhole(t *testing.T) {
	eachEngineIn(t, inNewHome, func(l lab) {
		l.dir, l.box.Binary = l.TempDir(), secondRelease.path(l.T, "lab.exe")
		l.ok("broker start --detach")
		l.ok("record start --name Ada --id s1")
		l.types("predict dead-letters", "a\n")
		l.does("dead-letters", 1, 2, 3).does("incident", 1, 2, 3, 4, 5, 6)
		l.ok("outbox place --id waiting --namespace shop")
		l.ok("ordering produce --id parcel --namespace shop")
		l.ok("ordering consume --count 2 --namespace shop")
		stranger := l.dialRaw()
		send := frame.New(frame.SEND, frame.Destination, "lab.shop.ordering.orders", "businessId", "traced", "persistent", "true")
		must(l.T, stranger.Do(send))
		l.eventually("the trace", func() bool { return len(l.ok("evidence traced --namespace shop").Named("STEP")) > 0 })
		l.ok("handin --out in.zip")
		l.ok("grade in.zip --csv marks.csv --html class.html")
		var before []outcome
		for _, line := range []string{
			"record show", "progress dead-letters", "grade in.zip", "outbox show --namespace shop",
			"ordering ledger --namespace shop", "evidence --namespace shop", "evidence traced --namespace shop",
			"queue browse lab.incident.s09.dlq --headers --body",
		} {
			before = append(before, l.ok(line))
		}
		before[0] = l.ok("record show") // Those were recorded too.
		l.ok("broker stop")

		l.box.Binary = binary
		l.ok("broker start --detach")
		for _, old := range before {
			now := l.ok(old.line)
			if old.line == "record show" { // It has since taken down the stop.
				now.Events = slices.DeleteFunc(now.Events, func(e event.Event) bool { return e.Get("command") == "broker stop" })
			}
			if len(old.Events) == 0 || !slices.EqualFunc(old.Events, now.Events, keepsFields) {
				l.Errorf("the released lab printed\n%s\nand this one\n%s", old, now)
			}
		}
		l.ok("grade in.zip --csv marks.csv --html class.html")
		l.ok("handin --out in.zip")
		if verdict := l.run("drill verify --namespace incident").is(exit.Failure); verdict.values("DRILL", "remaining")[0] != "300" {
			l.Error(verdict)
		}
		l.ok("queue create restored")
		l.ok("queue import restored incident-all.jsonl", "IMPORTED messages=300")
		exported, restored := before[len(before)-1], l.ok("queue browse restored --headers --body")
		for _, key := range []string{"JMSMessageID", "headers", "body"} {
			if !slices.Equal(exported.values("BROWSE", key), restored.values("BROWSE", key)) {
				l.Errorf("the export lost its %s:\n%s\n%s", key, exported, restored)
			}
		}
	})
}

// fillHome leaves policies at every scope, and messages ready, retried, scheduled, expired, dead and done.
func fillHome(l lab) {
	l.ok("policy set --all --max-attempts 5 --delay 0")
	l.ok("policy set --max-attempts 4")
	l.ok("policy set --max-attempts 2 --scenario s06")
	l.ok("policy set --max-attempts 1 --scenario s05 --namespace later") // which has no queues yet
	l.ok("policy set --delay 1h --namespace slow")

	l.ok("s05 produce --id expired --ttl 1")
	l.ok("s05 browse --target expiry --wait-for 1 --timeout 1m")
	l.ok("s05 produce --id ready --count 2")
	l.ok("s05 produce --id urgent --priority 9")
	l.ok("s06 produce --id dead --invalid 1")
	l.ok("s06 consume --count 2")
	l.ok("s06 browse --target dlq --wait-for 1")
	l.ok("s09 produce --id done")
	l.ok("s09 consume")
	l.ok("s09 produce --id charged")
	l.run("s09 consume --crash=after-work").is(exit.Crash)
	l.ok("s09 browse --wait-for 1")
	l.ok("s05 produce --id scheduled --namespace slow")
	l.ok("s05 consume --rollback --namespace slow")
	l.ok("s05 produce --id held --namespace held")
}

// keepsFields allows an event to gain fields.
func keepsFields(old, now event.Event) bool {
	return old.Name == now.Name && !slices.ContainsFunc(old.Fields, func(f event.Field) bool { return now.Get(f.Key) != f.Value })
}

func countOf(values []string, value string) (n int) {
	for _, v := range values {
		if v == value {
			n++
		}
	}
	return n
}
