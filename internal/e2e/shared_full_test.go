//go:build full

package e2e

import (
	"net"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"acklab/internal/platform/exit"
)

func TestAClassOnASharedArtemis(t *testing.T) {
	t.Parallel()
	s := newSchool(t, false)
	instructor := s.terminal(t, s.instructor, "")
	before := s.settingsOutsideLab(instructor)

	t.Run("two students do the station at once", func(t *testing.T) {
		var students sync.WaitGroup
		for _, name := range []string{"alice", "bob"} {
			students.Go(func() { t.Run(name, func(t *testing.T) { s.doTheStation(t, name) }) })
		}
		students.Wait()
	})
	t.Run("a student is told what is missing", s.tellsAStudent)
	t.Run("certificates are verified", s.verifiesCertificates)
	t.Run("no password is shown", s.showsNoPassword)

	instructor.ok("provision erin")
	instructor.ok("policy set --all --max-attempts 7 --on-exhausted discard")
	instructor.ok("clear --prefix erin --namespace pilot-ack")
	instructor.ok("provision erin --remove")
	if after := s.settingsOutsideLab(instructor); !slices.Equal(before, after) {
		t.Errorf("settings outside lab. changed from\n%s\nto\n%s", before, after)
	}
	holdsNoSecret(t, s.logs)
}

// Its stdin is closed from the start, as a service's is.
func TestThePluginOnASharedArtemis(t *testing.T) {
	t.Parallel()
	s := newSchool(t, true)
	s.terminal(t, s.instructor, "").ok("provision alice")
	alice := s.terminal(t, s.student, "alice").with("LAB_NAMESPACE=hello")
	alice.ok("s05 produce")
	alice.run("s05 consume --crash --timeout 1m").is(exit.Crash, "RECEIVE attempt=1", "CRASH_BEFORE_JMS_COMMIT")
	alice.ok("s05 consume --timeout 1m", "RECEIVE attempt=2", "WORK", "COMMIT")
}

func (s *school) doTheStation(t *testing.T, prefix string) {
	instructor, student := s.terminal(t, s.instructor, prefix), s.terminal(t, s.student, prefix)
	instructor.ok("provision "+prefix, "PROVISIONED prefix="+prefix, "PROVISION students=1")
	finished := map[string]int{"pilot-ack": 1, "pilot-crash": 1, "pilot-retry": 3}
	_, stranded := typeStationWithoutPlugin(student, instructor, prefix)
	if stranded {
		delete(finished, "pilot-crash")
	}
	for namespace, orders := range finished {
		// The instructor's home has no logs, so its evidence is what the broker holds.
		instructor.ok("evidence --namespace "+namespace, "EVIDENCE pending=0 dead=0")
		report := student.ok("evidence --strict --namespace " + namespace)
		if states := report.values("ORDER", "state"); !slices.Equal(states, slices.Repeat([]string{"done"}, orders)) {
			t.Fatal(report)
		}
	}
	// The Adapt section's commands are only shown, and have their queues too.
	student.ok("s06 produce --namespace pilot-mine", "SEND")
}

func (s *school) tellsAStudent(t *testing.T) {
	s.terminal(t, s.instructor, "").ok("provision carol")
	carol := s.terminal(t, s.student, "carol").with("LAB_NAMESPACE=hello")
	for _, line := range []string{
		"policy show", "policy set --delay 1s", "s05 stats", "provision dave", "provision carol --remove",
		"run dead-letters --broker " + s.student.URLWithLogin(),
	} {
		carol.run(line).showsNoSecret().refuses(exit.Failure, "manage permission", "instructor")
	}
	for _, astray := range []lab{carol.with("LAB_PREFIX="), carol.with("LAB_NAMESPACE=helo")} {
		for _, line := range []string{"s05 produce", "s05 produce --transacted", "s05 consume", "s05 browse", "s05 replay"} {
			refused := astray.run(line).showsNoSecret().refuses(exit.Failure, "LAB_PREFIX", "lab provision")
			if strings.Contains(refused.Stderr, "broker start") {
				t.Errorf("a broker of one's own is not the fix:\n%s", refused)
			}
		}
	}
}

func (s *school) verifiesCertificates(t *testing.T) {
	student := s.terminal(t, s.student, "")
	otherCA, _ := newCertificates(t)
	otherName := s.student
	_, port, _ := net.SplitHostPort(otherName.Host)
	otherName.Host = "localhost:" + port
	student.with("LAB_CA_FILE=").run("namespaces").showsNoSecret().refuses(exit.NoBroker, "cannot be verified", "--ca-file")
	student.run("namespaces --ca-file", otherCA).showsNoSecret().refuses(exit.NoBroker, "unknown authority")
	student.run("namespaces --broker", otherName.URLWithLogin()).showsNoSecret().refuses(exit.NoBroker, "cannot be verified", "localhost")
}

func (s *school) showsNoPassword(t *testing.T) {
	instructor, url, wrong := s.terminal(t, s.instructor, ""), s.instructor.URLWithLogin(), s.instructor
	wrong.Password += "x"
	instructor.run("namespaces --broker", wrong.URLWithLogin()).showsNoSecret().refuses(exit.NoBroker, "refused the login")
	for _, line := range []string{"--help", "s05 produce --help --broker " + url, "doctor", "broker config", "broker status", "namespaces " + url, url} {
		instructor.run(line).showsNoSecret()
	}
	// One transcript passes only if its commands get the CA file; the other fails, and so fills the report.
	folder := t.TempDir()
	passing, failing := instructor.transcript("$ lab s05 produce", "SEND"), instructor.transcript("$ lab s05 produce", "COMMIT")
	instructor.with("LAB_CA_FILE=").run("run", passing, failing, "--broker", url, "--ca-file", s.caFile, "--junit", filepath.Join(folder, "report.xml")).
		showsNoSecret().is(exit.Failure, "PASS", "FAIL", "RUN")
	holdsNoSecret(t, folder)
}
