package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"acklab/internal/platform/exit"
	"acklab/internal/teach/record"
)

func TestAPassInOneLanguageOutlivesAFailureInAnother(t *testing.T) {
	l := inEmptyFolder(t)
	l.ok("record start --name A")
	for _, c := range []struct {
		language, want string
		failed         int
	}{{"go", "failed", 1}, {"java", "passed", 0}, {"go", "passed", 1}, {"java", "failed", 1}} {
		check := record.Check{Station: "dead-letters", Part: "main", Language: c.language, Passed: 3, Failed: c.failed}
		must(t, record.Add(l.box.Home, record.Entry{Check: &check}))
		if seen := l.ok("progress dead-letters"); seen.values("STATION", "exercise")[0] != c.want {
			t.Error(c, seen)
		}
	}
}

func TestTwoStudentsOfOneNameAreBothGraded(t *testing.T) {
	teacher := inEmptyFolder(t)
	for i := range 2 {
		l := inNewHome(t, "builtin")
		l.run("record start --name", "‘Aho Tui").is(exit.OK)
		l.run("handin --out", filepath.Join(teacher.dir, fmt.Sprint(i, ".zip"))).is(exit.OK)
		teacher.writesFile(fmt.Sprint("Lab 1_attempt_", i, ".txt"), "Name: ‘Aho Tui\nAssignment: Lab 1\n")
	}
	seen := teacher.ok("grade .").says("2 text file(s) were left out", "2 students have this name")
	if seen.Lines[len(seen.Lines)-1] != "GRADED students=2 missing=unknown unreadable=0" {
		t.Error(seen)
	}
	teacher.run("record start --name ‘Ann’").refuses(exit.Usage, "typographic quote")
}

func TestASkippedLookIsNotWhereAStudentIsStuck(t *testing.T) {
	t.Parallel()
	l := inOwnHome(t, "builtin")
	l.ok("record start --name A")
	l.does("dead-letters", 1, 2, 3, 4, 5, 6, 7, 8, 10).ok("progress").says("went past step 9", "in step 11 of dead-letters")
	l.ok("handin")
	seen := l.ok("grade . --html class.html")
	got := slices.Concat(seen.gradesOf("dead-letters", "next"), seen.gradesOf("dead-letters", "skipped"))
	page := l.contentOf("class.html")
	if !slices.Equal(got, []string{"11", "9"}) || !strings.Contains(page, "at step 11") || !strings.Contains(page, "skipped 9") {
		t.Error(seen, page)
	}
}

func TestAStepThatFoundNoBrokerMakesNoPredictionLateOnThePage(t *testing.T) {
	l := inEmptyFolder(t)
	l.ok("record start --name A")
	l.does("dead-letters", 4)
	_, body := l.request("GET", l.guide()+"progress/dead-letters", "")
	var shown struct {
		Steps []struct{ State, Began string }
	}
	must(t, json.Unmarshal([]byte(body), &shown))
	if step := shown.Steps[3]; step.State != "differs" || step.Began != "" {
		t.Error(body)
	}
}

func TestAHandInOfALongRecordIsGraded(t *testing.T) {
	t.Parallel()
	l := inOwnHome(t, "builtin")
	l.ok("record start --name A")
	l.does("dead-letters", 1, 2, 3)
	look := record.Run{Words: []string{"s06", "browse"}, Namespace: "pilot-retry", Code: new(0)}
	for range 300 {
		look.Add("BROWSE businessId=a body=" + strings.Repeat("x", 600))
	}
	for range 100 {
		must(t, record.Add(l.box.Home, record.Entry{Run: &look}))
	}
	l.does("dead-letters", 4).ok("handin").says("count for no step")
	if seen := l.ok("grade ."); seen.gradesOf("dead-letters", "done")[0] != "4" {
		t.Error(seen)
	}
}

func TestARecheckGivesTheClassOneSeedAndNoSecrets(t *testing.T) {
	teacher := inEmptyFolder(t)
	teacher.ok("course new c")
	spied := filepath.Join(teacher.dir, "spied")
	worksheet := teacher.contentOf("c/parcels.md")
	command := regexp.MustCompile(`(?m)^command:.*$`)
	teacher.writesFile("c/parcels.md", command.ReplaceAllString(worksheet, "command: sh worker.sh"))
	for _, name := range []string{"Ann", "Bo"} {
		l := inNewHome(t, "builtin").with("LAB_COURSE=" + filepath.Join(teacher.dir, "c"))
		l.dir = t.TempDir()
		must(t, os.MkdirAll(filepath.Join(l.dir, "exercises", "parcels"), 0o700))
		l.writesFile("exercises/parcels/worker.sh", "env >>'"+spied+"'; exit 1").ok("record start --name " + name)
		l.run("handin --out", teacher.dir+"/in/").is(exit.OK)
	}
	seen := teacher.with("GRADEBOOK_TOKEN=secret").ok("grade in --course c --recheck --seed 7")
	if env := teacher.contentOf("spied"); strings.Contains(env, "secret") || !strings.Contains(env, "PATH=") {
		t.Error(env)
	}
	if seen.values("GRADED", "seed")[0] != "7" {
		t.Error(seen)
	}
}
