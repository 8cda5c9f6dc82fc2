package course_test

import (
	"io/fs"
	"os"
	"slices"
	"strings"
	"testing"

	"acklab/internal/e2e"
	"acklab/internal/platform/exit"
	"acklab/internal/teach/record"
)

// inOwnHome is a student with a lab home of their own, on the engine's shared broker.
func inOwnHome(t *testing.T, engine string) e2e.Lab {
	shared := e2e.OnShared(t, engine)
	l := e2e.InNewHome(t, engine).With("LAB_PREFIX="+shared.Prefix, "LAB_BROKER="+shared.OK("broker url").Lines[0])
	l.Prefix, l.Dir = shared.Prefix, t.TempDir()
	return l
}

// hasSteps checks the states of a station's first steps.
func hasSteps(l e2e.Lab, station, want string) e2e.Outcome {
	l.Helper()
	seen := l.OK("progress " + station)
	if got := strings.Join(seen.Values("PROGRESS", "state"), " "); !strings.HasPrefix(got, want) {
		l.Fatalf("want %s, got\n%s", want, seen)
	}
	return seen
}

func withAndWithoutRecord(t *testing.T, test func(e2e.Lab)) {
	t.Parallel()
	for _, engine := range e2e.Engines {
		t.Run(engine, func(t *testing.T) {
			t.Parallel()
			test(inOwnHome(t, engine))
		})
	}
	t.Run("recording", func(t *testing.T) {
		t.Parallel()
		l := inOwnHome(t, "builtin")
		l.OK("record start --name A")
		test(l)
	})
}

func TestARepeatedStepCountsOnce(t *testing.T) {
	withAndWithoutRecord(t, func(l e2e.Lab) {
		hasSteps(l, "dead-letters", "todo todo todo").Says("s05 produce --count 1 --id ack-demo")
		hasSteps(l.Does("dead-letters", 1, 2, 3, 1, 2, 3), "dead-letters", "done done done todo todo todo").
			Says("step 4", "--id crash-demo")
		hasSteps(l.Does("dead-letters", 7, 8, 9, 9), "dead-letters", "done done done todo todo todo done done done todo todo")
	})
}

func TestASkippedStepIsNotDone(t *testing.T) {
	withAndWithoutRecord(t, func(l e2e.Lab) {
		// With no rollback before it, step 3's command prints neither step 2's events nor its own.
		seen := hasSteps(l.Does("dead-letters", 1, 3), "dead-letters", "done differs todo todo")
		if why := seen.Values("PROGRESS", "why")[1]; !strings.Contains(why, "WORK where the worksheet expects ROLLBACK") {
			l.Error(seen)
		}
		hasSteps(l.Does("ack-modes", 1, 3), "ack-modes", "done todo done todo").Says("went past step 2", "in step 4")
	})
}

func TestStepsCountInAnyOrderThatGivesTheirEvents(t *testing.T) {
	withAndWithoutRecord(t, func(l e2e.Lab) {
		hasSteps(l.Does("dead-letters", 9), "dead-letters", "todo todo todo todo todo todo todo todo differs")
		hasSteps(l.Does("dead-letters", 7, 8, 9, 4, 5, 6), "dead-letters",
			"todo todo todo done done done done done done todo").Says("went past step 1,2,3", "in step 10")
	})
}

func TestAStepInAnotherNamespaceIsNamed(t *testing.T) {
	withAndWithoutRecord(t, func(l e2e.Lab) {
		l.Does("dead-letters", 1, 2, 3).OK("s05 produce --id crash-demo --namespace pilot-crsah")
		if why := hasSteps(l, "dead-letters", "done done done differs todo").
			Values("PROGRESS", "why")[3]; !strings.Contains(why, "pilot-crsah, not pilot-crash") {
			l.Error(why)
		}
		hasSteps(l, "ack-modes", "todo todo")
		hasSteps(l.Does("dead-letters", 4), "dead-letters", "done done done done todo")
	})
}

func TestOnlyARecordOutlivesTheCleanUp(t *testing.T) {
	e2e.EachEngineIn(t, inOwnHome, func(l e2e.Lab) {
		files := func() (names []string) {
			e2e.Must(l.T, fs.WalkDir(os.DirFS(string(l.Box.Home)), ".", func(name string, _ fs.DirEntry, err error) error {
				names = append(names, name)
				return err
			}))
			return names
		}
		before := l.Does("ack-modes", 1, 2).OK("progress")
		kept := files()
		l.OK("predict ack-modes")
		l.OK("record show")
		l.Exec("handin").Refuses(exit.Usage, "lab record start")
		if now := files(); !slices.Equal(kept, now) || slices.Contains(now, record.FileName) {
			l.Fatal(kept, now, before)
		}
		l.OK("record start --name Åsa --id s1", "RECORDING name=Åsa id=s1")
		l.Does("ack-modes", 3, 4).OK("station ack-modes --reset")
		hasSteps(l, "ack-modes", "done done done done todo")
		l.OK("record forget --yes", "FORGOTTEN existed=true")
		hasSteps(l, "ack-modes", "todo todo todo todo")
	})
}
