package e2e

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/go-stomp/stomp/v3/frame"

	"acklab/internal/broker/server"
	"acklab/internal/messaging"
	"acklab/internal/platform/exit"
	"acklab/internal/shop/order"
	"acklab/internal/stomp"
)

func poison(id string) messaging.Content { return order.New(id, 1, order.Invalid) }

func TestReplayAfterACrashNeitherLosesNorDoubles(t *testing.T) {
	eachEngine(t, func(l lab) {
		l.ok("s06 produce --invalid 1 --id poison")
		l.ok("s06 consume --count 3")
		l.run("s06 replay --crash --count 2").is(exit.Crash, "RECEIVE", "CRASH_BEFORE_JMS_COMMIT point=after-send")
		atomic := strconv.FormatBool(l.engine != "artemis")
		replayed := l.ok("s06 replay", "RECEIVE", "REPLAY atomic="+atomic, "COMMIT").Events[1]
		l.ok("s06 browse", "BROWSE businessId=poison priorityClass=standard JMSMessageID="+replayed.Get("JMSMessageID"), "SUMMARY visible=1")
		l.ok("s06 browse --target dlq", emptyQueue)
	})
}

func TestTheSameOrderCanBeReplayedTwice(t *testing.T) {
	eachEngine(t, func(l lab) {
		l.plant(order.DLQ, poison("again"))
		first := l.ok("s06 replay --no-repair", "RECEIVE", "REPLAY priorityClass=invalid", "COMMIT").Events[1]
		l.ok("s06 consume --count 3")
		l.ok("s06 replay", "RECEIVE", "REPLAY priorityClass=standard replaces="+first.Get("JMSMessageID"), "COMMIT")
		l.ok("s06 consume", "RECEIVE attempt=1", "WORK", "COMMIT")
	})
}

func TestReplayChangesOnlyThePriorityClass(t *testing.T) {
	eachEngine(t, func(l lab) {
		letter := poison("rich").WithHeader("trace", "a:b").WithHeader("correlation-id", "c7")
		letter.Body = []byte(`{ "z": 1.50, "priorityClass" : 7, "big": 12345678901234567890, "order":"order-1", "businessId":"rich" }`)
		l.plant(order.DLQ, letter)
		l.ok("s06 replay")
		d, err := l.connect().Receive(l.ctx(), messaging.ReceiveOptions{Queue: l.lane(order.Retry).Queue(order.Orders), Timeout: patience})
		must(l.T, err)
		want := `{ "z": 1.50, "priorityClass" : "standard", "big": 12345678901234567890, "order":"order-1", "businessId":"rich" }`
		if string(d.Body) != want || len(d.Headers) != len(letter.Headers) || d.From != "" ||
			d.Headers["trace"] != "a:b" || d.Headers["correlation-id"] != "c7" || d.Headers["priorityClass"] != "standard" {
			l.Fatalf("got %s with %v", d.Body, d.Headers)
		}
	})
}

func TestWhatCannotBeRepairedStaysAndBlocksNothing(t *testing.T) {
	eachEngine(t, func(l lab) {
		broken := poison("broken")
		broken.Body = []byte("not JSON")
		l.plant(order.DLQ, broken, poison("a"), poison("b"))
		l.run("s06 replay").is(exit.Failure, "RECEIVE", "KEPT businessId=broken", "RECEIVE", "REPLAY businessId=a", "COMMIT").says("broken")
		l.run("s06 replay --all").is(exit.Failure, "RECEIVE attempt=1", "KEPT", "RECEIVE", "REPLAY businessId=b", "COMMIT")
		l.ok("s06 browse --target dlq", "BROWSE businessId=broken", "SUMMARY visible=1")
	})
}

func TestReplaySelectsRehearsesAndRollsBack(t *testing.T) {
	eachEngine(t, func(l lab) {
		const awkward = `o'x OR 1=1`
		l.plant(order.DLQ, poison("a"), poison(awkward), poison("c"))
		l.ok("s06 replay --dry-run --count 2", "DRY_RUN businessId=a was=invalid priorityClass=standard", "DRY_RUN")
		l.ok("s06 replay --rollback --count 2", "RECEIVE businessId=a attempt=1", "RECEIVE", "ROLLBACK businessId=a", "ROLLBACK")
		l.ok("s06 browse", emptyQueue)
		l.run("s06 replay --all --id", awkward).is(exit.OK, "RECEIVE", `REPLAY businessId="`+awkward+`"`, "COMMIT")
		l.run("s06 replay --id nobody --timeout 50").is(exit.Timeout, "TIMEOUT")
		l.ok("s06 replay --all", "RECEIVE", "REPLAY", "COMMIT", "RECEIVE", "REPLAY", "COMMIT")
		l.ok("s06 replay --all").says("no dead letter")
	})
}

// classed is a dead letter whose header and body each give a priorityClass.
func classed(id, header, body string) messaging.Content {
	return order.New(id, 1, body).WithHeader(order.PriorityClass, header)
}

func TestReplayNeverDowngradesAnExpressOrder(t *testing.T) {
	eachEngine(t, func(l lab) {
		headerless := messaging.Content{Body: order.New("no-header", 1, order.Express).Body}
		l.plant(order.DLQ, classed("loud", "EXPRESS", "EXPRESS"), classed("spaced", "express", " Express "), headerless,
			classed("torn", "EXPRESS", "standard"), classed("plain", "STANDARD", "STANDARD"))
		want := []string{"express", "express", "express", "standard", "standard"}
		rehearsed := l.ok("s06 replay --all --dry-run")
		replayed := l.ok("s06 replay --all")
		if !slices.Equal(rehearsed.values("DRY_RUN", "priorityClass"), want) || !slices.Equal(replayed.values("REPLAY", "priorityClass"), want) {
			l.Fatalf("want %v:\n%s\n%s", want, rehearsed, replayed)
		}
		if sent := l.ok("s06 browse --body"); !slices.Equal(sent.values("BROWSE", "body"), rehearsed.values("DRY_RUN", "body")) {
			l.Fatalf("the dry run showed other bodies:\n%s\n%s", rehearsed, sent)
		}
		if worked := l.ok("s06 consume --count 5"); len(worked.Named("COMMIT")) != len(want) {
			l.Fatal(worked)
		}
	})
}

func TestABodyThatIsNotTextIsShownInBase64(t *testing.T) {
	eachEngine(t, func(l lab) {
		l.plant(order.DLQ, messaging.Content{Body: []byte{0x1f, 0x8b, 0xff}}, messaging.Content{Body: []byte("\uFFFD é")})
		for _, command := range []string{"s06 browse --target dlq --body --json", "s06 replay --all --dry-run --no-repair --json"} {
			shown := l.ok(command)
			if !strings.HasSuffix(shown.Lines[0], `"bodyBase64":"H4v/"}`) || strings.Contains(shown.Lines[0], `"body"`) ||
				!strings.HasSuffix(shown.Lines[1], "\"body\":\"\uFFFD é\"}") {
				l.Fatal(shown)
			}
		}
	})
}

func TestReplaySaysHowManyLettersDidNotMatch(t *testing.T) {
	eachEngine(t, func(l lab) {
		l.plant(order.DLQ, poison("outage-1"), poison("outage-2"), poison("outage-3"))
		const account = "none of the 3 dead letter(s) matched --id outage"
		l.ok("s06 replay --id outage --all").says(account)
		l.ok("s06 replay --id outage --all --dry-run").says(account)
		l.run("s06 replay --id outage --timeout 50").is(exit.Timeout, "TIMEOUT").says(account)

		_, err := l.connect().Receive(l.ctx(), messaging.ReceiveOptions{Queue: l.lane(order.Retry).Queue(order.DLQ), Timeout: patience})
		must(l.T, err)
		l.ok("s06 replay --id outage-1 --all").says("Another command holds 1")
	})
}

func TestALetterTooLargeToResendBlocksNothing(t *testing.T) {
	eachEngine(t, func(l lab) {
		// Each just fits the built-in broker, and no longer does once repaired and sent in a transaction.
		limits := server.DefaultLimits().Frame
		fat, _ := poison("fat").WithField("pad", "")
		fat, _ = fat.WithField("pad", strings.Repeat("x", limits.Body-len(fat.Body)))
		l.plant(order.DLQ, fat)
		conn, err := stomp.Dial(l.ctx(), l.endpoint())
		must(l.T, err)
		defer conn.Close()
		wordy := frame.New(frame.SEND, frame.Destination, l.lane(order.Retry).Queue(order.DLQ), "destination-type", "ANYCAST",
			order.BusinessID, "wordy", "pad", strings.Repeat("x", limits.Header-150))
		wordy.Body = poison("wordy").Body
		must(l.T, conn.Do(wordy))
		l.plant(order.DLQ, poison("small"))
		if l.engine == "artemis" {
			if replayed := l.ok("s06 replay --all"); len(replayed.Named("REPLAY")) != 3 {
				l.Fatal(replayed)
			}
			return
		}
		l.run("s06 replay --all --dry-run").is(exit.Failure, "KEPT businessId=fat", "KEPT businessId=wordy", "DRY_RUN businessId=small")
		l.run("s06 replay --all").is(exit.Failure, "RECEIVE", "KEPT businessId=fat", "RECEIVE", "KEPT businessId=wordy",
			"RECEIVE", "REPLAY businessId=small", "COMMIT").says("Too large", "its body", "its headers")
		l.run("s06 replay --all --no-repair").is(exit.Failure, "RECEIVE attempt=1", "REPLAY businessId=fat", "COMMIT", "RECEIVE", "KEPT")
		l.ok("s06 browse --target dlq", "BROWSE businessId=wordy", "SUMMARY visible=1")
	})
}

func TestARefusedResendLeavesNoDoubt(t *testing.T) {
	eachEngine(t, func(l lab) {
		broken := poison("broken")
		broken.Body = []byte("not JSON")
		l.plant(order.DLQ, broken, poison("a"))
		l.through(func(f *frame.Frame) verdict {
			if isOrderSend(f) {
				return refuse
			}
			return pass
		}).run("s06 replay --all").is(exit.Failure, "RECEIVE", "KEPT", "RECEIVE").says("the disk is full")
	})
}
