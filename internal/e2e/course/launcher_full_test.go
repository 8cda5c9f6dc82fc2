//go:build full

package course_test

import (
	"path/filepath"
	"strings"
	"testing"

	"acklab/internal/e2e"
)

// throughLauncher checks that the launcher builds, passes arguments and exit 17, and rebuilds after an edit.
func throughLauncher(l e2e.Lab, checkout string) {
	launcher := filepath.Join(checkout, "scripts", "lab")
	env := append(l.Env, "LAB_BROKER="+l.Endpoint().URLWithLogin(), "LAB_HOME="+l.TempDir())
	e2e.MustShell(l.T, l.TempDir(), env, launcher, "s06", "produce", "--id", "two words")
	if out, code := e2e.Shell(l.T, "/", env, launcher, "s06", "consume", "--crash"); code != 17 ||
		!strings.Contains(out, `"two words"`) {
		l.Fatalf("exit %d:\n%s", code, out)
	}
	e2e.Rewrite(l.T, filepath.Join(checkout, "solutions", "deadletters", "worker.go"), `session\.Commit\(\)`,
		"session.Rollback(nil)")
	if out := e2e.MustShell(l.T, checkout, env, "./scripts/lab", "s06", "consume"); !strings.Contains(out, "ROLLBACK") {
		l.Fatalf("the edit was not built:\n%s", out)
	}
}

func TestLauncherInACRLFCheckout(t *testing.T) {
	e2e.LeaveToRelease(t)
	t.Parallel()
	checkout := e2e.CloneOfTheSources(t, "core.autocrlf=true")
	e2e.MustShell(t, checkout, []string{"LAB_ENGINE=builtin"}, "./scripts/lab", "run", "dead-letters",
		"scripts/demos/crash-and-recover.md")
	throughLauncher(e2e.OnShared(t, e2e.Engines[0]), checkout)
}
