package course_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"acklab/internal/e2e"
	"acklab/internal/event"
	"acklab/internal/platform/exit"
	"acklab/internal/shop/order"
	"acklab/internal/teach/transcript"
	"acklab/internal/teach/worksheet"
)

func TestEveryWorksheetAndDemoReplays(t *testing.T) {
	t.Parallel()
	sheets, _ := filepath.Glob(filepath.Join(e2e.Root, "worksheets", "*.md"))
	demos, _ := filepath.Glob(filepath.Join(e2e.Root, "scripts", "demos", "*.md"))
	if len(sheets) == 0 || len(demos) == 0 {
		t.Fatal("no transcripts found")
	}
	manual, _ := filepath.Glob(filepath.Join(e2e.Root, "docs", "*.md"))
	manual = slices.DeleteFunc(manual, func(path string) bool {
		content, _ := os.ReadFile(path)
		return !slices.Contains(strings.Fields(string(content)), "```console")
	})
	for _, path := range slices.Concat(sheets, demos, manual, []string{filepath.Join(e2e.Root, "README.md")}) {
		t.Run(filepath.Base(path), func(t *testing.T) {
			e2e.EachEngineIn(t, e2e.InNewHome, func(l e2e.Lab) {
				if l.Engine != "artemis" && needsArtemis(l, path) {
					l.Exec("run", path).Is(exit.Usage, "SKIP", "RUN passed=0 failed=0 skipped=1")
					return
				}
				if !slices.Contains(sheets, path) && !needsArtemis(l, path) {
					l.LeaveArtemisToRelease()
				}
				l.Exec("run", path).Is(exit.OK, "PASS", "RUN passed=1 failed=0")
			})
		})
	}
}

func needsArtemis(l e2e.Lab, path string) bool {
	sources, err := transcript.Load(nil, path)
	e2e.Must(l.T, err)
	return slices.Contains(sources[0].Needs, worksheet.Artemis)
}

func TestATranscriptWithAnUnmetNeedIsSkippedAndNeverPasses(t *testing.T) {
	t.Parallel()
	l := e2e.InNewHome(t, "builtin").With("PATH="+t.TempDir(), "JAVA_HOME=")
	plain, report := l.Transcript("$ lab version", "VERSION"), filepath.Join(t.TempDir(), "report.xml")
	for need, reason := range map[string]string{"java": "it needs Java and Maven", "artemis": "it needs Artemis"} {
		needy := e2e.WriteTemp(t, "needy.md", "---\nneeds: ["+need+"]\n---\n```console\n$ lab version\nVERSION\n```\n")
		l.Exec("run --junit", report, needy, plain).Is(exit.OK, "SKIP", "PASS", "RUN passed=1 failed=0 skipped=1")
		if xml, _ := os.ReadFile(report); !strings.Contains(string(xml), `<skipped message="`+reason) {
			t.Errorf("%s", xml)
		}
		l.Exec("run", needy).Is(exit.Usage, "SKIP", "RUN passed=0 skipped=1").Says("nothing was checked")
		l.Exec("demo", needy).Refuses(exit.Usage, reason)
	}
}

func TestTheDemoEndsOnItsEvidence(t *testing.T) {
	t.Parallel()
	shown := e2e.InNewHome(t, "").OK("demo").Says("Crash while holding it", "● message 2")
	if last := shown.Events[len(shown.Events)-1]; !last.Is(event.Evidence{}) || event.As[event.Evidence](last).Done != 1 {
		t.Fatal(shown)
	}
}

func TestTheRunnerFailsOnEachKindOfMismatch(t *testing.T) {
	t.Parallel()
	l := e2e.InNewHome(t, "builtin")
	const two = "$ lab s05 produce --count 2 --id x"
	for complaint, lines := range map[string][]string{
		":3: businessId is x-1, not y": {two, "SEND businessId=y", "SEND"},
		":3: The event has no field":   {two, "SEND colour=red", "SEND"},
		":4: The event is another":     {two, "SEND", "COMMIT"},
		":5: An event is missing":      {two, "SEND", "SEND", "SEND"},
		":3: There is an extra event":  {two + " --color always", "SEND"},
		":2: The exit code is another": {two, "...", "[17]"},
		":4: {m} changed":              {two, "SEND JMSMessageID={m}", "SEND JMSMessageID={m}"},
		":4: {b} and {a} must differ":  {two, "SEND priorityClass={a}", "SEND priorityClass={b}"},
		":3: businessId is x-1, not z": {"$ lab s05 consume &", "RECEIVE businessId=z", "...", two, "...", "$ wait"},
	} {
		l.Exec("run", l.Transcript(lines...)).Is(exit.Failure, "FAIL", "RUN passed=0 failed=1").
			Says("my transcript.md"+complaint, "expected:", "seen:")
	}
	l.Exec("run --timeout 200", l.Transcript("$ lab s05 consume --follow")).Is(exit.Failure).Says(":2:", "still running")
	l.Exec("run", l.Transcript("$ wait")).Refuses(exit.Usage, "nothing to run")
	l.Exec("run", l.Transcript("$ rm -rf x")).Refuses(exit.Usage, ":2:", "no shell")
	l.Exec("run no-such-thing").Refuses(exit.Usage, "lab stations")
}

func TestUpdateWritesATranscriptThatHolds(t *testing.T) {
	t.Parallel()
	l := e2e.InNewHome(t, "builtin")
	path := l.Transcript("$ lab s05 produce", "# kept",
		"$ lab s05 consume --count 2 --fail-first 1 --crash=after-work", "WRONG")
	l.Exec("run --update", path).Is(exit.OK, "UPDATED commands=2", "RUN")
	written, err := os.ReadFile(path)
	e2e.Must(t, err)
	for _, phrase := range []string{
		"SEND businessId={order1} order=order-1 JMSMessageID={message1}", "# kept", "afterMs=0..", "[17]\n```\n",
	} {
		if !strings.Contains(string(written), phrase) {
			t.Fatalf("no %q in\n%s", phrase, written)
		}
	}
	report := filepath.Join(t.TempDir(), "report.xml")
	l.Exec("run --repeat 2 --step --junit", report, path, l.Transcript("$ lab version")).Is(exit.Failure).Says("Enter")
	if xml, _ := os.ReadFile(report); !strings.Contains(string(xml), `tests="4" failures="2" errors="0"`) ||
		strings.Count(string(xml), "(run 2)") != 2 {
		t.Fatalf("%s", xml)
	}
}

func TestARunOnANamedBrokerLeavesItAsItWas(t *testing.T) {
	e2e.EachEngine(t, func(l e2e.Lab) {
		mine := l.Transcript("$ lab s05 produce --id {x}", "SEND", "$ lab s05 browse", "BROWSE",
			"SUMMARY queue=lab.default.s05.orders visible=1")
		controlling := l.Transcript("$ lab --json broker stop")
		l.Exec("run --broker", l.Endpoint().URLWithLogin(), mine, controlling).
			Is(exit.OK, "PASS", "SKIP", "RUN passed=1 skipped=1")
		queues, err := order.Queues(l.Ctx(), l.Connect(), func(lane order.Lane) bool {
			return strings.HasPrefix(lane.Namespace.Prefix(), "run-")
		})
		e2e.Must(l.T, err)
		if len(queues) > 0 {
			l.Fatal(queues)
		}
	})
}

func TestAKilledRunLeavesNoBroker(t *testing.T) {
	e2e.EachEngineIn(t, e2e.InNewHome, func(l e2e.Lab) {
		l.LeaveArtemisToRelease()
		l = l.With("TMPDIR=" + l.TempDir())
		path := l.Transcript("$ lab broker start", "BROKER_READY", "$ lab s05 consume --follow --timeout 50")
		run := l.Start("run --verbose", path).Await("TIMEOUT")
		e2e.Must(l.T, run.OS().Kill())
		l.With("LAB_BROKER=" + event.As[event.BrokerReady](run.SoFar().Events[0]).URL).AwaitPortClosed()
	})
}

func TestProseInAFolderIsSkipped(t *testing.T) {
	t.Parallel()
	l := e2e.InNewHome(t, "builtin")
	folder := filepath.Dir(l.Transcript("$ lab s05 produce", "SEND"))
	readme := filepath.Join(folder, "README.md")
	e2e.Must(t, os.WriteFile(readme, []byte("# Handouts\n"), 0o600))
	l.Exec("run", folder).Is(exit.OK, "SKIP", "PASS", "RUN passed=1 failed=0 skipped=1")
	l.Exec("run", folder, readme).Refuses(exit.Usage, "nothing to run")
	l.Exec("run", filepath.Dir(e2e.WriteTemp(t, "README.md", "# Only prose\n"))).Refuses(exit.Usage, "nothing to run")
}

func TestUpdateKeepsBodiesAndTheAuthorsPatterns(t *testing.T) {
	t.Parallel()
	l := e2e.InNewHome(t, "builtin")
	path := l.Transcript("$ lab s06 produce --invalid 1", "SEND", "$ lab s06 browse --body",
		"$ lab s06 consume --count 2 --fail-first 1 --on-invalid report",
		"RECEIVE", "RECEIVE attempt=2|unknown afterMs=500..",
		"$ lab s06 browse --target errors --body")
	l.Exec("run --update", path).Is(exit.OK, "UPDATED commands=3", "RUN")
	written, err := os.ReadFile(path)
	e2e.Must(t, err)
	for _, phrase := range []string{
		`body="{\"businessId\":\"{order1}\",`, `\"about\":\"{message1}\"`, "attempt=2|unknown afterMs=500..",
	} {
		if !strings.Contains(string(written), phrase) {
			t.Fatalf("no %q in\n%s", phrase, written)
		}
	}
	l.Exec("run", path).Is(exit.OK, "PASS", "RUN")
	e2e.Must(t, os.WriteFile(path, []byte(strings.Replace(string(written), `\"order-1\"`, `\"order-2\"`, 1)), 0o600))
	l.Exec("run", path).Is(exit.Failure, "FAIL", "RUN").Says("body is")
}

func TestAnInterruptedRunIsAnErrorInItsReport(t *testing.T) {
	t.Parallel()
	l, report := e2e.InNewHome(t, "builtin"), filepath.Join(t.TempDir(), "report.xml")
	run := l.Start("run --verbose --junit", report, l.Transcript("$ lab s05 consume --follow --timeout 50")).
		Await("TIMEOUT")
	e2e.Must(t, run.OS().Signal(os.Interrupt))
	run.Finish().Is(exit.Interrupted)
	if xml, _ := os.ReadFile(report); !strings.Contains(string(xml), `tests="1" failures="0" errors="1"`) {
		t.Fatalf("%s", xml)
	}
}
