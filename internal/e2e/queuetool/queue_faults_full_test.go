//go:build full

package queuetool_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-stomp/stomp/v3/frame"

	"acklab/internal/e2e"
	"acklab/internal/platform/exit"
)

// fewerFramesToFault is for the tests that share one sample among several commands.
func fewerFramesToFault(frames int64) []int64 {
	chosen := framesToFault("artemis", frames)
	if *faultSample > 0 {
		return chosen[:(len(chosen)+3)/4]
	}
	return chosen
}

// interruption runs a command with a fault in it.
type interruption func(command string) e2e.Outcome

const lettersInterrupted = 3

func rerunsAReplay(edits, rerunsEdits string) func(e2e.Production, interruption) {
	return func(p e2e.Production, interrupted interruption) {
		queue, dlq := deadNumbers(p, lettersInterrupted, "{}")
		first := interrupted("queue replay " + dlq + " --all --yes " + edits)
		second := p.OK("queue replay " + dlq + " --all --yes " + rerunsEdits)
		p.Log(second)
		holdNumbers(p, upTo(lettersInterrupted), queue)
		p.Holds(dlq, 0)
		arrived := map[string]bool{}
		for _, letter := range p.JMS(e2e.Core).TakeAll(queue) {
			arrived[letter.ID] = true
		}
		for _, id := range append(first.Values("REPLAY", "JMSMessageID"), second.Values("REPLAY", "JMSMessageID")...) {
			if !arrived[id] {
				p.Errorf("%s did not arrive, or was claimed twice", id)
			}
			delete(arrived, id)
		}
	}
}

func rerunsADiscard(p e2e.Production, interrupted interruption) {
	queue, dlq := deadNumbers(p, lettersInterrupted, "{}")
	discard := "queue discard " + dlq + " --yes --match headers.parity=even --save saved.jsonl"
	interrupted(discard)
	p.Log(p.OK(discard))
	holdNumbers(p, []int{1}, dlq)
	p.OK("queue import "+queue+" saved.jsonl --yes", "IMPORTED messages=2")
	holdNumbers(p, []int{0, 2}, queue)
}

func rerunsAnImport(p e2e.Production, interrupted interruption) {
	queue := p.MakeQueue(p.Prefix, nil)
	var lines strings.Builder
	for n := range lettersInterrupted {
		fmt.Fprintf(&lines, `{"headers":{"n":"%d"},"body":"{}"}`+"\n", n)
	}
	e2e.Must(p.T, os.WriteFile(filepath.Join(p.Dir, "all.jsonl"), []byte(lines.String()), 0o600))
	command := "queue import " + queue + " all.jsonl --yes"
	first := interrupted(command)
	if finished := len(first.Named("IMPORTED")) > 0 && first.Code != exit.Failure; !finished {
		p.Log(p.OK(command))
	}
	holdNumbers(p, upTo(lettersInterrupted), queue)
}

func TestARerunOnAProductionBrokerLosesAndDoublesNothing(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		scheme string
		play   func(e2e.Production, interruption)
	}{
		"replay":            {"amqp", rerunsAReplay("", "--set-header round=second")},
		"edited replay":     {"amqp", rerunsAReplay("--set-field round=first", "")},
		"edited over stomp": {"stomp", rerunsAReplay("--set-field round=first", "--set-field round=second")},
		"discard":           {"amqp", rerunsADiscard},
		"import":            {"amqp", rerunsAnImport},
	} {
		trial := func(t *testing.T, at int64, kills bool) (frames int64) {
			p := e2e.OnProduction(t)
			p = p.Over(c.scheme, p.Admin.Host)
			c.play(p, func(command string) (first e2e.Outcome) {
				first, frames = interruptedAt(p.Lab, at, kills, command)
				t.Log(first)
				if first.Code != exit.OK && (at == 0 || (!kills && first.Stderr == "")) {
					t.Fatal("it failed with no fault, or with no word")
				}
				return first
			})
			p.RemoveQueues()
			return frames
		}
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			for _, at := range fewerFramesToFault(trial(t, 0, false)) {
				for fault, kills := range faults {
					t.Run(fmt.Sprint(fault, "-", at), func(t *testing.T) { trial(t, at, kills) })
				}
			}
		})
	}
}

func TestAnImportCutOffAfterItsLastSendIsNotRepeated(t *testing.T) {
	t.Parallel()
	p := e2e.OnProduction(t)
	rerunsAnImport(p, func(command string) e2e.Outcome {
		isLast, sent := isDelivery(fmt.Sprint(lettersInterrupted-1)), false
		return p.Through(func(f *frame.Frame) e2e.Verdict {
			if sent && f.Header.Get("_AMQ_ResourceName") != "" {
				return e2e.Cut
			}
			sent = sent || isLast(f)
			return e2e.Pass
		}).Exec(command).Is(exit.Failure)
	})
}
