package queuetool_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"acklab/internal/e2e"
	"acklab/internal/teach/record"
)

func onTerminal(l e2e.Lab, line string) string {
	shown, _ := l.StartOnTerminal(true, strings.Fields(line))() // A kept letter is an error.
	return shown
}

func TestOnATerminalALongReplayEndsWithCounts(t *testing.T) {
	t.Parallel()
	l := e2e.OnShared(t, "builtin")
	failed, a, b := l.NewQueue("failed"), l.NewQueue("a"), l.NewQueue("b")
	l.OK("queue send " + failed + " --body x --count 3")
	l.OK("queue send " + failed + " --body x --count 9 --header to=" + a)
	l.OK("queue send " + failed + " --body x --count 30 --header to=" + b)
	replay := "queue replay " + failed + " --all --to-path headers.to"
	if shown := onTerminal(l, replay+" --match headers.to="+a); strings.Count(shown, "REPLAY ") != 9 {
		t.Errorf("a short replay shows\n%s", shown)
	}
	l.OK("queue replay " + a + " --all --to " + failed)
	shown := onTerminal(l, replay+" --rate 20")
	counts := "30 replayed to " + b + "\n 9 replayed to " + a + "\n" +
		" 3 KEPT: it has no headers.to; name a queue with --to\nREPLAYED matched=42 replayed=39 kept=3"
	if !strings.Contains(shown, counts) || !strings.Contains(shown, "/42)") || strings.Contains(shown, "JMSMessageID") {
		t.Errorf("a long replay shows\n%s", shown)
	}
	if shown := onTerminal(l, "queue replay "+b+" --all --json --to "+a); strings.Count(shown, `"REPLAY"`) != 30 {
		t.Errorf("--json shows\n%s", shown)
	}
	if piped := l.OK("queue replay " + a + " --all --to " + b); len(piped.Named("REPLAY")) != 39 {
		t.Error(piped)
	}
}

func TestTheEvidenceAndTheRecordGetEachLetterThatATerminalCounts(t *testing.T) {
	t.Parallel()
	l := e2e.InNewHome(t, "builtin")
	l.Start("broker start").Await("BROKER_READY")
	l.OK("record start --name A")
	l.OK("policy set --max-attempts 1 --namespace incident")
	l.OK("s09 produce --count 25 --namespace incident")
	l.OK("queue consume lab.incident.s09.orders --rollback --count 25")
	if shown := onTerminal(l, "queue replay lab.incident.s09.dlq --all"); !strings.Contains(shown, "25 replayed to") {
		t.Errorf("the terminal shows\n%s", shown)
	}
	logs, _ := filepath.Glob(filepath.Join(l.Box.Home.NamespaceDir("incident"), "evidence", "*replay*"))
	if len(logs) != 1 {
		t.Fatalf("the replay's logs are %q", logs)
	}
	for _, file := range []string{logs[0], l.Box.Home.Path(record.FileName)} {
		content, err := os.ReadFile(file)
		if count := strings.Count(string(content), "replaces"); count != 25 {
			t.Errorf("%s has %d letters: %v", file, count, err)
		}
	}
}
