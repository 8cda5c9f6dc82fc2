//go:build unix

package e2e

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"acklab/internal/crashtest"
	"acklab/internal/platform/exit"
)

func TestACommandThatIsNoWorkerGetsAPlainExplanation(t *testing.T) {
	t.Parallel()
	l := inNewHome(t, "builtin")
	l.run("check dead-letters -- no-such-program").is(exit.Usage).says("no-such-program")
	l.run("check dead-letters -- sh -c", "echo \033[2Jbad login; exit 7").finds(crashtest.Stuck).
		explains("exited at once").says("exit code was 7", `\x1b[2Jbad login`, "--engine artemis")
	l.run("check dead-letters --start-timeout 1s -- sleep 600").finds(crashtest.Stuck).explains("never connected")
	if flooded := l.run("check dead-letters --start-timeout 1s -- yes").finds(crashtest.Stuck); len(flooded.Stderr) > 10_000 {
		t.Errorf("%d bytes on stderr", len(flooded.Stderr))
	}
}

func TestCheckRefusesWhatContradictsItself(t *testing.T) {
	t.Parallel()
	l := inNewHome(t, "builtin")
	for line, says := range map[string]string{
		"check":                                    "An argument is missing",
		"check d --":                               "No command follows",
		"check d python3 worker.py":                "Put -- before",
		"check d --lang python -- true":            "contradict",
		"check --promise once":                     "needs a command",
		"check d --promise once -- true":           "takes the place of a station",
		"check d --effects true -- true":           "Add --promise",
		"check persistence -- true":                "only in Go",
		"check d --part replay --lang node":        "only in Go",
		"check d --lang java --engine builtin":     "only Artemis",
		"check ack-modes --lang python":            "no Python version",
		"check --promise once --body none -- true": "cannot be read",
		"exercise d --crash-at 1 -- true":          "inside a Go exercise",
	} {
		l.run(line).refuses(exit.Usage, says)
	}
	l.run("check --promise once --body", writeTemp(t, "body", "{}"), "--", "true").refuses(exit.Usage, "{businessId}")
	l.run("check d --trial endless-fault -- true").is(exit.Usage).says("nothing was checked")
}

func TestNoneOfAWorkerOutlivesItsCheck(t *testing.T) {
	t.Parallel()
	for name, end := range map[string]os.Signal{"a fail": nil, "Ctrl-C": syscall.SIGINT, "kill -9": syscall.SIGKILL} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			l, pids, line := inNewHome(t, "builtin"), filepath.Join(t.TempDir(), "pids"), "check dead-letters --start-timeout 5m -- sh -c"
			if end == nil {
				line = strings.Replace(line, "5m", "3s", 1)
			}
			checking := l.start(line, `(sleep 600 & echo $! >>"$0"); echo $$ >>"$0"; exec sleep 600`, pids)
			var started []string
			l.eventually("the worker's processes", func() bool {
				listed, _ := os.ReadFile(pids)
				started = strings.Fields(string(listed))
				return len(started) == 2
			})
			if end != nil {
				must(t, checking.OS().Signal(end))
			}
			checking.finish()
			for _, pid := range started {
				number, _ := strconv.Atoi(pid)
				l.eventually("the end of "+pid, func() bool { return syscall.Kill(number, 0) != nil })
			}
		})
	}
}
