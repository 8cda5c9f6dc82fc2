//go:build full

package e2e

import (
	"os"
	"regexp"
	"testing"
)

func MustShell(t *testing.T, dir string, env []string, program string, args ...string) string {
	t.Helper()
	out, code := Shell(t, dir, env, program, args...)
	if code != 0 {
		t.Fatalf("%s %v ended with %d:\n%s", program, args, code, out)
	}
	return out
}

// Rewrite edits a file, which must hold the pattern.
func Rewrite(t *testing.T, path, pattern, replacement string) {
	t.Helper()
	content, err := os.ReadFile(path)
	Must(t, err)
	matcher := regexp.MustCompile(pattern)
	if !matcher.Match(content) {
		t.Fatalf("%s lacks %s", path, pattern)
	}
	Must(t, os.WriteFile(path, matcher.ReplaceAll(content, []byte(replacement)), 0o600))
}
