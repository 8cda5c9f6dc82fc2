//go:build full

package e2e

import (
	"os"
	"regexp"
	"testing"
)

func mustShell(t *testing.T, dir string, env []string, program string, args ...string) string {
	t.Helper()
	out, code := shell(t, dir, env, program, args...)
	if code != 0 {
		t.Fatalf("%s %v ended with %d:\n%s", program, args, code, out)
	}
	return out
}

// rewrite edits a file, which must hold the pattern.
func rewrite(t *testing.T, path, pattern, replacement string) {
	t.Helper()
	content, err := os.ReadFile(path)
	must(t, err)
	matcher := regexp.MustCompile(pattern)
	if !matcher.Match(content) {
		t.Fatalf("%s lacks %s", path, pattern)
	}
	must(t, os.WriteFile(path, matcher.ReplaceAll(content, []byte(replacement)), 0o600))
}
