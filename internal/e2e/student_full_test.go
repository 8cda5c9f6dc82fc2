//go:build full

package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/go-stomp/stomp/v3/frame"

	"acklab/internal/platform/exit"
	"acklab/internal/stomp"
	"acklab/internal/teach/transcript"
	"acklab/internal/teach/worksheet"
)

// With the plug-in, since without it a crash may strand its order.
func TestAStudentWithoutManage(t *testing.T) {
	s := newSchool(t, true)
	s.terminal(t, s.instructor, "").ok("provision alice --station all")
	s.terminal(t, s.instructor, "").ok("provision bob --station once-only,redelivery-delay,incident")
	var all sync.WaitGroup
	c := builtinCourse(t)
	for _, source := range transcript.Stations(c, c.Stations...) {
		if !slices.Contains(source.Needs, worksheet.OwnBroker) {
			all.Go(func() { t.Run(source.Label, func(t *testing.T) { s.replayAsAlice(t, source) }) })
		}
	}
	all.Go(func() { t.Run("presets", s.confirmsOnlyPresets) })
	all.Go(func() { t.Run("unseen orders", s.doesNotGuessAtUnseenOrders) })
	all.Go(func() { t.Run("foreign letters", s.keepsAForeignLetter) })
	all.Go(func() { t.Run("undo", s.undoesADiscard) })
	all.Wait()
}

func (s *school) replayAsAlice(t *testing.T, source transcript.Source) {
	runner := transcript.Runner{
		Binary: binary, Engine: "builtin", Shared: &s.student, Prefix: "alice",
		Env: []string{"LAB_CA_FILE=" + s.caFile}, Dir: t.TempDir(), Timeout: patience,
	}
	outcome, err := runner.Run(t.Context(), source)
	if must(t, err); outcome.Failure != nil || outcome.Commands == 0 {
		t.Fatal(outcome.Skipped, outcome.Failure)
	}
}

func (s *school) confirmsOnlyPresets(t *testing.T) {
	instructor := s.terminal(t, s.instructor, "bob").with("LAB_NAMESPACE=once-topic")
	bob := s.terminal(t, s.student, "bob").with("LAB_NAMESPACE=once-topic")
	bob.ok("policy set --max-attempts 1", "POLICY maxAttempts=1 onExhausted=topic")
	bob.run("policy set --max-attempts 2").refuses(exit.Failure, "not the policy that was preset")
	bob.run("policy reset").refuses(exit.Failure, "not the policy that was preset")
	bob.run("s09 subscribe late").refuses(exit.Failure, "No subscriber was made")
	bob.run("s09 unsubscribe audit").refuses(exit.Failure, "manage permission")

	instructor.ok("policy set --max-attempts 2 --delay 0")
	instructor.ok("s09 subscribe late")
	bob.ok("policy show", "POLICY maxAttempts=2")
	bob.run("policy set --max-attempts 1").refuses(exit.Failure, "not the policy that was preset")
	bob.ok("s09 subscribe late", "SUBSCRIBED existed=true")
	bob.ok("s09 produce --invalid 1")
	bob.ok("s09 consume --count 2")
	instructor.ok("s09 browse --subscriber late --wait-for 1 --timeout 1m")
	bob.run("clear").refuses(exit.Failure, "still holds 3")
	bob.ok("clear --force", "CLEARED messages=3")
	instructor.ok("s09 stats --subscriber late", "STATS messageCount=0")

	instructor.ok("clear")
	instructor.ok("queue list bob~once-topic").is(exit.OK).says("No queue's name fits")
}

func (s *school) doesNotGuessAtUnseenOrders(t *testing.T) {
	instructor := s.terminal(t, s.instructor, "bob").with("LAB_NAMESPACE=delay-five")
	bob := s.terminal(t, s.student, "bob").with("LAB_NAMESPACE=delay-five")
	instructor.ok("policy set --delay 1h")
	bob.ok("s05 produce")
	bob.ok("evidence", "ORDER state=pending", "EVIDENCE")
	bob.ok("s05 consume --rollback")
	report := bob.ok("evidence", "ORDER state=unknown", "EVIDENCE lost=0")
	if why := report.values("ORDER", "why")[0]; !strings.Contains(why, "cannot see whether it is delayed") {
		t.Error(why)
	}

	instructor.ok("clear --force")
	s.terminal(t, s.instructor, "").ok("provision bob --station redelivery-delay")
	bob.ok("s05 produce")
	bob.ok("s05 consume --rollback")
	bob.ok("clear --force", "CLEARED messages=1") // It waits out the five seconds.
	instructor.ok("s05 stats", "STATS messageCount=0")
}

func (s *school) keepsAForeignLetter(t *testing.T) {
	bob := s.terminal(t, s.student, "bob")
	trusting, err := s.student.Trusting(s.caFile)
	must(t, err)
	conn, err := stomp.Dial(bob.ctx(), trusting)
	must(t, err)
	defer conn.Close()
	const queue = "lab.bob~incident.s09.dlq"
	must(t, conn.Do(frame.New(frame.SEND, frame.Destination, queue, "destination-type", "ANYCAST", "_AMQ_ORIG_QUEUE", "lab.bob~incident.s09.orders")))
	bob.run("queue replay --all", queue).is(exit.Failure, "KEPT", "REPLAYED replayed=0 kept=1")
	bob.ok("queue browse "+queue, "BROWSE", "SUMMARY visible=1")
}

func (s *school) undoesADiscard(t *testing.T) {
	bob := s.terminal(t, s.student, "bob")
	bob.dir = t.TempDir()
	const dlq = " lab.bob~incident-mine.s09.dlq "
	bob.ok("s09 produce --namespace incident-mine")
	bob.ok("s09 consume --namespace incident-mine --rollback")
	bob.ok("s09 browse --namespace incident-mine --target dlq --wait-for 1 --timeout 1m")
	bob.ok("queue discard"+dlq+"--all --save s.jsonl", "DISCARDED messages=1")
	bob.ok("queue import"+dlq+"s.jsonl", "IMPORTED messages=1")
	bob.ok("queue replay"+dlq+"--all", "REPLAY to=lab.bob~incident-mine.s09.orders", "REPLAYED")
}

func TestAResetEmptiesTheQueuesThatAStationCreates(t *testing.T) {
	eachEngineIn(t, inNewHome, func(l lab) {
		must(l.T, l.box.StartBroker(l.ctx()))
		folder := l.TempDir()
		must(l.T, os.WriteFile(filepath.Join(folder, "course.toml"), []byte("format = 1\ntitle = \"Mine\"\nstations = [\"mail\"]\n"), 0o600))
		must(l.T, os.WriteFile(filepath.Join(folder, "mail.md"),
			[]byte("# Mail\n\n- **Goal:** Post.\n- **Duration:** 1 minute\n\n```console\n$ lab queue create --max-attempts 2 mail\nCREATED\n```\n"), 0o600))
		l = l.with("LAB_COURSE=" + folder)
		for _, queue := range []string{"mail", "mailbox"} {
			l.ok("queue create " + queue)
			l.ok("queue send --body x " + queue)
		}
		l.run("station mail --reset --broker", l.endpoint().URLWithLogin()).is(exit.OK).says("mail was left as it is")
		l.ok("queue browse mail", "BROWSE", "SUMMARY visible=1")
		l.ok("station mail --reset").says("1 message(s) were thrown away from mail.")
		l.ok("queue browse mail", "SUMMARY visible=0")
		l.ok("queue browse mailbox", "BROWSE", "SUMMARY visible=1")
	})
}
