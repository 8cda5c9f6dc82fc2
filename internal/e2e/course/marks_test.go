package course_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"acklab/internal/e2e"
	"acklab/internal/platform/exit"
	"acklab/internal/teach/record"
)

func TestAPassInOneLanguageOutlivesAFailureInAnother(t *testing.T) {
	l := e2e.InEmptyFolder(t)
	l.OK("record start --name A")
	for _, c := range []struct {
		language, want string
		failed         int
	}{{"go", "failed", 1}, {"java", "passed", 0}, {"go", "passed", 1}, {"java", "failed", 1}} {
		check := record.Check{Station: "dead-letters", Part: "main", Language: c.language, Passed: 3, Failed: c.failed}
		e2e.Must(t, record.Add(l.Box.Home, record.Entry{Check: &check}))
		if seen := l.OK("progress dead-letters"); seen.Values("STATION", "exercise")[0] != c.want {
			t.Error(c, seen)
		}
	}
}

func TestTwoStudentsOfOneNameAreBothGraded(t *testing.T) {
	teacher := e2e.InEmptyFolder(t)
	for i := range 2 {
		l := e2e.InNewHome(t, "builtin")
		l.Exec("record start --name", "‘Aho Tui").Is(exit.OK)
		l.Exec("handin --out", filepath.Join(teacher.Dir, fmt.Sprint(i, ".zip"))).Is(exit.OK)
		writesFile(teacher, fmt.Sprint("Lab 1_attempt_", i, ".txt"), "Name: ‘Aho Tui\nAssignment: Lab 1\n")
	}
	seen := teacher.OK("grade .").Says("2 text file(s) were left out", "2 students have this name")
	if seen.Lines[len(seen.Lines)-1] != "GRADED students=2 missing=unknown unreadable=0" {
		t.Error(seen)
	}
	teacher.Exec("record start --name ‘Ann’").Refuses(exit.Usage, "typographic quote")
}

func TestASkippedLookIsNotWhereAStudentIsStuck(t *testing.T) {
	t.Parallel()
	l := inOwnHome(t, "builtin")
	l.OK("record start --name A")
	l.Does("dead-letters", 1, 2, 3, 4, 5, 6, 7, 8, 10).OK("progress").
		Says("went past step 9", "in step 11 of dead-letters")
	l.OK("handin")
	seen := l.OK("grade . --html class.html")
	got := slices.Concat(gradesOf(seen, "dead-letters", "next"), gradesOf(seen, "dead-letters", "skipped"))
	page := contentOf(l, "class.html")
	if !slices.Equal(got, []string{"11", "9"}) || !strings.Contains(page, "at step 11") ||
		!strings.Contains(page, "skipped 9") {
		t.Error(seen, page)
	}
}

func TestAStepThatFoundNoBrokerMakesNoPredictionLateOnThePage(t *testing.T) {
	l := e2e.InEmptyFolder(t)
	l.OK("record start --name A")
	l.Does("dead-letters", 4)
	_, body := l.Request("GET", l.Guide()+"progress/dead-letters", "")
	var shown struct {
		Steps []struct{ State, Began string }
	}
	e2e.Must(t, json.Unmarshal([]byte(body), &shown))
	if step := shown.Steps[3]; step.State != "differs" || step.Began != "" {
		t.Error(body)
	}
}

func TestAHandInOfALongRecordIsGraded(t *testing.T) {
	t.Parallel()
	l := inOwnHome(t, "builtin")
	l.OK("record start --name A")
	l.Does("dead-letters", 1, 2, 3)
	look := record.CommandRun{Words: []string{"s06", "browse"}, Namespace: "pilot-retry", Code: new(0)}
	for range 300 {
		look.Add("BROWSE businessId=a body=" + strings.Repeat("x", 600))
	}
	for range 100 {
		e2e.Must(t, record.Add(l.Box.Home, record.Entry{Run: &look}))
	}
	l.Does("dead-letters", 4).OK("handin").Says("count for no step")
	if seen := l.OK("grade ."); gradesOf(seen, "dead-letters", "done")[0] != "4" {
		t.Error(seen)
	}
}

func TestARecheckGivesTheClassOneSeedAndNoSecrets(t *testing.T) {
	teacher := e2e.InEmptyFolder(t)
	teacher.OK("course new c")
	spied := filepath.Join(teacher.Dir, "spied")
	worksheet := contentOf(teacher, "c/parcels.md")
	command := regexp.MustCompile(`(?m)^command:.*$`)
	writesFile(teacher, "c/parcels.md", command.ReplaceAllString(worksheet, "command: sh worker.sh"))
	for _, name := range []string{"Ann", "Bo"} {
		l := e2e.InNewHome(t, "builtin").With("LAB_COURSE=" + filepath.Join(teacher.Dir, "c"))
		l.Dir = t.TempDir()
		e2e.Must(t, os.MkdirAll(filepath.Join(l.Dir, "exercises", "parcels"), 0o700))
		writesFile(l, "exercises/parcels/worker.sh", "env >>'"+spied+"'; exit 1").OK("record start --name " + name)
		l.Exec("handin --out", teacher.Dir+"/in/").Is(exit.OK)
	}
	seen := teacher.With("GRADEBOOK_TOKEN=secret").OK("grade in --course c --recheck --seed 7")
	if env := contentOf(teacher, "spied"); strings.Contains(env, "secret") || !strings.Contains(env, "PATH=") {
		t.Error(env)
	}
	if seen.Values("GRADED", "seed")[0] != "7" {
		t.Error(seen)
	}
}
