package e2e

import (
	"io/fs"
	"os"
	"slices"
	"strings"
	"testing"

	"acklab/internal/platform/exit"
	"acklab/internal/teach/record"
	"acklab/internal/teach/worksheet"
)

// inOwnHome is a student with a lab home of their own, on the engine's shared broker.
func inOwnHome(t *testing.T, engine string) lab {
	shared := onShared(t, engine)
	l := inNewHome(t, engine).with("LAB_PREFIX="+shared.prefix, "LAB_BROKER="+shared.ok("broker url").Lines[0])
	l.prefix, l.dir = shared.prefix, t.TempDir()
	return l
}

// does types the commands of some steps of a built-in station, whatever comes of them.
func (l lab) does(station string, steps ...int) lab {
	sheet, err := builtinCourse(l.T).Find(station)
	must(l.T, err)
	for _, number := range steps {
		at := slices.IndexFunc(sheet.Steps(), func(step worksheet.Step) bool { return step.Number == number })
		for _, command := range sheet.Steps()[at].Commands {
			l.run("", command.Args...)
		}
	}
	return l
}

// hasSteps checks the states of a station's first steps.
func (l lab) hasSteps(station, want string) outcome {
	l.Helper()
	seen := l.ok("progress " + station)
	if got := strings.Join(seen.values("PROGRESS", "state"), " "); !strings.HasPrefix(got, want) {
		l.Fatalf("want %s, got\n%s", want, seen)
	}
	return seen
}

func withAndWithoutRecord(t *testing.T, test func(lab)) {
	t.Parallel()
	for _, engine := range engines {
		t.Run(engine, func(t *testing.T) {
			t.Parallel()
			test(inOwnHome(t, engine))
		})
	}
	t.Run("recording", func(t *testing.T) {
		t.Parallel()
		l := inOwnHome(t, "builtin")
		l.ok("record start --name A")
		test(l)
	})
}

func TestARepeatedStepCountsOnce(t *testing.T) {
	withAndWithoutRecord(t, func(l lab) {
		l.hasSteps("dead-letters", "todo todo todo").says("s05 produce --count 1 --id ack-demo")
		l.does("dead-letters", 1, 2, 3, 1, 2, 3).hasSteps("dead-letters", "done done done todo todo todo").says("step 4", "--id crash-demo")
		l.does("dead-letters", 7, 8, 9, 9).hasSteps("dead-letters", "done done done todo todo todo done done done todo todo")
	})
}

func TestASkippedStepIsNotDone(t *testing.T) {
	withAndWithoutRecord(t, func(l lab) {
		// With no rollback before it, step 3's command prints neither step 2's events nor its own.
		seen := l.does("dead-letters", 1, 3).hasSteps("dead-letters", "done differs todo todo")
		if why := seen.values("PROGRESS", "why")[1]; !strings.Contains(why, "Expected ROLLBACK") {
			l.Error(seen)
		}
		l.does("ack-modes", 1, 3).hasSteps("ack-modes", "done todo done todo").says("went past step 2", "in step 4")
	})
}

func TestStepsCountInAnyOrderThatGivesTheirEvents(t *testing.T) {
	withAndWithoutRecord(t, func(l lab) {
		l.does("dead-letters", 9).hasSteps("dead-letters", "todo todo todo todo todo todo todo todo differs")
		l.does("dead-letters", 7, 8, 9, 4, 5, 6).hasSteps("dead-letters", "todo todo todo done done done done done done todo").says("went past step 1,2,3", "in step 10")
	})
}

func TestAStepInAnotherNamespaceIsNamed(t *testing.T) {
	withAndWithoutRecord(t, func(l lab) {
		l.does("dead-letters", 1, 2, 3).ok("s05 produce --id crash-demo --namespace pilot-crsah")
		if why := l.hasSteps("dead-letters", "done done done differs todo").values("PROGRESS", "why")[3]; !strings.Contains(why, "pilot-crsah, not pilot-crash") {
			l.Error(why)
		}
		l.hasSteps("ack-modes", "todo todo")
		l.does("dead-letters", 4).hasSteps("dead-letters", "done done done done todo")
	})
}

func TestOnlyARecordOutlivesTheCleanUp(t *testing.T) {
	eachEngineIn(t, inOwnHome, func(l lab) {
		files := func() (names []string) {
			must(l.T, fs.WalkDir(os.DirFS(string(l.box.Home)), ".", func(name string, _ fs.DirEntry, err error) error {
				names = append(names, name)
				return err
			}))
			return names
		}
		before := l.does("ack-modes", 1, 2).ok("progress")
		kept := files()
		l.ok("predict ack-modes")
		l.ok("record show")
		l.run("handin").refuses(exit.Usage, "lab record start")
		if now := files(); !slices.Equal(kept, now) || slices.Contains(now, record.FileName) {
			l.Fatal(kept, now, before)
		}
		l.ok("record start --name Åsa --id s1", "RECORDING name=Åsa id=s1")
		l.does("ack-modes", 3, 4).ok("station ack-modes --reset")
		l.hasSteps("ack-modes", "done done done done todo")
		l.ok("record forget --yes", "FORGOTTEN existed=true")
		l.hasSteps("ack-modes", "todo todo todo todo")
	})
}
