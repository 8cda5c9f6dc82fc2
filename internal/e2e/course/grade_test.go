package course_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"acklab/internal/e2e"
	"acklab/internal/platform/exit"
	"acklab/internal/teach/record"
)

func writesFile(l e2e.Lab, name, content string) e2e.Lab {
	e2e.Must(l.T, os.WriteFile(filepath.Join(l.Dir, name), []byte(content), 0o600))
	return l
}

// gradesOf returns one field of a station's GRADE lines.
func gradesOf(o e2e.Outcome, station, key string) (values []string) {
	for _, e := range o.Named("GRADE") {
		if e.Get("station") == station {
			values = append(values, e.Get(key))
		}
	}
	return values
}

func TestAClassIsGradedFromItsOwnRuns(t *testing.T) {
	t.Parallel()
	teacher := e2e.InNewHome(t, "builtin")
	teacher.Dir = t.TempDir()
	teacher.Exec("grade .").Is(exit.Failure).Says("Nothing was graded")
	for name, steps := range map[string][]int{"Ann": {1, 2, 3}, "Bo": {1, 3}} {
		l := inOwnHome(t, "builtin")
		l.OK("record start --name " + name)
		l.Does("dead-letters", steps...).Exec("handin --out", teacher.Dir).Is(exit.OK)
	}
	writesFile(writesFile(teacher, "class.csv", "Name;Username\nAnn;a1\nCy;c3\n"), "dead-letters-notes.md", "# Notes")
	for range 2 { // The second finds the results of the first in its folder.
		seen := teacher.OK("grade . --roster class.csv --csv marks.csv --html class.html").
			Says(`column "Username"`, "Bo: Not on the roster")
		got := slices.Concat(gradesOf(seen, "dead-letters", "done"), gradesOf(seen, "dead-letters", "next"),
			seen.Values("MISSING", "id"), seen.Values("UNREADABLE", "file"))
		if strings.Join(got, " ") != "3 1 4 2 c3 dead-letters-notes.md" ||
			seen.Lines[len(seen.Lines)-1] != "GRADED students=2 missing=1 unreadable=1" {
			t.Fatal(got, seen)
		}
	}
	var atOnce []e2e.Running
	for range 4 {
		atOnce = append(atOnce, teacher.Start("grade ann-handin.zip --csv marks.csv --html class.html"))
	}
	for _, grading := range atOnce {
		grading.Finish().Is(exit.OK)
	}
	teacher.Exec("grade . --roster class.csv --csv class.csv").Refuses(exit.Usage, "overwritten")
	teacher.Exec("grade --csv ann-handin.zip bo-handin.zip").Refuses(exit.Usage, "is there already")
	teacher.Exec("grade . absent").Refuses(exit.Usage, "absent cannot be read")
}

func TestProvisionTakesAPlatformsExport(t *testing.T) {
	t.Parallel()
	l := e2e.InNewHome(t, "builtin")
	l.Dir = t.TempDir()
	l.Start("broker start --port 0").Await("BROKER_READY")
	writesFile(l, "class.csv", "Student,ID,SIS Login ID\n    Points Possible,,\n\"Lee, Ann\",17,alee\n")
	for flags, want := range map[string]string{"": "alee", " --column id": "17"} {
		if seen := l.OK("provision --station setup --roster class.csv" + flags); !strings.Contains(seen.Lines[0], "="+want) {
			t.Error(seen)
		}
	}
}

func TestWorkThatOnlyLooksLikeAStepIsNotDone(t *testing.T) {
	t.Parallel()
	const untouched = "todo todo todo todo todo todo "
	t.Run("a good order is not the repaired one", func(t *testing.T) {
		l := inOwnHome(t, "builtin").Does("dead-letters", 7, 11)
		hasSteps(l, "dead-letters", untouched+"done differs todo todo todo")
	})
	t.Run("nor when the bad one was never sent", func(t *testing.T) {
		l := inOwnHome(t, "builtin")
		l.OK("s06 produce --namespace pilot-retry")
		hasSteps(l.Does("dead-letters", 11), "dead-letters", untouched+"differs differs todo todo todo")
	})
	t.Run("another station's clean-up and crash", func(t *testing.T) {
		l := e2e.InNewHome(t, "builtin")
		l.OK("record start --name A")
		l.Start("broker start --port 0").Await("BROKER_READY")
		l.OK("namespaces")
		l.OK("broker stop --crash")
		hasSteps(l, "persistence", "todo todo todo")
		hasSteps(l, "recap", "unseen unseen")
	})
}

func TestOddRightWorkCounts(t *testing.T) {
	t.Parallel()
	l := inOwnHome(t, "builtin")
	l.OK("record start --name A")
	l.Does("dead-letters", 1).OK("clear --force --namespace pilot-ack") // It starts again, with a new message ID.
	hasSteps(l.Does("dead-letters", 1, 2, 3, 4, 5), "dead-letters", "done done done done done todo")

	// A refused command gives nothing away.
	l.Exec("s05 consume --namespace pilot-crash --ack auto --rollback").Is(exit.Usage)
	l.Types("predict dead-letters", "a\n")
	l.Does("dead-letters", 6).OK("progress dead-letters").Says("You expected")

	e2e.Must(t,
		record.Add(l.Box.Home, record.Entry{Check: &record.Check{Station: "dead-letters", Part: "main", Passed: 9}},
			record.Entry{Check: &record.Check{Station: "dead-letters", Part: "replay", Failed: 1}}))
	if seen := l.OK("progress dead-letters"); seen.Values("STATION", "exercise")[0] != "passed" {
		t.Error("the optional part cost the pass:", seen)
	}
}
