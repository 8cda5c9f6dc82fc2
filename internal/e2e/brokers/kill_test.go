package brokers_test

import (
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-stomp/stomp/v3/frame"

	"acklab/internal/broker/policy"
	"acklab/internal/e2e"
	"acklab/internal/remote"
	"acklab/internal/shop/order"
	"acklab/internal/stomp"
)

var (
	killRounds = flag.Int("kill.rounds", 20, "how many times to kill the built-in broker under load")
	killSeed   = flag.Uint64("kill.seed", 1, "chooses the load and the moments")
)

// A kill leaves the page cache intact, so this tests what is written before an answer, and not fsync.
func TestAKilledBrokerKeepsItsPromises(t *testing.T) {
	t.Parallel()
	l := e2e.InNewHome(t, "builtin")
	lane := l.Lane(order.Retry)
	k := killer{l, rand.New(rand.NewPCG(*killSeed, 0)), &killLoad{
		killHistory: killHistory{jobs: map[string]*jobHistory{}},
		queue:       lane.Queue(order.Orders), dlq: lane.Queue(order.DLQ),
		results: [2]string{l.Lane(order.Acknowledgement).Queue(order.Orders), l.Lane(order.OnceOnly).ErrorTopic()},
		resultQueues: [2]string{
			l.Lane(order.Acknowledgement).Queue(order.Orders), l.Lane(order.OnceOnly).ErrorTopic() + ".results",
		},
		subscribers: [2]string{lane.ErrorTopic() + ".alerts", lane.ErrorTopic() + ".audit"},
	}}
	owner := l.Start("broker start").Await("BROKER_READY")
	k.provision()
	tally := map[string]int{}
	for round := 1; round <= *killRounds; round++ {
		k.chooseExhausted()
		k.killUnderLoad(owner, round)
		if k.random.IntN(4) == 0 {
			k.killDuringRecovery()
		}
		owner = l.Start("broker start").Await("BROKER_READY")
		// An audit empties the queues. Between audits, messages live through several kills.
		if k.random.IntN(3) > 0 && round < *killRounds {
			continue
		}
		k.audit()
		if anomalies := k.load.close(tally); len(anomalies) > 0 {
			t.Fatalf("%d anomalies after round %d of -kill.seed=%d:\n%s",
				len(anomalies), round, *killSeed, strings.Join(anomalies[:min(len(anomalies), 20)], "\n"))
		}
	}
	t.Logf("%d rounds of -kill.seed=%d: %v", *killRounds, *killSeed, tally)
}

type killer struct {
	e2e.Lab
	random *rand.Rand
	load   *killLoad
}

func (k killer) provision() {
	admin := k.Connect()
	defer admin.Close()
	for _, scenario := range order.Scenarios() {
		e2e.Must(k.T, admin.Provision(k.Ctx(), k.Lane(scenario).Queue(order.Orders)))
	}
	for _, queue := range append(k.load.subscribers[:], k.load.resultQueues[1]) {
		e2e.Must(k.T, admin.AddSubscriber(k.Ctx(), queue))
	}
	// A short delay, so that a kill finds messages in every state.
	e2e.Must(k.T, admin.SetOverrides(k.Ctx(), order.Lane{}.Scope(),
		policy.Overrides{MaxAttempts: new(killAttempts), DelayMs: new(int64(2))}))
}

// chooseExhausted sends a round's dead letters to the DLQ, or to the error topic.
func (k killer) chooseExhausted() {
	admin := k.Connect()
	defer admin.Close()
	e2e.Must(k.T, admin.SetOverrides(k.Ctx(), policy.Scope(k.load.queue),
		policy.Overrides{Discard: new(false), Topic: k.random.IntN(2) == 0}))
}

func (k killer) dialPatiently() *stomp.Conn {
	endpoint := k.Endpoint()
	endpoint.ReplyTimeout = e2e.Patience
	conn, err := stomp.Dial(k.Ctx(), endpoint)
	e2e.Must(k.T, err)
	return conn
}

// killUnderLoad strikes after a random amount of work, so that a slow machine tests as much as a fast one.
func (k killer) killUnderLoad(owner e2e.Running, round int) {
	var (
		clients sync.WaitGroup
		killed  atomic.Bool
		left    atomic.Int64
		due     = make(chan struct{})
		strike  = sync.OnceFunc(func() { close(due) })
	)
	left.Store(1 + k.random.Int64N(150))
	settled := func() {
		if left.Add(-1) == 0 {
			strike()
		}
	}
	ended := func(err error) {
		if !killed.Load() || !errors.Is(err, remote.ErrLost) {
			k.Errorf("round %d: a client failed, and not by the kill: %v", round, err)
		}
		strike()
	}
	k.load.owners.Clear()
	const producers, workers = 2, 4
	var conns []*stomp.Conn
	for range producers + workers {
		conns = append(conns, k.dialPatiently())
	}
	for i, conn := range conns {
		random := rand.New(rand.NewPCG(k.random.Uint64(), 0))
		if i < producers {
			clients.Go(func() { ended(k.load.produce(conn, fmt.Sprintf("r%dp%d", round, i), 1+random.IntN(16))) })
		} else {
			clients.Go(func() { ended(k.load.work(k.Context(), conn, random, settled)) })
		}
	}
	<-due
	k.linger(3 * time.Millisecond) // Otherwise every kill would come just after an answer.
	killed.Store(true)
	owner.Kill()
	clients.Wait()
	if k.Failed() {
		k.Fatal(owner.Finish())
	}
}

func (k killer) killDuringRecovery() {
	owner := k.Start("broker start")
	k.linger(60 * time.Millisecond)
	owner.Kill()
}

// linger picks a moment. Nothing depends on what has happened by then.
func (k killer) linger(atMost time.Duration) {
	time.Sleep(time.Duration(k.random.Int64N(int64(atMost))))
}

// audit moves all that the broker holds into the history. The DLQ follows the queue that feeds it.
func (k killer) audit() {
	load := k.load
	k.empty(load.queue, func(job string, f *frame.Frame) {
		load.noteAttempt(job, f)
		load.note(job, func(j *jobHistory) { j.waiting++ })
	})
	k.empty(load.dlq, func(job string, _ *frame.Frame) { load.note(job, func(j *jobHistory) { j.dead++ }) })
	for i, queue := range load.subscribers {
		k.empty(queue, func(job string, _ *frame.Frame) { load.note(job, func(j *jobHistory) { j.published[i]++ }) })
	}
	for i, queue := range load.resultQueues {
		k.empty(queue, func(job string, f *frame.Frame) {
			attempt, _ := strconv.Atoi(f.Header.Get("ofAttempt"))
			load.note(job, func(j *jobHistory) { j.commitOf(attempt).results[i]++ })
		})
	}
}

func (k killer) empty(queue string, found func(job string, f *frame.Frame)) {
	admin, conn := k.Connect(), k.dialPatiently()
	defer admin.Close()
	defer conn.Close()
	inbox := conn.NewInbox()
	e2e.Must(k.T, conn.Do(inbox.Subscribe(queue, frame.Ack, "client-individual")))
	k.Eventually(queue+" empty", func() bool {
		var acks []func() error
		for {
			f, err := inbox.Next(k.Context(), 5*time.Millisecond)
			if errors.Is(err, stomp.ErrNoMessage) {
				break // Only the count below says that nothing more will come.
			}
			e2e.Must(k.T, err)
			job, err := jobOf(f)
			e2e.Must(k.T, err)
			found(job, f)
			acks = append(acks, conn.Request(frame.New(frame.ACK, frame.Id, f.Header.Get(frame.Ack))))
		}
		for _, wait := range acks {
			e2e.Must(k.T, wait())
		}
		stats, err := admin.Stats(k.Context(), queue)
		e2e.Must(k.T, err)
		return stats.Total() == 0
	})
}
