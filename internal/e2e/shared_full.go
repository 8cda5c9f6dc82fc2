//go:build full

package e2e

import (
	"net"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"acklab/internal/platform/exit"
)

func (s *School) DoTheStation(t *testing.T, prefix string) {
	instructor, student := s.Terminal(t, s.Instructor, prefix), s.Terminal(t, s.Student, prefix)
	instructor.OK("provision "+prefix, "PROVISIONED prefix="+prefix, "PROVISION students=1")
	finished := map[string]int{"pilot-ack": 1, "pilot-crash": 1, "pilot-retry": 3}
	_, stranded := TypeStationWithoutPlugin(student, instructor, prefix)
	if stranded {
		delete(finished, "pilot-crash")
	}
	for namespace, orders := range finished {
		// The instructor's home has no logs, so its evidence is what the broker holds.
		instructor.OK("evidence --namespace "+namespace, "EVIDENCE pending=0 dead=0")
		report := student.OK("evidence --strict --namespace " + namespace)
		if states := report.Values("ORDER", "state"); !slices.Equal(states, slices.Repeat([]string{"done"}, orders)) {
			t.Fatal(report)
		}
	}
	// The Adapt section's commands are only shown, and have their queues too.
	student.OK("s06 produce --namespace pilot-mine", "SEND")
}

func (s *School) TellsAStudent(t *testing.T) {
	s.Terminal(t, s.Instructor, "").OK("provision carol")
	carol := s.Terminal(t, s.Student, "carol").With("LAB_NAMESPACE=hello")
	for _, line := range []string{
		"policy show", "policy set --delay 1s", "s05 stats", "provision dave", "provision carol --remove",
		"run dead-letters --broker " + s.Student.URLWithLogin(),
	} {
		carol.Exec(line).showsNoSecret().Refuses(exit.Failure, "manage permission", "instructor")
	}
	for _, astray := range []Lab{carol.With("LAB_PREFIX="), carol.With("LAB_NAMESPACE=helo")} {
		for _, line := range []string{"s05 produce", "s05 produce --transacted", "s05 consume", "s05 browse", "s05 replay"} {
			refused := astray.Exec(line).showsNoSecret().Refuses(exit.Failure, "LAB_PREFIX", "lab provision")
			if strings.Contains(refused.Stderr, "broker start") {
				t.Errorf("a broker of one's own is not the fix:\n%s", refused)
			}
		}
	}
}

func (s *School) VerifiesCertificates(t *testing.T) {
	student := s.Terminal(t, s.Student, "")
	otherCA, _ := newCertificates(t)
	otherName := s.Student
	_, port, _ := net.SplitHostPort(otherName.Host)
	otherName.Host = "localhost:" + port
	student.With("LAB_CA_FILE=").Exec("namespaces").showsNoSecret().
		Refuses(exit.NoBroker, "cannot be verified", "--ca-file")
	student.Exec("namespaces --ca-file", otherCA).showsNoSecret().Refuses(exit.NoBroker, "unknown authority")
	student.Exec("namespaces --broker", otherName.URLWithLogin()).showsNoSecret().
		Refuses(exit.NoBroker, "cannot be verified", "localhost")
}

func (s *School) ShowsNoPassword(t *testing.T) {
	instructor, url, wrong := s.Terminal(t, s.Instructor, ""), s.Instructor.URLWithLogin(), s.Instructor
	wrong.Password += "x"
	instructor.Exec("namespaces --broker", wrong.URLWithLogin()).showsNoSecret().
		Refuses(exit.NoBroker, "refused the login")
	for _, line := range []string{
		"--help", "s05 produce --help --broker " + url, "doctor", "broker config", "broker status", "namespaces " + url, url,
	} {
		instructor.Exec(line).showsNoSecret()
	}
	// One transcript passes only if its commands get the CA file; the other fails, and so fills the report.
	folder := t.TempDir()
	passing, failing := instructor.Transcript("$ lab s05 produce",
		"SEND"), instructor.Transcript("$ lab s05 produce", "COMMIT")
	instructor.With("LAB_CA_FILE=").
		Exec("run", passing, failing, "--broker", url, "--ca-file", s.caFile, "--junit", filepath.Join(folder, "report.xml")).
		showsNoSecret().Is(exit.Failure, "PASS", "FAIL", "RUN")
	HoldsNoSecret(t, folder)
}
