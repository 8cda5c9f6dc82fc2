package course_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"acklab/internal/e2e"
	"acklab/internal/platform/exit"
)

// withNewCourse is a terminal in a folder of its own, which holds the course "mine".
func withNewCourse(t *testing.T) e2e.Lab {
	l := e2e.InNewHome(t, "builtin").With("LAB_COURSE=", "LAB_ROOT=")
	l.Dir = t.TempDir()
	l.OK("course new mine", "COURSE_CREATED path=mine")
	return l
}

func edit(l e2e.Lab, file, old, replacement string) {
	l.Helper()
	path := filepath.Join(l.Dir, file)
	text, err := os.ReadFile(path)
	e2e.Must(l.T, err)
	if !strings.Contains(string(text), old) {
		l.Fatalf("%s lacks %q", file, old)
	}
	e2e.Must(l.T, os.WriteFile(path, []byte(strings.Replace(string(text), old, replacement, 1)), 0o600))
}

func TestCourseCheckTellsAMatchFromAMismatchAndAFault(t *testing.T) {
	t.Parallel()
	l := withNewCourse(t)
	l.Exec("course new mine").Refuses(exit.Usage, "not an empty folder")
	l.OK("course check mine", "PASS file=worksheets/setup.md", "PASS file=mine/parcels.md", "RUN passed=2 failed=0")
	l.OK("run mine/parcels.md") // Its message is beside it.

	edit(l, "mine/course.toml", `"setup",`, "")
	edit(l, "mine/parcels.md", "attempt=2", "attempt=3")
	l.Exec("course check mine").Is(exit.Failure, "FAIL file=mine/parcels.md", "RUN passed=0 failed=1")

	edit(l, "mine/course.toml", `"parcels",`, `"parcels", "gone",`)
	edit(l, "mine/parcels.md", "promise: once", "promise: twice")
	edit(l, "mine/parcels.md", "Step 3 settles", "Step 9 settles")
	edit(l, "mine/parcels.md", "- [x] The business", "- [ ] The business")
	e2e.Must(t, os.RemoveAll(filepath.Join(l.Dir, "mine", "exercises")))
	l.Exec("course check mine").Is(exit.Usage).Says("mine/course.toml:7: gone.md", `mine/parcels.md:2: "twice"`,
		"mine/parcels.md:17: There is no step 9", "no right answer", "mine/parcels.md:2: The exercise has no starter")
}

func TestACourseWithNothingToCheckDoesNotPass(t *testing.T) {
	t.Parallel()
	l := withNewCourse(t)
	edit(l, "mine/course.toml", `"setup",`, "")
	e2e.Must(t, os.WriteFile(filepath.Join(l.Dir, "mine", "parcels.md"),
		[]byte("# Talk\n- **Goal:** None.\n- **Duration:** 1 minute\n"), 0o600))
	l.Exec("course check mine").Refuses(exit.Usage, "nothing was checked")
	l.Exec("check --all --course mine").Is(exit.Usage, "RUN passed=0 failed=0 skipped=0")
}

func TestTheCourseComesFromTheFlagTheVariableTheLabRootOrTheRecord(t *testing.T) {
	t.Parallel()
	l := withNewCourse(t)
	l.Exec("station parcels").Refuses(exit.Usage, "not a station")
	l.OK("station parcels --course mine")
	l.With("LAB_COURSE=mine").OK("hint parcels")
	l.With("LAB_COURSE=gone").OK("station parcels --course mine")

	l.OK("record start --name A --course mine")
	l.OK("station parcels")
	inCheckout := l
	inCheckout.Dir = e2e.Root
	inCheckout.OK("station parcels")

	e2e.Must(t, os.Rename(filepath.Join(l.Dir, "mine"), filepath.Join(l.Dir, "moved")))
	l.Exec("stations").Is(exit.Usage).Says("which is gone")
	e2e.Must(t, os.Rename(filepath.Join(l.Dir, "moved"), filepath.Join(l.Dir, "worksheets")))
	l.OK("station parcels")
}

func TestAReplayNamesTheProgramsThatAWorksheetStarts(t *testing.T) {
	t.Parallel()
	l := withNewCourse(t)
	edit(l, "mine/parcels.md", "python3 worker.py", "no-such-program --fast")
	edit(l, "mine/parcels.md", "console norun", "console")
	l.Exec("course check mine").Is(exit.Failure).Says("can start a program: lab check parcels",
		"The station parcels runs: no-such-program --fast")
}

func TestAnExerciseThatCannotRunHereIsASkipAndNoPass(t *testing.T) {
	t.Parallel()
	l := withNewCourse(t).With("PATH=" + t.TempDir())
	l.Exec("check --all --course mine --junit report.xml").
		Is(exit.Usage, "SKIP station=parcels", "RUN passed=0 failed=0 skipped=1")
	if report, err := os.ReadFile(filepath.Join(l.Dir, "report.xml")); err != nil ||
		!strings.Contains(string(report), `<skipped message="This exercise needs Python`) {
		t.Errorf("%s, %v", report, err)
	}
}

func TestAStudentIsNotJudgedByTheCoursesOwnCode(t *testing.T) {
	t.Parallel()
	l := withNewCourse(t)
	e2e.Must(t, os.Mkdir(filepath.Join(l.Dir, "exercises"), 0o700))
	l.Exec("check parcels --course mine").Refuses(exit.Usage, "There is no folder")
}

func TestPackRefusesWhatWouldGiveAnAnswerAway(t *testing.T) {
	t.Parallel()
	l := withNewCourse(t).With("LAB_ROOT=" + e2e.Root)
	edit(l, "mine/parcels.md", "--file parcel.json", "--file solutions/parcels/worker.py")
	l.Exec("course pack mine --out out").Refuses(exit.Usage, "among the solutions")
	edit(l, "mine/parcels.md", "--file solutions/parcels/worker.py", "--file parcel.json")
	if err := os.Symlink("../../solutions/parcels/worker.py",
		filepath.Join(l.Dir, "mine", "exercises", "parcels", "peek.py")); err != nil {
		t.Skip("no links here:", err)
	}
	l.Exec("course pack mine --out out").Refuses(exit.Usage, "peek.py is a link")
}
