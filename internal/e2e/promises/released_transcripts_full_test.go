//go:build full

package promises_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"acklab/internal/e2e"
	"acklab/internal/platform/exit"
	"acklab/internal/teach/transcript"
	"acklab/internal/teach/worksheet"
)

func TestReleasedTranscriptsReplay(t *testing.T) {
	eachRelease(t, func(t *testing.T, r release) {
		t.Parallel()
		sheets, demos := r.files(t, "worksheets/*.md"), r.files(t, "scripts/demos/*.md")
		if len(sheets) < 7 || len(demos) < 3 {
			t.Fatal(sheets, demos)
		}
		for _, name := range slices.DeleteFunc(slices.Concat(sheets, demos), r.isStillShipped) {
			t.Run(filepath.Base(name), func(t *testing.T) {
				e2e.EachEngineIn(t, e2e.InNewHome, func(l e2e.Lab) {
					if !r.alwaysReplaysOnArtemis(l.T, name) {
						l.LeaveArtemisToRelease()
					}
					seen := l.Exec("run", r.path(l.T, name))
					if lacks := seen.Values("SKIP", "reason"); l.Engine == "builtin" && len(lacks) > 0 {
						l.Skip(lacks[0])
					}
					seen.Is(exit.OK, "PASS", "RUN passed=1 failed=0")
				})
			})
		}
	})
}

// alwaysReplaysOnArtemis picks the main station and what no other engine can run, unless only their prose has changed:
// then the replay of today's file covers them.
func (r release) alwaysReplaysOnArtemis(t *testing.T, name string) bool {
	released, err := transcript.Load(nil, r.path(t, name))
	e2e.Must(t, err)
	if name != "worksheets/dead-letters.md" && !slices.Contains(released[0].Needs, worksheet.Artemis) {
		return false
	}
	today := filepath.Join(e2e.Root, name)
	if _, err := os.Stat(today); err != nil {
		return true
	}
	shipped, err := transcript.Load(nil, today)
	e2e.Must(t, err)
	return !cmp.Equal(released[0].Commands(), shipped[0].Commands(), cmpopts.IgnoreUnexported(worksheet.Command{}),
		cmpopts.IgnoreFields(worksheet.Command{}, "Line"), cmpopts.IgnoreFields(worksheet.Expected{}, "Line", "Event"))
}
