package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"acklab/internal/platform/exit"
)

const tinyTranscript = "```console\n$ lab version\nVERSION\n```\n"

func inEmptyFolder(t *testing.T) lab {
	t.Parallel()
	l := inNewHome(t, "builtin")
	l.dir = t.TempDir()
	return l
}

func (l lab) contentOf(name string) string {
	l.Helper()
	content, err := os.ReadFile(filepath.Join(l.dir, name))
	must(l.T, err)
	return string(content)
}

// spares checks that a command refuses to write over a file.
func (l lab) spares(name, line string) {
	l.Helper()
	before := l.contentOf(name)
	l.run(line).refuses(exit.Usage, name, "--force")
	if l.contentOf(name) != before {
		l.Errorf("`lab %s` changed %s", line, name)
	}
}

func TestAJUnitReportReplacesOnlyAReport(t *testing.T) {
	l := inEmptyFolder(t).writesFile("a.md", tinyTranscript).writesFile("b.md", tinyTranscript)
	l.writesFile("theirs.xml", `<?xml version="1.0" encoding="UTF-8"?>`+"\n"+`<testsuite name="pytest"/>`)
	l.spares("a.md", "run --junit a.md b.md")
	l.spares("theirs.xml", "check persistence --solution --junit theirs.xml")
	l.spares("a.md", "check --all --solution --junit a.md")
	for _, flags := range []string{"new/folder/r.xml", "new/folder/r.xml", "theirs.xml --force"} {
		l.ok("run b.md --junit " + flags)
		if report := l.contentOf(strings.Fields(flags)[0]); !strings.Contains(report, `tests="1"`) {
			t.Error(report)
		}
	}
}

func TestGradeAndHandInReplaceOnlyTheirOwn(t *testing.T) {
	l := inEmptyFolder(t)
	l.ok("record start --name Ann")
	l.ok("handin --out in/")
	l.ok("handin --out in/")
	l.writesFile("kept.csv", "student,notes\nAnn,ill\n").writesFile("index.html", "<!doctype html>\n<title>Ours</title>")
	l.spares("kept.csv", "grade in --csv kept.csv")
	l.spares("index.html", "grade in --html index.html")
	l.ok("grade in --csv out/marks.csv --html out/class.html")
	l.ok("grade in --csv out/marks.csv --html out/class.html")
	l.writesFile("out/marks.csv", strings.ReplaceAll(l.contentOf("out/marks.csv"), "\r\n", ",essay done\r\n"))
	l.spares("out/marks.csv", "grade in --csv out/marks.csv")
	l.ok("grade in --csv out/marks.csv --force")

	l.run("record forget").is(exit.Usage).says("Type yes", "Nothing was deleted")
	l.ok("record show", "RECORDING name=Ann")
	if said := l.types("record forget", "yes\n"); said != "FORGOTTEN existed=true\n" {
		t.Error(said)
	}
	l.ok("record forget", "FORGOTTEN existed=false")
	l.ok("record start --name Ann")
	l.spares("in/ann-handin.zip", "handin --out in/") // It is now the only copy of the first record.
}

func TestPackKeepsItsOutputOutOfTheCourse(t *testing.T) {
	l := inEmptyFolder(t).with("LAB_ROOT=" + root)
	l.ok("course new c")
	must(t, os.Symlink("c/exercises/parcels", filepath.Join(l.dir, "link")))
	for _, flags := range []string{"--out c/exercises", "--out link/deeper", "--out out --repository c/exercises/r"} {
		l.run("course pack c "+flags).refuses(exit.Usage, "which is packed")
	}
	l.run("course pack c --out out --repository r --zip-url https://a:b@example.com/z").refuses(exit.Usage, "no login")
	l.ok("course pack c --out out --repository r --zip-url https://example.com/a.zip?v=1#x")
	workflow := l.contentOf("r/.github/workflows/check.yml")
	if !strings.Contains(workflow, `ZIP_URL: "https://example.com/a.zip?v=1#x"`) || strings.Contains(workflow, "LAB_ZIP_URL") {
		t.Error(workflow)
	}
}

func TestTheNextRunRemovesWhatAKilledOneLeft(t *testing.T) {
	temporary := t.TempDir()
	l := inEmptyFolder(t).with("TMPDIR="+temporary).writesFile("a.md", tinyTranscript)
	l.writesFile("slow.md", "```console\n$ lab s05 produce\n...\n$ lab s06 consume --timeout 1m\n```\n")
	l.start("run -v slow.md").await("SEND").Kill()
	if left, _ := os.ReadDir(temporary); len(left) == 0 {
		t.Fatal("the kill left nothing to remove")
	}
	l.eventually("an empty temporary folder", func() bool { // Its orphans may hold the lock for a moment.
		l.ok("run a.md")
		left, _ := os.ReadDir(temporary)
		return len(left) == 0
	})
}

func TestAnUpdateSparesWhatWasSavedMeanwhile(t *testing.T) {
	l := inEmptyFolder(t)
	l.writesFile("a.md", "```console\n$ lab version\n$ lab grade in --html a.md --force\n```\n")
	l.ok("record start --name Ann")
	l.ok("handin --out in/")
	l.run("run --update a.md").is(exit.Failure).says("changed while it was replayed")
	if !strings.HasPrefix(l.contentOf("a.md"), "<!doctype") {
		t.Error(l.contentOf("a.md"))
	}
}

func TestWhatPassesInARunPlaysInADemo(t *testing.T) {
	l := inEmptyFolder(t)
	l.writesFile("d.md", "# D\n## Predict\n1. What?\n## Before\n```console\n$ lab s05 produce --id a\n```\n"+
		"## Run\n```console\n$ lab evidence a\n$ lab evidence a --draw\n```\n")
	l.ok("run --update d.md")
	l.ok("run d.md")
	seen := l.ok("demo d.md").says("business ID a")
	if len(seen.Named("STEP")) > 0 || !strings.Contains(l.contentOf("d.md"), "\nSTEP ") {
		t.Error(seen, l.contentOf("d.md"))
	}
}

func TestEveryDemoScriptPlays(t *testing.T) {
	eachEngineIn(t, inNewHome, func(l lab) {
		l.run("demo", filepath.Join(root, "scripts", "demos")).is(exit.OK).says("throwaway " + l.engine)
	})
}
