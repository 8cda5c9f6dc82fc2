//go:build full

package course_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"acklab/internal/e2e"
	"acklab/internal/platform/exit"
	"acklab/internal/teach/record"
)

func TestARecheckJudgesTheCodeAndNotTheClaim(t *testing.T) {
	t.Parallel()
	teacher := e2e.InNewHome(t, "builtin")
	teacher.Dir = t.TempDir()
	writesFile(teacher, "course.toml", "format = 1\ntitle = \"One\"\nstations = [\"persistence\"]\n")
	e2e.CopySources(t, "exercises", teacher.Dir) // These must never be judged in a student's place.
	handIns := t.TempDir()
	right, err := os.ReadFile("../../solutions/persistence/options.go")
	e2e.Must(t, err)
	odd := strings.Replace(string(right), "func Options(", "var Options = chosen\n\nfunc chosen(", 1)
	for name, c := range map[string]struct {
		file, code string
		failed     int
	}{
		"Boasts": {"persistence/options.go", e2e.Starter(t, "persistence/options.go"), 0},
		"Lacks":  {"deadletters/worker.go", e2e.Starter(t, "deadletters/worker.go"), 0},
		"Modest": {"persistence/options.go", "\ufeff" + strings.ReplaceAll(odd, "\n", "\r\n"), 1},
	} {
		l := e2e.InNewHome(t, "builtin").With("LAB_COURSE=" + teacher.Dir)
		l.Dir = t.TempDir()
		e2e.Must(t, os.MkdirAll(filepath.Join(l.Dir, "exercises", filepath.Dir(c.file)), 0o700))
		writesFile(l, filepath.Join("exercises", c.file), c.code).OK("record start --name " + name)
		e2e.Must(t, record.Add(l.Box.Home, record.Entry{
			Check: &record.Check{Station: "persistence", Part: "main", Language: "go", Passed: 3, Failed: c.failed},
		}))
		l.Exec("handin --out", handIns).Is(exit.OK)
	}
	root, err := filepath.Abs("../..")
	e2e.Must(t, err)
	teacher = teacher.With("LAB_ROOT=" + root)
	results := func(o e2e.Outcome) string {
		return strings.Join(slices.Concat(gradesOf(o, "persistence", "exercise"), gradesOf(o, "persistence", "claimed")), " ")
	}
	if seen := teacher.Exec("grade --course .", handIns).
		Is(exit.OK); strings.TrimSpace(results(seen)) != "passed passed failed" {
		t.Fatal(seen)
	}
	seen := teacher.Exec("grade --recheck --course .", handIns).Is(exit.OK).Says("runs the students' programs",
		"Boasts: persistence passed in the record", "has no exercises/persistence")
	if results(seen) != "failed unknown passed passed passed failed" {
		t.Error(seen)
	}
	if seen := teacher.With("PATH=").Exec("grade --recheck --course .", handIns).
		Says("Go is needed"); !strings.HasPrefix(results(seen), "unknown unknown unknown") {
		t.Error(seen)
	}
}

func TestTheClassPageNamesNobodyUntilAsked(t *testing.T) {
	t.Parallel()
	const name = `<img src=x onerror="document.title='run'">`
	l := inOwnHome(t, "builtin")
	l.Exec("record start --name", name).Is(exit.OK)
	l.Types("predict dead-letters", "b\n")
	l.Does("dead-letters", 1, 3, 4, 5, 6).OK("handin")
	writesFile(l, "class.txt", "absentee").OK("grade . --roster class.txt --html class.html")
	b := browse(l, profileDir(t)).do(chromedp.Navigate("file://" + filepath.Join(l.Dir, "class.html")))
	b.reads("#predictions", "1 of 1 expected otherwise")
	b.reads("#stations", "at step 7: Send three orders").reads("#stations", "1 skipped a step")
	b.sees(`!/onerror|absentee/.test(text("body")) && $$(".prediction .bar i").some(bar => bar.offsetWidth > 100)`)
	b.do(chromedp.Click("#names summary")).reads("#names dd", name).reads("#names", "absentee")
	b.sees(`$$("img, script, link").length === 0 && performance.getEntriesByType("resource").length === 0`)
	b.do(chromedp.EmulateViewport(360, 640)).sees(`innerWidth === 360 && document.documentElement.scrollWidth <= 360`)
}
