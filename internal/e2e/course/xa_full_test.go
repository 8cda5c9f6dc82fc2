//go:build full

package course_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"acklab/internal/crashtest"
	"acklab/internal/e2e"
	"acklab/internal/messaging"
	"acklab/internal/platform/exit"
	"acklab/internal/station/xa/worker"
	"acklab/internal/teach/check"
)

const (
	enlistBroker   = "transaction.enlistResource(shop.broker());"
	enlistDatabase = "transaction.enlistResource(shop.database());"
	receive        = "Message order = shop.receive();"
	charge         = "shop.charge(order);"
	nothingLeft    = "SUMMARY broker=0 database=0 log=0"
)

var everyXATrialPasses = []string{"PASS trial=clean", "PASS point=after-receive", "PASS point=after-work",
	"PASS point=between-prepares",
	"PASS point=after-prepare", "PASS point=after-decision", "PASS point=between-commits", "PASS point=after-commit",
	"PASS trial=failing-work", "CHECKED passed=9 failed=0"}

// The check kills the worker at every point, and then wants each order in the database once, with nothing prepared.
func TestTheXASolutionPassesEveryTrial(t *testing.T) {
	e2e.LeaveToRelease(t)
	e2e.InNewHome(t, "").With("LAB_ROOT="+e2e.Root).OK("check xa --solution --seed 1", everyXATrialPasses...)
}

func TestXAStarterFailsAndSolutionPasses(t *testing.T) {
	l := e2e.InNewHome(t, "").With("LAB_ROOT=" + e2e.Root)
	l.Exec("check xa --seed 1 --crash-at 2").Says("hint xa 1", "DOUBLED").
		HasOnlyFailure("point=after-work problem=doubled")
	if checked := l.OK("check xa --solution --seed 1 --crash-at 5"); !checked.EndsOn("CHECKED passed=1 failed=0") {
		t.Error(checked)
	}
	l.Exec("check xa --engine builtin").Refuses(exit.Usage, "Only Artemis")
	l.Exec("check xa --lang python").Refuses(exit.Usage, "one Java class")

	exercise, err := check.Find("xa", check.MainPart)
	e2e.Must(t, err)
	source, err := os.ReadFile(filepath.Join(e2e.Root, "exercises/java/xa", e2e.JavaWorker))
	e2e.Must(t, err)
	if !strings.Contains(strings.ReplaceAll(string(source), "\n * ", " "), exercise.Promise) {
		t.Errorf("the starter lacks: %s", exercise.Promise)
	}
}

// answeringXA is a student whose exercise is the solution, with each old text replaced by the new one that follows it.
func answeringXA(t *testing.T, edits ...string) e2e.Lab {
	l := e2e.InNewHome(t, "")
	l.Dir = t.TempDir()
	project := filepath.Join(l.Dir, "exercises/java/xa")
	e2e.Must(t, os.CopyFS(project, os.DirFS(filepath.Join(e2e.Root, "solutions/java/xa"))))
	for i := 0; i < len(edits); i += 2 {
		e2e.Rewrite(t, filepath.Join(project, e2e.JavaWorker), regexp.QuoteMeta(edits[i]), edits[i+1])
	}
	return l
}

func suspending(resource, statement string) string {
	return "transaction.delistResource(shop." + resource + "(), javax.transaction.xa.XAResource.TMSUSPEND);" +
		statement + "transaction.enlistResource(shop." + resource + "());"
}

// The students' ZIP holds the sources of the lab's own Java worker.
func TestTheLabsOwnWorkerIsNoAnswerToXA(t *testing.T) {
	e2e.Must(t, fs.WalkDir(worker.Project, ".", func(file string, _ fs.DirEntry, err error) error {
		if source, _ := fs.ReadFile(worker.Project, file); strings.Contains(string(source), "class Worker") {
			t.Errorf("%s could be copied", file)
		}
		return err
	}))
}

func TestTheLabsOwnWorkerDoesNotStandInForAMissingAnswer(t *testing.T) {
	e2e.LeaveToRelease(t)
	l := answeringXA(t)
	e2e.Must(t, os.Remove(filepath.Join(l.Dir, "exercises/java/xa", e2e.JavaWorker)))
	l.Exec("check xa --seed 1 --trial clean").Finds(crashtest.Stuck).Explains("shop.Worker")
}

// Each is given only a trial that catches it, to spare restarts.
func TestWrongXAAnswersAreCaught(t *testing.T) {
	e2e.LeaveToRelease(t)
	for _, c := range []struct {
		name, flags, failure string
		edits                []string
	}{
		{"no database", "--crash-at 2", "point=after-work problem=doubled", []string{enlistDatabase, ""}},
		{"no broker", "--crash-at 7", "point=after-commit problem=doubled", []string{enlistBroker, ""}},
		{"the database too late", "--crash-at 2", "point=after-work problem=doubled",
			[]string{enlistDatabase, "", "manager.commit();", enlistDatabase + "manager.commit();"}},
		{
			"the broker too late", "--trial clean", "problem=stuck",
			[]string{enlistBroker, "", "manager.commit();", enlistBroker + "manager.commit();"},
		},
		{"the broker suspended", "--trial clean", "problem=stuck", []string{receive, suspending("broker", receive)}},
		{"the database suspended", "--trial clean", "problem=stuck", []string{charge, suspending("database", charge)}},
		{"the transaction suspended", "--trial clean", "problem=stuck",
			[]string{receive, "manager.suspend();" + receive + "manager.resume(transaction);"}},
		{"the database only at first", "--trial failing-work", "problem=settings", []string{
			enlistDatabase, "if (charged < 6) " + enlistDatabase, charge, charge + "charged++;",
			"private Worker", "static int charged; private Worker"}},
		{"commits a failure", "--trial failing-work", "problem=lost",
			[]string{"(SQLException e) {\n      manager.rollback();", "(SQLException e) {\n      manager.commit();"}},
		{"never commits", "--trial clean", "problem=dead", []string{"manager.commit();", "manager.rollback();"}},
		{
			"leaves an idle transaction open",
			"--trial clean", "problem=stuck", []string{"null) {\n      manager.rollback();", "null) {"},
		},
		{"does not compile", "", "trial=build problem=uncompiled", []string{"manager.commit();", "commit"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			answeringXA(t, c.edits...).Exec("check xa --seed 2 " + c.flags).Is(exit.Failure).HasOnlyFailure(c.failure)
		})
	}
}

func TestAnOddXAAnswerPasses(t *testing.T) {
	e2e.LeaveToRelease(t)
	l := answeringXA(t, enlistDatabase, "", enlistBroker, enlistDatabase+enlistBroker,
		"manager.commit();",
		"transaction.delistResource(shop.database(), javax.transaction.xa.XAResource.TMSUCCESS); manager.commit();")
	// The points at which the order of the resources shows.
	for _, point := range []string{"3", "6"} {
		if checked := l.OK("check xa --seed 3 --crash-at " + point); !checked.EndsOn("CHECKED passed=1 failed=0") {
			t.Error(checked)
		}
	}
}

func TestXAOutlivesTheBrokerKilledInDoubt(t *testing.T) {
	e2e.LeaveToRelease(t)
	t.Parallel()
	l := e2e.InNewHome(t, "artemis")
	e2e.Must(t, l.Box.StartBroker(l.Ctx()))
	undecided, decided, abandoned := l.With("LAB_NAMESPACE=undecided"), l.With("LAB_NAMESPACE=decided"),
		l.With("LAB_NAMESPACE=abandoned")
	for point, terminal := range map[string]e2e.Lab{
		"after-prepare": undecided, "after-decision": decided, "between-prepares": abandoned,
	} {
		terminal.Exec("xa produce --id", `a&b=ü 'x'`).Is(exit.OK, "SEND")
		terminal.Exec("xa consume --crash=" + point).Is(exit.Crash)
	}
	l.OK("broker stop --crash")
	undecided.Exec("xa recover").Refuses(exit.NoBroker)
	undecided.OK("evidence", "ORDER state=in-doubt work=0", "EVIDENCE inDoubt=1")
	e2e.Must(t, l.Box.StartBroker(l.Ctx()))

	undecided.OK("xa prepared", "PREPARED resource=broker order=order-1",
		"PREPARED resource=database order=order-1", "SUMMARY broker=1 database=1 log=0")
	undecided.Exec("xa consume --timeout 100").Is(exit.Timeout, "TIMEOUT received=0").Says("1 order(s) are in doubt")
	first, second := undecided.Start("xa recover"), undecided.Start("xa recover")
	if ended := append(first.Finish().Is(exit.OK).Named("RECOVER"),
		second.Finish().Is(exit.OK).Named("RECOVER")...); len(ended) != 2 {
		t.Fatalf("two recoveries at once ended %v", ended)
	}
	undecided.OK("evidence", "ORDER state=pending work=0", "EVIDENCE")
	undecided.OK("xa consume")

	decided.OK("xa recover", "RECOVER outcome=commit", "RECOVER outcome=commit", nothingLeft)
	for _, terminal := range []e2e.Lab{undecided, decided} {
		terminal.OK("xa ledger", "ENTRY order=order-1", "SUMMARY effects=1 orders=1")
		terminal.OK("xa browse", e2e.EmptyQueue)
		terminal.OK("evidence --complete", "ORDER state=done work=1", "EVIDENCE sent=1 done=1")
	}

	// The other namespaces' recoveries have left this one alone, and clear must not.
	broker := l.Connect().(messaging.XAAdmin)
	for _, left := range []int{1, 0} {
		prepared, err := broker.Prepared(l.Ctx())
		e2e.Must(t, err)
		if len(prepared) != left {
			t.Fatalf("want %d prepared, and the broker has %v", left, prepared)
		}
		abandoned.OK("clear --force")
	}
	abandoned.OK("xa recover", nothingLeft)
	abandoned.OK("xa produce")
	abandoned.OK("xa consume")
	abandoned.OK("evidence --complete", "ORDER state=done work=1", "EVIDENCE sent=1")
}

func TestXAConsumeSaysThatTheBrokerWentAway(t *testing.T) {
	e2e.LeaveToRelease(t)
	t.Parallel()
	l := e2e.InNewHome(t, "artemis")
	e2e.Must(t, l.Box.StartBroker(l.Ctx()))
	l.OK("xa produce --count 300")
	consuming := l.Start("xa consume --count 301 --timeout 5m").Await("COMMIT")
	l.OK("broker stop --crash")
	ended := consuming.Finish().Is(exit.NoBroker).Says("The broker went away", "lab xa recover")
	if strings.Contains(ended.Stderr, "Exception") {
		t.Error(ended)
	}
}

func TestXASurvivesALabThatIsKilledAtAnyMoment(t *testing.T) {
	e2e.LeaveToRelease(t)
	t.Parallel()
	l := e2e.InNewHome(t, "artemis")
	e2e.Must(t, l.Box.StartBroker(l.Ctx()))
	l.OK("policy set --max-attempts unlimited")
	l.OK("xa produce --count 300")
	for _, after := range []string{"PREPARE", "DECISION"} {
		l.Start("xa consume --count 300").Await(after).Kill()
		l.OK("xa recover")
	}
	// An order whose worker died just before its prepare comes back only when its transaction times out.
	l.Eventually("an empty queue", func() bool {
		l.Exec("xa consume --count 300 --timeout 100")
		return l.OK("xa browse").EndsOn(e2e.EmptyQueue)
	})
	if ledger := l.OK("xa ledger"); !ledger.EndsOn("SUMMARY effects=300 orders=300") {
		t.Fatal(ledger.Lines[len(ledger.Lines)-1])
	}
	if evidence := l.OK("evidence --complete"); !evidence.EndsOn("EVIDENCE sent=300 done=300") {
		t.Fatal(evidence.Lines[len(evidence.Lines)-1])
	}
}
