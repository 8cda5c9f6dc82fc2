package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"acklab/internal/check"
	"acklab/internal/exit"
)

// answering is a terminal whose exercise has this function body, by way of go build -overlay.
// An empty body leaves the starter as it is.
func answering(t *testing.T, file, body string) lab {
	l := inNewHome(t, "builtin").with("LAB_ROOT="+root, "LAB_CACHE="+t.TempDir())
	if body == "" {
		return l
	}
	path := filepath.Join(root, "exercises", file)
	starter, err := os.ReadFile(path)
	must(t, err)
	head := regexp.MustCompile(`(?ms)^func .*?{$`).FindIndex(starter)
	answer, overlay := filepath.Join(t.TempDir(), "answer.go"), filepath.Join(t.TempDir(), "overlay.json")
	must(t, os.WriteFile(answer, []byte(string(starter[:head[1]])+"\n"+body+"\n}\n"), 0o600))
	mapping, _ := json.Marshal(map[string]any{"Replace": map[string]string{path: answer}})
	must(t, os.WriteFile(overlay, mapping, 0o600))
	return l.with("GOFLAGS=" + os.Getenv("GOFLAGS") + " -overlay=" + overlay)
}

// explains checks a failed check's words, wherever its lines were wrapped.
func (o outcome) explains(phrase string) outcome {
	o.l.Helper()
	o.Stderr = strings.Join(strings.Fields(o.Stderr), " ")
	return o.is(exit.Failure).says(phrase)
}

func TestEachSolutionPassesAndEachStarterFails(t *testing.T) {
	complaints := map[string]string{
		"deadletters/worker.go":     "order-2 was committed although it is invalid",
		"deadletters/replay.go":     "order-2 was sent back still invalid",
		"ackmodes/batch.go":         "order-2 was acknowledged although its work failed",
		"persistence/options.go":    "The quote never expires",
		"redeliverydelay/policy.go": "3 attempts are all spent",
		"onceonly/worker.go":        "order-1 was charged 2 times",
	}
	starters := answering(t, "", "")
	for _, exercise := range check.Exercises() {
		command := "check " + exercise.Station + " --part " + exercise.Part
		starters.run(command).explains(complaints[exercise.File]).says("lab hint " + exercise.Station)
		for _, engine := range engines {
			if passed := starters.ok(command + " --solution --engine " + engine); len(passed.Named("PASS")) < 2 {
				t.Error(passed)
			}
		}
	}
}

func TestOnlyACrashCatchesAnEarlyCommit(t *testing.T) {
	l := answering(t, "deadletters/worker.go", `
		if err := order.Validate(); err != nil { return session.Rollback(err) }
		if err := session.Commit(); err != nil { return err }
		_ = session.Work(order)
		return nil`)
	const complaint = "order-1 was lost: it was committed before its work was done"
	failed := l.run("check dead-letters").explains(complaint).says("● message 1")
	if first := failed.Events[0]; first.Name != "PASS" || first.Get("trial") != "clean" {
		t.Fatal(failed)
	}
	printed := regexp.MustCompile(`run: \./scripts/lab (.*?) If`).FindStringSubmatch(failed.Stderr)[1]
	if again := l.run(printed).explains(complaint); len(again.Named("CRASH")) != 1 || len(again.Named("FAIL")) != 1 {
		t.Fatal(again)
	}
}

func TestTrainingRunsTheStudentsCode(t *testing.T) {
	l := answering(t, "", "")
	l.ok("broker start --detach")
	l.ok("s06 produce --count 3 --invalid 1")
	l.ok("--training s06 consume", "RECEIVE order=order-1", "WORK", "COMMIT").says("Running your code: exercises/deadletters/worker.go")
	l.run("s06 consume --crash --training").is(exit.Crash)
	l.ok("exercise dead-letters").says("worked answer")
	l.ok("--training s06 browse", emptyQueue)

	l.with("PATH=").run("--training s06 browse").refuses(exit.Failure, "Install Go")
	l.with("GOMODCACHE="+t.TempDir(), "GOPROXY=file://"+t.TempDir()).run("check d").is(exit.Failure).says("needs the network", "Connect to")
	if out, code := shell(t, t.TempDir(), []string{"LAB_ROOT="}, binary, "check", "d"); code != 2 || !strings.Contains(out, "Go to the lab root") {
		t.Fatal(code, out)
	}
}
