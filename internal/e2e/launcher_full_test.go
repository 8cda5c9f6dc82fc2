//go:build full

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// copyOfTheSources is what a checkout holds, in a path with a space and an accent.
func copyOfTheSources(t *testing.T) string {
	dir := filepath.Join(t.TempDir(), "my café lab")
	for _, folder := range []string{"cmd", "internal", "exercises", "solutions", "scripts", "worksheets"} {
		copySources(t, folder, dir)
	}
	for _, file := range []string{"go.mod", "go.sum", ".gitattributes"} {
		content, err := os.ReadFile(filepath.Join(root, file))
		must(t, err)
		must(t, os.WriteFile(filepath.Join(dir, file), content, 0o600))
	}
	return dir
}

// throughLauncher checks that the launcher builds, passes arguments and exit 17, and rebuilds after an edit.
func throughLauncher(l lab, checkout string) {
	launcher := filepath.Join(checkout, "scripts", "lab")
	env := append(l.env, "LAB_BROKER="+l.endpoint().URLWithLogin(), "LAB_HOME="+l.TempDir())
	mustShell(l.T, l.TempDir(), env, launcher, "s06", "produce", "--id", "two words")
	if out, code := shell(l.T, "/", env, launcher, "s06", "consume", "--crash"); code != 17 || !strings.Contains(out, `"two words"`) {
		l.Fatalf("exit %d:\n%s", code, out)
	}
	rewrite(l.T, filepath.Join(checkout, "solutions", "deadletters", "worker.go"), `session\.Commit\(\)`, "session.Rollback(nil)")
	if out := mustShell(l.T, checkout, env, "./scripts/lab", "s06", "consume"); !strings.Contains(out, "ROLLBACK") {
		l.Fatalf("the edit was not built:\n%s", out)
	}
}

func TestLauncherInACRLFCheckout(t *testing.T) {
	t.Parallel()
	checkout := cloneOfTheSources(t, "core.autocrlf=true")
	mustShell(t, checkout, []string{"LAB_ENGINE=builtin"}, "./scripts/lab", "run", "dead-letters", "scripts/demos/crash-and-recover.md")
	throughLauncher(onShared(t, engines[0]), checkout)
}

func cloneOfTheSources(t *testing.T, setting string) string {
	origin, clone := copyOfTheSources(t), filepath.Join(t.TempDir(), "my café lab")
	mustShell(t, origin, nil, "git", "init", "-q")
	mustShell(t, origin, nil, "git", "add", ".")
	mustShell(t, origin, nil, "git", "-c", "user.name=test", "-c", "user.email=test@example.invalid", "commit", "-qm", "sources")
	mustShell(t, origin, nil, "git", "clone", "-q", "-c", setting, "file://"+origin, clone)
	return clone
}
