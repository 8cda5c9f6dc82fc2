//go:build full

package crashtest_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"acklab/internal/crashtest"
	"acklab/internal/e2e"
	"acklab/internal/platform/exit"
)

func TestAServiceOnAnotherQueueIsToldBothNames(t *testing.T) {
	t.Parallel()
	service{name: "retries with_timeout", flags: "--env QUEUE=orders.placed"}.
		check(t, impatient).Explains("orders.placed").Says(".orders", "--queue")
}

func TestAServiceThatRejectsEveryMessageIsToldOfTheFlagsThatShapeIt(t *testing.T) {
	t.Parallel()
	service{name: "own_kind by_uuid"}.check(t, "").
		Explains("no converter for this type of message").Says("--body", "--header", "--id")
}

func TestAServiceThatCannotStartIsNotJudged(t *testing.T) {
	t.Parallel()
	seen := service{name: "marks one_transaction"}.check(t, "").Is(exit.Usage).Says("KeyError: 'DATABASE_URL'")
	if len(seen.Named("PASS")) > 0 {
		t.Error(seen)
	}
}

func TestAServiceWhoseWorkComesLateIsToldOfSettle(t *testing.T) {
	t.Parallel()
	slow := service{name: "background works_late", store: inPostgres}
	slow.check(t, "--trial clean").Finds(crashtest.Lost).Says("--settle")
	t.Run("and passes with it", func(t *testing.T) {
		e2e.LeaveToRelease(t)
		slow.check(t, "--trial clean --settle 20s").Is(exit.OK)
	})
}

func TestAServicesSkippedTrialIsInTheJUnitReport(t *testing.T) {
	t.Parallel()
	report := filepath.Join(t.TempDir(), "report.xml")
	seen := service{name: "marks one_transaction", store: inSQLite}.
		check(t, "--trial clean --trial outage --junit "+report).Is(exit.OK)
	xml, err := os.ReadFile(report)
	e2e.Must(t, err)
	reasons := seen.Values("SKIP", "reason")
	if len(reasons) != 1 || !strings.Contains(reasons[0], "--link") ||
		strings.Count(string(xml), "<skipped") != 1 || !strings.Contains(string(xml), reasons[0]) {
		t.Errorf("%s\n%s", seen, xml)
	}
}

func TestAServicesFirstErrorIsShownAndItsWholeOutputLogged(t *testing.T) {
	t.Parallel()
	log := filepath.Join(t.TempDir(), "worker.log")
	seen := service{name: "db_errors swallows", store: inPostgres}.
		check(t, "--trial failing-work --log "+log).Finds(crashtest.Lost)
	first := "Could not save the invoice for " + seen.Values("FAILED", "businessId")[0]
	seen.Explains(first)
	logged, err := os.ReadFile(log)
	e2e.Must(t, err)
	for _, line := range []string{first, "Traceback (most recent call last)", "psycopg2.OperationalError"} {
		if !strings.Contains(string(logged), line) {
			t.Errorf("the log lacks %q:\n%s", line, logged)
		}
	}
}
