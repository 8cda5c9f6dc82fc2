//go:build full

package e2e

import (
	"archive/zip"
	"bytes"
	"fmt"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"acklab/internal/platform/exit"
)

// releasedCommit is what users have. Their scripts, answers and lab homes must go on working.
const releasedCommit = "8b98722fb72aca3d9559987bbce3ae0a128c866d"

var buildReleased = sync.OnceValues(func() (string, error) {
	dir := filepath.Join(filepath.Dir(binary), "released")
	archive, err := output(root, "git", "archive", "--format=zip", releasedCommit)
	if err != nil {
		return "", fmt.Errorf("this test needs the whole git history; in a shallow clone, run `git fetch --unshallow`: %w", err)
	}
	files, err := zip.NewReader(strings.NewReader(archive), int64(len(archive)))
	if err != nil {
		return "", err
	}
	if err := os.CopyFS(dir, files); err != nil {
		return "", err
	}
	_, err = output(dir, "go", "build", "-buildvcs=false", "-o", "lab.exe", "./cmd/lab")
	return dir, err
})

// released is a path in the released commit's tree, where its binary is lab.exe.
func released(t *testing.T, path string) string {
	t.Helper()
	dir, err := buildReleased()
	must(t, err)
	return filepath.Join(dir, path)
}

func output(dir, program string, args ...string) (string, error) {
	var stderr bytes.Buffer
	command := exec.Command(program, args...)
	command.Dir, command.Stderr = dir, &stderr
	out, err := command.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w: %s", command, err, &stderr)
	}
	return string(out), nil
}

func TestReleasedTranscriptsReplay(t *testing.T) {
	t.Parallel()
	sheets, _ := filepath.Glob(released(t, "worksheets/*.md"))
	demos, _ := filepath.Glob(released(t, "scripts/demos/*.md"))
	if len(sheets) != 7 || len(demos) != 3 {
		t.Fatal(sheets, demos)
	}
	for _, path := range slices.Concat(sheets, demos) {
		t.Run(filepath.Base(path), func(t *testing.T) {
			eachEngineIn(t, inNewHome, func(l lab) { l.run("run", path).is(exit.OK, "PASS", "RUN passed=1 failed=0") })
		})
	}
}

func TestReleasedSolutionsPassAsAStudentsExercises(t *testing.T) {
	t.Parallel()
	l := student(t)
	exercises := filepath.Join(l.dir, "exercises")
	must(t, os.RemoveAll(exercises))
	must(t, os.CopyFS(exercises, os.DirFS(released(t, "solutions"))))
	for _, station := range []string{"dead-letters", "dead-letters --part replay", "ack-modes", "persistence", "redelivery-delay", "once-only"} {
		if passed := l.ok("check --seed 1 " + station); len(passed.Named("PASS")) < 2 {
			t.Error(passed)
		}
	}
}

func TestReleasedCommandsAndFlagsRemain(t *testing.T) {
	t.Parallel()
	old, now := commandLines(t, released(t, "lab.exe")), commandLines(t, binary)
	keepsAll(t, old, now, "lab s09 consume --dedupe")
}

var (
	helpCommand = regexp.MustCompile(`(?m)^  ([a-z][\w-]*) +[A-Z]`)
	helpFlag    = regexp.MustCompile(`(?m)^  (?:(-\w), |    )(--[\w-]+)`)
)

// commandLines lists a command with each of its flags, and so its subcommands, as its help shows them.
func commandLines(t *testing.T, program string, command ...string) []string {
	help, err := output("", program, slices.Concat(command, []string{"--help"})...)
	must(t, err)
	name := strings.Join(slices.Concat([]string{"lab"}, command), " ")
	lines := []string{name}
	for _, flag := range helpFlag.FindAllStringSubmatch(help, -1) {
		lines = append(lines, strings.TrimSpace(name+" "+flag[1]), name+" "+flag[2])
	}
	for _, sub := range helpCommand.FindAllStringSubmatch(help, -1) {
		if sub[1] != "lab" { // an example
			lines = append(lines, commandLines(t, program, slices.Concat(command, sub[1:])...)...)
		}
	}
	return lines
}

func TestReleasedKitNamesRemain(t *testing.T) {
	t.Parallel()
	keepsAll(t, kitNames(t, released(t, ".")), kitNames(t, root), "Order.BusinessID", "Order.Validate", "Session.Commit", "ErrDeclined")
}

// kitNames lists what a tree's kit exports, with each type's fields and methods.
func kitNames(t *testing.T, tree string) (names []string) {
	kit, err := importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) {
		file, err := output(tree, "go", "list", "-export", "-f", "{{.Export}}", path)
		must(t, err)
		return os.Open(strings.TrimSpace(file))
	}).Import("acklab/internal/kit")
	must(t, err)
	for _, name := range kit.Scope().Names() {
		if !token.IsExported(name) {
			continue
		}
		names = append(names, name)
		if declared, isType := kit.Scope().Lookup(name).(*types.TypeName); isType {
			for _, member := range membersOf(declared.Type()) {
				names = append(names, name+"."+member)
			}
		}
	}
	return names
}

func membersOf(of types.Type) (names []string) {
	for _, receiver := range []types.Type{of, types.NewPointer(of)} {
		for method := range types.NewMethodSet(receiver).Methods() {
			names = append(names, method.Obj().Name())
		}
	}
	if record, ok := of.Underlying().(*types.Struct); ok {
		for field := range record.Fields() {
			names = append(names, field.Name())
			if field.Embedded() {
				names = append(names, membersOf(field.Type())...)
			}
		}
	}
	return slices.DeleteFunc(names, func(name string) bool { return !token.IsExported(name) })
}

// keepsAll fails for each old name that is gone. The samples show that the old ones were really listed.
func keepsAll(t *testing.T, old, now []string, samples ...string) {
	t.Helper()
	for _, sample := range samples {
		if !slices.Contains(old, sample) {
			t.Errorf("%s is not among the released names: %q", sample, old)
		}
	}
	for _, name := range old {
		if !slices.Contains(now, name) {
			t.Errorf("%s was released, and is gone", name)
		}
	}
}
