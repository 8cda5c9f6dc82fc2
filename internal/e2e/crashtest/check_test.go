package crashtest_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"acklab/internal/crashtest"
	"acklab/internal/e2e"
	"acklab/internal/platform/exit"
	"acklab/internal/teach/check"
)

// answers gives an exercise this function body.
func answersIn(l e2e.Lab, file, body string) e2e.Lab {
	head := regexp.MustCompile(`(?s)^.*?\nfunc [^\n]*{\n`).FindString(e2e.Starter(l.T, file))
	return l.Saves(file, head+body+"\n}\n")
}

func checkCommand(exercise check.Exercise) string {
	return "check " + exercise.Name + " --part " + exercise.Part
}

// goExercises are those that are answered in Go.
func goExercises() []check.Exercise {
	return slices.DeleteFunc(check.Exercises(), func(e check.Exercise) bool { return e.File == "" })
}

func TestEachSolutionPassesAndEachStarterFails(t *testing.T) {
	folder := e2e.Student(t)
	for _, exercise := range goExercises() {
		t.Run(exercise.Name+"-"+exercise.Part, func(t *testing.T) {
			starters, command := folder, checkCommand(exercise)+" --seed 1"
			starters.T = t
			starters.Exec(command).Explains(e2e.StarterComplaints[exercise.File]).Says("lab hint " + exercise.Name)
			for _, engine := range e2e.Engines {
				if passed := starters.OK(command + " --solution --engine " + engine); len(passed.Named("PASS")) < 2 {
					t.Error(passed)
				}
			}
		})
	}
}

func TestEachStarterStatesItsWholePromise(t *testing.T) {
	t.Parallel()
	for _, exercise := range goExercises() {
		if !strings.Contains(strings.ReplaceAll(e2e.Starter(t, exercise.File), "\n// ", " "), exercise.Promise) {
			t.Errorf("exercises/%s lacks: %s", exercise.File, exercise.Promise)
		}
	}
}

func TestOnlyACrashCatchesAnEarlyCommit(t *testing.T) {
	l := answersIn(e2e.Student(t), "deadletters/worker.go", `
		if err := order.Validate(); err != nil { return session.Rollback(err) }
		if err := session.Commit(); err != nil { return err }
		_ = session.Work(order)
		return nil`)
	const complaint = "order-1 was lost: it was committed before its work was done"
	failed := l.Exec("check dead-letters").Finds(crashtest.Lost).Explains(complaint).
		Says("● message 1", filepath.Join(l.Dir, "exercises"))
	if first := failed.Events[0]; first.Name != "PASS" || first.Get("trial") != "clean" {
		t.Fatal(failed)
	}
	printed := regexp.MustCompile(`run: \./scripts/lab (.*?) If`).FindStringSubmatch(failed.Stderr)[1]
	again := l.Exec(printed).Explains(complaint)
	if len(again.Named("CRASH")) != 1 || len(again.Named("FAIL")) != 1 ||
		!strings.Contains(failed.Stderr, again.Named("CRASH")[0].Get("businessId")) {
		t.Fatal(again)
	}
}

func TestTheSeedPicksTheOrders(t *testing.T) {
	t.Parallel()
	l := e2e.InNewHome(t, "builtin")
	orders := func(flags string) ([]string, string) {
		seen := l.OK("check once-only --solution --trial clean " + flags)
		return seen.Values("RECEIVE", "businessId"), seen.Values("CHECKED", "seed")[0]
	}
	drawn, seed := orders("")
	repeated, _ := orders("--seed " + seed)
	other, _ := orders("--seed 0") // never drawn
	if len(drawn) < 6 || !slices.Equal(drawn, repeated) || slices.Contains(other, drawn[0]) {
		t.Fatal(drawn, repeated, other)
	}
}

func TestNoTrialIsNoPass(t *testing.T) {
	t.Parallel()
	l := e2e.InNewHome(t, "builtin")
	l.Exec("check persistence --trial failing-work --solution").Is(exit.Usage).Says("nothing was checked")
	l.Exec("check d --trial clean --crash-at 2 --solution").Refuses(exit.Usage, "contradicts")
	l.Exec("check d --crash-at 999 --solution").Is(exit.Usage).Says("passes only")
}

func TestTheOutageHasOneClockAcrossRestarts(t *testing.T) {
	l := answersIn(e2e.Student(t), "redeliverydelay/policy.go",
		"return kit.Policy{MaxAttempts: 5, Delay: 200 * time.Millisecond, Multiplier: 3}")
	// Point 6 ends the third attempt, at 0.8 s. The fourth comes at 2.6 s, when the outage is long over.
	seen := l.OK("check redelivery-delay --crash-at 6")
	if len(seen.Named("CRASH")) != 1 || len(seen.Named("ROLLBACK")) > 3 {
		t.Fatal(seen)
	}
}

func TestAnExerciseThatDoesNotCompileFailsAlone(t *testing.T) {
	l := answersIn(e2e.Student(t), "deadletters/replay.go", "return letter.Validate(").
		Saves("ackmodes/batch.go", "package ackmodes\nfunc Renamed() {}").
		Saves("persistence/helper.go", "package persistence\nvar unfinished =")
	e2e.Must(t, os.RemoveAll(filepath.Join(l.Dir, "exercises", "onceonly")))
	l.Exec("check dead-letters --part replay --json").Is(exit.Failure, "FAIL trial=build problem=uncompiled",
		"CHECKED passed=0 failed=1").
		Says("  exercises/deadletters/replay.go:")
	l.Exec("check ack-modes").Finds(crashtest.Uncompiled).Says("HandleBatch")
	l.Exec("check persistence").Finds(crashtest.Uncompiled).Says("helper.go")
	l.Exec("check once-only").Finds(crashtest.Uncompiled).Says("missing")
	l.Exec("check dead-letters").Finds(crashtest.InvalidWorked)

	l.OK("broker start --detach")
	l.OK("s06 produce")
	l.Exec("--training s06 replay").Is(exit.Failure).Says("does not compile")
	l.OK("--training s06 consume", "RECEIVE", "WORK", "COMMIT")
}

func TestTrainingRunsTheStudentsCode(t *testing.T) {
	l := e2e.Student(t)
	l.OK("broker start --detach")
	l.OK("s06 produce --count 4 --invalid 1")
	l.OK("--training s06 consume", "RECEIVE order=order-1", "WORK", "COMMIT").
		Says("Running your code: exercises/deadletters/worker.go")
	l.OK("--training=1 s06 consume").Says("Running your code")
	l.Exec("s06 consume --crash --training").Is(exit.Crash)
	l.OK("--training --training=false exercise dead-letters").Says("worked answer")
	l.OK("--training s06 browse", e2e.EmptyQueue)

	l.With("PATH=").Exec("--training s06 browse").Refuses(exit.Failure, "Install Go")
	l.With("GOMODCACHE="+t.TempDir(), "GOPROXY=file://"+t.TempDir()).Exec("check d").Is(exit.Failure).
		Says("needs the network", "Connect to")
	if out, code := e2e.Shell(t, t.TempDir(), []string{"LAB_ROOT="}, e2e.Binary, "check", "d"); code != 2 ||
		!strings.Contains(out, "Go to the lab root") {
		t.Fatal(code, out)
	}
}
