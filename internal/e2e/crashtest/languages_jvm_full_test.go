//go:build full

package crashtest_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"acklab/internal/crashtest"
	"acklab/internal/e2e"
	"acklab/internal/platform/exit"
	"acklab/internal/teach/language"
)

var everyWorkerTrialPasses = []string{"PASS trial=clean", "PASS point=before-effect", "PASS point=after-effect",
	"PASS point=write-dropped", "PASS trial=failing-work", "CHECKED failed=0"}

// jvmVariant is a solution with one piece of text replaced.
type jvmVariant struct {
	language, station, name string
	file, old, new          string
}

func (v jvmVariant) title() string { return v.language + " " + v.station + " " + v.name }

func (v jvmVariant) check(t *testing.T, flags string) e2e.Outcome {
	lang, _ := language.Find(v.language)
	project := t.TempDir()
	e2e.Must(t, os.CopyFS(project, os.DirFS(lang.Project(filepath.Join(e2e.Root, "solutions"), v.station))))
	e2e.Rewrite(t, filepath.Join(project, v.file), regexp.QuoteMeta(v.old), v.new)
	launch, err := lang.Prepare(t.Context(), project, t.Logf)
	e2e.Must(t, err)
	l := e2e.InNewHome(t, "artemis").With(launch.Env...)
	l.Dir = launch.Dir
	return l.Exec("check "+v.station+" "+flags+" --", launch.Args...)
}

func TestJVMStartersFailAndSolutionsPass(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		language, station string
		problem           crashtest.Problem
	}{
		{"java", "dead-letters", crashtest.InvalidWorked},
		{"java", "once-only", crashtest.InvalidWorked},
		{"java", "ack-modes", crashtest.Lost},
		{"spring", "dead-letters", crashtest.InvalidWorked},
		{"spring", "once-only", crashtest.InvalidWorked},
	} {
		command := "check " + c.station + " --lang " + c.language
		t.Run(c.language+" "+c.station+" starter", func(t *testing.T) {
			if c.language != "java" || c.station != "once-only" {
				e2e.LeaveToRelease(t)
			}
			t.Parallel()
			e2e.InNewHome(t, "").With("LAB_ROOT=" + e2e.Root).Exec(command + " --seed 1").Finds(c.problem)
		})
		t.Run(c.language+" "+c.station+" solution", func(t *testing.T) {
			if c.station != "once-only" { // Its promise includes the others'.
				e2e.LeaveToRelease(t)
			}
			t.Parallel()
			l := e2e.InNewHome(t, "").With("LAB_ROOT=" + e2e.Root)
			for seed := 1; seed <= *workerSeeds; seed++ {
				l.Exec(fmt.Sprint(command, " --solution --seed ", seed)).Is(exit.OK, everyWorkerTrialPasses...)
			}
		})
	}
}

// Each is given only the trial that catches it, to spare restarts. The clean trial comes first
// regardless, and its failure would be the one reported.
func TestWrongJVMWorkersAreCaught(t *testing.T) {
	e2e.LeaveToRelease(t)
	const firstKill = "crash --crash-at 1"
	for _, c := range []struct {
		jvmVariant
		trial, failure, explanation string
	}{
		{jvmVariant{"java", "dead-letters", "commits and only then works", e2e.JavaWorker,
			"shop.ship(order);", "context.commit(); try { shop.ship(order); } catch (IOException e) { shop.ship(order); }"},
			firstKill, "point=before-effect problem=lost", "acknowledgement before the work took effect"},
		{jvmVariant{"java", "once-only", "keys on the message ID", e2e.JavaWorker,
			"chargeOnce(order, order.businessId())", "chargeOnce(order, order.messageId())"},
			"clean", "trial=clean problem=doubled", "Idempotency-Key differed"},
		{jvmVariant{
			"java", "once-only", "keeps quiet about a declined card", e2e.JavaWorker, "report(order, e.getMessage());", "",
		},
			"clean", "trial=clean problem=unreported", "nobody was told"},
		{jvmVariant{"java", "once-only", "reports after its commit", e2e.JavaWorker,
			"report(order, e.getMessage());", `context.commit(); report(order, "declined"); return;`},
			"clean", "trial=clean problem=unreported", "nobody was told"},
		{jvmVariant{"java", "dead-letters", "carries on after its rollback", e2e.JavaWorker,
			"isValid()) {\n      context.rollback();\n      return;", "isValid()) {\n      context.rollback();"},
			"clean", "trial=clean problem=invalid-worked", "write return after it"},
		{jvmVariant{
			"spring", "dead-letters", "is not transacted", e2e.SpringProperties, "transacted=true", "transacted=false",
		},
			"clean", "trial=clean problem=lost", "belongs in the DLQ; but it was acknowledged"},
		{jvmVariant{"spring", "dead-letters", "logs the shop's error", e2e.SpringListener,
			"shop.ship(order);", "try { shop.ship(order); } catch (RuntimeException e) { System.err.println(e); }"},
			"failing-work", "trial=failing-work problem=lost", "The shop answered 503"},
		{jvmVariant{"spring", "dead-letters", "hands the work to a thread that retries",
			e2e.SpringListener, "shop.ship(order);",
			"java.util.concurrent.CompletableFuture.runAsync(() -> shop.ship(order)).whenComplete((done, " +
				"e) -> { if (e != null) shop.ship(order); });"},
			firstKill, "point=before-effect problem=lost", "while another thread still works"},
	} {
		t.Run(c.title(), func(t *testing.T) {
			for _, seed := range seedsFrom(1, *workerSeeds) {
				flags := fmt.Sprint("--seed ", seed, " --trial ", c.trial)
				c.check(t, flags).Explains(c.explanation).HasOnlyFailure(c.failure)
			}
		})
	}
}

func TestRightJVMWorkersPass(t *testing.T) {
	e2e.LeaveToRelease(t)
	for _, v := range []jvmVariant{
		{"java", "once-only", "prefetches", e2e.JavaWorker, "factory.setConsumerWindowSize(0);", ""},
		{"spring", "once-only", "has several consumers that prefetch", e2e.SpringProperties,
			"?consumerWindowSize=0", "\nspring.jms.listener.min-concurrency=3"},
	} {
		for seed := 1; seed <= *workerSeeds; seed++ {
			t.Run(fmt.Sprint(v.title(), " seed ", seed), func(t *testing.T) {
				v.check(t, fmt.Sprint("--seed ", seed)).Is(exit.OK, everyWorkerTrialPasses...)
			})
		}
	}
}
