//go:build full

package course_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"acklab/internal/e2e"
	"acklab/internal/platform/exit"
	"acklab/internal/teach/course"
	"acklab/internal/teach/worksheet"
)

// javaClass is a marked Java course, packed from the student ZIP on a machine with no Go.
type javaClass struct {
	teacher e2e.Lab
	course  *course.Course
	archive string
	env     []string
}

func packJavaCourse(t *testing.T, stations ...string) javaClass {
	// Maven's launcher is a shell script.
	env := []string{e2e.PathWithOnly(t, "java", "javac", "mvn", "dirname", "basename", "uname", "ls", "expr", "tr", "cat"),
		"LAB_ROOT=", "LAB_COURSE=", "LAB_ENGINE="}
	teacher := e2e.InNewHome(t, "artemis").With(env...)
	teacher.Dir = e2e.Unpacked(t, "linux")
	teacher.Box.Binary = filepath.Join(teacher.Dir, "scripts", "lab")
	teacher.OK("course new mine --lang java")
	edit(teacher, "mine/course.toml", `"setup",`, `"`+strings.Join(stations, `", "`)+`",`)
	writesFile(teacher, "mine/course.toml", readIn(teacher, "mine/course.toml")+usualMarks)
	teacher.OK("course pack mine --out out")
	c, err := course.Open(filepath.Join(teacher.Dir, "mine"), "mine")
	e2e.Must(t, err)
	class := javaClass{teacher, c, filepath.Join(teacher.Dir, "out", "acklab-linux-amd64.zip"), env}
	listed := e2e.MustShell(t, teacher.Dir, nil, "unzip", "-Z1", class.archive)
	for _, unwanted := range []string{"solutions", ".go\n", "python", "spring", "Global.java"} {
		if strings.Contains(listed, unwanted) {
			t.Errorf("the ZIP holds %q:\n%s", unwanted, listed)
		}
	}
	return class
}

func (c javaClass) enrol(t *testing.T, name string) e2e.Lab {
	l := inPacked(t, c.archive, c.env...)
	l.OK("record start --name " + name + " --id " + strings.ToLower(name) + "1")
	return l
}

// answersQuiz picks the right option first, in so many questions.
func answersQuiz(l e2e.Lab, sheet *worksheet.Sheet, questions int) {
	var letters string
	for _, question := range sheet.Questions()[:questions] {
		right := slices.IndexFunc(question.Options, func(o worksheet.Option) bool { return o.Correct })
		letters += worksheet.OptionLetters[right:right+1] + "\n"
	}
	l.Types("quiz "+sheet.Name, letters)
}

// finishes does all of a station on a terminal, and takes the worked answer for its exercise.
func (c javaClass) finishes(l e2e.Lab, sheet *worksheet.Sheet) {
	typesAll(l, sheet)
	if len(sheet.Questions()) > 0 {
		answersQuiz(l, sheet, len(sheet.Questions()))
		l.Types("predict "+sheet.Name, strings.Repeat("a\n", len(sheet.Predictions())))
		l.Types("record reflect "+sheet.Name, strings.Repeat("I saw it come back.\n\n", len(sheet.Reflections())))
	}
	if sheet.IsDrill() {
		own := l.With("LAB_NAMESPACE=incident-mine")
		own.OK("drill start --seed 6")
		drilling{Lab: own, dlq: "lab.incident-mine.s09.dlq"}.solve()
		own.OK("drill verify")
	}
	for _, project := range course.Projects(sheet) {
		answers, own := filepath.Join(e2e.Root, "solutions"), filepath.Join(l.Dir, "exercises", project)
		if sheet.IsOwn() {
			answers = filepath.Join(c.course.Dir, "solutions")
		}
		e2e.Must(l.T, os.RemoveAll(own))
		e2e.Must(l.T, os.CopyFS(own, os.DirFS(filepath.Join(answers, project))))
		l.OK("check " + sheet.Name)
	}
}

// grade has one student finish every station, another begin parcels, and a third hand in the first one's home.
func (c javaClass) grade(t *testing.T, flags string) e2e.Outcome {
	right, half := c.enrol(t, "Ann"), c.enrol(t, "Bo")
	if help := right.OK("--help"); strings.Contains(strings.Join(help.Lines, "\n"), "Teach:") {
		t.Error(help)
	}
	holdsAll(t, readIn(right, "RUN.md"), "# Parcels", "Extract the ZIP first")
	for _, sheet := range c.course.Stations {
		c.finishes(right, sheet)
		if sheet.Name == "recap" {
			right.OK("broker start --detach --port 0", "BROKER_READY engine=artemis")
		}
	}
	right.OK("broker stop")
	half.OK("broker start --detach --port 0 --engine builtin")
	parcels, _ := c.course.Find("parcels")
	for _, step := range parcels.Steps()[:2] {
		for _, command := range step.Commands {
			half.Exec("", command.Args...).Is(exit.Code(command.Code))
		}
	}
	answersQuiz(half, parcels, 1)
	handIns := filepath.Join(c.teacher.Dir, "in") + "/"
	for _, student := range []e2e.Lab{right, half} {
		student.Exec("handin --out", handIns).Is(exit.OK)
	}
	listed := e2e.MustShell(t, handIns, nil, "unzip", "-Z1", "bo-bo1-handin.zip")
	if strings.Contains(listed, "exercises/") {
		t.Errorf("a hand-in with no change holds:\n%s", listed)
	}
	right.OK("record start --name Cy --id cy1")
	right.Exec("handin --out", handIns).Is(exit.OK)
	writesFile(c.teacher, "export.csv", "Name,Username,Lab\nAnn,ann1,\nBo,bo1,\nCy,cy1,\n")
	return c.teacher.OK("grade in --course mine --gradebook export.csv --into Lab --csv upload.csv --feedback pages " +
		"--html class.html " + flags).Says("Ann (ann1): The code in exercises/java/parcels is identical to that of Cy (cy1)")
}

func (c javaClass) hasMarks(t *testing.T, right, half int) {
	want := fmt.Sprintf("Name,Username,Lab\nAnn,ann1,%d\nBo,bo1,%d\nCy,cy1,%[1]d\n", right, half)
	if got := readIn(c.teacher, "upload.csv"); got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
	holdsAll(t, readIn(c.teacher, "pages/ann-ann1-feedback.html"), "<b>"+strconv.Itoa(right)+"</b> of 100", "I saw it")
}

// In parcels, Bo has 2 of 5 steps and the quiz: 8 and 10 points.
const bosParcels = 18

func TestAShortJavaCourseIsMarked(t *testing.T) {
	t.Parallel()
	class := packJavaCourse(t, "setup")
	if seen := class.grade(t, ""); !slices.Equal(gradesOf(seen, "parcels", "mark"), []string{"100", "18", "100"}) {
		t.Error(seen)
	}
	class.hasMarks(t, 100, bosParcels/2)
}

func TestAJavaCourseOfEveryStationIsMarked(t *testing.T) {
	e2e.LeaveToRelease(t)
	t.Parallel()
	class := packJavaCourse(t, e2e.BuiltinCourse(t).Names()...)
	starters := class.enrol(t, "Di")
	failing := starters.Exec("check --all").Is(exit.Failure)
	if !failing.Matches(failing.Named("RUN")[0], "RUN passed=0 failed=10") || len(failing.Named("CHECKED")) != 10 {
		t.Error(failing)
	}
	seen := class.grade(t, "--recheck")
	if slices.Contains(seen.Values("GRADE", "exercise"), "unknown") {
		t.Error(seen)
	}
	class.hasMarks(t, 100, 2) // Of the thirteen stations, recap has no mark: 18/12, rounded.
}
