package queuetool_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/go-stomp/stomp/v3/frame"

	"acklab/internal/broker/protocol"
	"acklab/internal/e2e"
	"acklab/internal/host/sandbox"
	"acklab/internal/messaging"
	"acklab/internal/platform/exit"
)

// numbersIn lists the header n of each line of an export.
func numbersIn(l e2e.Lab, name string) string {
	l.Helper()
	content, err := os.ReadFile(filepath.Join(l.Dir, name))
	e2e.Must(l.T, err)
	var numbers []string
	for line := range bytes.Lines(content) {
		var record struct{ Headers map[string]string }
		e2e.Must(l.T, json.Unmarshal(line, &record))
		numbers = append(numbers, record.Headers["n"])
	}
	return strings.Join(numbers, " ")
}

// isRemoval picks the frame by which a discard takes messages off their queue.
func isRemoval(f *frame.Frame) bool {
	onArtemis := strings.HasPrefix(f.Header.Get("_AMQ_OperationName"), "moveMessage")
	return f.Command == frame.SEND && (onArtemis || bytes.Contains(f.Body, []byte(protocol.OpTransfer)))
}

// killedAt runs a command, and kills it in place of passing on the first frame that picks accepts.
func killedAt(l e2e.Lab, picks func(*frame.Frame) bool, command string) {
	l.Helper()
	reached := make(chan struct{})
	started := l.Through(func(f *frame.Frame) e2e.Verdict {
		if !picks(f) {
			return e2e.Pass
		}
		close(reached)
		return e2e.Stall
	}).Start(command)
	ended := make(chan e2e.Outcome, 1)
	go func() { ended <- started.Finish() }()
	select {
	case <-reached:
		started.Kill()
		<-ended
	case early := <-ended:
		l.Fatalf("it ended before the kill:\n%s", early)
	}
}

// answerTo picks the broker's first frame after the one that picks accepts.
func answerTo(picks func(*frame.Frame) bool) func(*frame.Frame) bool {
	passed := false
	return func(f *frame.Frame) bool {
		isAnswer := passed && (f.Command == frame.RECEIPT || f.Command == frame.MESSAGE)
		passed = passed || picks(f)
		return isAnswer
	}
}

func TestASaveGainsOnlyWhatWasDiscardedBesideAConsumer(t *testing.T) {
	e2e.EachEngine(t, func(l e2e.Lab) {
		l.Dir = l.TempDir()
		queue, consumer := l.NewQueue("live"), l.Connect()
		fill(l, queue, payments(4)...)
		takeOne := sync.OnceFunc(func() {
			d, err := consumer.Receive(l.Context(), messaging.ReceiveOptions{Queue: queue, Timeout: e2e.Patience})
			if err != nil || consumer.Commit([]*messaging.Delivery{d}) != nil {
				l.Error("the consumer got nothing:", err)
			}
		})
		l.Through(func(f *frame.Frame) e2e.Verdict {
			if isRemoval(f) {
				takeOne()
			}
			return e2e.Pass
		}).OK("queue discard "+queue+" --all --yes --save s.jsonl", "DISCARDED messages=3")
		if saved := numbersIn(l, "s.jsonl"); saved != "1 2 3" {
			l.Error("saved", saved)
		}
	})
}

func TestAKilledSaveIsSettledByTheNextCommand(t *testing.T) {
	e2e.EachEngine(t, func(l e2e.Lab) {
		l.Dir = l.TempDir()
		queue := l.NewQueue("killed")
		discard := "queue discard " + queue + " --all --yes --save s.jsonl"
		fill(l, queue, payments(2)...)
		killedAt(l, isRemoval, discard)
		l.OK("queue import "+queue+" s.jsonl", "IMPORTED messages=0")
		killedAt(l, isRemoval, discard)
		l.OK(discard, "DISCARDED messages=2")
		fill(l, queue, payment(2, "{}"))
		killedAt(l, answerTo(isRemoval), discard)
		l.OK(discard)
		if saved := numbersIn(l, "s.jsonl"); saved != "0 1 2" || !slices.Equal(files(l, "."), []string{"s.jsonl"}) {
			l.Error("saved", saved, files(l, "."))
		}
		holds(l, queue, 0)
	})
}

func TestAnExportOverAKilledSaveIsLeftWhole(t *testing.T) {
	t.Parallel()
	l := e2e.OnShared(t, "builtin")
	l.Dir = t.TempDir()
	queue := l.NewQueue("over")
	fill(l, queue, payments(2)...)
	killedAt(l, isRemoval, "queue discard "+queue+" --all --yes --save s.jsonl")
	l.OK("queue export " + queue + " s.jsonl --force")
	l.OK("queue import "+queue+" s.jsonl", "IMPORTED messages=2")
}

func TestTwoSavesAtOnceShareAFile(t *testing.T) {
	t.Parallel()
	l := e2e.OnShared(t, "builtin")
	l.Dir = t.TempDir()
	queue := l.NewQueue("both")
	fill(l, queue, payments(1200)...)
	discard := "queue discard " + queue + " --all --save s.jsonl"
	first, second := l.Start(discard), l.Start(discard)
	first.Finish().Is(exit.OK)
	second.Finish().Is(exit.OK)
	l.OK("queue import "+queue+" s.jsonl", "IMPORTED messages=1200")
}

func TestASaveThatRunsOutOfRoomLeavesAWholeFile(t *testing.T) {
	t.Parallel()
	l := e2e.OnShared(t, "builtin")
	l.Dir = t.TempDir()
	queue, path := l.NewQueue("full"), filepath.Join(l.Dir, "s.jsonl")
	discard := "queue discard " + queue + " --all --save s.jsonl"
	fill(l, queue, payment(0, strings.Repeat("x", 9000)))
	l.OK(discard)
	fill(l, queue, payment(1, "small"), payment(2, strings.Repeat("x", 2000)))
	limited, err := l.Box.Start(sandbox.Command{ // to 20 blocks of 512 bytes
		Binary: "/bin/sh", Args: []string{"-c", `ulimit -f 20; exec "$0" ` + discard, e2e.Binary}, Dir: l.Dir,
	})
	e2e.Must(t, err)
	e2e.Running{Process: limited, Lab: l, Line: discard}.Finish().Is(exit.Failure).Says("cannot be written")
	if saved := numbersIn(l, "s.jsonl"); saved != "0" {
		t.Fatal("saved", saved)
	}

	whole, err := os.ReadFile(path)
	e2e.Must(t, err)
	e2e.Must(t, os.WriteFile(path, append(whole, whole[:100]...), 0o600)) // As a power cut could leave it.
	l.OK(discard, "DISCARDED messages=2")
	l.OK("queue import "+queue+" s.jsonl", "IMPORTED messages=3")
}

func TestImportedLettersGoHome(t *testing.T) {
	e2e.EachEngine(t, func(l e2e.Lab) {
		l.Dir = l.TempDir()
		queue, other := l.NewQueue("home"), l.NewQueue("other")
		dlq := queue + ".dlq"
		deadLetter(l, queue, payment(0, "{}"))
		deadLetter(l, other, payment(1, "{}"))
		l.OK("queue discard " + dlq + " --all --save s.jsonl")
		l.OK("queue discard " + other + ".dlq --all --save s.jsonl")
		l.OK("queue import "+dlq+" s.jsonl", "IMPORTED messages=2")
		l.OK("queue replay "+dlq+" --all", "REPLAY", "REPLAY", "REPLAYED replayed=2 kept=0")
		sameAs(l, "an import", take(l, other, 1)["1"], payment(1, "{}"))

		l.OK("queue consume " + queue + " --rollback") // It can die again.
		l.Eventually("the letter", func() bool { return len(l.OK("queue browse "+dlq).Named("BROWSE")) == 1 })
		l.OK("queue replay "+dlq+" --all --set-field a=b", "REPLAY to="+queue, "REPLAYED")
	})
}

func handWritten(count int) string {
	var lines strings.Builder
	for n := range count {
		fmt.Fprintf(&lines, `{"headers":{"n":"%d"},"body":"x","persistent":false}`+"\n", n)
	}
	return lines.String()
}

// eachHeldOnce checks that a queue has so many messages, each with a header n of its own.
func eachHeldOnce(l e2e.Lab, queue string, count int) {
	l.Helper()
	l.OK("queue browse "+queue+" --group-by headers.n --limit 1",
		"GROUP count=1", fmt.Sprint("SUMMARY visible=", count))
}

// isDelivery picks the frames that put the nth line of handWritten on its queue: its SEND, or a COMMIT after that.
func isDelivery(n string) func(*frame.Frame) bool {
	staged := false
	return func(f *frame.Frame) bool {
		isLine := f.Command == frame.SEND && f.Header.Get("n") == n
		staged = (staged || isLine) && f.Command != frame.ABORT
		return (isLine && f.Header.Get(frame.Transaction) == "") || (staged && f.Command == frame.COMMIT)
	}
}

func TestAKilledImportIsFinishedByItsRerun(t *testing.T) {
	e2e.EachEngine(t, func(l e2e.Lab) {
		const count = 1100 // two batches
		for name, moment := range map[string]func(*frame.Frame) bool{
			"before": isDelivery("1050"), "after": answerTo(isDelivery("1099")), "early": answerTo(isDelivery("500")),
		} {
			queue, file := l.NewQueue(name), e2e.WriteTemp(l.T, "all.jsonl", handWritten(count))
			command := "queue import " + queue + " --yes " + file
			killedAt(l, moment, command)
			e2e.Must(l.T, os.WriteFile(file, []byte(strings.Replace(handWritten(count), `"7"`, `"seven"`, 1)), 0o600))
			l.Exec(command).Refuses(exit.Usage, "those lines have changed")
			e2e.Must(l.T, os.WriteFile(file, []byte(handWritten(count+1)), 0o600))
			l.OK(command).Says("cut short")
			eachHeldOnce(l, queue, count+1)
		}
		queue, file := l.NewQueue("twice"), e2e.WriteTemp(l.T, "two.jsonl", handWritten(2))
		l.OK("queue import "+queue+" "+file, "IMPORTED messages=2")
		l.OK("queue import "+queue+" "+file, "IMPORTED messages=2")
		holds(l, queue, 4)
	})
}

func TestAnImportDoesNotResumeOnAnotherBroker(t *testing.T) {
	e2e.EachEngine(t, func(l e2e.Lab) {
		const count = 1001
		queue, other := l.NewQueue("moved"), e2e.InNewHome(l.T, "builtin")
		command := "queue import " + queue + " --yes " + e2e.WriteTemp(l.T, "all.jsonl", handWritten(count))
		killedAt(l, isDelivery("1000"), command)
		e2e.Must(l.T, other.Box.StartBroker(l.Ctx()))
		other.OK("queue create " + queue)
		l.With("LAB_BROKER="+other.Endpoint().URLWithLogin()).OK(command, fmt.Sprint("IMPORTED messages=", count))
		eachHeldOnce(other, queue, count)
		l.OK(command)
		eachHeldOnce(l, queue, count)
	})
}

func TestAnImportBeginsAgainOnABrokerThatWasReset(t *testing.T) {
	t.Parallel()
	l := e2e.InNewHome(t, "builtin")
	e2e.Must(t, l.Box.StartBroker(l.Ctx()))
	command := "queue import jobs --yes " + e2e.WriteTemp(t, "all.jsonl", handWritten(1001))
	l.OK("queue create jobs")
	killedAt(l, isDelivery("1000"), command)
	l.OK("broker stop")
	l.OK("broker reset --yes")
	e2e.Must(t, l.Box.StartBroker(l.Ctx()))
	l.OK("queue create jobs")
	l.OK(command, "IMPORTED messages=1001")
}

func TestAnImportThatTheBrokerWouldRefuseSendsNothing(t *testing.T) {
	e2e.EachEngine(t, func(l e2e.Lab) {
		queue := l.NewQueue("refused")
		refused := []string{`"AMQ_SCHEDULED_DELAY":"soon"`}
		if l.Engine == "artemis" {
			refused = append(refused, `"huge":"`+strings.Repeat("x", 600_000)+`"`)
		}
		for _, header := range refused {
			file := e2e.WriteTemp(l.T, "bad.jsonl", handWritten(1200)+`{"body":"x","headers":{`+header+`}}`)
			l.Exec("queue import "+queue+" "+file).Refuses(exit.Failure, "line 1201", "Nothing was sent")
		}
		holds(l, queue, 0)
	})
}

func TestAnExportCountsWhatItLeavesOut(t *testing.T) {
	e2e.EachEngine(t, func(l e2e.Lab) {
		queue := l.Prefix + "-busy"
		l.OK("queue create " + queue + " --delay 1h --max-delay 1h")
		fill(l, queue, payments(6)...)
		l.OK("queue consume " + queue + " --rollback --count 2")
		_, err := l.Connect().Receive(l.Ctx(), messaging.ReceiveOptions{Queue: queue, Timeout: e2e.Patience})
		e2e.Must(l.T, err)
		l.OK("queue export "+queue+" "+filepath.Join(l.TempDir(), "e.jsonl"),
			"EXPORTED messages=3 scheduled=2 delivering=1")
	})
}

func TestAHugeLineIsRefusedUnread(t *testing.T) {
	t.Parallel()
	l := e2e.OnShared(t, "builtin")
	queue, file := l.NewQueue("huge"), e2e.WriteTemp(t, "huge.jsonl", `{"body":"x"}`+"\n"+`{"body":"`)
	for size, why := range map[int64]string{141 << 20: "longer than 140 MiB", 139 << 20: "over the broker's limit"} {
		e2e.Must(t, os.Truncate(file, size))
		refusal := l.With("GODEBUG=gctrace=1").Exec("queue import "+queue+" "+file).Is(exit.Usage).Says("line 2", why)
		for _, cycle := range liveHeap.FindAllStringSubmatch(refusal.Stderr, -1) {
			if len(cycle[1]) > len("99") {
				t.Fatalf("it held %s MB", cycle[1])
			}
		}
	}
}
