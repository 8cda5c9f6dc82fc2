package e2e

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"acklab/internal/event"
	"acklab/internal/teach/worksheet"

	"golang.org/x/sys/unix"
)

// onTerminal runs a command that must succeed on a pseudo-terminal, and returns what it showed on stdout.
func (l lab) onTerminal(line string) string {
	shown, err := l.startOnTerminal(false, strings.Fields(line))()
	must(l.T, err)
	return shown
}

// startOnTerminal gives a command a pseudo-terminal of 80 columns as its stdout, and if whole as its stdin and stderr.
func (l lab) startOnTerminal(whole bool, args []string) (wait func() (shown string, err error)) {
	screen, err := os.OpenFile("/dev/ptmx", os.O_RDWR, 0)
	must(l.T, err)
	l.Cleanup(func() { _ = screen.Close() })
	fd := int(screen.Fd())
	must(l.T, unix.IoctlSetPointerInt(fd, unix.TIOCSPTLCK, 0))
	must(l.T, unix.IoctlSetWinsize(fd, unix.TIOCSWINSZ, &unix.Winsize{Row: 24, Col: 80}))
	number, err := unix.IoctlGetInt(fd, unix.TIOCGPTN)
	must(l.T, err)
	terminal, err := os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|unix.O_NOCTTY, 0)
	must(l.T, err)
	cmd := exec.CommandContext(l.ctx(), binary, args...)
	cmd.Env = slices.Concat(os.Environ(), []string{"LAB_HOME=" + string(l.box.Home), "NO_COLOR=1"}, l.env)
	cmd.Dir, cmd.Stdout = l.dir, terminal
	if whole {
		cmd.Stdin, cmd.Stderr = terminal, terminal
	}
	must(l.T, cmd.Start())
	must(l.T, terminal.Close())
	read := make(chan []byte, 1)
	go func() {
		shown, _ := io.ReadAll(screen) // It ends in an error, once the command has closed its side.
		read <- shown
	}()
	return func() (string, error) { return strings.ReplaceAll(string(<-read), "\r", ""), cmd.Wait() }
}

// typesAll types a worksheet as a student would, and returns what the terminal showed.
func (l lab) typesAll(sheet *worksheet.Sheet) (screen string) {
	var beside []func() (string, error)
	finish := func(waits ...func() (string, error)) {
		for _, wait := range waits {
			shown, _ := wait() // Some steps crash or time out on purpose.
			screen += shown
		}
	}
	for _, command := range sheet.Commands() {
		screen += "$ " + command.Text + "\n"
		switch {
		case command.Wait:
			finish(beside...)
			beside = nil
		case command.Is("broker", "start"):
			l.start("", command.Args...).await("BROKER_READY")
		case command.Background:
			beside = append(beside, l.startOnTerminal(true, command.Args))
		default:
			finish(l.startOnTerminal(true, command.Args))
		}
	}
	finish(beside...)
	return screen
}

func TestAStudentOnATerminalGetsEveryStepOfEveryStation(t *testing.T) {
	eachEngineIn(t, func(t *testing.T, engine string) lab { return lab{T: t, engine: engine} }, func(on lab) {
		for _, sheet := range builtinCourse(t).Stations {
			if on.engine != "artemis" && slices.Contains(sheet.Needs, worksheet.Artemis) {
				continue
			}
			on.Run(sheet.Name, func(t *testing.T) {
				t.Parallel()
				l := inNewHome(t, on.engine)
				l.dir = t.TempDir()
				l.ok("record start --name A")
				if sheet.Name != "setup" {
					must(t, l.box.StartBroker(l.ctx()))
				}
				screen := l.typesAll(sheet)
				seen := l.ok("progress " + sheet.Name)
				s, predictions := event.As[event.StationProgress](seen.Named("STATION")[0]), len(sheet.Predictions())
				if s.Done != s.Steps || (predictions > 0 && s.Done < 6) {
					t.Fatal(seen, screen)
				}
				for _, p := range sheet.Predictions() {
					if len(p.Options) < 2 {
						t.Errorf("%q has no options", p.Text)
					}
				}
				if predictions == 0 {
					return
				}
				answered := l.types("predict "+sheet.Name, strings.Repeat("a\n", predictions))
				if strings.Count(answered, "after the step") != predictions ||
					strings.Count(answered, "Your run of step") != predictions {
					t.Error(answered)
				}
			})
		}
	})
}

func TestADrawnTimelineCountsAsItsSteps(t *testing.T) {
	t.Parallel()
	l := inOwnHome(t, "builtin")
	l.ok("record start --name A")
	l.ok("s05 produce --id a")
	if shown := l.onTerminal("evidence a"); strings.Contains(shown, "STEP") {
		t.Error(shown)
	}
	l.ok("evidence a")
	if counts := l.ok("record show").values("RAN", "events"); counts[1] != counts[2] {
		t.Error(counts)
	}
}

func TestOnlyOnATerminalALineBreaksBetweenFields(t *testing.T) {
	t.Parallel()
	l := onShared(t, "builtin")
	for _, command := range []string{"s05 produce", "demo " + root + "/scripts/demos/crash-and-recover.md"} {
		shown := l.onTerminal(command)
		if !regexp.MustCompile(`(?m)^    JMSMessageID=ID:[-0-9a-f]{36}`).MatchString(shown) || regexp.MustCompile(`(?m)^[A-Z]+ .*=.{70}`).MatchString(shown) {
			t.Error(shown)
		}
	}
	if json := l.onTerminal("s05 produce --json"); strings.Count(json, "\n") != 1 || len(l.ok("s05 produce").Lines) != 1 {
		t.Error(json)
	}
}
