package course_test

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/go-stomp/stomp/v3/frame"

	"acklab/internal/broker/server"
	"acklab/internal/e2e"
	"acklab/internal/messaging"
	"acklab/internal/platform/exit"
	"acklab/internal/shop/order"
	"acklab/internal/stomp"
)

func TestReplayAfterACrashNeitherLosesNorDoubles(t *testing.T) {
	e2e.EachEngine(t, func(l e2e.Lab) {
		l.OK("s06 produce --invalid 1 --id poison")
		l.OK("s06 consume --count 3")
		l.Exec("s06 replay --crash --count 2").Is(exit.Crash, "RECEIVE", "CRASH_BEFORE_JMS_COMMIT point=after-send")
		atomic := strconv.FormatBool(l.Engine != "artemis")
		replayed := l.OK("s06 replay", "RECEIVE", "REPLAY atomic="+atomic, "COMMIT").Events[1]
		l.OK("s06 browse", "BROWSE businessId=poison priorityClass=standard JMSMessageID="+replayed.Get("JMSMessageID"),
			"SUMMARY visible=1")
		l.OK("s06 browse --target dlq", e2e.EmptyQueue)
	})
}

func TestTheSameOrderCanBeReplayedTwice(t *testing.T) {
	e2e.EachEngine(t, func(l e2e.Lab) {
		l.Plant(order.DLQ, e2e.Poison("again"))
		first := l.OK("s06 replay --no-repair", "RECEIVE", "REPLAY priorityClass=invalid", "COMMIT").Events[1]
		l.OK("s06 consume --count 3")
		l.OK("s06 replay", "RECEIVE", "REPLAY priorityClass=standard replaces="+first.Get("JMSMessageID"), "COMMIT")
		l.OK("s06 consume", "RECEIVE attempt=1", "WORK", "COMMIT")
	})
}

func TestReplayChangesOnlyThePriorityClass(t *testing.T) {
	e2e.EachEngine(t, func(l e2e.Lab) {
		letter := e2e.Poison("rich").WithHeader("trace", "a:b").WithHeader("correlation-id", "c7")
		letter.Body = []byte(
			`{ "z": 1.50, "priorityClass" : 7, "big": 12345678901234567890, "order":"order-1", "businessId":"rich" }`)
		l.Plant(order.DLQ, letter)
		l.OK("s06 replay")
		d, err := l.Connect().
			Receive(l.Ctx(), messaging.ReceiveOptions{Queue: l.Lane(order.Retry).Queue(order.Orders), Timeout: e2e.Patience})
		e2e.Must(l.T, err)
		want := `{ "z": 1.50, "priorityClass" : "standard", "big": ` +
			`12345678901234567890, "order":"order-1", "businessId":"rich" }`
		if string(d.Body) != want || len(d.Headers) != len(letter.Headers) || d.From != "" ||
			d.Headers["trace"] != "a:b" || d.Headers["correlation-id"] != "c7" || d.Headers["priorityClass"] != "standard" {
			l.Fatalf("got %s with %v", d.Body, d.Headers)
		}
	})
}

func TestWhatCannotBeRepairedStaysAndBlocksNothing(t *testing.T) {
	e2e.EachEngine(t, func(l e2e.Lab) {
		broken := e2e.Poison("broken")
		broken.Body = []byte("not JSON")
		l.Plant(order.DLQ, broken, e2e.Poison("a"), e2e.Poison("b"))
		l.Exec("s06 replay").
			Is(exit.Failure, "RECEIVE", "KEPT businessId=broken", "RECEIVE", "REPLAY businessId=a", "COMMIT").
			Says("broken")
		l.Exec("s06 replay --all").Is(exit.Failure, "RECEIVE attempt=1", "KEPT", "RECEIVE", "REPLAY businessId=b", "COMMIT")
		l.OK("s06 browse --target dlq", "BROWSE businessId=broken", "SUMMARY visible=1")
	})
}

func TestReplaySelectsRehearsesAndRollsBack(t *testing.T) {
	e2e.EachEngine(t, func(l e2e.Lab) {
		const awkward = `o'x OR 1=1`
		l.Plant(order.DLQ, e2e.Poison("a"), e2e.Poison(awkward), e2e.Poison("c"))
		l.OK("s06 replay --dry-run --count 2", "DRY_RUN businessId=a was=invalid priorityClass=standard", "DRY_RUN")
		l.OK("s06 replay --rollback --count 2", "RECEIVE businessId=a attempt=1",
			"RECEIVE", "ROLLBACK businessId=a", "ROLLBACK")
		l.OK("s06 browse", e2e.EmptyQueue)
		l.Exec("s06 replay --all --id", awkward).Is(exit.OK, "RECEIVE", `REPLAY businessId="`+awkward+`"`, "COMMIT")
		l.Exec("s06 replay --id nobody --timeout 50").Is(exit.Timeout, "TIMEOUT")
		l.OK("s06 replay --all", "RECEIVE", "REPLAY", "COMMIT", "RECEIVE", "REPLAY", "COMMIT")
		l.OK("s06 replay --all").Says("no dead letter")
	})
}

// classed is a dead letter whose header and body each give a priorityClass.
func classed(id, header, body string) messaging.Content {
	return order.New(id, 1, body).WithHeader(order.PriorityClass, header)
}

func TestReplayNeverDowngradesAnExpressOrder(t *testing.T) {
	e2e.EachEngine(t, func(l e2e.Lab) {
		headerless := messaging.Content{Body: order.New("no-header", 1, order.Express).Body}
		l.Plant(order.DLQ, classed("loud", "EXPRESS", "EXPRESS"), classed("spaced", "express", " Express "), headerless,
			classed("torn", "EXPRESS", "standard"), classed("plain", "STANDARD", "STANDARD"))
		want := []string{"express", "express", "express", "standard", "standard"}
		rehearsed := l.OK("s06 replay --all --dry-run")
		replayed := l.OK("s06 replay --all")
		if !slices.Equal(rehearsed.Values("DRY_RUN", "priorityClass"), want) ||
			!slices.Equal(replayed.Values("REPLAY", "priorityClass"), want) {
			l.Fatalf("want %v:\n%s\n%s", want, rehearsed, replayed)
		}
		if sent := l.OK("s06 browse --body"); !slices.Equal(sent.Values("BROWSE", "body"),
			rehearsed.Values("DRY_RUN", "body")) {
			l.Fatalf("the dry run showed other bodies:\n%s\n%s", rehearsed, sent)
		}
		if worked := l.OK("s06 consume --count 5"); len(worked.Named("COMMIT")) != len(want) {
			l.Fatal(worked)
		}
	})
}

func TestABodyThatIsNotTextIsShownInBase64(t *testing.T) {
	e2e.EachEngine(t, func(l e2e.Lab) {
		l.Plant(order.DLQ, messaging.Content{Body: []byte{0x1f, 0x8b, 0xff}}, messaging.Content{Body: []byte("\uFFFD é")})
		for _, command := range []string{
			"s06 browse --target dlq --body --json", "s06 replay --all --dry-run --no-repair --json",
		} {
			shown := l.OK(command)
			if !strings.HasSuffix(shown.Lines[0], `"bodyBase64":"H4v/"}`) || strings.Contains(shown.Lines[0], `"body"`) ||
				!strings.HasSuffix(shown.Lines[1], "\"body\":\"\uFFFD é\"}") {
				l.Fatal(shown)
			}
		}
	})
}

func TestReplaySaysHowManyLettersDidNotMatch(t *testing.T) {
	e2e.EachEngine(t, func(l e2e.Lab) {
		l.Plant(order.DLQ, e2e.Poison("outage-1"), e2e.Poison("outage-2"), e2e.Poison("outage-3"))
		const account = "none of the 3 dead letter(s) matched --id outage"
		l.OK("s06 replay --id outage --all").Says(account)
		l.OK("s06 replay --id outage --all --dry-run").Says(account)
		l.Exec("s06 replay --id outage --timeout 50").Is(exit.Timeout, "TIMEOUT").Says(account)

		_, err := l.Connect().
			Receive(l.Ctx(), messaging.ReceiveOptions{Queue: l.Lane(order.Retry).Queue(order.DLQ), Timeout: e2e.Patience})
		e2e.Must(l.T, err)
		l.OK("s06 replay --id outage-1 --all").Says("Another command holds 1")
	})
}

func TestALetterTooLargeToResendBlocksNothing(t *testing.T) {
	e2e.EachEngine(t, func(l e2e.Lab) {
		// Each just fits the built-in broker, and no longer does once repaired and sent in a transaction.
		limits := server.DefaultLimits().Frame
		fat, _ := e2e.Poison("fat").WithField("pad", "")
		fat, _ = fat.WithField("pad", strings.Repeat("x", limits.Body-len(fat.Body)))
		l.Plant(order.DLQ, fat)
		conn, err := stomp.Dial(l.Ctx(), l.Endpoint())
		e2e.Must(l.T, err)
		defer conn.Close()
		wordy := frame.New(frame.SEND, frame.Destination, l.Lane(order.Retry).Queue(order.DLQ), "destination-type", "ANYCAST",
			order.BusinessID, "wordy", "pad", strings.Repeat("x", limits.Header-150))
		wordy.Body = e2e.Poison("wordy").Body
		e2e.Must(l.T, conn.Do(wordy))
		l.Plant(order.DLQ, e2e.Poison("small"))
		if l.Engine == "artemis" {
			if replayed := l.OK("s06 replay --all"); len(replayed.Named("REPLAY")) != 3 {
				l.Fatal(replayed)
			}
			return
		}
		l.Exec("s06 replay --all --dry-run").
			Is(exit.Failure, "KEPT businessId=fat", "KEPT businessId=wordy", "DRY_RUN businessId=small")
		l.Exec("s06 replay --all").Is(exit.Failure, "RECEIVE", "KEPT businessId=fat", "RECEIVE", "KEPT businessId=wordy",
			"RECEIVE", "REPLAY businessId=small", "COMMIT").Says("Too large", "its body", "its headers")
		l.Exec("s06 replay --all --no-repair").
			Is(exit.Failure, "RECEIVE attempt=1", "REPLAY businessId=fat", "COMMIT", "RECEIVE", "KEPT")
		l.OK("s06 browse --target dlq", "BROWSE businessId=wordy", "SUMMARY visible=1")
	})
}

func TestARefusedResendLeavesNoDoubt(t *testing.T) {
	e2e.EachEngine(t, func(l e2e.Lab) {
		broken := e2e.Poison("broken")
		broken.Body = []byte("not JSON")
		l.Plant(order.DLQ, broken, e2e.Poison("a"))
		l.Through(func(f *frame.Frame) e2e.Verdict {
			if e2e.IsOrderSend(f) {
				return e2e.Refuse
			}
			return e2e.Pass
		}).Exec("s06 replay --all").Is(exit.Failure, "RECEIVE", "KEPT", "RECEIVE").Says("the disk is full")
	})
}
