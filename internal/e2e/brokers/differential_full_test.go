//go:build full

package brokers_test

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"acklab/internal/driver/drivertest"
	"acklab/internal/e2e"
	"acklab/internal/event"
	"acklab/internal/messaging"
	"acklab/internal/platform/exit"
	"acklab/internal/shop/order"
	"acklab/internal/station/scenario"
)

const stepsInAProgram = 25

func TestEnginesAgree(t *testing.T) {
	t.Parallel()
	seeds, err := strconv.Atoi(cmp.Or(os.Getenv("LAB_TEST_SEEDS"), strconv.Itoa(e2e.Repeats(6, 12))))
	e2e.Must(t, err)
	for seed := range seeds {
		t.Run(fmt.Sprint("seed-", seed), func(t *testing.T) {
			t.Parallel()
			want := playProgram(e2e.OnShared(t, "artemis"), seed)
			got := playProgram(e2e.OnShared(t, "builtin"), seed)
			for i := range want { // Both end on the same last line, so neither is a prefix of the other.
				if got[i] != want[i] {
					t.Fatalf("after\n%s\nartemis:\n%s\nbuiltin:\n%s", strings.Join(want[:i], "\n"),
						strings.Join(want[i:min(len(want), i+8)], "\n"), strings.Join(got[i:min(len(got), i+8)], "\n"))
				}
			}
			t.Log("\n" + strings.Join(got, "\n"))
		})
	}
}

// player runs one program on one engine. Its choices depend only on the seed and on
// what the transcript already shows, so the engines get the same commands until they disagree.
type player struct {
	e2e.Subject
	random *rand.Rand

	transcript []string
	names      map[string]string // for JMSMessageIDs, by first appearance
	batches    int
	attempts   int // the limit in force

	ready    int
	letters  []string // the business IDs in the DLQ
	shuffled bool     // some of them died together, so their order is open
}

func playProgram(l e2e.Lab, seed int) []string {
	p := &player{Subject: e2e.NewSubject(l), random: rand.New(rand.NewPCG(uint64(seed), 0)), names: map[string]string{}}
	p.changePolicy()
	for range stepsInAProgram {
		p.step()
		p.look()
	}
	p.emptyBothQueues()
	e2e.Must(p.T, order.Remove(p.Ctx(), p.Broker, p.Lane(order.Retry).Namespace))
	return append(p.transcript, "end")
}

func (p *player) note(format string, args ...any) {
	p.transcript = append(p.transcript, fmt.Sprintf(format, args...))
}

// command runs one of lab's commands on a connection of its own, as a process would.
func (p *player) command(run func(scenario.LaneRun, context.Context) error) {
	connect := func(ctx context.Context) (messaging.Broker, error) { return order.Connect(ctx, p.Endpoint()) }
	broker := p.Connect()
	defer p.awaitRest()
	defer broker.Close()
	var err error
	var process sync.WaitGroup
	process.Go(func() {
		err = run(scenario.LaneRun{
			Broker: broker, Connect: connect, Lane: p.Lane(order.Retry),
			Emit: p.record, Say: func(string, ...any) {},
			Die: func() {
				p.note("[%d]", exit.Crash)
				runtime.Goexit() // Not a panic, which the kit would take for the handler's.
			},
		}, p.Ctx())
	})
	process.Wait()
	if err != nil { // No program asks for more than there is.
		p.Fatalf("%s: %v, after\n%s", p.Engine, err, strings.Join(p.transcript, "\n"))
	}
}

// awaitRest waits until the broker has noticed that a command is gone.
func (p *player) awaitRest() {
	for _, queue := range []string{p.Queue, p.DLQ} {
		p.Eventually(queue+" at rest", func() bool {
			stats := p.Stats(queue)
			return stats.Consumers == 0 && stats.Delivering == 0
		})
	}
}

var messageIDPattern = regexp.MustCompile(`ID:[0-9a-f-]{36}`)

// record keeps an event, less what differs from run to run or is documented to differ by engine.
func (p *player) record(e event.Event) {
	line := e.Name
	for _, field := range e.Fields {
		value := e.Get(field.Key)
		if field.Key == "afterMs" || field.Key == "atomic" {
			value = "*"
		}
		line += " " + field.Key + "=" + strings.ReplaceAll(value, string(p.Lane(order.Retry).Namespace), "*")
	}
	p.note("%s", messageIDPattern.ReplaceAllStringFunc(line, func(id string) string {
		if p.names[id] == "" {
			p.names[id] = fmt.Sprint("#", len(p.names)+1)
		}
		return p.names[id]
	}))
}

// look records where every message is, and learns what the next step may ask for.
func (p *player) look() {
	orders, dlq := p.List(p.Queue, messaging.AllHeaders), p.List(p.DLQ, messaging.ReadyHeaders)
	letters := drivertest.BusinessIDs(dlq.Ready)
	p.shuffled = len(letters) > len(p.letters)+1 || (p.shuffled && len(letters) > 1)
	if p.shuffled {
		slices.Sort(letters)
	}
	p.ready, p.letters = len(orders.Ready), letters
	p.note("  ready=%v delayed=%v dead=%v added=%d,%d", drivertest.BusinessIDs(orders.Ready),
		slices.Sorted(slices.Values(drivertest.BusinessIDs(orders.NotReady))), letters, p.Stats(p.Queue).Added,
		p.Stats(p.DLQ).Added)
}

// emptyBothQueues brings to light the attempts that no step happened to show.
func (p *player) emptyBothQueues() {
	take := func(want messaging.ReceiveOptions) {
		d := p.Receive(want)
		p.record(event.Of(event.Receive{Subject: d.Subject(), MessageID: d.ID, Attempt: event.Count(d.Attempt)}))
		p.record(event.Of(event.Browse{From: want.Queue, PriorityClass: order.Class(d.Content), Body: event.BodyOf(d.Body)}))
		p.Commit(d)
	}
	for range p.ready {
		take(messaging.ReceiveOptions{Queue: p.Queue})
	}
	for _, id := range p.letters {
		take(messaging.ReceiveOptions{Queue: p.DLQ, BusinessID: id})
	}
}
