//go:build full

package e2e

import (
	"os"
	"path/filepath"
	"testing"
)

// copyOfTheSources is what a checkout holds, in a path with a space and an accent.
func copyOfTheSources(t *testing.T) string {
	dir := filepath.Join(t.TempDir(), "my café lab")
	for _, folder := range []string{"cmd", "internal", "exercises", "solutions", "scripts", "worksheets"} {
		CopySources(t, folder, dir)
	}
	for _, file := range []string{"go.mod", "go.sum", ".gitattributes"} {
		content, err := os.ReadFile(filepath.Join(Root, file))
		Must(t, err)
		Must(t, os.WriteFile(filepath.Join(dir, file), content, 0o600))
	}
	return dir
}

func CloneOfTheSources(t *testing.T, setting string) string {
	origin, clone := copyOfTheSources(t), filepath.Join(t.TempDir(), "my café lab")
	MustShell(t, origin, nil, "git", "init", "-q")
	MustShell(t, origin, nil, "git", "add", ".")
	MustShell(t, origin, nil, "git", "-c", "user.name=test", "-c", "user.email=test@example.invalid",
		"commit", "-qm", "sources")
	MustShell(t, origin, nil, "git", "clone", "-q", "-c", setting, "file://"+origin, clone)
	return clone
}
