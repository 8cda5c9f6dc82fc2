package queuetool_test

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"acklab/internal/e2e"
	"acklab/internal/messaging"
	"acklab/internal/platform/exit"
	"acklab/internal/shop/order"
)

// fill puts messages on a queue.
func fill(l e2e.Lab, queue string, messages ...messaging.Message) {
	l.Helper()
	broker := l.Connect()
	var waits []func() error
	for _, m := range messages {
		waits = append(waits, broker.Send(messaging.Outgoing{Message: m, Queue: queue}))
	}
	for _, wait := range waits {
		e2e.Must(l.T, wait())
	}
}

func holds(l e2e.Lab, queue string, count int) {
	l.Helper()
	l.OK("queue browse "+queue+" --where false", fmt.Sprint("SUMMARY visible=", count))
}

func TestASlipInAFilterChangesNothing(t *testing.T) {
	e2e.EachEngine(t, func(l e2e.Lab) {
		queue, other := l.NewQueue("slip"), l.NewQueue("other")
		fill(l, queue, payments(6)...)
		for command, summary := range map[string]string{
			"discard " + queue:                         "DISCARDED messages=0 undecided=6",
			"replay " + queue + " --all --to " + other: "REPLAYED replayed=0 undecided=6",
		} {
			where := "queue " + command + " --where"
			l.Exec(where, `.headers.tenant="south"`).Refuses(exit.Usage, "==")
			l.Exec(where, `.headers.tenat != "north"`).Refuses(exit.Usage, ".headers.tenat", "spelling")
			l.Exec(where, `.headers.n > 100`).Is(exit.Failure, summary).Says("tonumber")
			l.Exec(where, `.headers.tenant`).Is(exit.Failure, summary).Says("neither true nor false")
			l.Exec(where, "false", "--where", "true").Is(exit.OK)
		}
		l.Exec("queue discard "+queue+" --all --save --dry-run").Refuses(exit.Usage, "--save took --dry-run")
		holds(l, queue, 6)
	})
}

func TestWhatAFilterCannotDecideStaysAndIsCounted(t *testing.T) {
	e2e.EachEngine(t, func(l e2e.Lab) {
		queue := l.NewQueue("doubt")
		fill(l, queue, append(payments(4), payment(4, "junk"), payment(5, "{}"))...)
		l.OK("queue browse "+queue+" --where .body.sum<1", "BROWSE", "SUMMARY matched=1 undecided=2")
		l.Exec("queue discard "+queue+" --where .body.sum<2 --dry-run").
			Is(exit.Failure, "DRY_RUN", "DRY_RUN", "DISCARDED messages=0 matched=2 undecided=2")
		holds(l, queue, 6)
		l.Exec("queue discard "+queue+" --where .body.sum<2").Is(exit.Failure, "DISCARDED messages=2 undecided=2")
		l.Exec("queue discard "+queue+" --where", `.headers.tenant != "north"`).Is(exit.OK, "DISCARDED messages=2")
		holds(l, queue, 2)
	})
}

func TestAScenariosReplayLeavesWhatItsFilterCannotDecide(t *testing.T) {
	e2e.EachEngine(t, func(l e2e.Lab) {
		l.Plant(order.DLQ, e2e.Poison("bare"), e2e.Poison("numbered").WithHeader("k", "7"))
		l.Exec("s06 replay --all --where", `.headers.k="8"`).Refuses(exit.Usage, "==")
		l.Exec("s06 replay --all --where", `(.headers.k | tonumber) > 5`).
			Is(exit.Failure, "RECEIVE businessId=numbered", "REPLAY", "COMMIT", "KEPT businessId=bare").
			Says("filter failed on 1")
	})
}

func TestAnExpressionThatSwellsOrHangsIsStopped(t *testing.T) {
	t.Parallel()
	l := e2e.OnShared(t, "builtin")
	queue := l.NewQueue("swell")
	fill(l, queue, payments(1)...)
	browse := "queue browse " + queue + " --where"
	l.Exec(browse, `[]|.[500000000]=1`).Refuses(exit.Usage, "assigns")
	l.Exec(browse, `reduce range(40) as $i ("x"; . + .)`).Refuses(exit.Usage, "was stopped")
	l.Exec(browse, `reduce range(60) as $i (1; [., .]) | . == .`).Refuses(exit.Usage, "was stopped")
	l.Exec(browse, `"x" * 2000000000`).Is(exit.OK, "SUMMARY undecided=1").Says("cannot be multiplied")
}

func TestOnlyTheCoursesQueuesAreChangedUnasked(t *testing.T) {
	e2e.EachEngine(t, func(l e2e.Lab) {
		queue := "lab." + l.Prefix + "results"
		l.OK("queue create " + queue)
		fill(l, queue+".dlq", payments(3)...)
		l.Plant(order.DLQ, e2e.Poison("ours"))
		ours, stranger := l.Lane(order.Retry).Queue(order.DLQ), l.With("LAB_BROKER="+l.Endpoint().URLWithLogin())
		file := e2e.WriteTemp(l.T, "one.jsonl", `{"body":"x"}`)
		for command, question := range map[string]string{
			"discard %s --match headers.tenant=north": "Discard 2 of 3 messages, with no copy saved?",
			"discard %s --all --save " + file:         "Discard 3 of 3 messages, with a copy saved in " + file + "?",
			"replay %s --count 1 --to " + queue:       "Replay 1 of 3 messages to " + queue + "?",
			"replay " + ours + " --all --to %s":       "Replay messages of " + ours + " to it?",
			"send %s --body x --count 2":              "Send 2 messages?",
			"import %s " + file:                       "Import 1 message?",
			"consume %s --drain":                      "Consume every message, with no copy saved?",
		} {
			refused := stranger.Exec("queue " + fmt.Sprintf(command, queue+".dlq")).Says(question)
			if refused.Code == exit.OK {
				l.Error(refused)
			}
		}
		stranger.OK("queue discard "+queue+".dlq --all --dry-run",
			"DRY_RUN", "DRY_RUN", "DRY_RUN", "DISCARDED messages=0 matched=3")
		stranger.OK("queue discard "+ours+" --all", "DISCARDED messages=1")
	})
}

func TestAYesCoversOnlyTheMessagesThatTheQuestionCounted(t *testing.T) {
	e2e.EachEngine(t, func(l e2e.Lab) {
		queue := l.NewQueue("asked")
		fill(l, queue, payments(2)...)
		cmd := exec.CommandContext(l.Ctx(), e2e.Binary, "queue", "discard", queue, "--all")
		cmd.Env = append(os.Environ(), "LAB_HOME="+l.TempDir(), "LAB_BROKER="+l.Endpoint().URLWithLogin())
		keyboard, err := cmd.StdinPipe()
		e2e.Must(l.T, err)
		screen, err := cmd.StderrPipe()
		e2e.Must(l.T, err)
		e2e.Must(l.T, cmd.Start())
		_, err = screen.Read(make([]byte, 1)) // The question has begun.
		e2e.Must(l.T, err)
		fill(l, queue, payment(9, "late"))
		_, err = io.WriteString(keyboard, "yes\n")
		e2e.Must(l.T, err)
		e2e.Must(l.T, cmd.Wait())
		l.OK("queue browse "+queue+" --body", "BROWSE body=late", "SUMMARY")
	})
}

func TestAnExportReplacesNothing(t *testing.T) {
	t.Parallel()
	l := e2e.OnShared(t, "builtin")
	l.Dir = t.TempDir()
	queue := l.NewQueue("only")
	fill(l, queue, payments(2)...)
	l.OK("queue discard "+queue+" --all --save new/junk.jsonl", "DISCARDED messages=2")
	l.Exec("queue export "+queue+" new/junk.jsonl").Refuses(exit.Usage, "--force")
	l.OK("queue import "+queue+" new/junk.jsonl", "IMPORTED messages=2")
	l.OK("queue export "+queue+" new/junk.jsonl --force --match headers.n=1", "EXPORTED messages=1")

	killed, _ := interruptedAt(l, 6, true, "queue export "+queue+" other/all.jsonl")
	if drafts := files(l, "other"); len(drafts) == 0 || slices.Contains(drafts, "all.jsonl") {
		t.Fatal(drafts, killed)
	}
	l.OK("queue export "+queue+" other/all.jsonl", "EXPORTED messages=2")
	left := slices.Concat(files(l, "new"), files(l, "other"))
	if !slices.Equal(left, []string{"junk.jsonl", "all.jsonl"}) {
		t.Error(left)
	}
}

// files lists a folder inside the terminal's.
func files(l e2e.Lab, folder string) (names []string) {
	entries, err := os.ReadDir(filepath.Join(l.Dir, folder))
	e2e.Must(l.T, err)
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

func TestASaveAddsOnlyToAnExport(t *testing.T) {
	t.Parallel()
	l := e2e.OnShared(t, "builtin")
	queue := l.NewQueue("others")
	fill(l, queue, payments(1)...)
	for _, content := range []string{
		`{"format":1,"student":{"name":"Ada"}}` + "\n", `{"format":1,"seed":5}`,
		`{"format":1,"body":"x"}` + "\nmy notes\n",
	} {
		file := e2e.WriteTemp(t, "mine", content)
		l.Exec("queue discard "+queue+" --all --save "+file).Refuses(exit.Usage, "not an export")
		if after, _ := os.ReadFile(file); string(after) != content {
			t.Errorf("%s became %s", content, after)
		}
	}
	holds(l, queue, 1)
}

func TestClearRefusesOrdersThatWaitInTheOutbox(t *testing.T) {
	e2e.EachEngine(t, func(l e2e.Lab) {
		l.OK("outbox place --count 2")
		l.Exec("clear").Refuses(exit.Failure, "2 order(s)", "outbox", "--force")
		l.OK("outbox relay")
		l.OK("s09 consume --count 2")
		l.OK("clear", "CLEARED messages=0")
		l.OK("outbox place")
		l.OK("clear --force", "CLEARED messages=0 outbox=1")
	})
}
