//go:build unix

package language

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"acklab/internal/platform/exit"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// starter is a language's dead-letters exercise in an awkward path, with a cache of its own in another.
func starter(t *testing.T, name string) (Language, string) {
	l, ok := Find(name)
	if !ok {
		t.Fatalf("no language %s", name)
	}
	dir := filepath.Join(t.TempDir(), "Zoë's café lab (1)")
	t.Setenv("LAB_CACHE", filepath.Join(dir, "cache"))
	project := l.Project(dir, "dead-letters")
	must(t, os.MkdirAll(project, 0o755))
	original := l.Project("../../../exercises", "dead-letters")
	entries, err := os.ReadDir(original)
	must(t, err)
	for _, entry := range entries {
		from, to := filepath.Join(original, entry.Name()), filepath.Join(project, entry.Name())
		if entry.Name() == "src" {
			must(t, os.CopyFS(to, os.DirFS(from)))
		} else if !entry.IsDir() {
			content, err := os.ReadFile(from)
			must(t, errors.Join(err, os.WriteFile(to, content, 0o644)))
		}
	}
	return l, project
}

// fakeTools returns a folder of shell scripts, to stand in for broken or old installations.
func fakeTools(t *testing.T, scripts map[string]string) string {
	dir := t.TempDir()
	for name, script := range scripts {
		must(t, os.WriteFile(filepath.Join(dir, name), []byte("#!/bin/sh\n"+script+"\n"), 0o755))
	}
	return dir
}

func TestAMissingOrOldToolIsNamed(t *testing.T) {
	const java17 = `echo 'openjdk version "17.0.2"'`
	type tools = map[string]string
	for _, c := range []struct {
		language   string
		tools      tools
		need, says string
	}{
		{"java", nil, "a JDK 17", "none was found"},
		{"java", tools{"java": `echo 'java version "1.8.0_1"'`, "javac": ""}, "a JDK 17", "is Java 8"},
		{"spring", tools{"java": java17}, "a JDK 17", "no compiler"},
		{"java", tools{"java": java17, "javac": ""}, "Maven", "not on PATH"},
		{
			"java", tools{"java": java17, "javac": "", "mvn": "echo The plugin requires Maven version 3.6.3; exit 1"},
			"Maven", "is older",
		},
		{"python", nil, "Python 3", "none is on PATH"},
		{"python", tools{"python": "echo 2.7 /usr/bin/python"}, "Python 3", "is Python 2.7"},
		{"python", tools{"python3": "echo 3.9 /usr/bin/python3"}, "Python 3.10", "is Python 3.9"},
		{"python", tools{"python3": "echo Get it from the store; exit 9"}, "Python 3", "does not run"},
		{"python", tools{"python3": `[ "$1" = -c ] && echo 3.11 /usr/bin/python3`}, "Python's venv", "-m venv failed"},
		{"node", nil, "Node.js", "none is on PATH"},
		{"node", tools{"node": "echo v12.22.9"}, "Node.js", "is v12.22.9"},
		{"node", tools{"node": "echo v22.1.0"}, "npm", "not on PATH"},
	} {
		t.Run(c.need+" "+c.says, func(t *testing.T) {
			l, project := starter(t, c.language)
			t.Setenv("JAVA_HOME", "")
			t.Setenv("PATH", fakeTools(t, c.tools))
			_, err := l.Prepare(t.Context(), project, t.Logf)
			for _, phrase := range []string{"needs " + c.need, c.says, "Install"} {
				if exit.CodeOf(err) != exit.Usage || !strings.Contains(err.Error(), phrase) {
					t.Fatalf("want %q, got %v", phrase, err)
				}
			}
		})
	}
}

func TestAFailedFetchIsNotBlamedOnTheCodeOrRemembered(t *testing.T) {
	l, project := starter(t, "node")
	t.Setenv("PATH", fakeTools(t, map[string]string{"node": "echo v22.1.0", "npm": "echo no network; exit 1"}))
	for range 2 {
		_, err := l.Prepare(t.Context(), project, t.Logf)
		if _, blamed := errors.AsType[*BuildError](err); err == nil || blamed ||
			!strings.Contains(err.Error(), "no network") {
			t.Fatal(err)
		}
	}
}

func TestACacheThatWouldSplitTheClassPathIsRefused(t *testing.T) {
	l, project := starter(t, "java")
	t.Setenv("LAB_CACHE", filepath.Join(t.TempDir(), "12:30"))
	if _, err := l.Prepare(t.Context(), project, t.Logf); err == nil || !strings.Contains(err.Error(), "Set LAB_CACHE") {
		t.Fatal(err)
	}
}

func TestAnInterruptedBuildIsNeverUsed(t *testing.T) {
	b := builder{cache: t.TempDir(), say: t.Logf}
	leftByAKill := filepath.Join(b.cache, ".acklab-tmp-1")
	must(t, os.Mkdir(leftByAKill, 0o755))
	must(t, os.WriteFile(leftByAKill+".lock", nil, 0o600))
	_, err := b.cached(t.Context(), "build", func(scratch string) error {
		return errors.Join(os.WriteFile(filepath.Join(scratch, "half"), nil, 0o644), context.Canceled)
	})
	if !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
	dir, err := b.cached(t.Context(), "build", func(scratch string) error {
		return os.WriteFile(filepath.Join(scratch, "whole"), nil, 0o644)
	})
	must(t, err)
	if exists(filepath.Join(dir, "half")) || !exists(filepath.Join(dir, "whole")) || exists(leftByAKill) {
		t.Error("the cache kept part of an earlier try")
	}
}
