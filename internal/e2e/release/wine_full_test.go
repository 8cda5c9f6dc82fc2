//go:build full && release

package release_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"acklab/internal/e2e"
	"acklab/internal/event"
	"acklab/internal/host/sandbox"
	"acklab/internal/platform/exit"
	"acklab/internal/teach/transcript"
)

// wine is a Windows user with a fresh profile, in the lab root of the Windows bundle.
type wine struct {
	l               e2e.Lab
	prefix, labRoot string
	env             []string
}

var forWindows = []string{"GOOS=windows", "GOARCH=amd64", "CGO_ENABLED=0"}

func underWine(t *testing.T) wine {
	w := wine{l: e2e.Lab{T: t}, prefix: t.TempDir(), labRoot: e2e.Unpacked(t, "windows")}
	t.Cleanup(func() {
		// Each prefix has a server of its own, so this ends only what the test started.
		_ = w.command(context.Background(), "wineserver", "--kill").Run() // It fails if there is none.
		_ = w.command(context.Background(), "wineserver", "--wait").Run()
	})
	// Left to itself, the server ends whenever no program runs, and the next has to boot Windows again.
	e2e.Must(t, w.command(w.l.Ctx(), "wineserver", "--persistent").Run())
	e2e.Must(t, w.command(w.l.Ctx(), "wine", "wineboot", "--init").Run())

	// Go's runtime takes its random numbers from a library that Wine 8 lacks.
	exports := filepath.Join(t.TempDir(), "exports.def")
	e2e.Must(t,
		os.WriteFile(exports, []byte("LIBRARY bcryptprimitives\nEXPORTS\nProcessPrng = advapi32.SystemFunction036\n"), 0o600))
	e2e.MustShell(t, filepath.Join(w.prefix, "drive_c", "windows", "system32"), nil,
		"x86_64-w64-mingw32-gcc", "-shared", "-nostdlib", "-Wl,-e,0", "-o", "bcryptprimitives.dll", exports)
	return w
}

// olderDelete makes os.RemoveAll delete as it does on an older Windows, by a switch that Go has for its own tests.
const olderDelete = `package main

import _ "unsafe"

//go:linkname olderDelete internal/syscall/windows.TestDeleteatFallback
var olderDelete bool

func init() { olderDelete = true }
`

// rebuildToDelete replaces the shipped lab.exe with one that can delete a folder under Wine 8, which lacks the call
// that os.RemoveAll tries first.
func (w wine) rebuildToDelete() {
	t, dir := w.l.T, w.l.TempDir()
	source, overlay := filepath.Join(dir, "wine.go"), filepath.Join(dir, "overlay.json")
	replacements := fmt.Appendf(nil, `{"Replace": {"cmd/lab/wine.go": %q}}`, source)
	e2e.Must(t, os.WriteFile(source, []byte(olderDelete), 0o600))
	e2e.Must(t, os.WriteFile(overlay, replacements, 0o600))
	e2e.MustShell(t, e2e.Root, forWindows, "go", "build", "-trimpath", "-overlay", overlay, "-ldflags=-checklinkname=0",
		"-o", filepath.Join(w.labRoot, "bin", "lab.exe"), "./cmd/lab")
}

func (w wine) command(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir = w.labRoot
	// The overrides keep Wine from offering to download Mono and Gecko, and from adding desktop menus.
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + w.prefix, "WINEPREFIX=" + w.prefix,
		"LC_ALL=C.UTF-8", "WINEDEBUG=-all", "WINEDLLOVERRIDES=mscoree,mshtml,winemenubuilder.exe="}
	cmd.Env = append(cmd.Env, w.env...)
	return cmd
}

// start types a command at the launcher.
func (w wine) start(args ...string) (soFar, finish func() e2e.Outcome) {
	return w.launch(append([]string{"cmd", "/c", `scripts\lab.cmd`}, args...)...)
}

func (w wine) launch(args ...string) (soFar, finish func() e2e.Outcome) {
	return w.watch(w.command(w.l.Ctx(), "wine", args...))
}

// watch starts a Windows program. Output goes to files, because Wine's own services would keep a pipe open.
func (w wine) watch(cmd *exec.Cmd) (soFar, finish func() e2e.Outcome) {
	capture := func() *os.File {
		file, err := os.Create(filepath.Join(w.l.TempDir(), "output"))
		e2e.Must(w.l.T, err)
		w.l.Cleanup(func() { _ = file.Close() })
		return file
	}
	read := func(file *os.File) string {
		content, err := os.ReadFile(file.Name())
		e2e.Must(w.l.T, err)
		return string(content)
	}
	stdout, stderr := capture(), capture()
	cmd.Stdout, cmd.Stderr = stdout, stderr
	e2e.Must(w.l.T, cmd.Start())
	soFar = func() e2e.Outcome {
		result := sandbox.Result{Stderr: read(stderr), Code: exit.Code(cmd.ProcessState.ExitCode())}
		for line := range strings.Lines(read(stdout)) {
			line = strings.TrimRight(line, "\r\n")
			result.Lines = append(result.Lines, line)
			if e, err := event.Parse(line); err == nil {
				result.Events = append(result.Events, e)
			}
		}
		return e2e.Outcome{Result: result, Lab: w.l, Line: strings.Join(cmd.Args, " ")}
	}
	return soFar, func() e2e.Outcome {
		_ = cmd.Wait() // The exit code says all that its error would.
		return soFar()
	}
}

func (w wine) run(line string, verbatim ...string) e2e.Outcome {
	_, finish := w.start(append(strings.Fields(line), verbatim...)...)
	return finish()
}

// ctrlC interrupts a command once it has printed an event. Wine turns SIGINT into the console's CTRL_C_EVENT.
func (w wine) ctrlC(line, after string) e2e.Outcome {
	cmd := w.command(w.l.Ctx(), "wine", append([]string{`bin\lab.exe`}, strings.Fields(line)...)...)
	soFar, finish := w.watch(cmd)
	w.l.Eventually(after, func() bool { return len(soFar().Named(after)) > 0 })
	e2e.Must(w.l.T, cmd.Process.Signal(os.Interrupt))
	return finish()
}

// typeStation runs a station's commands one by one, as a student does, and returns their exit codes.
func (w wine) typeStation(name string) (codes []exit.Code) {
	sheet, err := e2e.BuiltinCourse(w.l.T).Find(name)
	e2e.Must(w.l.T, err)
	names := transcript.Names{}
	for _, command := range sheet.Commands() {
		typed := w.run("", command.Args...).Is(exit.Code(command.Code))
		if mismatch := transcript.Match(command, typed.Events, names); mismatch != nil {
			w.l.Fatalf("%v\n%s", mismatch, typed)
		}
		codes = append(codes, typed.Code)
	}
	return codes
}

// Not in parallel with other tests: booting Wine would starve them.
func TestTheWindowsBundleUnderWine(t *testing.T) {
	w := underWine(t)
	w.run("version").Is(exit.OK, "VERSION platform=windows/amd64")

	w.rebuildToDelete()
	broker, awaitBroker := w.start("broker", "start", "--port", "0")
	w.l.Eventually("the broker's first words", func() bool {
		said := broker()
		return len(said.Events) > 0 || said.Stderr != ""
	})
	if said := broker(); len(said.Named("BROKER_READY")) == 0 {
		t.Fatal(said)
	}
	if codes := w.typeStation("dead-letters"); !slices.Contains(codes, 17) {
		t.Fatalf("the caller saw no crash: %v", codes)
	}
	w.run("s05 produce --id", "two words").Is(exit.OK, `SEND businessId="two words"`)
	w.run("broker stop").Is(exit.OK, "BROKER_STOPPED")
	awaitBroker().Is(exit.OK)
	w.run("s05 consume").Is(exit.NoBroker).Says(`.\scripts\lab.cmd broker start`)

	w.ctrlC("broker start", "BROKER_READY").Is(exit.Interrupted, "BROKER_READY", "BROKER_STOPPED")

	w.run("broker start --detach").Is(exit.OK, "BROKER_READY")
	w.ctrlC("s05 consume --work 5m", "RECEIVE").Is(exit.Interrupted).Says("Interrupted")
	w.run("s05 consume --timeout 1m").Is(exit.OK, `RECEIVE businessId="two words"`, "WORK", "COMMIT")
	w.run("broker reset --yes").Is(exit.OK, "BROKER_STOPPED", "BROKER_RESET")

	// This one starts and ends a broker of its own, and must delete its throwaway home.
	w.run("run dead-letters").Is(exit.OK, "PASS", "RUN passed=1 failed=0")

	// The commands above meet an open file only by chance.
	t.Run("open files", func(t *testing.T) { w.passes(t, "./internal/platform/proc", "TestRenameWaitsForAReader") })
	t.Run("supervisor", func(t *testing.T) { w.passes(t, "./internal/platform/supervisor", "Test") })
}

// passes runs those of a package's own tests whose names start so.
func (w wine) passes(t *testing.T, pkg, names string) {
	w.l = e2e.Lab{T: t}
	tests := filepath.Join(t.TempDir(), "tests.exe")
	e2e.MustShell(t, e2e.Root, forWindows, "go", "test", "-c", "-trimpath", "-o", tests, pkg)
	_, finish := w.launch(tests, "-test.v", "-test.run="+names)
	w.l.Finds(strings.Join(finish().Is(exit.OK).Lines, "\n"), "--- PASS: "+names)
}
