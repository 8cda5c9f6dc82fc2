//go:build full

package promises_test

import (
	"archive/zip"
	"bytes"
	"fmt"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"acklab/internal/e2e"
)

// release is a commit that users have. Their scripts, answers and lab homes must go on working.
type release struct {
	commit string
	build  func() (dir string, err error)
}

func releaseAt(commit string) release {
	return release{commit, sync.OnceValues(func() (string, error) { return buildRelease(commit) })}
}

var (
	firstRelease  = releaseAt("8b98722fb72aca3d9559987bbce3ae0a128c866d")
	secondRelease = releaseAt("af4954c6ac007317e21ea998af4713ba3fdbe345")
)

func eachRelease(t *testing.T, test func(*testing.T, release)) {
	t.Parallel()
	for _, r := range []release{firstRelease, secondRelease} {
		t.Run(r.commit[:7], func(t *testing.T) { test(t, r) })
	}
}

func buildRelease(commit string) (string, error) {
	dir := filepath.Join(filepath.Dir(e2e.Binary), commit)
	archive, err := output(e2e.Root, "git", "archive", "--format=zip", commit)
	if err != nil {
		return "", fmt.Errorf("this test needs the whole git history; run `git fetch --unshallow`: %w", err)
	}
	files, err := zip.NewReader(strings.NewReader(archive), int64(len(archive)))
	if err != nil {
		return "", err
	}
	if err := os.CopyFS(dir, files); err != nil {
		return "", err
	}
	// With -trimpath, Go's cache serves the build although its folder is new on every run.
	_, err = output(dir, "go", "build", "-trimpath", "-buildvcs=false", "-o", "lab.exe", "./cmd/lab")
	return dir, err
}

// path is in the release's tree, where its binary is lab.exe.
func (r release) path(t *testing.T, name string) string {
	t.Helper()
	dir, err := r.build()
	e2e.Must(t, err)
	return filepath.Join(dir, name)
}

// files lists the release's own that match a pattern.
func (r release) files(t *testing.T, pattern string) []string {
	found, err := fs.Glob(os.DirFS(r.path(t, ".")), pattern)
	e2e.Must(t, err)
	return found
}

// isStillShipped reports whether a file or folder is today as it was released, so that today's tests of it cover both.
func (r release) isStillShipped(name string) bool {
	_, err := output(e2e.Root, "git", "diff", "--quiet", r.commit, "--", name)
	return err == nil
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

// withSolutionsOf is a student whose exercises are the release's worked answers.
func withSolutionsOf(t *testing.T, r release) e2e.Lab {
	l := e2e.Student(t)
	exercises := filepath.Join(l.Dir, "exercises")
	e2e.Must(t, os.RemoveAll(exercises))
	e2e.Must(t, os.CopyFS(exercises, os.DirFS(r.path(t, "solutions"))))
	return l
}

func TestReleasedGoSolutionsPassAsAStudentsExercises(t *testing.T) {
	eachRelease(t, func(t *testing.T, r release) {
		t.Parallel()
		l := withSolutionsOf(t, r)
		stations := []string{
			"dead-letters", "dead-letters --part replay", "ack-modes", "persistence", "redelivery-delay", "once-only",
		}
		if r.commit != firstRelease.commit {
			stations = append(stations, "outbox", "ordering")
		}
		for _, station := range stations {
			if passed := l.OK("check --seed 1 " + station); len(passed.Named("PASS")) < 2 {
				t.Error(passed)
			}
		}
	})
}

func TestReleasedSolutionsInOtherLanguagesPass(t *testing.T) {
	t.Parallel()
	r := secondRelease
	projects := slices.Concat(r.files(t, "solutions/*/*/pom.xml"), r.files(t, "solutions/*/*/worker.*"))
	if len(projects) != 10 {
		t.Fatal(projects)
	}
	cache := "LAB_CACHE=" + t.TempDir() // One for all, so that a language's packages are fetched once.
	for _, entry := range projects {
		project := path.Dir(entry)
		if r.isStillShipped(project) {
			continue
		}
		t.Run(project, func(t *testing.T) {
			t.Parallel()
			language, station := path.Base(path.Dir(project)), path.Base(project)
			if passed := withSolutionsOf(t, r).With(cache).
				OK("check " + station + " --seed 1 --lang " + language); len(passed.Named("PASS")) < 2 {
				t.Error(passed)
			}
		})
	}
}

func TestAReleasedCourseIsCheckedAndPacked(t *testing.T) {
	l := e2e.InEmptyFolder(t).With("LAB_ROOT=" + e2e.Root)
	l.Box.Binary = secondRelease.path(t, "lab.exe")
	l.OK("course new mine")
	l.Box.Binary = e2e.Binary
	l.OK("course check mine", "PASS", "PASS", "RUN passed=2")
	if seen := l.OK("check --all --solution --seed 1 --course mine"); seen.Values("RUN", "passed")[0] != "1" {
		t.Error(seen)
	}
	l.OK("course pack mine --out out", "COURSE_PACKED stations=2")
}

func TestReleasedCommandsAndFlagsRemain(t *testing.T) {
	now := commandLines(t, e2e.Binary)
	eachRelease(t, func(t *testing.T, r release) {
		keepsAll(t, commandLines(t, r.path(t, "lab.exe")), now, "lab s09 consume --dedupe")
	})
}

var (
	helpCommand = regexp.MustCompile(`(?m)^  ([a-z][\w-]*) +[A-Z]`)
	helpFlag    = regexp.MustCompile(`(?m)^  (?:(-\w), |    )(--[\w-]+)`)
)

// commandLines lists a command with each of its flags, and so its subcommands, as its help shows them.
func commandLines(t *testing.T, program string, command ...string) []string {
	help, err := output("", program, slices.Concat(command, []string{"--help"})...)
	e2e.Must(t, err)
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
	eachRelease(t, func(t *testing.T, r release) {
		keepsAll(t, kitNames(t, r.path(t, ".")), kitNames(t, e2e.Root),
			"Order.BusinessID", "Order.Validate", "Session.Commit", "ErrDeclined")
	})
}

// kitNames lists what a tree's kit exports, with each type's fields and methods.
func kitNames(t *testing.T, tree string) (names []string) {
	kit, err := importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) {
		file, err := output(tree, "go", "list", "-trimpath", "-export", "-f", "{{.Export}}", path)
		e2e.Must(t, err)
		return os.Open(strings.TrimSpace(file))
	}).Import("acklab/internal/kit")
	e2e.Must(t, err)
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
