package e2e

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"acklab/internal/crashtest"
	"acklab/internal/platform/exit"
)

// Student is a terminal in a folder of its own, which holds a copy of the starters and nothing else of the lab.
func Student(t *testing.T) Lab {
	l := InNewHome(t, "builtin").With("LAB_ROOT="+Root, "LAB_CACHE="+t.TempDir())
	l.Dir = t.TempDir()
	CopySources(t, "exercises", l.Dir)
	return l
}

// CopySources copies one of the project's folders, without what npm and Maven have left in it.
func CopySources(t *testing.T, folder, into string) {
	Must(t, fs.WalkDir(os.DirFS(Root), folder, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.Name() == "node_modules" || entry.Name() == "target":
			return fs.SkipDir
		case entry.IsDir():
			return os.MkdirAll(filepath.Join(into, path), 0o700)
		}
		info, err := entry.Info()
		Must(t, err)
		content, err := os.ReadFile(filepath.Join(Root, path))
		Must(t, err)
		return os.WriteFile(filepath.Join(into, path), content, info.Mode().Perm())
	}))
}

func (l Lab) Saves(file, source string) Lab {
	Must(l.T, os.WriteFile(filepath.Join(l.Dir, "exercises", file), []byte(source), 0o600))
	return l
}

func Starter(t *testing.T, file string) string {
	source, err := os.ReadFile(filepath.Join(Root, "exercises", file))
	Must(t, err)
	return string(source)
}

// Explains checks a failed check's words, wherever its lines were wrapped.
func (o Outcome) Explains(phrase string) Outcome {
	o.Lab.Helper()
	o.Stderr = strings.Join(strings.Fields(o.Stderr), " ")
	return o.Is(exit.Failure).Says(phrase)
}

// Finds checks the problem of a check's first failure.
func (o Outcome) Finds(problem crashtest.Problem) Outcome {
	o.Lab.Helper()
	if problems := o.Is(exit.Failure).Values("FAIL", "problem"); len(problems) == 0 || problems[0] != string(problem) {
		o.Lab.Fatalf("want problem=%s:\n%s", problem, o)
	}
	return o
}

// StarterComplaints are what the check says of each starter. A station's own test file may add to them in init.
var StarterComplaints = map[string]string{
	"deadletters/worker.go":     "committed although it is invalid",
	"deadletters/replay.go":     "was sent back still invalid",
	"ackmodes/batch.go":         "was acknowledged although its work failed",
	"persistence/options.go":    "The quote never expires",
	"redeliverydelay/policy.go": "3 attempts are all spent",
	"onceonly/worker.go":        "order-2 was charged 2 times: it was sent twice",
	"outbox/relay.go":           "its row was marked before it was sent",
}
