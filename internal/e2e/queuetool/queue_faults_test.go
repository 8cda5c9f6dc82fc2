package queuetool_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/go-stomp/stomp/v3/frame"

	"acklab/internal/e2e"
	"acklab/internal/messaging"
	"acklab/internal/platform/exit"
	"acklab/internal/shop/order"
)

// On Artemis a replay takes hundreds of frames, and each trial is slow.
var (
	faultSample = flag.Int("faults.sample", 16,
		"at how many frames of each queue command on Artemis to inject faults; 0 for all")
	faultSeed = flag.Uint64("faults.seed", 1, "chooses those frames")
)

// faults says of each whether it kills the command.
var faults = map[string]bool{"cut": false, "kill": true}

// framesToFault picks among the frames of a healthy run, which count from 1.
func framesToFault(engine string, frames int64) []int64 {
	var chosen []int64
	for _, i := range rand.New(rand.NewPCG(*faultSeed, 0)).Perm(int(frames)) {
		chosen = append(chosen, int64(i)+1)
	}
	if engine == "artemis" && *faultSample > 0 {
		return chosen[:min(*faultSample, len(chosen))]
	}
	return chosen
}

// interruptedAt runs a command until one frame, where it cuts the link or kills the command.
// It returns how many frames passed.
func interruptedAt(l e2e.Lab, at int64, kills bool, command string) (e2e.Outcome, int64) {
	var seen atomic.Int64
	reached := make(chan struct{})
	started := l.Through(func(*frame.Frame) e2e.Verdict {
		switch {
		case seen.Add(1) != at:
			return e2e.Pass
		case kills:
			close(reached)
			return e2e.Stall
		default:
			return e2e.Cut
		}
	}).Start(command)
	ended := make(chan struct{})
	defer close(ended)
	go func() {
		select {
		case <-reached:
			started.Kill()
		case <-ended:
		}
	}()
	return started.Finish(), seen.Load()
}

func TestQueueReplayWithAFaultAtEveryFrame(t *testing.T) {
	letters := []string{"one", "two"}
	reruns := []struct {
		edits string
		to    order.Target
	}{{"--set-header round=second", order.Orders}, {"", order.Orders}, {"--set-header round=second", order.Expiry}}
	e2e.EachEngine(t, func(l e2e.Lab) {
		trial := func(t *testing.T, edits string, at int64, kills bool) int64 {
			l := e2e.OnShared(t, l.Engine)
			lane := l.Lane(order.Retry)
			replay := func(to order.Target, edits string) string {
				return fmt.Sprint("queue replay ", lane.Queue(order.DLQ), " --all --to ", lane.Queue(to), " ", edits)
			}
			l.Plant(order.DLQ, e2e.Poison(letters[0]), e2e.Poison(letters[1]))
			first, frames := interruptedAt(l, at, kills, replay(order.Orders, edits))
			if (at == 0 && first.Code != exit.OK) || (!kills && first.Code != exit.OK && first.Stderr == "") {
				t.Fatal(first)
			}
			rerun := reruns[int(at)%len(reruns)]
			if kills {
				rerun = reruns[int(at+1)%len(reruns)]
			}
			second := l.OK(replay(rerun.to, rerun.edits))
			arrived := slices.Concat(l.AtRest(order.Orders), l.AtRest(order.Expiry))
			var got []string
			for _, m := range arrived {
				got = append(got, m.Label("businessId"))
			}
			slices.Sort(got)
			claimed := slices.Concat(first.Values("REPLAY", "JMSMessageID"), second.Values("REPLAY", "JMSMessageID"))
			unfounded := slices.ContainsFunc(claimed, func(id string) bool {
				return !slices.ContainsFunc(arrived, func(m messaging.Stored) bool { return m.ID == id })
			})
			if !slices.Equal(got, letters) || len(l.AtRest(order.DLQ)) > 0 || unfounded || len(claimed) > len(letters) {
				t.Fatalf("%v arrived after\n%s\n%s", got, first, second)
			}
			return frames
		}
		var trials sync.WaitGroup
		room := make(chan struct{}, 4)
		for name, edits := range map[string]string{"unedited": "", "edited": "--set-header round=first"} {
			for _, at := range framesToFault(l.Engine, trial(l.T, edits, 0, false)) {
				for fault, kills := range faults {
					room <- struct{}{}
					trials.Go(func() {
						defer func() { <-room }()
						l.Run(fmt.Sprint(name, "-", fault, "-", at), func(t *testing.T) { trial(t, edits, at, kills) })
					})
				}
			}
		}
		trials.Wait()
	})
}
