//go:build unix

// Package scripts tests the launcher on a tiny stand-in for the project.
package scripts

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"acklab/internal/teach/language"
)

const standIn = `package main

import (
	_ "embed"
	"fmt"
	"os"
)

//go:embed sheet.md
var sheet string

func main() {
	dir, _ := os.Getwd()
	fmt.Printf("%s|%s|%s|%q", sheet, os.Getenv("LAB_ROOT"), dir, os.Args[1:])
	os.Exit(17)
}
`

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// pathWithoutGo has only the other tools that the launcher uses.
func pathWithoutGo(t *testing.T) string {
	dir := t.TempDir()
	for _, tool := range []string{"chmod", "dirname", "find", "readlink"} {
		path, err := exec.LookPath(tool)
		must(t, err)
		must(t, os.Symlink(path, filepath.Join(dir, tool)))
	}
	return dir
}

func TestLauncher(t *testing.T) {
	caller, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	root := filepath.Join(caller, "my café (1)")
	write := func(name, text string) {
		path := filepath.Join(root, name)
		must(t, os.MkdirAll(filepath.Dir(path), 0o755))
		must(t, os.WriteFile(path, []byte(text), 0o755))
	}
	edit := func(name, text string) {
		write(name, text)
		earlier := time.Now().Add(-time.Hour) // Clear of any file system's resolution.
		must(t, os.Chtimes(filepath.Join(root, "bin/lab"), earlier, earlier))
	}
	launcher, err := os.ReadFile("lab")
	must(t, err)
	write("scripts/lab", string(launcher))
	write("go.mod", "module standin\ngo 1.22\n")
	write("cmd/lab/main.go", standIn)
	write("cmd/lab/sheet.md", "first")
	for _, name := range language.Names() {
		write("exercises/"+name+"/once-only/worker", "")
	}
	write("exercises/onceonly/notes", "")
	link := filepath.Join(caller, "lab")
	must(t, os.Symlink("my café (1)/scripts/lab", link))

	withGo, withoutGo := os.Getenv("PATH"), pathWithoutGo(t)
	want := func(step, path string, code int, text string) {
		t.Helper()
		cmd := exec.Command(link, "a b", "", "*")
		cmd.Dir = caller
		cmd.Env = append(cmd.Environ(), "PATH="+path)
		output, _ := cmd.CombinedOutput()
		if cmd.ProcessState.ExitCode() != code || !strings.Contains(string(output), text) {
			t.Fatalf("%s: %s, %q; want exit %d and %q", step, cmd.ProcessState, output, code, text)
		}
	}

	want("no Go", withoutGo, 1, "Install Go")
	want("first run", withGo, 17, "first|"+root+"|"+caller+`|["a b" "" "*"]`)
	want("unchanged, so no build", withoutGo, 17, "first|")
	edit("cmd/lab/sheet.md", "second")
	want("an embedded file changed", withGo, 17, "second|")
	want("built, so no build", withoutGo, 17, "second|")
	later := time.Now().Add(time.Hour)
	for _, name := range language.Names() {
		write("exercises/"+name+"/once-only/target/output", "")
		must(t, os.Chtimes(filepath.Join(root, "exercises", name, "once-only"), later, later))
	}
	want("another language's project changed, so no build", withoutGo, 17, "second|")
	must(t, os.Chtimes(filepath.Join(root, "exercises/onceonly/notes"), later, later))
	want("a Go exercise changed, so a build is tried", withoutGo, 1, "Install Go")
	must(t, os.Chtimes(filepath.Join(root, "exercises/onceonly/notes"), time.Unix(1, 0), time.Unix(1, 0)))
	write("worksheets/course.toml", "format = 1")
	must(t, os.Chtimes(filepath.Join(root, "worksheets/course.toml"), later, later))
	want("the manifest changed, so a build is tried", withoutGo, 1, "Install Go")
	edit("cmd/lab/main.go", "broken")
	want("a broken source", withGo, 1, "main.go")

	must(t, os.RemoveAll(filepath.Join(root, "cmd")))
	must(t, os.Chmod(filepath.Join(root, "bin/lab"), 0o644))
	want("a student bundle", withoutGo, 17, "second|")
	must(t, os.RemoveAll(filepath.Join(root, "bin")))
	want("a bundle with no binary", withoutGo, 1, "Unpack the lab again")
}
