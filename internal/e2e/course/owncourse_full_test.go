//go:build full

package course_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"acklab/internal/e2e"
	"acklab/internal/event"
	"acklab/internal/platform/exit"
	"acklab/internal/teach/course"
)

func copyFile(t *testing.T, from, to string) {
	content, err := os.ReadFile(from)
	e2e.Must(t, err)
	e2e.Must(t, os.WriteFile(to, content, 0o600))
}

// inPacked is a new student's terminal, in their own unpacked copy of a course.
func inPacked(t *testing.T, archive string, env ...string) e2e.Lab {
	dir := t.TempDir()
	e2e.MustShell(t, dir, nil, "unzip", "-q", archive)
	l := e2e.InNewHome(t, "builtin").With(env...)
	l.Dir = filepath.Join(dir, "acklab")
	l.Box.Binary = filepath.Join(l.Dir, "scripts", "lab")
	return l
}

func doSteps(l e2e.Lab, sheetDir string, last int) {
	l.Helper()
	c, err := course.Open(sheetDir, sheetDir)
	e2e.Must(l.T, err)
	l.OK("broker start --detach")
	for _, step := range c.Stations[len(c.Stations)-1].Steps() {
		for _, command := range step.Commands {
			if step.Number <= last {
				l.Exec("", command.Args...).Is(exit.Code(command.Code))
			}
		}
	}
}

func TestFromTheStudentZIPToAGradedClassWithNoGo(t *testing.T) {
	e2e.LeaveToRelease(t)
	t.Parallel()
	teacher, labRoot := e2e.InLinuxBundle(t)
	env := []string{e2e.PathWithOnly(t, "dirname", "/usr/bin/python3"), "LAB_CACHE=" + t.TempDir()}
	teacher = teacher.With(env...)
	teacher.Dir = labRoot
	mine, handIns := filepath.Join(labRoot, "mine"), t.TempDir()
	teacher.OK("course new mine")
	text, err := os.ReadFile(filepath.Join(mine, "parcels.md"))
	e2e.Must(t, err)
	e2e.Must(t, os.WriteFile(filepath.Join(mine, "invoices.md"),
		[]byte(strings.ReplaceAll(string(text), "parcel", "invoice")), 0o600))
	for _, name := range []string{"parcel.json", "any-parcel.json", "exercises/parcels", "solutions/parcels"} {
		e2e.Must(t, os.Rename(filepath.Join(mine, name), filepath.Join(mine, strings.ReplaceAll(name, "parcel", "invoice"))))
	}
	edit(teacher, "mine/invoice.json", "parcel-1", "invoice-1")
	edit(teacher, "mine/course.toml", `"parcels"`, `"invoices"`)
	teacher.OK("course check mine")
	teacher.OK("course pack mine --out out --repository repository",
		"COURSE_PACKED path=out/acklab-linux-amd64.zip stations=2")
	archive := filepath.Join(labRoot, "out", "acklab-linux-amd64.zip")
	if listed := e2e.MustShell(t, labRoot, nil, "unzip", "-Z1", archive); strings.Contains(listed, "solutions") ||
		strings.Contains(listed, ".go\n") {
		t.Errorf("the ZIP holds:\n%s", listed)
	}
	dist, err := e2e.Bundles()
	e2e.Must(t, err)
	teacher.Exec("course pack mine --out out --from", filepath.Join(dist, "acklab-windows-amd64.zip")).Is(exit.OK,
		"COURSE_PACKED path=out/acklab-windows-amd64.zip")

	right, half, wrong := inPacked(t, archive, env...), inPacked(t, archive, env...), inPacked(t, archive, env...)
	right.OK("record start --name Right")
	doSteps(right, mine, 6)
	copyFile(t, filepath.Join(mine, "solutions/invoices/worker.py"),
		filepath.Join(right.Dir, "exercises/invoices/worker.py"))
	right.OK("check invoices")
	half.OK("record start --name Half")
	doSteps(half, mine, 2)
	wrong.OK("record start --name Wrong")
	doSteps(wrong, mine, 1)
	wrong.OK("queue consume invoices") // with no crash
	wrong.Exec("check invoices").Is(exit.Failure, "FAIL problem=doubled", "CHECKED")
	for _, student := range []e2e.Lab{right, half, wrong} {
		student.Exec("handin --out", handIns).Is(exit.OK, "HANDIN")
	}
	if listed := e2e.MustShell(t, handIns, nil, "unzip", "-Z1", "right-handin.zip"); !strings.Contains(listed,
		"exercises/invoices/worker.py") {
		t.Errorf("the hand-in holds:\n%s", listed)
	}
	graded := teacher.Exec("grade --course mine", handIns).Is(exit.OK)
	for _, want := range []string{
		"GRADE student=Right station=invoices done=5 steps=5 exercise=passed",
		"GRADE student=Half station=invoices done=2 steps=5 exercise=untried",
		"GRADE student=Wrong station=invoices done=1 steps=5 exercise=failed",
	} {
		if !slices.ContainsFunc(graded.Events, func(seen event.Event) bool { return graded.Matches(seen, want) }) {
			t.Errorf("no %s in\n%s", want, graded)
		}
	}

	rechecked := teacher.Exec("grade --recheck --course mine", handIns).Is(exit.OK)
	if verdicts := strings.Fields(strings.Join(rechecked.Values("GRADE", "exercise"), " ")); !slices.Equal(verdicts,
		[]string{"failed", "passed", "failed"}) {
		t.Errorf("Half, Right and Wrong were rechecked as %q:\n%s", verdicts, rechecked)
	}

	// As the workflow does: the judge is a fresh copy of the ZIP, and the code is the repository's.
	ci := inPacked(t, archive, env...)
	judge := filepath.Join(ci.Dir, "worksheets")
	ci.Dir = filepath.Join(labRoot, "repository")
	_, err = os.Stat(filepath.Join(ci.Dir, ".github/workflows/check.yml"))
	e2e.Must(t, err)
	copyFile(t, filepath.Join(mine, "solutions/invoices/worker.py"), filepath.Join(ci.Dir, "exercises/invoices/worker.py"))
	ci.Exec("check --all --lang go --junit report.xml --course", judge).Is(exit.OK)
}

func TestCheckAllGoesOnPastCodeThatDoesNotCompile(t *testing.T) {
	t.Parallel()
	l := withNewCourse(t)
	mine := filepath.Join(l.Dir, "mine")
	copyFile(t, filepath.Join(mine, "parcels.md"), filepath.Join(mine, "broken.md"))
	edit(l, "mine/broken.md", "command: python3 worker.py", "languages: [Python]")
	edit(l, "mine/course.toml", `"setup"`, `"broken"`)
	e2e.Must(t,
		os.CopyFS(filepath.Join(mine, "solutions/python/broken"), os.DirFS(filepath.Join(mine, "solutions/parcels"))))
	edit(l, "mine/solutions/python/broken/worker.py", "def main", "def def main")
	l.Exec("check --all --solution --course mine --junit report.xml").Is(exit.Failure,
		"FAIL trial=build problem=uncompiled", "CHECKED station=broken", "PASS", "PASS", "PASS", "PASS", "PASS",
		"CHECKED station=parcels failed=0", "RUN passed=1 failed=1")
	if report, err := os.ReadFile(filepath.Join(l.Dir, "report.xml")); err != nil ||
		!strings.Contains(string(report), `tests="6" failures="1"`) {
		t.Errorf("%s, %v", report, err)
	}
}

// Not in parallel with other tests: it links a binary, and the check takes long silence for a hang.
func TestAPackedCourseBuildsTheGoExerciseOfAStationThatItLists(t *testing.T) {
	e2e.LeaveToRelease(t)
	l := withNewCourse(t)
	edit(l, "mine/course.toml", `"setup"`, `"dead-letters"`)
	l.With("LAB_ROOT=" + e2e.Root).OK("course pack mine --out out")
	archive := filepath.Join(l.Dir, "out", "acklab-linux-amd64.zip")
	for name := range strings.Lines(e2e.MustShell(t, l.Dir, nil, "unzip", "-Z1", archive)) {
		if strings.HasPrefix(name, "acklab/solutions/") || strings.Contains(name, "_test.go") ||
			strings.Contains(name, "/testdata/") {
			t.Errorf("the ZIP holds %s", name)
		}
	}
	inPacked(t, archive, "LAB_CACHE="+t.TempDir()).Exec("check dead-letters").Explains("committed although it is invalid")
}

func TestAnExerciseOfOnesOwnCanKeepItsEffectsToItself(t *testing.T) {
	t.Parallel()
	l := withNewCourse(t).With("LAB_COURSE=mine")
	edit(l, "mine/parcels.md", "promise: once", "promise: at-least-once\neffects: cat labels.txt")
	edit(l, "mine/exercises/parcels/worker.py",
		"    print_label(parcel, {})", `    print(parcel, file=open("labels.txt", "a"), flush=True)`)
	e2e.Must(t, os.WriteFile(filepath.Join(l.Dir, "mine/exercises/parcels/labels.txt"), nil, 0o600))
	l.OK("check parcels --trial clean").Says("shell command: cat labels.txt")
	edit(l, "mine/exercises/parcels/worker.py", "labels.txt", "elsewhere.txt")
	if failed := l.Exec("check parcels --trial clean").
		Is(exit.Failure); !slices.Equal(failed.Values("FAIL", "problem"), []string{"lost"}) {
		t.Error(failed)
	}
}
