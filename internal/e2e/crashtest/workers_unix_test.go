//go:build unix

package crashtest_test

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"acklab/internal/crashtest"
	"acklab/internal/e2e"
	"acklab/internal/platform/exit"
)

func TestACommandThatIsNoWorkerGetsAPlainExplanation(t *testing.T) {
	t.Parallel()
	l := e2e.InNewHome(t, "builtin")
	l.Exec("check dead-letters -- no-such-program").Is(exit.Usage).Says("no-such-program")
	l.Exec("check dead-letters -- sh -c", "echo \033[2Jbad login; exit 7").Finds(crashtest.Stuck).
		Explains("exited at once").Says("exit code was 7", `\x1b[2Jbad login`, "--engine artemis")
	l.Exec("check dead-letters --start-timeout 1s -- sleep 600").Finds(crashtest.Stuck).Explains("never connected")
	if flooded := l.Exec("check dead-letters --start-timeout 1s -- yes").
		Finds(crashtest.Stuck); len(flooded.Stderr) > 10_000 {
		t.Errorf("%d bytes on stderr", len(flooded.Stderr))
	}
}

func TestCheckRefusesWhatContradictsItself(t *testing.T) {
	t.Parallel()
	l := e2e.InNewHome(t, "builtin")
	for line, says := range map[string]string{
		"check":                                    "An argument is missing",
		"check d --":                               "No command follows",
		"check d python3 worker.py":                "Put -- before",
		"check d --lang python -- true":            "contradict",
		"check --promise once":                     "needs a command",
		"check d --promise once -- true":           "takes the place of a station",
		"check d --effects true -- true":           "Add --promise",
		"check redelivery-delay -- true":           "no program",
		"check d --part replay --lang node":        "only in Go",
		"check d --lang java --engine builtin":     "only Artemis",
		"check ack-modes --lang python":            "no Python version",
		"check --promise once --body none -- true": "cannot be read",
		"exercise d --crash-at 1 -- true":          "inside a Go exercise",
	} {
		l.Exec(line).Refuses(exit.Usage, says)
	}
	l.Exec("check --promise once --body", e2e.WriteTemp(t, "body", "{}"), "--", "true").Refuses(exit.Usage, "{businessId}")
	l.Exec("check d --trial endless-fault -- true").Is(exit.Usage).Says("nothing was checked")
}

func TestNoneOfAWorkerOutlivesItsCheck(t *testing.T) {
	t.Parallel()
	for name, end := range map[string]os.Signal{"a fail": nil, "Ctrl-C": syscall.SIGINT, "kill -9": syscall.SIGKILL} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			l, pids, line := e2e.InNewHome(t, "builtin"), filepath.Join(t.TempDir(), "pids"),
				"check dead-letters --start-timeout 5m -- sh -c"
			if end == nil {
				line = strings.Replace(line, "5m", "3s", 1)
			}
			checking := l.Start(line, `(sleep 600 & echo $! >>"$0"); echo $$ >>"$0"; exec sleep 600`, pids)
			var started []string
			l.Eventually("the worker's processes", func() bool {
				listed, _ := os.ReadFile(pids)
				started = strings.Fields(string(listed))
				return len(started) == 2
			})
			if end != nil {
				e2e.Must(t, checking.OS().Signal(end))
			}
			checking.Finish()
			for _, pid := range started {
				number, _ := strconv.Atoi(pid)
				l.Eventually("the end of "+pid, func() bool { return syscall.Kill(number, 0) != nil })
			}
		})
	}
}
