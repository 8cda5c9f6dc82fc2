package e2e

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
	"acklab/internal/host/sandbox"
	"acklab/internal/messaging"
	"acklab/internal/platform/exit"
)

// numbersIn lists the header n of each line of an export.
func (l lab) numbersIn(name string) string {
	l.Helper()
	content, err := os.ReadFile(filepath.Join(l.dir, name))
	must(l.T, err)
	var numbers []string
	for line := range bytes.Lines(content) {
		var record struct{ Headers map[string]string }
		must(l.T, json.Unmarshal(line, &record))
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
func (l lab) killedAt(picks func(*frame.Frame) bool, command string) {
	l.Helper()
	reached := make(chan struct{})
	started := l.through(func(f *frame.Frame) verdict {
		if !picks(f) {
			return pass
		}
		close(reached)
		return stall
	}).start(command)
	ended := make(chan outcome, 1)
	go func() { ended <- started.finish() }()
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
	eachEngine(t, func(l lab) {
		l.dir = l.TempDir()
		queue, consumer := l.newQueue("live"), l.connect()
		l.fill(queue, payments(4)...)
		takeOne := sync.OnceFunc(func() {
			d, err := consumer.Receive(l.Context(), messaging.ReceiveOptions{Queue: queue, Timeout: patience})
			if err != nil || consumer.Commit([]*messaging.Delivery{d}) != nil {
				l.Error("the consumer got nothing:", err)
			}
		})
		l.through(func(f *frame.Frame) verdict {
			if isRemoval(f) {
				takeOne()
			}
			return pass
		}).ok("queue discard "+queue+" --all --yes --save s.jsonl", "DISCARDED messages=3")
		if saved := l.numbersIn("s.jsonl"); saved != "1 2 3" {
			l.Error("saved", saved)
		}
	})
}

func TestAKilledSaveIsSettledByTheNextCommand(t *testing.T) {
	eachEngine(t, func(l lab) {
		l.dir = l.TempDir()
		queue := l.newQueue("killed")
		discard := "queue discard " + queue + " --all --yes --save s.jsonl"
		l.fill(queue, payments(2)...)
		l.killedAt(isRemoval, discard)
		l.ok("queue import "+queue+" s.jsonl", "IMPORTED messages=0")
		l.killedAt(isRemoval, discard)
		l.ok(discard, "DISCARDED messages=2")
		l.fill(queue, payment(2, "{}"))
		l.killedAt(answerTo(isRemoval), discard)
		l.ok(discard)
		if saved := l.numbersIn("s.jsonl"); saved != "0 1 2" || !slices.Equal(l.files("."), []string{"s.jsonl"}) {
			l.Error("saved", saved, l.files("."))
		}
		l.holds(queue, 0)
	})
}

func TestAnExportOverAKilledSaveIsLeftWhole(t *testing.T) {
	t.Parallel()
	l := onShared(t, "builtin")
	l.dir = t.TempDir()
	queue := l.newQueue("over")
	l.fill(queue, payments(2)...)
	l.killedAt(isRemoval, "queue discard "+queue+" --all --yes --save s.jsonl")
	l.ok("queue export " + queue + " s.jsonl --force")
	l.ok("queue import "+queue+" s.jsonl", "IMPORTED messages=2")
}

func TestTwoSavesAtOnceShareAFile(t *testing.T) {
	t.Parallel()
	l := onShared(t, "builtin")
	l.dir = t.TempDir()
	queue := l.newQueue("both")
	l.fill(queue, payments(1200)...)
	discard := "queue discard " + queue + " --all --save s.jsonl"
	first, second := l.start(discard), l.start(discard)
	first.finish().is(exit.OK)
	second.finish().is(exit.OK)
	l.ok("queue import "+queue+" s.jsonl", "IMPORTED messages=1200")
}

func TestASaveThatRunsOutOfRoomLeavesAWholeFile(t *testing.T) {
	t.Parallel()
	l := onShared(t, "builtin")
	l.dir = t.TempDir()
	queue, path := l.newQueue("full"), filepath.Join(l.dir, "s.jsonl")
	discard := "queue discard " + queue + " --all --save s.jsonl"
	l.fill(queue, payment(0, strings.Repeat("x", 9000)))
	l.ok(discard)
	l.fill(queue, payment(1, "small"), payment(2, strings.Repeat("x", 2000)))
	limited, err := l.box.Start(sandbox.Command{ // to 20 blocks of 512 bytes
		Binary: "/bin/sh", Args: []string{"-c", `ulimit -f 20; exec "$0" ` + discard, binary}, Dir: l.dir,
	})
	must(t, err)
	running{limited, l, discard}.finish().is(exit.Failure).says("cannot be written")
	if saved := l.numbersIn("s.jsonl"); saved != "0" {
		t.Fatal("saved", saved)
	}

	whole, err := os.ReadFile(path)
	must(t, err)
	must(t, os.WriteFile(path, append(whole, whole[:100]...), 0o600)) // As a power cut could leave it.
	l.ok(discard, "DISCARDED messages=2")
	l.ok("queue import "+queue+" s.jsonl", "IMPORTED messages=3")
}

func TestImportedLettersGoHome(t *testing.T) {
	eachEngine(t, func(l lab) {
		l.dir = l.TempDir()
		queue, other := l.newQueue("home"), l.newQueue("other")
		dlq := queue + ".dlq"
		l.deadLetter(queue, payment(0, "{}"))
		l.deadLetter(other, payment(1, "{}"))
		l.ok("queue discard " + dlq + " --all --save s.jsonl")
		l.ok("queue discard " + other + ".dlq --all --save s.jsonl")
		l.ok("queue import "+dlq+" s.jsonl", "IMPORTED messages=2")
		l.ok("queue replay "+dlq+" --all", "REPLAY", "REPLAY", "REPLAYED replayed=2 kept=0")
		l.sameAs("an import", l.take(other, 1)["1"], payment(1, "{}"))

		l.ok("queue consume " + queue + " --rollback") // It can die again.
		l.eventually("the letter", func() bool { return len(l.ok("queue browse "+dlq).Named("BROWSE")) == 1 })
		l.ok("queue replay "+dlq+" --all --set-field a=b", "REPLAY to="+queue, "REPLAYED")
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
func (l lab) eachHeldOnce(queue string, count int) {
	l.Helper()
	l.ok("queue browse "+queue+" --group-by headers.n --limit 1",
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
	eachEngine(t, func(l lab) {
		const count = 1100 // two batches
		for name, moment := range map[string]func(*frame.Frame) bool{
			"before": isDelivery("1050"), "after": answerTo(isDelivery("1099")), "early": answerTo(isDelivery("500")),
		} {
			queue, file := l.newQueue(name), writeTemp(l.T, "all.jsonl", handWritten(count))
			command := "queue import " + queue + " --yes " + file
			l.killedAt(moment, command)
			must(l.T, os.WriteFile(file, []byte(strings.Replace(handWritten(count), `"7"`, `"seven"`, 1)), 0o600))
			l.run(command).refuses(exit.Usage, "those lines have changed")
			must(l.T, os.WriteFile(file, []byte(handWritten(count+1)), 0o600))
			l.ok(command).says("cut short")
			l.eachHeldOnce(queue, count+1)
		}
		queue, file := l.newQueue("twice"), writeTemp(l.T, "two.jsonl", handWritten(2))
		l.ok("queue import "+queue+" "+file, "IMPORTED messages=2")
		l.ok("queue import "+queue+" "+file, "IMPORTED messages=2")
		l.holds(queue, 4)
	})
}

func TestAnImportDoesNotResumeOnAnotherBroker(t *testing.T) {
	eachEngine(t, func(l lab) {
		const count = 1001
		queue, other := l.newQueue("moved"), inNewHome(l.T, "builtin")
		command := "queue import " + queue + " --yes " + writeTemp(l.T, "all.jsonl", handWritten(count))
		l.killedAt(isDelivery("1000"), command)
		must(l.T, other.box.StartBroker(l.ctx()))
		other.ok("queue create " + queue)
		l.with("LAB_BROKER="+other.endpoint().URLWithLogin()).ok(command, fmt.Sprint("IMPORTED messages=", count))
		other.eachHeldOnce(queue, count)
		l.ok(command)
		l.eachHeldOnce(queue, count)
	})
}

func TestAnImportBeginsAgainOnABrokerThatWasReset(t *testing.T) {
	t.Parallel()
	l := inNewHome(t, "builtin")
	must(t, l.box.StartBroker(l.ctx()))
	command := "queue import jobs --yes " + writeTemp(t, "all.jsonl", handWritten(1001))
	l.ok("queue create jobs")
	l.killedAt(isDelivery("1000"), command)
	l.ok("broker stop")
	l.ok("broker reset --yes")
	must(t, l.box.StartBroker(l.ctx()))
	l.ok("queue create jobs")
	l.ok(command, "IMPORTED messages=1001")
}

func TestAnImportThatTheBrokerWouldRefuseSendsNothing(t *testing.T) {
	eachEngine(t, func(l lab) {
		queue := l.newQueue("refused")
		refused := []string{`"AMQ_SCHEDULED_DELAY":"soon"`}
		if l.engine == "artemis" {
			refused = append(refused, `"huge":"`+strings.Repeat("x", 400_000)+`"`)
		}
		for _, header := range refused {
			file := writeTemp(l.T, "bad.jsonl", handWritten(1200)+`{"body":"x","headers":{`+header+`}}`)
			l.run("queue import "+queue+" "+file).refuses(exit.Failure, "line 1201", "Nothing was sent")
		}
		l.holds(queue, 0)
	})
}

func TestAnExportCountsWhatItLeavesOut(t *testing.T) {
	eachEngine(t, func(l lab) {
		queue := l.prefix + "-busy"
		l.ok("queue create " + queue + " --delay 1h --max-delay 1h")
		l.fill(queue, payments(6)...)
		l.ok("queue consume " + queue + " --rollback --count 2")
		_, err := l.connect().Receive(l.ctx(), messaging.ReceiveOptions{Queue: queue, Timeout: patience})
		must(l.T, err)
		l.ok("queue export "+queue+" "+filepath.Join(l.TempDir(), "e.jsonl"),
			"EXPORTED messages=3 scheduled=2 delivering=1")
	})
}

func TestAHugeLineIsRefusedUnread(t *testing.T) {
	t.Parallel()
	l := onShared(t, "builtin")
	queue, file := l.newQueue("huge"), writeTemp(t, "huge.jsonl", `{"body":"x"}`+"\n"+`{"body":"`)
	for size, why := range map[int64]string{141 << 20: "longer than 140 MiB", 139 << 20: "over the broker's limit"} {
		must(t, os.Truncate(file, size))
		refusal := l.with("GODEBUG=gctrace=1").run("queue import "+queue+" "+file).is(exit.Usage).says("line 2", why)
		for _, cycle := range liveHeap.FindAllStringSubmatch(refusal.Stderr, -1) {
			if len(cycle[1]) > len("99") {
				t.Fatalf("it held %s MB", cycle[1])
			}
		}
	}
}
