package e2e

import (
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/go-stomp/stomp/v3/frame"

	"acklab/internal/broker/policy"
	"acklab/internal/messaging"
	"acklab/internal/platform/exit"
	"acklab/internal/shop/order"
)

// atEveryFrame counts the frames of a healthy run of the command, in both directions, and
// then cuts the link and stalls it at each in turn. Each run has a prefix of its own.
func atEveryFrame(t *testing.T, command string, prepare func(lab), judge func(lab, outcome)) {
	eachEngine(t, func(l lab) {
		trial := func(t *testing.T, at int64, fault verdict) (frames int64) {
			l := onShared(t, l.engine)
			prepare(l)
			var seen atomic.Int64
			faulty := l.through(func(*frame.Frame) verdict {
				if seen.Add(1) == at {
					return fault
				}
				return pass
			})
			if fault == stall {
				faulty = faulty.with("LAB_PATIENCE=700")
			}
			// A hang is killed by the harness, and so has a code of its own.
			result := faulty.run(command)
			if doubts := len(result.Named("IN_DOUBT")) > 0; (doubts && result.Code != exit.Failure) || (at == 0 && result.Code != exit.OK) ||
				(result.Code != exit.OK && result.Stderr == "") || !slices.Contains([]exit.Code{exit.OK, exit.Failure, exit.NoBroker}, result.Code) {
				t.Fatal(result)
			}
			judge(l, result)
			return seen.Load()
		}
		var trials sync.WaitGroup
		room := make(chan struct{}, 6) // Stalls mostly wait.
		for at := trial(l.T, 0, pass); at > 0; at-- {
			for name, fault := range map[string]verdict{"cut": cut, "stall": stall} {
				room <- struct{}{}
				trials.Go(func() {
					defer func() { <-room }()
					l.Run(fmt.Sprint(name, "-", at), func(t *testing.T) { trial(t, at, fault) })
				})
			}
		}
		trials.Wait()
	})
}

// atRest lists a queue of s06 once the broker has seen every earlier connection end.
func (l lab) atRest(target order.Target) []messaging.Stored {
	broker, queue := l.connect(), l.lane(order.Retry).Queue(target)
	defer broker.Close()
	var listing messaging.Listing
	l.eventually(queue+" at rest", func() bool {
		var err error
		listing, err = broker.List(l.Context(), queue, messaging.ReadyHeaders)
		must(l.T, err)
		return !listing.Moving && listing.Consumers+listing.Delivering+listing.Scheduled == 0
	})
	return listing.Ready
}

func messageIDs(messages []messaging.Stored) []string {
	var ids []string
	for _, m := range messages {
		ids = append(ids, m.ID)
	}
	return ids
}

func TestProduceWithAFaultAtEveryFrame(t *testing.T) {
	atEveryFrame(t, "s06 produce --count 3", func(lab) {}, func(l lab, first outcome) {
		confirmed := slices.Concat(first.values("SEND", "JMSMessageID"), l.ok("s06 produce").values("SEND", "JMSMessageID"))
		held := slices.DeleteFunc(messageIDs(l.atRest(order.Orders)), func(id string) bool {
			return slices.Contains(first.values("IN_DOUBT", "JMSMessageID"), id)
		})
		queues, err := order.Queues(l.ctx(), l.connect(), func(lane order.Lane) bool { return lane == l.lane(order.Retry) })
		if must(l.T, err); !slices.Equal(held, confirmed) || len(queues) != len(order.Targets()) || (first.Code == exit.OK) != (len(confirmed) == 4) {
			l.Fatalf("the broker has %v on %v after\n%s", held, queues, first)
		}
	})
}

func TestConsumeWithAFaultAtEveryFrame(t *testing.T) {
	atEveryFrame(t, "s06 consume --count 2 --timeout 1m", func(l lab) {
		must(l.T, l.connect().SetOverrides(l.ctx(), l.lane(order.Retry).Scope(), policy.Overrides{DelayMs: new(int64(0))}))
		l.plant(order.Orders, order.New("good", 1, order.Standard), poison("bad"))
	}, func(l lab, first outcome) {
		l.atRest(order.Orders)
		second := l.ok("s06 consume --drain")
		committed, rolledBack := len(first.Named("COMMIT")) > 0, len(first.Named("ROLLBACK")) > 0
		switch {
		case committed && slices.Contains(second.values("RECEIVE", "businessId"), "good"):
			l.Fatalf("a confirmed commit came back:\n%s\n%s", first, second)
		case rolledBack && second.Events[0].Get("attempt") != "2":
			l.Fatalf("a confirmed rollback was not counted:\n%s\n%s", first, second)
		case len(first.Named("WORK"))+len(second.Named("WORK")) == 0 || len(l.atRest(order.DLQ)) != 1:
			l.Fatalf("an order was lost:\n%s\n%s", first, second)
		}
	})
}

func TestReplayWithAFaultAtEveryFrame(t *testing.T) {
	atEveryFrame(t, "s06 replay --timeout 1m", func(l lab) { l.plant(order.DLQ, poison("bad")) }, func(l lab, first outcome) {
		l.atRest(order.DLQ)
		second := l.ok("s06 replay --all")
		claimed, sent := slices.Concat(first.values("REPLAY", "JMSMessageID"), second.values("REPLAY", "JMSMessageID")), l.atRest(order.Orders)
		// A commit in doubt may have taken effect, and then neither run claims it.
		honest := slices.Equal(claimed, messageIDs(sent)) || (len(claimed) == 0 && len(first.Named("IN_DOUBT")) == 1)
		if len(sent) != 1 || sent[0].Headers[order.PriorityClass] != order.Standard || len(l.atRest(order.DLQ)) != 0 || !honest {
			l.Fatalf("the orders queue has %v after\n%s\n%s", sent, first, second)
		}
	})
}
