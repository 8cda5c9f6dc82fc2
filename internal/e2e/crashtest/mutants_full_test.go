//go:build full && release

package crashtest_test

import (
	"flag"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"acklab/internal/crashtest"
	"acklab/internal/e2e"
	"acklab/internal/platform/exit"
)

var mutantStep = flag.Int("mutants.step", 7, "try every nth mutant of each solution; 1 for all")

type mutant struct{ name, source string }

// mutantsOf drops, repeats and swaps each statement, and negates each condition.
func mutantsOf(t *testing.T, source string) []mutant {
	file, err := parser.ParseFile(token.NewFileSet(), "", source, 0)
	e2e.Must(t, err)
	text := func(node ast.Node) string { return source[node.Pos()-1 : node.End()-1] }
	var mutants []mutant
	add := func(change string, first, last ast.Node, replacement string) {
		head, _, _ := strings.Cut(text(first), "\n")
		name := fmt.Sprintf("%s line %d: %s", change, 1+strings.Count(source[:first.Pos()], "\n"), head)
		mutants = append(mutants, mutant{name, source[:first.Pos()-1] + replacement + source[last.End()-1:]})
	}
	ast.Inspect(file, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.IfStmt:
			add("negate", node.Cond, node.Cond, "!("+text(node.Cond)+")")
		case *ast.BlockStmt:
			for i, statement := range node.List {
				add("drop", statement, statement, "")
				add("repeat", statement, statement, text(statement)+"\n"+text(statement))
				if i+1 < len(node.List) {
					add("swap", statement, node.List[i+1], text(node.List[i+1])+"\n"+text(statement))
				}
			}
		}
		return true
	})
	return mutants
}

// whyRight explains a mutant that keeps the promise, or returns "".
func whyRight(file, name string) string {
	change, statement, _ := strings.Cut(name, ": ")
	if strings.HasPrefix(change, "repeat") && (strings.HasPrefix(statement, "return") || statement == "continue") {
		return "the copy is never reached"
	}
	return rightMutants[file+" "+change]
}

const (
	idempotent  = "doing it twice changes nothing"
	independent = "neither depends on the other"
)

// rightMutants keep the promise. A station's own test file may add to them in init.
var rightMutants = map[string]string{
	"ordering/worker.go repeat line 15":     idempotent,
	"ordering/worker.go repeat line 18":     idempotent,
	"ordering/worker.go swap line 15":       independent,
	"outbox/relay.go drop line 10":          endsTheRun,
	"outbox/relay.go drop line 18":          endsTheRun,
	"outbox/relay.go repeat line 9":         idempotent,
	"outbox/relay.go swap line 9":           endsTheRun,
	"outbox/relay.go repeat line 17":        idempotent,
	"deadletters/replay.go drop line 10":    "a letter whose body cannot be edited is kept before the handler sees it",
	"deadletters/replay.go repeat line 7":   idempotent,
	"deadletters/replay.go repeat line 8":   idempotent,
	"deadletters/replay.go repeat line 9":   idempotent,
	"deadletters/replay.go swap line 8":     independent,
	"deadletters/worker.go repeat line 8":   idempotent,
	"onceonly/worker.go repeat line 12":     idempotent,
	"persistence/options.go repeat line 13": idempotent,
	"persistence/options.go repeat line 15": idempotent,
	"persistence/options.go swap line 13":   independent,
	"ackmodes/batch.go repeat line 12":      idempotent,
	"ackmodes/batch.go drop line 13":        "the broker's error ends the run even if the handler ignores it",
}

func TestEachMutantOfASolutionFailsOrIsRight(t *testing.T) {
	var tried, caught atomic.Int64
	t.Cleanup(func() {
		// Or a check that compiled nothing, or a sample of only right mutants, would pass.
		if least := max(1, tried.Load()/3); caught.Load() < least {
			t.Errorf("only %d of %d mutants were caught; want at least %d", caught.Load(), tried.Load(), least)
		}
	})
	for _, exercise := range goExercises() {
		solution, err := os.ReadFile(filepath.Join(e2e.Root, "solutions", exercise.File))
		e2e.Must(t, err)
		for i, m := range mutantsOf(t, string(solution)) {
			if i%*mutantStep != 0 {
				continue
			}
			t.Run(fmt.Sprint(exercise.Name, "-", exercise.Part, "-", i), func(t *testing.T) {
				t.Parallel()
				tried.Add(1)
				seen := e2e.Student(t).Saves(exercise.File, m.source).Exec(fmt.Sprint(checkCommand(exercise), " --seed ", i))
				problems, right := seen.Values("FAIL", "problem"), whyRight(exercise.File, m.name)
				switch {
				case len(problems) > 0 && problems[0] == string(crashtest.Uncompiled):
					t.Logf("does not compile: %s", m.name)
				case len(problems) > 0 && right == "":
					caught.Add(1)
					t.Logf("caught as %s: %s", problems[0], m.name)
				case seen.Code == exit.OK && right != "":
					t.Logf("right, as %s: %s", right, m.name)
				default:
					t.Errorf("%s %s (%s): exit %d %s", exercise.File, m.name, right, seen.Code, problems)
				}
			})
		}
	}
}
