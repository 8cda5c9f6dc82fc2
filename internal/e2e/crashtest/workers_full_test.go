//go:build full

package crashtest_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"acklab/internal/crashtest"
	"acklab/internal/e2e"
	"acklab/internal/platform/exit"
)

// withHabits is the command of a worker that behaves as those words say.
func withHabits(habits string) []string {
	return append([]string{"--", "/usr/bin/python3", filepath.Join(e2e.Root, "internal/e2e/testdata/workers/worker.py")},
		strings.Fields(habits)...)
}

// killsAndFailures keeps a check to the trials that these workers are written for.
const killsAndFailures = " --trial clean --trial crash --trial failing-work"

func TestOddRightWorkersPass(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ check, habits, only string }{
		{"once-only", "prefetch nack", "builtin"}, // On Artemis a NACK discards; JMS workers prefetch there.
		{"once-only", "several", ""},
		{"dead-letters", "exit no-key", ""},
		{"--promise once" + killsAndFailures, "two-endpoints", ""},
		{"--promise once" + killsAndFailures, "inbox", "builtin"},
		{"ack-modes", "slow-start", "builtin"},
		{"dead-letters", "script", ""},
	} {
		for _, engine := range e2e.Engines {
			if c.only != "" && c.only != engine {
				continue
			}
			for seed := range *workerSeeds {
				t.Run(fmt.Sprint(c.habits, "-", engine, "-", seed), func(t *testing.T) {
					t.Parallel()
					l := e2e.InNewHome(t, engine)
					l.LeaveArtemisToRelease()
					if c.habits == "slow-start" { // Each of its starts takes 15 s.
						e2e.LeaveToRelease(t)
					}
					command := withHabits(c.habits)
					if c.habits == "script" {
						command = slices.Insert(command, 1, "sh",
							e2e.WriteTemp(t, "run worker.sh", "echo starting\n\"$@\" | cat &\nwait\n"))
					}
					seen := l.Exec(fmt.Sprint("check ", c.check, " --seed ", seed), command...).Is(exit.OK)
					if len(seen.Named("PASS")) < 5 {
						t.Error(seen)
					}
				})
			}
		}
	}
}

func TestWrongWorkersAreToldWhy(t *testing.T) {
	t.Parallel()
	for i, c := range []struct {
		check, habits string
		problem       crashtest.Problem
		says          string
	}{
		{"dead-letters", "prefetch", crashtest.Dead, "prefetched neighbours"},
		{"dead-letters", "no-express", crashtest.Dead, "gave it back, or exited, on every attempt"},
		{"dead-letters", "twice no-key", crashtest.Doubled, "No fault explains that"},
		{"--promise once", "fresh-path", crashtest.Doubled, "sent twice"},
		{"--promise at-least-once --trial crash", "ack-first", crashtest.Lost, "killed in between"},
		{"dead-letters --timeout 1s", "hang", crashtest.Stuck, "neither acknowledged one nor given it back"},
	} {
		t.Run(c.habits, func(t *testing.T) {
			t.Parallel()
			for _, seed := range seedsFrom(i, *workerSeeds) {
				command := fmt.Sprint("check ", c.check, " --seed ", seed)
				e2e.InNewHome(t, "builtin").Exec(command, withHabits(c.habits)...).Finds(c.problem).Explains(c.says)
			}
		})
	}
}

func TestAFailureCanBeRepeatedAndReported(t *testing.T) {
	t.Parallel()
	l, report := e2e.InNewHome(t, "builtin"), filepath.Join(t.TempDir(), "report.xml")
	failed := l.Exec("check --promise at-least-once --junit "+report+killsAndFailures, withHabits("ack-first")...).
		Finds(crashtest.Lost)
	if xml, _ := os.ReadFile(report); !strings.Contains(string(xml), `tests="3" failures="2"`) {
		t.Errorf("%s", xml)
	}
	_, again, _ := strings.Cut(failed.Stderr, "just that run: lab ")
	seen := l.Exec(again).Finds(crashtest.Lost)
	if !slices.Equal(seen.Values("FAIL", "point"), []string{"before-effect"}) || len(seen.Named("CRASH")) != 1 ||
		len(seen.Named("ACK")) == 0 {
		t.Error(seen)
	}
}

func TestEffectsInADatabaseOfTheWorkersOwn(t *testing.T) {
	e2e.EachEngineIn(t, e2e.InNewHome, func(l e2e.Lab) {
		l.LeaveArtemisToRelease()
		body := e2e.WriteTemp(l.T, "payment.json", "\ufeff"+`{"payment": {"ref": "{businessId}"}}`)
		run := func(promise, habits string) e2e.Outcome {
			list := strings.Join(withHabits("list")[1:], " ")
			return l.Exec("check --seed 1 --promise "+promise+" --body "+body+killsAndFailures,
				append([]string{"--effects", list}, withHabits("database "+habits)...)...)
		}
		l = l.With("DATABASE=" + filepath.Join(l.TempDir(), "once.db"))
		for range 2 { // The second finds the first's rows, and the same seed.
			seen := run("once", "").Is(exit.OK)
			if len(seen.Named("PASS")) != 4 || !slices.Equal(seen.Values("SKIP", "trial"), []string{"failing-work"}) {
				l.Error(seen)
			}
		}
		l = l.With("DATABASE=" + filepath.Join(l.TempDir(), "twice.db"))
		run("once", "no-key").Finds(crashtest.Doubled).Explains("under a unique key")
		run("at-least-once", "no-key").Is(exit.OK)
		run("at-least-once", "auto prefetch").Finds(crashtest.Lost)
		run("at-least-once", "ack-first slow-work").Finds(crashtest.Lost)
		l.Exec("check --promise once",
			append([]string{"--effects", "echo no such table >&2; exit 1"}, withHabits("database")...)...).
			Is(exit.Usage).Says("nothing can be judged", "no such table")
	})
}

// This worker's acknowledgement is its last write, and it works only once the broker has that: no write can be dropped.
func TestAFaultWhoseMomentNeverCameIsNoPass(t *testing.T) {
	t.Parallel()
	l := e2e.InNewHome(t, "builtin").With("DATABASE=" + filepath.Join(t.TempDir(), "shop.db"))
	effects := []string{"--effects", strings.Join(withHabits("list")[1:], " ")}
	worker := append(effects, withHabits("database inbox after-receipt")...)
	l.Exec("check --promise once --seed 1 --trial crash", worker...).
		Explains("the moment for the fault write-dropped never came").
		HasOnlyFailure("point=write-dropped problem=untried")
	allowedFor := l.Exec("check --promise once --seed 1 --trial crash --settle 5s", worker...).Is(exit.OK)
	if !slices.Equal(allowedFor.Values("SKIP", "point"), []string{"write-dropped"}) {
		t.Error(allowedFor)
	}
}

func TestAStudentWatchesTheirOwnWorker(t *testing.T) {
	e2e.EachEngineIn(t, e2e.InNewHome, func(l e2e.Lab) {
		l.LeaveArtemisToRelease()
		e2e.Must(l.T, l.Box.StartBroker(l.Ctx()))
		l.OK("policy set --delay 0 --max-attempts 2")
		l.OK("s09 produce --count 3 --invalid 2 --declined 3 --id a")
		seen := l.Exec("exercise once-only", withHabits("")...).Is(exit.OK)
		stories := map[string]string{}
		for _, e := range seen.Events {
			stories[e.Get("businessId")] += " " + e.Name
		}
		for id, want := range map[string]string{
			"a-1": " RECEIVE WORK ACK", "a-2": " RECEIVE ROLLBACK RECEIVE ROLLBACK DEAD_LETTER", "a-3": " RECEIVE FAILED ACK",
		} {
			if stories[id] != want {
				l.Errorf("%s:%s, in\n%s", id, stories[id], seen)
			}
		}
		l.OK("s09 ledger", "ENTRY businessId=a-1", "SUMMARY effects=1")
		if states := l.OK("evidence").Values("ORDER", "state"); !slices.Equal(states[:2], []string{"done", "dead"}) ||
			slices.Contains(states, "lost") {
			l.Error(states)
		}

		l.OK("s06 produce --count 2 --namespace lossy")
		l.Exec("exercise dead-letters --namespace lossy", withHabits("auto prefetch")...).Is(exit.OK)
		if states := l.Exec("evidence --strict --namespace lossy").Is(exit.Failure).
			Values("ORDER", "state"); !slices.Contains(states, "lost") {
			l.Error(states)
		}
	})
}

func TestAReportKeepsSecretsOut(t *testing.T) {
	t.Parallel()
	page := filepath.Join(t.TempDir(), "check.html")
	failed := e2e.InNewHome(t, "builtin").Exec("check --promise at-least-once --trial crash --html "+page+
		" --env DB_PASSWORD=hunter2 --env DB=postgres://me:hunter2@db/x --env P=password={LAB_PASSWORD}",
		withHabits("ack-first")...).Finds(crashtest.Lost).Says("DB_PASSWORD=***", "password={LAB_PASSWORD}")
	html, _ := os.ReadFile(page)
	if !strings.Contains(string(html), "request withheld") || strings.Contains(string(html)+failed.Stderr, "hunter2") {
		t.Errorf("%s\n%s", html, failed)
	}
}
