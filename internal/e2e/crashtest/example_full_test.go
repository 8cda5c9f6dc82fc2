//go:build full

package crashtest_test

import (
	"net"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"acklab/internal/e2e"
	"acklab/internal/host/sandbox"
)

const (
	springExample   = "examples/spring-invoices"
	exampleListener = "src/main/java/com/example/OrderListener.java"
	exampleSchema   = "src/main/resources/schema.sql"
)

type exampleEdit struct{ file, old, new string }

// buildExample builds a copy of the Spring example, and returns its folder.
func buildExample(t *testing.T, edits ...exampleEdit) string {
	t.Helper()
	dir := t.TempDir()
	e2e.CopySources(t, springExample, dir)
	dir = filepath.Join(dir, springExample)
	for _, edit := range edits {
		e2e.Rewrite(t, filepath.Join(dir, edit.file), regexp.QuoteMeta(edit.old), edit.new)
	}
	e2e.MustShell(t, dir, []string{"JDK_JAVA_OPTIONS=-XX:TieredStopAtLevel=1"}, "mvn", "-B", "-q", "package")
	return dir
}

// checkExample runs its check.sh, on a new database.
func checkExample(t *testing.T, dir, flags string) e2e.Outcome {
	t.Helper()
	l, db, bin := e2e.InNewHome(t, "artemis"), e2e.NewPostgres(t), t.TempDir()
	e2e.Must(t, os.Symlink(e2e.Binary, filepath.Join(bin, "lab")))
	_, port, err := net.SplitHostPort(db.Address)
	e2e.Must(t, err)
	// Beside other tests, Spring can take many times its usual start.
	flags = "--start-timeout 5m " + flags
	script, err := l.Box.Start(sandbox.Command{
		Binary: filepath.Join(dir, "check.sh"), Args: strings.Fields(flags),
		Env: []string{
			"PATH=" + bin + string(os.PathListSeparator) + os.Getenv("PATH"),
			"PGHOST=127.0.0.1", "PGPORT=" + port, "PGDATABASE=" + db.Name, "PGUSER=shop",
			"JDK_JAVA_OPTIONS=-XX:TieredStopAtLevel=1", // for quicker starts
		},
	})
	e2e.Must(t, err)
	t.Cleanup(script.Kill)
	return e2e.Outcome{Result: script.Wait(t.Context()), Lab: l, Line: "check (check.sh) " + flags}
}

func TestTheSpringExamplePassesItsOwnCheck(t *testing.T) {
	t.Parallel()
	dir := buildExample(t)
	for range *workerSeeds {
		passesTrials(checkExample(t, dir, ""), "clean crash failing-work outage disconnect shutdown poison race")
	}
}

func TestFlawsInTheSpringExampleAreCaught(t *testing.T) {
	e2e.LeaveToRelease(t)
	t.Parallel()
	const save = "    saveInvoice(order);"
	for _, c := range []struct {
		name, trial, problem, says string
		edits                      []exampleEdit
	}{
		{"announces only a new invoice", "crash", "unannounced", "invoices.created", []exampleEdit{
			{exampleListener, save, "if (saveInvoice(order) == 0) return;"},
			{exampleListener, "void saveInvoice", "int saveInvoice"},
			{exampleListener, "jdbc.update(", "return jdbc.update("},
		}},
		{"marks first", "crash", "lost", "killed", []exampleEdit{
			{exampleSchema, "\n);", "\n); CREATE TABLE IF NOT EXISTS seen (order_id uuid PRIMARY KEY);"},
			{exampleListener, save,
				`if (jdbc.update("INSERT INTO seen VALUES (?) ON CONFLICT DO NOTHING", order.orderId()) == 1)` + save},
		}},
		{"looks, then inserts", "race", "doubled", "instances", []exampleEdit{
			{exampleSchema, " UNIQUE", ""},
			{exampleListener, save,
				`if (jdbc.queryForList("SELECT 1 FROM invoices WHERE order_id = ?", order.orderId()).isEmpty())` + save},
		}},
		{"swallows a database error", "failing-work", "lost", "Could not save", []exampleEdit{
			{exampleListener, save, "try { saveInvoice(order); } catch (org.springframework.dao.DataAccessException e) " +
				`{ System.err.println("Could not save " + order + ": " + e); }`},
		}},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			dir := buildExample(t, c.edits...)
			for range *workerSeeds {
				seen := checkExample(t, dir, "--trial "+c.trial)
				t.Log(seen.Stderr)
				seen.Explains(c.says).Says("RECEIVE", "COMMIT").HasOnlyFailure("trial=" + c.trial + " problem=" + c.problem)
			}
		})
	}
}
