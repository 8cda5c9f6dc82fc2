package brokers_test

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/go-stomp/stomp/v3/frame"

	"acklab/internal/broker/policy"
	"acklab/internal/e2e"
	"acklab/internal/messaging"
	"acklab/internal/platform/exit"
	"acklab/internal/shop/order"
)

// atEveryFrame counts the frames of a healthy run of the command, in both directions, and
// then cuts the link and stalls it at each in turn. Each run has a prefix of its own.
func atEveryFrame(t *testing.T, command string, prepare func(e2e.Lab), judge func(e2e.Lab, e2e.Outcome)) {
	e2e.EachEngine(t, func(l e2e.Lab) {
		trial := func(t *testing.T, at int64, fault e2e.Verdict) (frames int64) {
			l := e2e.OnShared(t, l.Engine)
			prepare(l)
			var seen atomic.Int64
			faulty := l.Through(func(*frame.Frame) e2e.Verdict {
				if seen.Add(1) == at {
					return fault
				}
				return e2e.Pass
			})
			line := command
			if fault == e2e.Stall {
				faulty = faulty.With("LAB_PATIENCE=700")
				// A stalled delivery looks like an empty queue, so the command waits out all of its timeout.
				line = strings.Replace(command, "--timeout 1m", "--timeout 8s", 1)
			}
			// A hang is killed by the harness, and so has a code of its own.
			result := faulty.Exec(line)
			if doubts := len(result.Named("IN_DOUBT")) > 0; (doubts && result.Code != exit.Failure) ||
				(at == 0 && result.Code != exit.OK) ||
				(result.Code != exit.OK && result.Stderr == "") ||
				!slices.Contains([]exit.Code{exit.OK, exit.Failure, exit.NoBroker}, result.Code) {
				t.Fatal(result)
			}
			judge(l, result)
			return seen.Load()
		}
		var trials sync.WaitGroup
		room := make(chan struct{}, 6) // Stalls mostly wait.
		for at := trial(l.T, 0, e2e.Pass); at > 0; at-- {
			for name, fault := range map[string]e2e.Verdict{"cut": e2e.Cut, "stall": e2e.Stall} {
				room <- struct{}{}
				trials.Go(func() {
					defer func() { <-room }()
					l.Run(fmt.Sprint(name, "-", at), func(t *testing.T) {
						if l.Engine == "artemis" && at%3 != 0 { // Its runs have many frames, and each trial makes queues.
							e2e.LeaveToRelease(t)
						}
						trial(t, at, fault)
					})
				})
			}
		}
		trials.Wait()
	})
}

func messageIDs(messages []messaging.Stored) []string {
	var ids []string
	for _, m := range messages {
		ids = append(ids, m.ID)
	}
	return ids
}

func TestProduceWithAFaultAtEveryFrame(t *testing.T) {
	atEveryFrame(t, "s06 produce --count 3", func(e2e.Lab) {}, func(l e2e.Lab, first e2e.Outcome) {
		confirmed := slices.Concat(first.Values("SEND", "JMSMessageID"), l.OK("s06 produce").Values("SEND", "JMSMessageID"))
		held := slices.DeleteFunc(messageIDs(l.AtRest(order.Orders)), func(id string) bool {
			return slices.Contains(first.Values("IN_DOUBT", "JMSMessageID"), id)
		})
		queues, err := order.Queues(l.Ctx(), l.Connect(), func(lane order.Lane) bool { return lane == l.Lane(order.Retry) })
		e2e.Must(l.T, err)
		if !slices.Equal(held, confirmed) || len(queues) != len(order.Targets()) ||
			(first.Code == exit.OK) != (len(confirmed) == 4) {
			l.Fatalf("the broker has %v on %v after\n%s", held, queues, first)
		}
	})
}

func TestConsumeWithAFaultAtEveryFrame(t *testing.T) {
	atEveryFrame(t, "s06 consume --count 2 --timeout 1m", func(l e2e.Lab) {
		e2e.Must(l.T, l.Connect().SetOverrides(l.Ctx(), l.Lane(order.Retry).
			Scope(), policy.Overrides{DelayMs: new(int64(0))}))
		l.Plant(order.Orders, order.New("good", 1, order.Standard), e2e.Poison("bad"))
	}, func(l e2e.Lab, first e2e.Outcome) {
		l.AtRest(order.Orders)
		second := l.OK("s06 consume --drain")
		committed, rolledBack := len(first.Named("COMMIT")) > 0, len(first.Named("ROLLBACK")) > 0
		switch {
		case committed && slices.Contains(second.Values("RECEIVE", "businessId"), "good"):
			l.Fatalf("a confirmed commit came back:\n%s\n%s", first, second)
		case rolledBack && second.Events[0].Get("attempt") != "2":
			l.Fatalf("a confirmed rollback was not counted:\n%s\n%s", first, second)
		case len(first.Named("WORK"))+len(second.Named("WORK")) == 0 || len(l.AtRest(order.DLQ)) != 1:
			l.Fatalf("an order was lost:\n%s\n%s", first, second)
		}
	})
}

func TestReplayWithAFaultAtEveryFrame(t *testing.T) {
	atEveryFrame(t, "s06 replay --timeout 1m", func(l e2e.Lab) {
		l.Plant(order.DLQ, e2e.Poison("bad"))
	}, func(l e2e.Lab, first e2e.Outcome) {
		l.AtRest(order.DLQ)
		second := l.OK("s06 replay --all")
		claimed, sent := slices.Concat(first.Values("REPLAY", "JMSMessageID"), second.Values("REPLAY", "JMSMessageID")),
			l.AtRest(order.Orders)
		// A commit in doubt may have taken effect, and then neither run claims it.
		honest := slices.Equal(claimed, messageIDs(sent)) || (len(claimed) == 0 && len(first.Named("IN_DOUBT")) == 1)
		if len(sent) != 1 || sent[0].Headers[order.PriorityClass] != order.Standard ||
			len(l.AtRest(order.DLQ)) != 0 || !honest {
			l.Fatalf("the orders queue has %v after\n%s\n%s", sent, first, second)
		}
	})
}
