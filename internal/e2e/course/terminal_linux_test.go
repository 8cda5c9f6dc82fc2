package course_test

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

	"acklab/internal/e2e"
)

// onTerminal runs a command that must succeed on a pseudo-terminal, and returns what it showed on stdout.
func onTerminal(l e2e.Lab, line string) string {
	shown, err := startOnTerminal(l, false, strings.Fields(line))()
	e2e.Must(l.T, err)
	return shown
}

// startOnTerminal gives a command a pseudo-terminal of 80 columns as its stdout, and if whole as its stdin and stderr.
func startOnTerminal(l e2e.Lab, whole bool, args []string) (wait func() (shown string, err error)) {
	screen, err := os.OpenFile("/dev/ptmx", os.O_RDWR, 0)
	e2e.Must(l.T, err)
	l.Cleanup(func() { _ = screen.Close() })
	fd := int(screen.Fd())
	e2e.Must(l.T, unix.IoctlSetPointerInt(fd, unix.TIOCSPTLCK, 0))
	e2e.Must(l.T, unix.IoctlSetWinsize(fd, unix.TIOCSWINSZ, &unix.Winsize{Row: 24, Col: 80}))
	number, err := unix.IoctlGetInt(fd, unix.TIOCGPTN)
	e2e.Must(l.T, err)
	terminal, err := os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|unix.O_NOCTTY, 0)
	e2e.Must(l.T, err)
	cmd := exec.CommandContext(l.Ctx(), e2e.Binary, args...)
	cmd.Env = slices.Concat(os.Environ(), []string{"LAB_HOME=" + string(l.Box.Home), "NO_COLOR=1"}, l.Env)
	cmd.Dir, cmd.Stdout = l.Dir, terminal
	if whole {
		cmd.Stdin, cmd.Stderr = terminal, terminal
	}
	e2e.Must(l.T, cmd.Start())
	e2e.Must(l.T, terminal.Close())
	read := make(chan []byte, 1)
	go func() {
		shown, _ := io.ReadAll(screen) // It ends in an error, once the command has closed its side.
		read <- shown
	}()
	return func() (string, error) { return strings.ReplaceAll(string(<-read), "\r", ""), cmd.Wait() }
}

// typesAll types a worksheet as a student would, and returns what the terminal showed.
func typesAll(l e2e.Lab, sheet *worksheet.Sheet) (screen string) {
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
			l.Start("", command.Args...).Await("BROKER_READY")
		case command.Background:
			beside = append(beside, startOnTerminal(l, true, command.Args))
		default:
			finish(startOnTerminal(l, true, command.Args))
		}
	}
	finish(beside...)
	return screen
}

func TestAStudentOnATerminalGetsEveryStepOfEveryStation(t *testing.T) {
	e2e.EachEngineIn(t, func(t *testing.T, engine string) e2e.Lab {
		return e2e.Lab{T: t, Engine: engine}
	}, func(on e2e.Lab) {
		on.LeaveArtemisToRelease()
		for _, sheet := range e2e.BuiltinCourse(t).Stations {
			if on.Engine != "artemis" && slices.Contains(sheet.Needs, worksheet.Artemis) {
				continue
			}
			on.Run(sheet.Name, func(t *testing.T) {
				t.Parallel()
				l := e2e.InNewHome(t, on.Engine)
				l.Dir = t.TempDir()
				l.OK("record start --name A")
				if sheet.Name != "setup" {
					e2e.Must(t, l.Box.StartBroker(l.Ctx()))
				}
				screen := typesAll(l, sheet)
				seen := l.OK("progress " + sheet.Name)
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
				answered := l.Types("predict "+sheet.Name, strings.Repeat("a\n", predictions))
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
	l.OK("record start --name A")
	l.OK("s05 produce --id a")
	if shown := onTerminal(l, "evidence a"); strings.Contains(shown, "STEP") {
		t.Error(shown)
	}
	l.OK("evidence a")
	if counts := l.OK("record show").Values("RAN", "events"); counts[1] != counts[2] {
		t.Error(counts)
	}
}

func TestOnlyOnATerminalALineBreaksBetweenFields(t *testing.T) {
	t.Parallel()
	l := e2e.OnShared(t, "builtin")
	for _, command := range []string{"s05 produce", "demo " + e2e.Root + "/scripts/demos/crash-and-recover.md"} {
		shown := onTerminal(l, command)
		if !regexp.MustCompile(`(?m)^    JMSMessageID=ID:[-0-9a-f]{36}`).MatchString(shown) ||
			regexp.MustCompile(`(?m)^[A-Z]+ .*=.{70}`).MatchString(shown) {
			t.Error(shown)
		}
	}
	if json := onTerminal(l, "s05 produce --json"); strings.Count(json, "\n") != 1 || len(l.OK("s05 produce").Lines) != 1 {
		t.Error(json)
	}
}
