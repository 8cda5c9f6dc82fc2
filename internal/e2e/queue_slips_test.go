package e2e

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"acklab/internal/messaging"
	"acklab/internal/platform/exit"
	"acklab/internal/shop/order"
)

// fill puts messages on a queue.
func (l lab) fill(queue string, messages ...messaging.Message) {
	l.Helper()
	broker := l.connect()
	var waits []func() error
	for _, m := range messages {
		waits = append(waits, broker.Send(messaging.Outgoing{Message: m, Queue: queue}))
	}
	for _, wait := range waits {
		must(l.T, wait())
	}
}

func (l lab) holds(queue string, count int) {
	l.Helper()
	l.ok("queue browse "+queue+" --where false", fmt.Sprint("SUMMARY visible=", count))
}

func TestASlipInAFilterChangesNothing(t *testing.T) {
	eachEngine(t, func(l lab) {
		queue, other := l.newQueue("slip"), l.newQueue("other")
		l.fill(queue, payments(6)...)
		for command, summary := range map[string]string{
			"discard " + queue:                         "DISCARDED messages=0 undecided=6",
			"replay " + queue + " --all --to " + other: "REPLAYED replayed=0 undecided=6",
		} {
			where := "queue " + command + " --where"
			l.run(where, `.headers.tenant="south"`).refuses(exit.Usage, "==")
			l.run(where, `.headers.tenat != "north"`).refuses(exit.Usage, ".headers.tenat", "spelling")
			l.run(where, `.headers.n > 100`).is(exit.Failure, summary).says("tonumber")
			l.run(where, `.headers.tenant`).is(exit.Failure, summary).says("neither true nor false")
			l.run(where, "false", "--where", "true").is(exit.OK)
		}
		l.run("queue discard "+queue+" --all --save --dry-run").refuses(exit.Usage, "--save took --dry-run")
		l.holds(queue, 6)
	})
}

func TestWhatAFilterCannotDecideStaysAndIsCounted(t *testing.T) {
	eachEngine(t, func(l lab) {
		queue := l.newQueue("doubt")
		l.fill(queue, append(payments(4), payment(4, "junk"), payment(5, "{}"))...)
		l.ok("queue browse "+queue+" --where .body.sum<1", "BROWSE", "SUMMARY matched=1 undecided=2")
		l.run("queue discard "+queue+" --where .body.sum<2 --dry-run").
			is(exit.Failure, "DRY_RUN", "DRY_RUN", "DISCARDED messages=0 matched=2 undecided=2")
		l.holds(queue, 6)
		l.run("queue discard "+queue+" --where .body.sum<2").is(exit.Failure, "DISCARDED messages=2 undecided=2")
		l.run("queue discard "+queue+" --where", `.headers.tenant != "north"`).is(exit.OK, "DISCARDED messages=2")
		l.holds(queue, 2)
	})
}

func TestAScenariosReplayLeavesWhatItsFilterCannotDecide(t *testing.T) {
	eachEngine(t, func(l lab) {
		l.plant(order.DLQ, poison("bare"), poison("numbered").WithHeader("k", "7"))
		l.run("s06 replay --all --where", `.headers.k="8"`).refuses(exit.Usage, "==")
		l.run("s06 replay --all --where", `(.headers.k | tonumber) > 5`).
			is(exit.Failure, "RECEIVE businessId=numbered", "REPLAY", "COMMIT", "KEPT businessId=bare").
			says("filter failed on 1")
	})
}

func TestAnExpressionThatSwellsOrHangsIsStopped(t *testing.T) {
	t.Parallel()
	l := onShared(t, "builtin")
	queue := l.newQueue("swell")
	l.fill(queue, payments(1)...)
	browse := "queue browse " + queue + " --where"
	l.run(browse, `[]|.[500000000]=1`).refuses(exit.Usage, "assigns")
	l.run(browse, `reduce range(40) as $i ("x"; . + .)`).refuses(exit.Usage, "was stopped")
	l.run(browse, `reduce range(60) as $i (1; [., .]) | . == .`).refuses(exit.Usage, "was stopped")
	l.run(browse, `"x" * 2000000000`).is(exit.OK, "SUMMARY undecided=1").says("cannot be multiplied")
}

func TestOnlyTheCoursesQueuesAreChangedUnasked(t *testing.T) {
	eachEngine(t, func(l lab) {
		queue := "lab." + l.prefix + "results"
		l.ok("queue create " + queue)
		l.fill(queue+".dlq", payments(3)...)
		l.plant(order.DLQ, poison("ours"))
		ours, stranger := l.lane(order.Retry).Queue(order.DLQ), l.with("LAB_BROKER="+l.endpoint().URLWithLogin())
		file := writeTemp(l.T, "one.jsonl", `{"body":"x"}`)
		for command, question := range map[string]string{
			"discard %s --match headers.tenant=north": "Discard 2 of 3 messages, with no copy saved?",
			"discard %s --all --save " + file:         "Discard 3 of 3 messages, with a copy saved in " + file + "?",
			"replay %s --count 1 --to " + queue:       "Replay 1 of 3 messages to " + queue + "?",
			"replay " + ours + " --all --to %s":       "Replay messages of " + ours + " to it?",
			"send %s --body x --count 2":              "Send 2 messages?",
			"import %s " + file:                       "Import 1 message?",
			"consume %s --drain":                      "Consume every message, with no copy saved?",
		} {
			refused := stranger.run("queue " + fmt.Sprintf(command, queue+".dlq")).says(question)
			if refused.Code == exit.OK {
				l.Error(refused)
			}
		}
		stranger.ok("queue discard "+queue+".dlq --all --dry-run",
			"DRY_RUN", "DRY_RUN", "DRY_RUN", "DISCARDED messages=0 matched=3")
		stranger.ok("queue discard "+ours+" --all", "DISCARDED messages=1")
	})
}

func TestAYesCoversOnlyTheMessagesThatTheQuestionCounted(t *testing.T) {
	eachEngine(t, func(l lab) {
		queue := l.newQueue("asked")
		l.fill(queue, payments(2)...)
		cmd := exec.CommandContext(l.ctx(), binary, "queue", "discard", queue, "--all")
		cmd.Env = append(os.Environ(), "LAB_HOME="+l.TempDir(), "LAB_BROKER="+l.endpoint().URLWithLogin())
		keyboard, err := cmd.StdinPipe()
		must(l.T, err)
		screen, err := cmd.StderrPipe()
		must(l.T, err)
		must(l.T, cmd.Start())
		_, err = screen.Read(make([]byte, 1)) // The question has begun.
		must(l.T, err)
		l.fill(queue, payment(9, "late"))
		_, err = io.WriteString(keyboard, "yes\n")
		must(l.T, err)
		must(l.T, cmd.Wait())
		l.ok("queue browse "+queue+" --body", "BROWSE body=late", "SUMMARY")
	})
}

func TestAnExportReplacesNothing(t *testing.T) {
	t.Parallel()
	l := onShared(t, "builtin")
	l.dir = t.TempDir()
	queue := l.newQueue("only")
	l.fill(queue, payments(2)...)
	l.ok("queue discard "+queue+" --all --save new/junk.jsonl", "DISCARDED messages=2")
	l.run("queue export "+queue+" new/junk.jsonl").refuses(exit.Usage, "--force")
	l.ok("queue import "+queue+" new/junk.jsonl", "IMPORTED messages=2")
	l.ok("queue export "+queue+" new/junk.jsonl --force --match headers.n=1", "EXPORTED messages=1")

	killed, _ := l.interruptedAt(6, true, "queue export "+queue+" other/all.jsonl")
	if drafts := l.files("other"); len(drafts) == 0 || slices.Contains(drafts, "all.jsonl") {
		t.Fatal(drafts, killed)
	}
	l.ok("queue export "+queue+" other/all.jsonl", "EXPORTED messages=2")
	left := slices.Concat(l.files("new"), l.files("other"))
	if !slices.Equal(left, []string{"junk.jsonl", "all.jsonl"}) {
		t.Error(left)
	}
}

// files lists a folder inside the terminal's.
func (l lab) files(folder string) (names []string) {
	entries, err := os.ReadDir(filepath.Join(l.dir, folder))
	must(l.T, err)
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

func TestASaveAddsOnlyToAnExport(t *testing.T) {
	t.Parallel()
	l := onShared(t, "builtin")
	queue := l.newQueue("others")
	l.fill(queue, payments(1)...)
	for _, content := range []string{
		`{"format":1,"student":{"name":"Ada"}}` + "\n", `{"format":1,"seed":5}`,
		`{"format":1,"body":"x"}` + "\nmy notes\n",
	} {
		file := writeTemp(t, "mine", content)
		l.run("queue discard "+queue+" --all --save "+file).refuses(exit.Usage, "not an export")
		if after, _ := os.ReadFile(file); string(after) != content {
			t.Errorf("%s became %s", content, after)
		}
	}
	l.holds(queue, 1)
}

func TestClearRefusesOrdersThatWaitInTheOutbox(t *testing.T) {
	eachEngine(t, func(l lab) {
		l.ok("outbox place --count 2")
		l.run("clear").refuses(exit.Failure, "2 order(s)", "outbox", "--force")
		l.ok("outbox relay")
		l.ok("s09 consume --count 2")
		l.ok("clear", "CLEARED messages=0")
		l.ok("outbox place")
		l.ok("clear --force", "CLEARED messages=0 outbox=1")
	})
}
