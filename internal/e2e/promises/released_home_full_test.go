//go:build full

package promises_test

import (
	"slices"
	"testing"

	"github.com/go-stomp/stomp/v3/frame"

	"acklab/internal/e2e"
	"acklab/internal/event"
	"acklab/internal/platform/exit"
)

func TestReleasedHomesOpenWhole(t *testing.T) {
	eachRelease(t, opensHomeOf)
}

func opensHomeOf(t *testing.T, r release) {
	e2e.EachEngineIn(t, e2e.InNewHome, func(l e2e.Lab) {
		l.Box.Binary = r.path(l.T, "lab.exe")
		l.OK("broker start --detach")
		fillHome(l)
		var before []e2e.Outcome
		for _, line := range []string{
			"policy show --all", "policy show", "policy show --scenario s06", "policy show --namespace later --scenario s05",
			"s05 browse --body", "s06 browse --body --target dlq", "s05 browse --target expiry", "s09 browse --body",
			"s05 browse --namespace slow", "s09 ledger", "evidence",
		} {
			before = append(before, l.OK(line))
		}
		holder := l.Start("s05 consume --namespace held --work 1h").Await("RECEIVE")
		l.OK("broker stop --crash")
		holder.Kill()

		l.Box.Binary = e2e.Binary
		l.OK("broker start --detach")
		if l.Engine == "artemis" {
			hasNoOldNotes(l, "lab.default.s06.orders", "lab.slow.s05.orders", "lab.default.*.orders", "lab.*.*.orders")
		}
		for _, old := range before {
			if now := l.OK(old.Line); len(old.Events) == 0 || !slices.EqualFunc(old.Events, now.Events, keepsFields) {
				l.Errorf("the released lab printed\n%s\nand this one\n%s", old, now)
			}
		}
		l.OK("s05 browse --namespace slow", "SUMMARY visible=0 scheduled=1")
		l.OK("s05 consume --namespace held", "RECEIVE businessId=held", "WORK", "COMMIT")
		l.OK("s09 consume", "RECEIVE businessId=charged attempt=2", "WORK effect=duplicate", "COMMIT")
		l.OK("s06 replay", "RECEIVE businessId=dead", "REPLAY", "COMMIT")

		// Each scope's limit on attempts still ends an order.
		for scope, attempts := range map[string]int{
			"s05 --namespace other": 5, "s09": 4, "s06": 2, "s05 --namespace later": 1,
		} {
			l.OK(scope + " produce --id doomed")
			if got := l.OK(scope+" consume --rollback --drain").
				Values("RECEIVE", "businessId"); countOf(got, "doomed") != attempts {
				l.Errorf("%s: want %d attempts, got %v", scope, attempts, got)
			}
			if dead := l.OK(scope + " browse --target dlq"); !slices.Contains(dead.Values("BROWSE", "businessId"), "doomed") {
				l.Error(dead)
			}
		}
	})
}

// The second release added the shop's database, the trace, the drill, the record, the hand-in and the export.
func TestWhatTheSecondReleaseStoredOpensWhole(t *testing.T) {
	e2e.EachEngineIn(t, e2e.InNewHome, func(l e2e.Lab) {
		l.Dir, l.Box.Binary = l.TempDir(), secondRelease.path(l.T, "lab.exe")
		l.OK("broker start --detach")
		l.OK("record start --name Ada --id s1")
		l.Types("predict dead-letters", "a\n")
		l.Does("dead-letters", 1, 2, 3).Does("incident", 1, 2, 3, 4, 5, 6)
		l.OK("outbox place --id waiting --namespace shop")
		l.OK("ordering produce --id parcel --namespace shop")
		l.OK("ordering consume --count 2 --namespace shop")
		stranger := l.DialRaw()
		send := frame.New(frame.SEND, frame.Destination, "lab.shop.ordering.orders", "businessId", "traced",
			"persistent", "true")
		e2e.Must(l.T, stranger.Do(send))
		l.Eventually("the trace", func() bool { return len(l.OK("evidence traced --namespace shop").Named("STEP")) > 0 })
		l.OK("handin --out in.zip")
		l.OK("grade in.zip --csv marks.csv --html class.html")
		var before []e2e.Outcome
		for _, line := range []string{
			"record show", "progress dead-letters", "grade in.zip", "outbox show --namespace shop",
			"ordering ledger --namespace shop", "evidence --namespace shop", "evidence traced --namespace shop",
			"queue browse lab.incident.s09.dlq --headers --body",
		} {
			before = append(before, l.OK(line))
		}
		before[0] = l.OK("record show") // Those were recorded too.
		l.OK("broker stop")

		l.Box.Binary = e2e.Binary
		l.OK("broker start --detach")
		for _, old := range before {
			now := l.OK(old.Line)
			if old.Line == "record show" { // It has since taken down the stop.
				now.Events = slices.DeleteFunc(now.Events, func(e event.Event) bool { return e.Get("command") == "broker stop" })
			}
			if old.Line == "grade in.zip" { // The course has since gained a station, as the changelog says.
				now.Events = slices.DeleteFunc(now.Events, func(e event.Event) bool {
					return now.Matches(e, "GRADE station=production done=0 exercise=untried")
				})
			}
			if len(old.Events) == 0 || !slices.EqualFunc(old.Events, now.Events, keepsFields) {
				l.Errorf("the released lab printed\n%s\nand this one\n%s", old, now)
			}
		}
		l.OK("grade in.zip --csv marks.csv --html class.html")
		l.OK("handin --out in.zip")
		if verdict := l.Exec("drill verify --namespace incident").
			Is(exit.Failure); verdict.Values("DRILL", "remaining")[0] != "300" {
			l.Error(verdict)
		}
		l.OK("queue create restored")
		l.OK("queue import restored incident-all.jsonl", "IMPORTED messages=300")
		exported, restored := before[len(before)-1], l.OK("queue browse restored --headers --body")
		for _, key := range []string{"JMSMessageID", "headers", "body"} {
			if !slices.Equal(exported.Values("BROWSE", key), restored.Values("BROWSE", key)) {
				l.Errorf("the export lost its %s:\n%s\n%s", key, exported, restored)
			}
		}
	})
}

// fillHome leaves policies at every scope, and messages ready, retried, scheduled, expired, dead and done.
func fillHome(l e2e.Lab) {
	l.OK("policy set --all --max-attempts 5 --delay 0")
	l.OK("policy set --max-attempts 4")
	l.OK("policy set --max-attempts 2 --scenario s06")
	l.OK("policy set --max-attempts 1 --scenario s05 --namespace later") // which has no queues yet
	l.OK("policy set --delay 1h --namespace slow")

	l.OK("s05 produce --id expired --ttl 1")
	l.OK("s05 browse --target expiry --wait-for 1 --timeout 1m")
	l.OK("s05 produce --id ready --count 2")
	l.OK("s05 produce --id urgent --priority 9")
	l.OK("s06 produce --id dead --invalid 1")
	l.OK("s06 consume --count 2")
	l.OK("s06 browse --target dlq --wait-for 1")
	l.OK("s09 produce --id done")
	l.OK("s09 consume")
	l.OK("s09 produce --id charged")
	l.Exec("s09 consume --crash=after-work").Is(exit.Crash)
	l.OK("s09 browse --wait-for 1")
	l.OK("s05 produce --id scheduled --namespace slow")
	l.OK("s05 consume --rollback --namespace slow")
	l.OK("s05 produce --id held --namespace held")
}

// keepsFields allows an event to gain fields.
func keepsFields(old, now event.Event) bool {
	return old.Name == now.Name &&
		!slices.ContainsFunc(old.Fields, func(f event.Field) bool { return now.Get(f.Key) != f.Value })
}

func countOf(values []string, value string) (n int) {
	for _, v := range values {
		if v == value {
			n++
		}
	}
	return n
}
