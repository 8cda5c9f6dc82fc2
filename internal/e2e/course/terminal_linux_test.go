package course_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"acklab/internal/event"
	"acklab/internal/teach/worksheet"

	"acklab/internal/e2e"
)

// onTerminal runs a command that must succeed on a pseudo-terminal, and returns what it showed on stdout.
func onTerminal(l e2e.Lab, line string) string {
	shown, err := l.StartOnTerminal(false, strings.Fields(line))()
	e2e.Must(l.T, err)
	return shown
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
			beside = append(beside, l.StartOnTerminal(true, command.Args))
		default:
			finish(l.StartOnTerminal(true, command.Args))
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
