package course_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"acklab/internal/e2e"
	"acklab/internal/platform/exit"
)

const usualMarks = "[marks]\nsteps = 20\nquiz = 10\nreflect = 10\nexercise = 60\n"

func courseOf(t *testing.T, settings string) (dir string) {
	dir = t.TempDir()
	e2e.Must(t, os.WriteFile(filepath.Join(dir, "course.toml"), []byte("format = 1\ntitle = \"T\"\n"+settings), 0o600))
	return dir
}

func readIn(l e2e.Lab, name string) string {
	content, err := os.ReadFile(filepath.Join(l.Dir, name))
	e2e.Must(l.T, err)
	return string(content)
}

func holdsAll(t *testing.T, text string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			t.Errorf("no %q in\n%s", phrase, text)
		}
	}
}

func TestACoursesSettingsAreChecked(t *testing.T) {
	l := e2e.InEmptyFolder(t)
	const one = "stations = [\"outbox\", \"xa\"]\n"
	for settings, want := range map[string]string{
		one + `language = "python"`:                       `course.toml:4: The exercise of outbox is not offered in python`,
		one + `language = "cobol"`:                        "is not one of the lab's languages",
		one + `engine = "builtin"`:                        "xa does not run on builtin",
		one + "language = \"java\"\nengine = \"builtin\"": "speak JMS",
		one + `no-exercise = ["outbx"]`:                   "is not among the stations",
		one + "[marks]\nsteps = 0":                        "course.toml:4: These weights give no mark",
		one + "[marks]\nsteps = nan":                      "These weights give no mark",
		one + "[marks]\nsteps = \"20%\"":                  "course.toml:5:",
		one + "[marks]\nsteps = 1\nengine = \"artemis\"":  "Every other key belongs above",
	} {
		l.Exec("course check", courseOf(t, settings)).Is(exit.Usage).Says(want)
	}
}

func TestACoursesLanguageAndEngineShapeItsPages(t *testing.T) {
	dir := courseOf(t, "stations = [\"ack-modes\", \"outbox\", \"xa\"]\nlanguage = \"Java\"\nengine = \"artemis\"\n"+
		"no-exercise = [\"outbox\"]\n")
	l := e2e.InEmptyFolder(t).With("LAB_COURSE=" + dir)
	page := func(line string) string { return strings.Join(l.OK(line).Lines, "\n") }
	holdsAll(t, page("station ack-modes --step 9"), "9. Mend the loop", "Worker.java", "--lang java")
	for line, unwanted := range map[string]string{
		"station ack-modes --step 9": "10. Run it", "station ack-modes": "batch.go",
		"station ack-modes --step 10": "--engine",
		"station xa --expected":       "station once-only",
		"station xa":                  "--engine builtin", "station outbox": "Write the relay",
	} {
		if strings.Contains(page(line), unwanted) {
			t.Errorf("`lab %s` shows %q", line, unwanted)
		}
	}
	l.Exec("station xa --step 99").Refuses(exit.Usage, "has no step 99")
	l.Exec("check outbox").Refuses(exit.Usage, "has no exercise")
	l.OK("guide --export site")
	if html := readIn(l, "site/xa.html"); strings.Contains(html, `href="once-only.html"`) {
		t.Error("the page links to a station that the course lacks")
	}
	if html := readIn(l, "site/ack-modes.html"); strings.Contains(html, "batch.go") || !strings.Contains(html, "Worker") {
		t.Error("the page is not in Java")
	}
}

func TestAMarkedCourseErasesNoStepThatNoRecordHolds(t *testing.T) {
	t.Parallel()
	dir := courseOf(t, "stations = [\"dead-letters\"]\n"+usualMarks)
	l := inOwnHome(t, "builtin").With("LAB_COURSE=" + dir)
	l.OK("station dead-letters").Says("This course is marked")
	l.Does("dead-letters", 1).OK("s05 produce --namespace play")
	for _, line := range []string{
		"clear --force --namespace pilot-ack", "station dead-letters --reset", "broker reset --yes",
	} {
		l.Exec(line).Refuses(exit.Usage, "no record holds your steps of dead-letters")
	}
	l.OK("clear --force --namespace play")
	l.OK("record start --name A")
	l.OK("station dead-letters --reset")
	hasSteps(l, "dead-letters", "done")
	e2e.InNewHome(t, "builtin").Exec("course check", dir).Is(exit.OK)
}

func TestProgressSpeaksPlainlyOfTheStationInHand(t *testing.T) {
	t.Parallel()
	l := inOwnHome(t, "builtin")
	l.OK("s05 produce --namespace setup")
	seen := l.Does("dead-letters", 7, 7, 8).OK("progress").
		Says("The orders were sent twice: clear pilot-retry, and go on from step 7", "Next, in step 8 of dead-letters")
	why := strings.Join(seen.Values("PROGRESS", "why"), "")
	if strings.Contains(seen.Stderr, "setup") || why == "" || strings.ContainsAny(why, "{=") {
		t.Error(seen)
	}
}

func TestADrillOnAnOwnSeedIsTheIncidentsExercise(t *testing.T) {
	t.Parallel()
	l := inOwnHome(t, "builtin")
	l.OK("record start --name A")
	exercise := func() string { return l.OK("progress incident").Values("STATION", "exercise")[0] }
	l.OK("drill start --seed 5 --namespace shown")
	l.Exec("drill verify --namespace shown").Is(exit.Failure, "MISTAKE problem=untouched count=300", "DRILL")
	l.OK("s09 ledger --group-by batch --namespace shown", "GROUP key=b57 count=72", "SUMMARY effects=72")
	if got := exercise(); got != "untried" {
		t.Errorf("the worksheet's own drill counts, as %s", got)
	}
	l.OK("drill start --seed 6 --namespace mine")
	l.Exec("drill verify --namespace mine").Is(exit.Failure)
	if got := exercise(); got != "failed" {
		t.Error(got)
	}
	l.Exec("check incident").Refuses(exit.Usage, "lab drill verify")
}

func TestMarksGoIntoTheGradebookAndTheFeedback(t *testing.T) {
	const markup = "<script>alert(1)</script>"
	inCourse := "LAB_COURSE=" + courseOf(t,
		"stations = [\"redelivery-delay\", \"recap\"]\nlanguage = \"java\"\n"+usualMarks)
	teacher := e2e.InEmptyFolder(t).With(inCourse)
	ann, bo := inOwnHome(t, "builtin").With(inCourse), inOwnHome(t, "builtin").With(inCourse, "LAB_ROOT="+e2e.Root)
	ann.Exec("record reflect redelivery-delay").Refuses(exit.Usage, "record start")
	ann.Exec("record start --id a1 --name", "../Ann "+markup).Is(exit.OK)
	ann.Types("record reflect redelivery-delay", "draft\n\n\nthird")
	holdsAll(t, ann.Types("record reflect redelivery-delay", markup+"\nline two\n\n"), "holds 2 of the 3")
	bo.OK("record start --name Bo --id b2")
	bo.Does("redelivery-delay", 1).Types("quiz redelivery-delay", "b\n")
	bo.Exec("check redelivery-delay --seed 7").Is(exit.Failure)
	for _, student := range []e2e.Lab{ann, bo} {
		student.Exec("handin --out", teacher.Dir).Is(exit.OK)
	}
	bo.OK("record start --name Cy --id c3")
	bo.Exec("handin --out", teacher.Dir).Is(exit.OK)

	const export = "Student,SIS Login ID,Lab (7),Other (8)\r\nPoints Possible,,10,3\r\n" +
		"Ann,a1,,1\r\nBo,b2,9,\r\nDi,d4,2,\r\n"
	const command = "grade . --gradebook export.csv --into Lab --csv upload.csv --feedback pages --html class.html"
	writesFile(teacher, "export.csv", export)
	for range 2 {
		seen := teacher.OK(command).Says("own word", "Bo (b2): The record began at the same instant as that of Cy (c3)",
			"Cy (c3) has no row in the gradebook")
		// Ann has 2/3 of 10 for her reflections; Bo 1/6 of 20 for his steps.
		if marks := gradesOf(seen, "redelivery-delay", "mark"); !slices.Equal(marks, []string{"7", "3", "3"}) ||
			len(seen.Named("UNREADABLE")) > 0 {
			t.Fatal(seen)
		}
	}
	want := strings.NewReplacer("a1,,", "a1,0.7,", "b2,9", "b2,0.3").Replace(export)
	if got := readIn(teacher, "upload.csv"); got != want {
		t.Errorf("%q", got)
	}
	annsPage, bosPage := readIn(teacher, "pages/ann-script-alert-1-script-a1-feedback.html"),
		readIn(teacher, "pages/bo-b2-feedback.html")
	holdsAll(t, annsPage, "&lt;script&gt;alert(1)&lt;/script&gt;\nline two", "your own word")
	holdsAll(t, bosPage, "attempts are all spent", "lab check redelivery-delay --seed 7 --trial clean", "Step 2:", "✗")
	holdsAll(t, readIn(teacher, "class.html"), "line two", "third")
	if strings.Contains(annsPage+readIn(teacher, "class.html"), markup) || strings.Contains(bosPage, "Cy") {
		t.Error("a student's text is markup, or a page names another student")
	}
	edit(teacher, "upload.csv", "b2,0.3", "b2,5")
	teacher.Exec(command).Is(exit.Usage).Says("upload.csv is there already")
	for range 2 {
		teacher.OK("grade . --csv marks.csv")
	}
	holdsAll(t, readIn(teacher, "marks.csv"), "student,mark,id,", "Bo,3,b2,", ",own-word,")
	teacher.Exec(command+" --course=").Refuses(exit.Usage, "gives no marks")
}
