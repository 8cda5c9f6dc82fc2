//go:build full

package e2e

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"acklab/internal/crashtest"
	"acklab/internal/messaging"
	"acklab/internal/platform/exit"
	"acklab/internal/station/xa"
	"acklab/internal/teach/check"
)

const (
	enlistBroker   = "transaction.enlistResource(shop.broker());"
	enlistDatabase = "transaction.enlistResource(shop.database());"
	receive        = "Message order = shop.receive();"
	charge         = "shop.charge(order);"
	nothingLeft    = "SUMMARY broker=0 database=0 log=0"
)

var everyXATrialPasses = []string{"PASS trial=clean", "PASS point=after-receive", "PASS point=after-work", "PASS point=between-prepares",
	"PASS point=after-prepare", "PASS point=after-decision", "PASS point=between-commits", "PASS point=after-commit",
	"PASS trial=failing-work", "CHECKED passed=9 failed=0"}

// The check kills the worker at every point, and then wants each order in the database once, with nothing prepared.
func TestXAStarterFailsAndSolutionPasses(t *testing.T) {
	l := inNewHome(t, "").with("LAB_ROOT=" + root)
	l.run("check xa --seed 1 --crash-at 2").says("hint xa 1", "DOUBLED").hasOnlyFailure("point=after-work problem=doubled")
	l.ok("check xa --solution --seed 1", everyXATrialPasses...)
	l.run("check xa --engine builtin").refuses(exit.Usage, "Only Artemis")
	l.run("check xa --lang python").refuses(exit.Usage, "one Java class")

	exercise, err := check.Find("xa", check.MainPart)
	must(t, err)
	source, err := os.ReadFile(filepath.Join(root, "exercises/java/xa", javaWorker))
	if must(t, err); !strings.Contains(strings.ReplaceAll(string(source), "\n * ", " "), exercise.Promise) {
		t.Errorf("the starter lacks: %s", exercise.Promise)
	}
}

// answeringXA is a student whose exercise is the solution, with each old text replaced by the new one that follows it.
func answeringXA(t *testing.T, edits ...string) lab {
	l := inNewHome(t, "")
	l.dir = t.TempDir()
	project := filepath.Join(l.dir, "exercises/java/xa")
	must(t, os.CopyFS(project, os.DirFS(filepath.Join(root, "solutions/java/xa"))))
	for i := 0; i < len(edits); i += 2 {
		rewrite(t, filepath.Join(project, javaWorker), regexp.QuoteMeta(edits[i]), edits[i+1])
	}
	return l
}

func suspending(resource, statement string) string {
	return "transaction.delistResource(shop." + resource + "(), javax.transaction.xa.XAResource.TMSUSPEND);" +
		statement + "transaction.enlistResource(shop." + resource + "());"
}

// The students' ZIP holds the sources of the lab's own Java worker.
func TestTheLabsOwnWorkerIsNoAnswerToXA(t *testing.T) {
	must(t, fs.WalkDir(xa.Project(), ".", func(file string, _ fs.DirEntry, err error) error {
		if source, _ := fs.ReadFile(xa.Project(), file); strings.Contains(string(source), "class Worker") {
			t.Errorf("%s could be copied", file)
		}
		return err
	}))
	l := answeringXA(t)
	must(t, os.Remove(filepath.Join(l.dir, "exercises/java/xa", javaWorker)))
	l.run("check xa --seed 1 --trial clean").finds(crashtest.Stuck).explains("shop.Worker")
}

// Each is given only a trial that catches it, to spare restarts.
func TestWrongXAAnswersAreCaught(t *testing.T) {
	for _, c := range []struct {
		name, flags, failure string
		edits                []string
	}{
		{"no database", "--crash-at 2", "point=after-work problem=doubled", []string{enlistDatabase, ""}},
		{"no broker", "--crash-at 7", "point=after-commit problem=doubled", []string{enlistBroker, ""}},
		{"the database too late", "--crash-at 2", "point=after-work problem=doubled",
			[]string{enlistDatabase, "", "manager.commit();", enlistDatabase + "manager.commit();"}},
		{"the broker too late", "--trial clean", "problem=stuck", []string{enlistBroker, "", "manager.commit();", enlistBroker + "manager.commit();"}},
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
		{"leaves an idle transaction open", "--trial clean", "problem=stuck", []string{"null) {\n      manager.rollback();", "null) {"}},
		{"does not compile", "", "trial=build problem=uncompiled", []string{"manager.commit();", "commit"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			answeringXA(t, c.edits...).run("check xa --seed 2 " + c.flags).is(exit.Failure).hasOnlyFailure(c.failure)
		})
	}
}

func TestAnOddXAAnswerPasses(t *testing.T) {
	l := answeringXA(t, enlistDatabase, "", enlistBroker, enlistDatabase+enlistBroker,
		"manager.commit();", "transaction.delistResource(shop.database(), javax.transaction.xa.XAResource.TMSUCCESS); manager.commit();")
	// The points at which the order of the resources shows.
	for _, point := range []string{"3", "6"} {
		if checked := l.ok("check xa --seed 3 --crash-at " + point); !checked.endsOn("CHECKED passed=1 failed=0") {
			t.Error(checked)
		}
	}
}

func TestXAOutlivesTheBrokerKilledInDoubt(t *testing.T) {
	t.Parallel()
	l := inNewHome(t, "artemis")
	must(t, l.box.StartBroker(l.ctx()))
	undecided, decided, abandoned := l.with("LAB_NAMESPACE=undecided"), l.with("LAB_NAMESPACE=decided"), l.with("LAB_NAMESPACE=abandoned")
	for point, terminal := range map[string]lab{"after-prepare": undecided, "after-decision": decided, "between-prepares": abandoned} {
		terminal.run("xa produce --id", `a&b=ü 'x'`).is(exit.OK, "SEND")
		terminal.run("xa consume --crash=" + point).is(exit.Crash)
	}
	l.ok("broker stop --crash")
	undecided.run("xa recover").refuses(exit.NoBroker)
	undecided.ok("evidence", "ORDER state=in-doubt work=0", "EVIDENCE inDoubt=1")
	must(t, l.box.StartBroker(l.ctx()))

	undecided.ok("xa prepared", "PREPARED resource=broker order=order-1", "PREPARED resource=database order=order-1", "SUMMARY broker=1 database=1 log=0")
	undecided.run("xa consume --timeout 100").is(exit.Timeout, "TIMEOUT received=0").says("1 order(s) are in doubt")
	first, second := undecided.start("xa recover"), undecided.start("xa recover")
	if ended := append(first.finish().is(exit.OK).Named("RECOVER"), second.finish().is(exit.OK).Named("RECOVER")...); len(ended) != 2 {
		t.Fatalf("two recoveries at once ended %v", ended)
	}
	undecided.ok("evidence", "ORDER state=pending work=0", "EVIDENCE")
	undecided.ok("xa consume")

	decided.ok("xa recover", "RECOVER outcome=commit", "RECOVER outcome=commit", nothingLeft)
	for _, terminal := range []lab{undecided, decided} {
		terminal.ok("xa ledger", "ENTRY order=order-1", "SUMMARY effects=1 orders=1")
		terminal.ok("xa browse", emptyQueue)
		terminal.ok("evidence --complete", "ORDER state=done work=1", "EVIDENCE sent=1 done=1")
	}

	// The other namespaces' recoveries have left this one alone, and clear must not.
	broker := l.connect().(messaging.XAAdmin)
	for _, left := range []int{1, 0} {
		prepared, err := broker.Prepared(l.ctx())
		if must(t, err); len(prepared) != left {
			t.Fatalf("want %d prepared, and the broker has %v", left, prepared)
		}
		abandoned.ok("clear --force")
	}
	abandoned.ok("xa recover", nothingLeft)
	abandoned.ok("xa produce")
	abandoned.ok("xa consume")
	abandoned.ok("evidence --complete", "ORDER state=done work=1", "EVIDENCE sent=1")
}

func TestXAConsumeSaysThatTheBrokerWentAway(t *testing.T) {
	t.Parallel()
	l := inNewHome(t, "artemis")
	must(t, l.box.StartBroker(l.ctx()))
	l.ok("xa produce --count 300")
	consuming := l.start("xa consume --count 301 --timeout 5m").await("COMMIT")
	l.ok("broker stop --crash")
	ended := consuming.finish().is(exit.NoBroker).says("The broker went away", "lab xa recover")
	if strings.Contains(ended.Stderr, "Exception") {
		t.Error(ended)
	}
}

func TestXASurvivesALabThatIsKilledAtAnyMoment(t *testing.T) {
	t.Parallel()
	l := inNewHome(t, "artemis")
	must(t, l.box.StartBroker(l.ctx()))
	l.ok("policy set --max-attempts unlimited")
	l.ok("xa produce --count 300")
	for _, after := range []string{"PREPARE", "DECISION"} {
		l.start("xa consume --count 300").await(after).Kill()
		l.ok("xa recover")
	}
	// An order whose worker died just before its prepare comes back only when its transaction times out.
	l.eventually("an empty queue", func() bool {
		l.run("xa consume --count 300 --timeout 100")
		return l.ok("xa browse").endsOn(emptyQueue)
	})
	if ledger := l.ok("xa ledger"); !ledger.endsOn("SUMMARY effects=300 orders=300") {
		t.Fatal(ledger.Lines[len(ledger.Lines)-1])
	}
	if evidence := l.ok("evidence --complete"); !evidence.endsOn("EVIDENCE sent=300 done=300") {
		t.Fatal(evidence.Lines[len(evidence.Lines)-1])
	}
}

func (o outcome) endsOn(pattern string) bool {
	return o.matches(o.Events[len(o.Events)-1], pattern)
}
