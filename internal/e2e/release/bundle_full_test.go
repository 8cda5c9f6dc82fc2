//go:build full && release

package release_test

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"acklab/internal/e2e"
	"acklab/internal/platform/exit"
)

func TestTheLinuxBundleNeedsNoGoAndNoJava(t *testing.T) {
	t.Parallel()
	l, labRoot := e2e.InLinuxBundle(t)
	l = l.With(e2e.PathWithOnly(t, "dirname"), "JAVA_HOME=")
	if got := l.OK("version", "VERSION platform=linux/amd64").Events[0].Get("lab"); got == "dev" && isCheckout(t) {
		t.Error("no version was stamped")
	}
	for _, station := range e2e.BuiltinCourse(t).Names() {
		l.OK("station " + station)
		if station == "xa" {
			l.Exec("run xa").Is(exit.Usage, "SKIP", "RUN passed=0 failed=0 skipped=1")
			continue
		}
		l.OK("run "+station, "PASS", "RUN passed=1 failed=0")
	}
	l.Exec("run", filepath.Join(labRoot, "scripts", "demos")).Is(exit.OK)
	l.OK("check dead-letters --solution")
	l.Exec("check dead-letters").Is(exit.Failure).Says("Install Go")
}

func isCheckout(t *testing.T) bool {
	_, code := e2e.Shell(t, e2e.Root, nil, "git", "rev-parse", "HEAD")
	return code == 0
}

func TestABundleHoldsTheCourseAndNoAnswers(t *testing.T) {
	t.Parallel()
	for _, system := range []string{"linux", "windows"} {
		files := os.DirFS(e2e.Unpacked(t, system))
		e2e.Must(t, fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() || strings.HasPrefix(name, "bin/") {
				return err
			}
			content, err := fs.ReadFile(files, name)
			if strings.HasPrefix(name, "solutions/") || strings.HasPrefix(name, "cmd/lab/") ||
				strings.HasSuffix(name, "_test.go") ||
				strings.Contains(name, "/target/") || strings.Contains(name, "/node_modules/") ||
				bytes.Contains(content, []byte("acklab/solutions")) {
				t.Errorf("the %s bundle holds %s", system, name)
			}
			if crlf := bytes.Count(content, []byte("\r\n")); name == "scripts/lab" && crlf > 0 ||
				name == "scripts/lab.cmd" && crlf != bytes.Count(content, []byte("\n")) {
				t.Errorf("%s has the wrong line ends", name)
			}
			return err
		}))
		wanted := []string{
			"RUN.md", "worksheets/course.toml", "scripts/lab", "scripts/lab.cmd", "internal/platform/proc/proc_unix.go",
			"internal/platform/proc/proc_windows.go",
		}
		for _, station := range e2e.BuiltinCourse(t).Names() {
			wanted = append(wanted, "worksheets/"+station+".md")
		}
		wanted = append(wanted, "exercises/java/ack-modes/pom.xml",
			"exercises/spring/once-only/src/main/resources/application.properties",
			"exercises/python/dead-letters/requirements.txt", "exercises/node/once-only/package-lock.json")
		for _, name := range wanted {
			_, err := fs.Stat(files, name)
			e2e.Must(t, err)
		}
	}
}

// Not in parallel with other tests: it links binaries, and the check takes long silence for a hang.
func TestTheLinuxBundleBuildsAStudentsEdit(t *testing.T) {
	l, labRoot := e2e.InLinuxBundle(t)
	l.Dir = labRoot // The exercises around the working folder are the ones that count.
	l.OK("broker start --detach")
	l.OK("s06 produce --invalid 1 --count 2")
	l.OK("--training s06 consume", "RECEIVE order=order-1", "WORK", "COMMIT").Says("Running your code")
	l.Exec("check dead-letters").Explains("committed although it is invalid")

	e2e.Rewrite(t, filepath.Join(labRoot, "exercises", "deadletters", "worker.go"), "// TODO", e2e.Validated+"// TODO")
	l.OK("s06 produce --invalid 1 --count 2 --namespace edited")
	l.OK("--training s06 consume --namespace edited", "RECEIVE order=order-1", "ROLLBACK")
	l.OK("check dead-letters")
	l.OK("broker stop", "BROKER_STOPPED")
}

func TestGoInstallGivesALabThatRunsAnywhere(t *testing.T) {
	t.Parallel()
	clone, bin := e2e.CloneOfTheSources(t, "core.autocrlf=false"), filepath.Join(t.TempDir(), "my café bin")
	e2e.MustShell(t, clone, []string{"GOBIN=" + bin}, "go", "install", "./cmd/lab")
	e2e.Must(t, os.RemoveAll(clone))
	env := []string{"PATH=" + bin, "LAB_HOME=" + t.TempDir(), "LAB_ROOT=", "LAB_ENGINE="}
	if out := e2e.MustShell(t, t.TempDir(), env, "/bin/sh", "-c", "lab demo"); !strings.Contains(out, "EVIDENCE") ||
		!strings.Contains(out, "`lab station setup`") {
		t.Fatal(out)
	}
	worksFromAnyFolder(t, filepath.Join(bin, "lab"))
}

func TestTheLinuxBundleRunsAnywhere(t *testing.T) {
	t.Parallel()
	worksFromAnyFolder(t, filepath.Join(e2e.Unpacked(t, "linux"), "scripts", "lab"))
}

// worksFromAnyFolder uses the demo, the queue tools and the crash test in a folder that holds only the user's worker.
func worksFromAnyFolder(t *testing.T, program string) {
	worker, err := os.ReadFile("testdata/workers/worker.py")
	e2e.Must(t, err)
	for _, engine := range e2e.Engines {
		t.Run(engine, func(t *testing.T) {
			t.Parallel()
			l := e2e.InNewHome(t, engine).With("LAB_ROOT=")
			l.Box.Binary, l.Dir = program, filepath.Dir(e2e.WriteTemp(t, "worker.py", string(worker)))
			if shown := l.OK("demo"); !shown.EndsOn("EVIDENCE sent=1 done=1") {
				t.Error(shown)
			}

			l.OK("broker start --detach", "BROKER_READY engine="+engine)
			l.OK("queue create payments --max-attempts 1")
			l.OK("queue send payments --body junk", "SEND")
			l.OK("queue consume payments --rollback")
			l.Eventually("the dead letter", func() bool { return l.OK("queue browse payments.dlq").EndsOn("SUMMARY visible=1") })
			l.OK("queue replay payments.dlq --all")
			l.OK("queue browse payments", "BROWSE", "SUMMARY visible=1")
			l.OK("broker stop", "BROKER_STOPPED")

			checked := l.OK("check --promise once --trial crash --seed 1 -- /usr/bin/python3 worker.py")
			if !checked.EndsOn("CHECKED passed=3 failed=0") {
				t.Error(checked)
			}
		})
	}
}
