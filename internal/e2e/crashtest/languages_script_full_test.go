//go:build full

package crashtest_test

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"acklab/internal/e2e"
	"acklab/internal/platform/exit"
	"acklab/internal/teach/language"
)

var scriptLanguages = []string{"python", "node"}

func atLabRoot(t *testing.T, engine string) e2e.Lab {
	l := e2e.InNewHome(t, engine)
	l.Dir = e2e.Root
	return l
}

func TestScriptStartersFailAndSolutionsPass(t *testing.T) {
	e2e.EachEngineIn(t, atLabRoot, func(l e2e.Lab) {
		for _, lang := range scriptLanguages {
			for _, station := range []string{"dead-letters", "once-only"} {
				l.Run(lang+" "+station, func(t *testing.T) {
					l := l
					l.T = t
					l.LeaveArtemisToRelease()
					if lang == "node" && station != "once-only" { // Its promise includes the other's.
						e2e.LeaveToRelease(t)
					}
					t.Parallel()
					for _, seed := range seedsFrom(1, *workerSeeds) {
						check := fmt.Sprintf("check %s --lang %s --engine %s --seed %d", station, lang, l.Engine, seed)
						l.Exec(check).Is(exit.Failure, "FAIL trial=clean problem=invalid-worked", "CHECKED failed=1")
						l.OK(check+" --solution", everyWorkerTrialPasses...)
					}
				})
			}
		}
	})
}

// scriptMistake is a slip that a student might make, as pairs of old and new text in each language's solution.
// One that only tests the check's cases is made in Python alone.
type scriptMistake struct {
	name, station, engine string
	python, node          []string
	failure, explanation  string
}

var scriptNack = scriptMistake{
	name: "nacks", station: "dead-letters", engine: "artemis",
	python: []string{
		"connection.disconnect(receipt=\"rolled-back\")\n            return",
		"connection.nack(message.headers[\"ack\"])\n            continue",
	},
	node:    []string{"client.disconnect(connect)", "client.nack(message)"},
	failure: "trial=clean problem=lost", explanation: "on Artemis a STOMP NACK discards",
}

var scriptMistakes = []scriptMistake{
	scriptNack,
	{
		name: "skips an invalid order", station: "dead-letters",
		python:  []string{`raise ValueError("invalid priorityClass")`, "return"},
		node:    []string{`throw new Error("invalid priorityClass")`, "return"},
		failure: "trial=clean problem=lost", explanation: "belongs in the DLQ; but it was acknowledged",
	},
	{
		name: "prefetches", station: "dead-letters",
		python: []string{`"consumer-window-size": "0"`, ""},
		node: []string{
			`"consumer-window-size": "0"`, "", "await ship(order)", "await (shipping = shipping.then(() => ship(order)))",
			"\nconnect();", "\nlet shipping = Promise.resolve();\nconnect();",
		},
		failure: "trial=clean problem=dead", explanation: "prefetched neighbours",
	},
	{
		name: "does not wait for the work", station: "dead-letters",
		python: []string{
			"    ship(order)", "    threading.Thread(target=ship, args=[order]).start()", "import sys", "import sys, threading",
		},
		node:    []string{"await ship(order)", "ship(order)"},
		failure: "trial=crash problem=lost", explanation: "had its acknowledgement before the work took effect",
	},
	{
		name: "ignores the shop's refusal", station: "dead-letters",
		python: []string{
			"    ship(order)", "    with contextlib.suppress(OSError):\n        ship(order)",
			"import sys", "import sys, contextlib",
		},
		node:    []string{"response.statusCode !== 200", "false"},
		failure: "trial=failing-work problem=lost", explanation: "The shop answered 503",
	},
	{
		name: "remembers orders in memory", station: "once-only",
		python: []string{`charge(order, {"Idempotency-Key": order["businessId"]})`,
			"if order[\"businessId\"] not in seen:\n            charge(order, {})\n            seen.add(order[\"businessId\"])",
			"class Order", "seen = set()\nclass Order"},
		node: []string{`await charge(order, { "Idempotency-Key": order.businessId });`,
			"if (!seen.has(order.businessId)) await charge(order, {});\nseen.add(order.businessId);",
			"class Declined", "const seen = new Set();\nclass Declined"},
		failure: "trial=crash problem=doubled", explanation: "killed after the effect",
	},
	{
		name: "draws a key for each call", station: "once-only",
		python:  []string{`"Idempotency-Key": order["businessId"]`, `"Idempotency-Key": os.urandom(8).hex()`},
		node:    []string{`"Idempotency-Key": order.businessId`, `"Idempotency-Key": String(Math.random())`},
		failure: "trial=clean problem=doubled", explanation: "Idempotency-Key differed between the calls",
	},
	{
		name: "retries a declined card", station: "once-only",
		python:  []string{`report(connection, order, "card declined")`, "raise"},
		node:    []string{`report(client, order, "card declined")`, "throw error"},
		failure: "trial=clean problem=dead", explanation: "no retry can mend a declined card",
	},
	{
		name: "only logs a declined card", station: "once-only",
		python:  []string{`report(connection, order, "card declined")`, `print("card declined")`},
		node:    []string{`report(client, order, "card declined")`, `console.log("card declined")`},
		failure: "trial=clean problem=unreported", explanation: "nobody was told",
	},
	{
		name: "sends a notice only along with a later order", station: "once-only",
		python: []string{
			`report(connection, order, "card declined")`,
			"unsent.append(order)\n        return\n    while unsent:\n" +
				"        report(connection, unsent.pop(), \"declined\")",
			"class Order", "unsent = []\nclass Order"},
		failure: "trial=clean problem=unreported", explanation: "nobody was told",
	},
	{
		name: "reports every order", station: "once-only",
		python:  []string{`report(connection, order, "card declined")`, "pass\n    report(connection, order, \"seen\")"},
		failure: "trial=clean problem=misreported", explanation: "only for a declined card",
	},
	{
		name: "gives each order back once", station: "dead-letters",
		python:  []string{"    ship(order)", "    give_back_once(order)\n    ship(order)", "class Order", giveBackOnce},
		failure: "trial=clean problem=retried", explanation: "nothing was wrong with it",
	},
	{
		name: "gives a declined order back once", station: "once-only",
		python: []string{`report(connection, order, "card declined")`,
			"give_back_once(order)\n        report(connection, order, \"declined\")", "class Order", giveBackOnce},
		failure: "trial=clean problem=retried", explanation: "no retry can mend a declined card",
	},
	{
		name: "knows only some invalid classes", station: "dead-letters",
		python:  []string{`not in ("standard", "express")`, `in ("overnight", "urgent", "bulk")`},
		failure: "trial=clean problem=invalid-worked", explanation: "validate first",
	},
	acknowledgesEarly("standard"),
	acknowledgesEarly("express"),
}

const giveBackOnce = `seen = set()
def give_back_once(order):
    if order["businessId"] not in seen:
        seen.add(order["businessId"])
        raise ValueError("not yet")
class Order`

func acknowledgesEarly(class string) scriptMistake {
	return scriptMistake{
		name: "does not wait for " + class + " work", station: "dead-letters",
		python: []string{"import sys", "import sys, threading", "    ship(order)",
			"    if order['priorityClass'] == '" + class + "':\n" +
				"        return threading.Thread(target=ship, args=[order]).start()\n    ship(order)"},
		failure: "trial=crash problem=lost", explanation: "had its acknowledgement before the work took effect",
	}
}

// check judges an edited copy of the solution, which runs with the solution's own libraries.
func (m scriptMistake) check(t *testing.T, lang, engine string, seed int) e2e.Outcome {
	found, _ := language.Find(lang)
	launch, err := found.Prepare(t.Context(), found.Project(filepath.Join(e2e.Root, "solutions"), m.station), t.Logf)
	e2e.Must(t, err)
	program, script := launch.Args[:len(launch.Args)-1], launch.Args[len(launch.Args)-1]
	content, err := os.ReadFile(filepath.Join(launch.Dir, script))
	e2e.Must(t, err)
	source := string(content)
	for edit := range slices.Chunk(map[string][]string{"python": m.python, "node": m.node}[lang], 2) {
		if strings.Count(source, edit[0]) != 1 {
			t.Fatalf("the solution does not hold %q exactly once", edit[0])
		}
		source = strings.Replace(source, edit[0], edit[1], 1)
	}

	l := e2e.InNewHome(t, engine).With(launch.Env...)
	l.Dir = t.TempDir()
	e2e.Must(t, os.WriteFile(filepath.Join(l.Dir, script), []byte(source), 0o600))
	if lang == "node" {
		for _, name := range []string{"package.json", "node_modules"} {
			e2e.Must(t, os.Symlink(filepath.Join(launch.Dir, name), filepath.Join(l.Dir, name)))
		}
	}
	command := fmt.Sprintf("check %s --seed %d --engine %s --", m.station, seed, engine)
	return l.Exec(command, slices.Concat(program, []string{script})...)
}

func TestWrongScriptWorkersAreCaught(t *testing.T) {
	t.Parallel()
	for _, lang := range scriptLanguages {
		for i, m := range scriptMistakes {
			if lang == "node" && m.node == nil {
				continue
			}
			t.Run(lang+" "+m.name, func(t *testing.T) {
				if lang != "python" {
					e2e.LeaveToRelease(t)
				}
				t.Parallel()
				for _, seed := range seedsFrom(i, *workerSeeds) {
					m.isCaught(m.check(t, lang, cmp.Or(m.engine, "builtin"), seed))
				}
			})
		}
	}
}

func (m scriptMistake) isCaught(got e2e.Outcome) {
	failures := got.Is(exit.Failure).Named("FAIL")
	if len(failures) == 0 || !got.Matches(failures[0], "FAIL "+m.failure) {
		got.Lab.Fatalf("want FAIL %s first in\n%s", m.failure, got)
	}
	if !strings.HasPrefix(m.failure, "trial=clean") && !got.Matches(got.Events[0], "PASS trial=clean") {
		got.Lab.Errorf("it should take a fault to catch it:\n%s", got)
	}
	got.Explains(m.explanation)
}

func TestANackIsARollbackOnTheBuiltinBroker(t *testing.T) {
	t.Parallel()
	for _, lang := range scriptLanguages {
		t.Run(lang, func(t *testing.T) {
			for _, seed := range seedsFrom(1, *workerSeeds) {
				scriptNack.check(t, lang, "builtin", seed).Is(exit.OK)
			}
		})
	}
}

func TestTheOnceOnlyStarterIsNoAnswerToDeadLetters(t *testing.T) {
	l := e2e.InEmptyFolder(t).With("LAB_ROOT=")
	starter := os.DirFS(filepath.Join(e2e.Root, "exercises", "python", "once-only"))
	e2e.Must(t, os.CopyFS(filepath.Join(l.Dir, "exercises", "python", "dead-letters"), starter))
	l.Exec("check dead-letters --lang python").Finds("invalid-worked")
}
