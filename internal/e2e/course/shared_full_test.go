//go:build full

package course_test

import (
	"slices"
	"sync"
	"testing"

	"acklab/internal/e2e"
	"acklab/internal/platform/exit"
)

func TestAClassOnASharedArtemis(t *testing.T) {
	t.Parallel()
	s := e2e.NewSchool(t, false)
	instructor := s.Terminal(t, s.Instructor, "")
	before := s.SettingsOutsideLab(instructor)

	t.Run("two students do the station at once", func(t *testing.T) {
		var students sync.WaitGroup
		for _, name := range []string{"alice", "bob"} {
			students.Go(func() { t.Run(name, func(t *testing.T) { s.DoTheStation(t, name) }) })
		}
		students.Wait()
	})
	t.Run("a student is told what is missing", s.TellsAStudent)
	t.Run("certificates are verified", s.VerifiesCertificates)
	t.Run("no password is shown", s.ShowsNoPassword)

	instructor.OK("provision erin")
	instructor.OK("policy set --all --max-attempts 7 --on-exhausted discard")
	instructor.OK("clear --prefix erin --namespace pilot-ack")
	instructor.OK("provision erin --remove")
	if after := s.SettingsOutsideLab(instructor); !slices.Equal(before, after) {
		t.Errorf("settings outside lab. changed from\n%s\nto\n%s", before, after)
	}
	e2e.HoldsNoSecret(t, s.Logs)
}

// Its stdin is closed from the start, as a service's is.
func TestThePluginOnASharedArtemis(t *testing.T) {
	t.Parallel()
	s := e2e.NewSchool(t, true)
	s.Terminal(t, s.Instructor, "").OK("provision alice")
	alice := s.Terminal(t, s.Student, "alice").With("LAB_NAMESPACE=hello")
	alice.OK("s05 produce")
	alice.Exec("s05 consume --crash --timeout 1m").Is(exit.Crash, "RECEIVE attempt=1", "CRASH_BEFORE_JMS_COMMIT")
	alice.OK("s05 consume --timeout 1m", "RECEIVE attempt=2", "WORK", "COMMIT")
}
