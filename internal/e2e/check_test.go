package e2e

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"acklab/internal/crashtest"
	"acklab/internal/platform/exit"
	"acklab/internal/teach/check"
)

// student is a terminal in a folder of its own, which holds a copy of the starters and nothing else of the lab.
func student(t *testing.T) lab {
	l := inNewHome(t, "builtin").with("LAB_ROOT="+root, "LAB_CACHE="+t.TempDir())
	l.dir = t.TempDir()
	copySources(t, "exercises", l.dir)
	return l
}

// copySources copies one of the project's folders, without what npm and Maven have left in it.
func copySources(t *testing.T, folder, into string) {
	must(t, fs.WalkDir(os.DirFS(root), folder, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.Name() == "node_modules" || entry.Name() == "target":
			return fs.SkipDir
		case entry.IsDir():
			return os.MkdirAll(filepath.Join(into, path), 0o700)
		}
		info, err := entry.Info()
		must(t, err)
		content, err := os.ReadFile(filepath.Join(root, path))
		must(t, err)
		return os.WriteFile(filepath.Join(into, path), content, info.Mode().Perm())
	}))
}

func (l lab) saves(file, source string) lab {
	must(l.T, os.WriteFile(filepath.Join(l.dir, "exercises", file), []byte(source), 0o600))
	return l
}

func starter(t *testing.T, file string) string {
	source, err := os.ReadFile(filepath.Join(root, "exercises", file))
	must(t, err)
	return string(source)
}

// answers gives an exercise this function body.
func (l lab) answers(file, body string) lab {
	head := regexp.MustCompile(`(?s)^.*?\nfunc [^\n]*{\n`).FindString(starter(l.T, file))
	return l.saves(file, head+body+"\n}\n")
}

// explains checks a failed check's words, wherever its lines were wrapped.
func (o outcome) explains(phrase string) outcome {
	o.l.Helper()
	o.Stderr = strings.Join(strings.Fields(o.Stderr), " ")
	return o.is(exit.Failure).says(phrase)
}

// finds checks the problem of a check's first failure.
func (o outcome) finds(problem crashtest.Problem) outcome {
	o.l.Helper()
	if problems := o.is(exit.Failure).values("FAIL", "problem"); len(problems) == 0 || problems[0] != string(problem) {
		o.l.Fatalf("want problem=%s:\n%s", problem, o)
	}
	return o
}

func checkCommand(exercise check.Exercise) string {
	return "check " + exercise.Name + " --part " + exercise.Part
}

// goExercises are those that are answered in Go.
func goExercises() []check.Exercise {
	return slices.DeleteFunc(check.Exercises(), func(e check.Exercise) bool { return e.File == "" })
}

// starterComplaints are what the check says of each starter. A station's own test file may add to them in init.
var starterComplaints = map[string]string{
	"deadletters/worker.go":     "committed although it is invalid",
	"deadletters/replay.go":     "was sent back still invalid",
	"ackmodes/batch.go":         "was acknowledged although its work failed",
	"persistence/options.go":    "The quote never expires",
	"redeliverydelay/policy.go": "3 attempts are all spent",
	"onceonly/worker.go":        "order-2 was charged 2 times: it was sent twice",
	"outbox/relay.go":           "its row was marked before it was sent",
}

func TestEachSolutionPassesAndEachStarterFails(t *testing.T) {
	folder := student(t)
	for _, exercise := range goExercises() {
		t.Run(exercise.Name+"-"+exercise.Part, func(t *testing.T) {
			starters, command := folder, checkCommand(exercise)+" --seed 1"
			starters.T = t
			starters.run(command).explains(starterComplaints[exercise.File]).says("lab hint " + exercise.Name)
			for _, engine := range engines {
				if passed := starters.ok(command + " --solution --engine " + engine); len(passed.Named("PASS")) < 2 {
					t.Error(passed)
				}
			}
		})
	}
}

func TestEachStarterStatesItsWholePromise(t *testing.T) {
	t.Parallel()
	for _, exercise := range goExercises() {
		if !strings.Contains(strings.ReplaceAll(starter(t, exercise.File), "\n// ", " "), exercise.Promise) {
			t.Errorf("exercises/%s lacks: %s", exercise.File, exercise.Promise)
		}
	}
}

func TestOnlyACrashCatchesAnEarlyCommit(t *testing.T) {
	l := student(t).answers("deadletters/worker.go", `
		if err := order.Validate(); err != nil { return session.Rollback(err) }
		if err := session.Commit(); err != nil { return err }
		_ = session.Work(order)
		return nil`)
	const complaint = "order-1 was lost: it was committed before its work was done"
	failed := l.run("check dead-letters").finds(crashtest.Lost).explains(complaint).says("● message 1", filepath.Join(l.dir, "exercises"))
	if first := failed.Events[0]; first.Name != "PASS" || first.Get("trial") != "clean" {
		t.Fatal(failed)
	}
	printed := regexp.MustCompile(`run: \./scripts/lab (.*?) If`).FindStringSubmatch(failed.Stderr)[1]
	again := l.run(printed).explains(complaint)
	if len(again.Named("CRASH")) != 1 || len(again.Named("FAIL")) != 1 || !strings.Contains(failed.Stderr, again.Named("CRASH")[0].Get("businessId")) {
		t.Fatal(again)
	}
}

func TestTheSeedPicksTheOrders(t *testing.T) {
	t.Parallel()
	l := inNewHome(t, "builtin")
	orders := func(flags string) ([]string, string) {
		seen := l.ok("check once-only --solution --trial clean " + flags)
		return seen.values("RECEIVE", "businessId"), seen.values("CHECKED", "seed")[0]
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
	l := inNewHome(t, "builtin")
	l.run("check persistence --trial failing-work --solution").is(exit.Usage).says("nothing was checked")
	l.run("check d --trial clean --crash-at 2 --solution").refuses(exit.Usage, "contradicts")
	l.run("check d --crash-at 999 --solution").is(exit.Usage).says("passes only")
}

func TestTheOutageHasOneClockAcrossRestarts(t *testing.T) {
	l := student(t).answers("redeliverydelay/policy.go", "return kit.Policy{MaxAttempts: 5, Delay: 200 * time.Millisecond, Multiplier: 3}")
	// Point 6 ends the third attempt, at 0.8 s. The fourth comes at 2.6 s, when the outage is long over.
	seen := l.ok("check redelivery-delay --crash-at 6")
	if len(seen.Named("CRASH")) != 1 || len(seen.Named("ROLLBACK")) > 3 {
		t.Fatal(seen)
	}
}

func TestAnExerciseThatDoesNotCompileFailsAlone(t *testing.T) {
	l := student(t).answers("deadletters/replay.go", "return letter.Validate(").
		saves("ackmodes/batch.go", "package ackmodes\nfunc Renamed() {}").
		saves("persistence/helper.go", "package persistence\nvar unfinished =")
	must(t, os.RemoveAll(filepath.Join(l.dir, "exercises", "onceonly")))
	l.run("check dead-letters --part replay --json").is(exit.Failure, "FAIL trial=build problem=uncompiled", "CHECKED passed=0 failed=1").
		says("  exercises/deadletters/replay.go:")
	l.run("check ack-modes").finds(crashtest.Uncompiled).says("HandleBatch")
	l.run("check persistence").finds(crashtest.Uncompiled).says("helper.go")
	l.run("check once-only").finds(crashtest.Uncompiled).says("missing")
	l.run("check dead-letters").finds(crashtest.InvalidWorked)

	l.ok("broker start --detach")
	l.ok("s06 produce")
	l.run("--training s06 replay").is(exit.Failure).says("does not compile")
	l.ok("--training s06 consume", "RECEIVE", "WORK", "COMMIT")
}

func TestTrainingRunsTheStudentsCode(t *testing.T) {
	l := student(t)
	l.ok("broker start --detach")
	l.ok("s06 produce --count 4 --invalid 1")
	l.ok("--training s06 consume", "RECEIVE order=order-1", "WORK", "COMMIT").says("Running your code: exercises/deadletters/worker.go")
	l.ok("--training=1 s06 consume").says("Running your code")
	l.run("s06 consume --crash --training").is(exit.Crash)
	l.ok("--training --training=false exercise dead-letters").says("worked answer")
	l.ok("--training s06 browse", emptyQueue)

	l.with("PATH=").run("--training s06 browse").refuses(exit.Failure, "Install Go")
	l.with("GOMODCACHE="+t.TempDir(), "GOPROXY=file://"+t.TempDir()).run("check d").is(exit.Failure).says("needs the network", "Connect to")
	if out, code := shell(t, t.TempDir(), []string{"LAB_ROOT="}, binary, "check", "d"); code != 2 || !strings.Contains(out, "Go to the lab root") {
		t.Fatal(code, out)
	}
}
