//go:build full

package crashtest_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"sync"
	"testing"

	"acklab/internal/e2e"
	"acklab/internal/platform/exit"
	"acklab/internal/teach/transcript"
	"acklab/internal/teach/worksheet"
)

// sampledStation matches those that every run replays as a student; the course's own tests have them all on Artemis.
var sampledStation = regexp.MustCompile(`setup|dead-letters|redelivery-delay|once-only`)

// With the plug-in, since without it a crash may strand its order.
// Not parallel: its stations all run at once, which is load enough for one broker.
func TestAStudentWithoutManage(t *testing.T) {
	s := e2e.NewSchool(t, true)
	s.Terminal(t, s.Instructor, "").OK("provision alice --station all")
	s.Terminal(t, s.Instructor, "").OK("provision bob --station once-only,redelivery-delay,incident")
	var all sync.WaitGroup
	c := e2e.BuiltinCourse(t)
	for _, source := range transcript.Stations(c, c.Stations...) {
		if !slices.Contains(source.Needs, worksheet.OwnBroker) {
			all.Go(func() {
				t.Run(source.Label, func(t *testing.T) {
					if !sampledStation.MatchString(source.Label) {
						e2e.LeaveToRelease(t)
					}
					s.ReplayAsAlice(t, source)
				})
			})
		}
	}
	all.Go(func() { t.Run("presets", s.ConfirmsOnlyPresets) })
	all.Go(func() { t.Run("unseen orders", s.DoesNotGuessAtUnseenOrders) })
	all.Go(func() { t.Run("foreign letters", s.KeepsAForeignLetter) })
	all.Go(func() { t.Run("undo", s.UndoesADiscard) })
	all.Wait()
}

func TestAResetEmptiesTheQueuesThatAStationCreates(t *testing.T) {
	e2e.EachEngineIn(t, e2e.InNewHome, func(l e2e.Lab) {
		l.LeaveArtemisToRelease()
		e2e.Must(l.T, l.Box.StartBroker(l.Ctx()))
		folder := l.TempDir()
		e2e.Must(l.T, os.WriteFile(filepath.Join(folder, "course.toml"),
			[]byte("format = 1\ntitle = \"Mine\"\nstations = [\"mail\"]\n"), 0o600))
		e2e.Must(l.T, os.WriteFile(filepath.Join(folder, "mail.md"),
			[]byte("# Mail\n\n- **Goal:** Post.\n- **Duration:** 1 minute\n\n```console\n"+
				"$ lab queue create --max-attempts 2 mail\nCREATED\n```\n"), 0o600))
		l = l.With("LAB_COURSE=" + folder)
		for _, queue := range []string{"mail", "mailbox"} {
			l.OK("queue create " + queue)
			l.OK("queue send --body x " + queue)
		}
		l.Exec("station mail --reset --broker", l.Endpoint().URLWithLogin()).Is(exit.OK).Says("mail was left as it is")
		l.OK("queue browse mail", "BROWSE", "SUMMARY visible=1")
		l.OK("station mail --reset").Says("1 message(s) were thrown away from mail.")
		l.OK("queue browse mail", "SUMMARY visible=0")
		l.OK("queue browse mailbox", "BROWSE", "SUMMARY visible=1")
	})
}
