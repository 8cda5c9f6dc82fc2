package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"acklab/internal/platform/exit"
	"acklab/internal/teach/record"
)

func (l lab) writesFile(name, content string) lab {
	must(l.T, os.WriteFile(filepath.Join(l.dir, name), []byte(content), 0o600))
	return l
}

// gradesOf returns one field of a station's GRADE lines.
func (o outcome) gradesOf(station, key string) (values []string) {
	for _, e := range o.Named("GRADE") {
		if e.Get("station") == station {
			values = append(values, e.Get(key))
		}
	}
	return values
}

func TestAClassIsGradedFromItsOwnRuns(t *testing.T) {
	t.Parallel()
	teacher := inNewHome(t, "builtin")
	teacher.dir = t.TempDir()
	teacher.run("grade .").is(exit.Failure).says("Nothing was graded")
	for name, steps := range map[string][]int{"Ann": {1, 2, 3}, "Bo": {1, 3}} {
		l := inOwnHome(t, "builtin")
		l.ok("record start --name " + name)
		l.does("dead-letters", steps...).run("handin --out", teacher.dir).is(exit.OK)
	}
	teacher.writesFile("class.csv", "Name;Username\nAnn;a1\nCy;c3\n").writesFile("dead-letters-notes.md", "# Notes")
	for range 2 { // The second finds the results of the first in its folder.
		seen := teacher.ok("grade . --roster class.csv --csv marks.csv --html class.html").says(`column "Username"`, "Bo: Not on the roster")
		got := slices.Concat(seen.gradesOf("dead-letters", "done"), seen.gradesOf("dead-letters", "next"), seen.values("MISSING", "id"), seen.values("UNREADABLE", "file"))
		if strings.Join(got, " ") != "3 1 4 2 c3 dead-letters-notes.md" || seen.Lines[len(seen.Lines)-1] != "GRADED students=2 missing=1 unreadable=1" {
			t.Fatal(got, seen)
		}
	}
	var atOnce []running
	for range 4 {
		atOnce = append(atOnce, teacher.start("grade ann-handin.zip --csv marks.csv --html class.html"))
	}
	for _, grading := range atOnce {
		grading.finish().is(exit.OK)
	}
	teacher.run("grade . --roster class.csv --csv class.csv").refuses(exit.Usage, "overwritten")
	teacher.run("grade --csv ann-handin.zip bo-handin.zip").refuses(exit.Usage, "is there already")
	teacher.run("grade . absent").refuses(exit.Usage, "absent cannot be read")
}

func TestProvisionTakesAPlatformsExport(t *testing.T) {
	t.Parallel()
	l := inNewHome(t, "builtin")
	l.dir = t.TempDir()
	l.start("broker start --port 0").await("BROKER_READY")
	l.writesFile("class.csv", "Student,ID,SIS Login ID\n    Points Possible,,\n\"Lee, Ann\",17,alee\n")
	for flags, want := range map[string]string{"": "alee", " --column id": "17"} {
		if seen := l.ok("provision --station setup --roster class.csv" + flags); !strings.Contains(seen.Lines[0], "="+want) {
			t.Error(seen)
		}
	}
}

func TestWorkThatOnlyLooksLikeAStepIsNotDone(t *testing.T) {
	t.Parallel()
	const untouched = "todo todo todo todo todo todo "
	t.Run("a good order is not the repaired one", func(t *testing.T) {
		l := inOwnHome(t, "builtin").does("dead-letters", 7, 11)
		l.hasSteps("dead-letters", untouched+"done differs todo todo todo")
	})
	t.Run("nor when the bad one was never sent", func(t *testing.T) {
		l := inOwnHome(t, "builtin")
		l.ok("s06 produce --namespace pilot-retry")
		l.does("dead-letters", 11).hasSteps("dead-letters", untouched+"differs differs todo todo todo")
	})
	t.Run("another station's clean-up and crash", func(t *testing.T) {
		l := inNewHome(t, "builtin")
		l.ok("record start --name A")
		l.start("broker start --port 0").await("BROKER_READY")
		l.ok("namespaces")
		l.ok("broker stop --crash")
		l.hasSteps("persistence", "todo todo todo")
		l.hasSteps("recap", "unseen unseen")
	})
}

func TestOddRightWorkCounts(t *testing.T) {
	t.Parallel()
	l := inOwnHome(t, "builtin")
	l.ok("record start --name A")
	l.does("dead-letters", 1).ok("clear --force --namespace pilot-ack") // It starts again, with a new message ID.
	l.does("dead-letters", 1, 2, 3, 4, 5).hasSteps("dead-letters", "done done done done done todo")

	l.run("s05 consume --namespace pilot-crash --ack auto --rollback").is(exit.Usage) // A refused command gives nothing away.
	l.types("predict dead-letters", "a\n")
	l.does("dead-letters", 6).ok("progress dead-letters").says("You expected")

	must(t, record.Add(l.box.Home, record.Entry{Check: &record.Check{Station: "dead-letters", Part: "main", Passed: 9}},
		record.Entry{Check: &record.Check{Station: "dead-letters", Part: "replay", Failed: 1}}))
	if seen := l.ok("progress dead-letters"); seen.values("STATION", "exercise")[0] != "passed" {
		t.Error("the optional part cost the pass:", seen)
	}
}
