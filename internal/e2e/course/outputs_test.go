package course_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"acklab/internal/e2e"
	"acklab/internal/platform/exit"
)

const tinyTranscript = "```console\n$ lab version\nVERSION\n```\n"

func contentOf(l e2e.Lab, name string) string {
	l.Helper()
	content, err := os.ReadFile(filepath.Join(l.Dir, name))
	e2e.Must(l.T, err)
	return string(content)
}

// spares checks that a command refuses to write over a file.
func spares(l e2e.Lab, name, line string) {
	l.Helper()
	before := contentOf(l, name)
	l.Exec(line).Refuses(exit.Usage, name, "--force")
	if contentOf(l, name) != before {
		l.Errorf("`lab %s` changed %s", line, name)
	}
}

func TestAJUnitReportReplacesOnlyAReport(t *testing.T) {
	l := writesFile(writesFile(e2e.InEmptyFolder(t), "a.md", tinyTranscript), "b.md", tinyTranscript)
	writesFile(l, "theirs.xml", `<?xml version="1.0" encoding="UTF-8"?>`+"\n"+`<testsuite name="pytest"/>`)
	spares(l, "a.md", "run --junit a.md b.md")
	spares(l, "theirs.xml", "check persistence --solution --junit theirs.xml")
	spares(l, "a.md", "check --all --solution --junit a.md")
	for _, flags := range []string{"new/folder/r.xml", "new/folder/r.xml", "theirs.xml --force"} {
		l.OK("run b.md --junit " + flags)
		if report := contentOf(l, strings.Fields(flags)[0]); !strings.Contains(report, `tests="1"`) {
			t.Error(report)
		}
	}
}

func TestGradeAndHandInReplaceOnlyTheirOwn(t *testing.T) {
	l := e2e.InEmptyFolder(t)
	l.OK("record start --name Ann")
	l.OK("handin --out in/")
	l.OK("handin --out in/")
	writesFile(writesFile(l, "kept.csv", "student,notes\nAnn,ill\n"), "index.html", "<!doctype html>\n<title>Ours</title>")
	spares(l, "kept.csv", "grade in --csv kept.csv")
	spares(l, "index.html", "grade in --html index.html")
	l.OK("grade in --csv out/marks.csv --html out/class.html")
	l.OK("grade in --csv out/marks.csv --html out/class.html")
	writesFile(l, "out/marks.csv", strings.ReplaceAll(contentOf(l, "out/marks.csv"), "\r\n", ",essay done\r\n"))
	spares(l, "out/marks.csv", "grade in --csv out/marks.csv")
	l.OK("grade in --csv out/marks.csv --force")

	l.Exec("record forget").Is(exit.Usage).Says("Type yes", "Nothing was deleted")
	l.OK("record show", "RECORDING name=Ann")
	if said := l.Types("record forget", "yes\n"); said != "FORGOTTEN existed=true\n" {
		t.Error(said)
	}
	l.OK("record forget", "FORGOTTEN existed=false")
	l.OK("record start --name Ann")
	spares(l, "in/ann-handin.zip", "handin --out in/") // It is now the only copy of the first record.
}

func TestPackKeepsItsOutputOutOfTheCourse(t *testing.T) {
	l := e2e.InEmptyFolder(t).With("LAB_ROOT=" + e2e.Root)
	l.OK("course new c")
	e2e.Must(t, os.Symlink("c/exercises/parcels", filepath.Join(l.Dir, "link")))
	for _, flags := range []string{"--out c/exercises", "--out link/deeper", "--out out --repository c/exercises/r"} {
		l.Exec("course pack c "+flags).Refuses(exit.Usage, "which is packed")
	}
	l.Exec("course pack c --out out --repository r --zip-url https://a:b@example.com/z").Refuses(exit.Usage, "no login")
	l.OK("course pack c --out out --repository r --zip-url https://example.com/a.zip?v=1#x")
	workflow := contentOf(l, "r/.github/workflows/check.yml")
	if !strings.Contains(workflow, `ZIP_URL: "https://example.com/a.zip?v=1#x"`) ||
		strings.Contains(workflow, "LAB_ZIP_URL") {
		t.Error(workflow)
	}
}

func TestTheNextRunRemovesWhatAKilledOneLeft(t *testing.T) {
	temporary := t.TempDir()
	l := writesFile(e2e.InEmptyFolder(t).With("TMPDIR="+temporary), "a.md", tinyTranscript)
	writesFile(l, "slow.md", "```console\n$ lab s05 produce\n...\n$ lab s06 consume --timeout 1m\n```\n")
	l.Start("run -v slow.md").Await("SEND").Kill()
	if left, _ := os.ReadDir(temporary); len(left) == 0 {
		t.Fatal("the kill left nothing to remove")
	}
	l.Eventually("an empty temporary folder", func() bool { // Its orphans may hold the lock for a moment.
		l.OK("run a.md")
		left, _ := os.ReadDir(temporary)
		return len(left) == 0
	})
}

func TestAnUpdateSparesWhatWasSavedMeanwhile(t *testing.T) {
	l := e2e.InEmptyFolder(t)
	writesFile(l, "a.md", "```console\n$ lab version\n$ lab grade in --html a.md --force\n```\n")
	l.OK("record start --name Ann")
	l.OK("handin --out in/")
	l.Exec("run --update a.md").Is(exit.Failure).Says("changed while it was replayed")
	if !strings.HasPrefix(contentOf(l, "a.md"), "<!doctype") {
		t.Error(contentOf(l, "a.md"))
	}
}

func TestWhatPassesInARunPlaysInADemo(t *testing.T) {
	l := e2e.InEmptyFolder(t)
	writesFile(l, "d.md", "# D\n## Predict\n1. What?\n## Before\n```console\n$ lab s05 produce --id a\n```\n"+
		"## Run\n```console\n$ lab evidence a\n$ lab evidence a --draw\n```\n")
	l.OK("run --update d.md")
	l.OK("run d.md")
	seen := l.OK("demo d.md").Says("business ID a")
	if len(seen.Named("STEP")) > 0 || !strings.Contains(contentOf(l, "d.md"), "\nSTEP ") {
		t.Error(seen, contentOf(l, "d.md"))
	}
}

func TestEveryDemoScriptPlays(t *testing.T) {
	e2e.EachEngineIn(t, e2e.InNewHome, func(l e2e.Lab) {
		l.LeaveArtemisToRelease()
		l.Exec("demo", filepath.Join(e2e.Root, "scripts", "demos")).Is(exit.OK).Says("throwaway " + l.Engine)
	})
}
