//go:build full

package e2e

import (
	"strings"
	"testing"

	"github.com/go-stomp/stomp/v3/frame"

	"acklab/internal/platform/exit"
	"acklab/internal/stomp"
	"acklab/internal/teach/transcript"
)

func (s *School) ReplayAsAlice(t *testing.T, source transcript.Source) {
	runner := transcript.Runner{
		Binary: Binary, Engine: "builtin", Shared: &s.Student, Prefix: "alice",
		Env: []string{"LAB_CA_FILE=" + s.caFile}, Dir: t.TempDir(),
		Timeout: 5 * Patience, // The drill's worker logs in again, over TLS, after each of 117 rollbacks.
	}
	outcome, err := runner.Run(t.Context(), source)
	Must(t, err)
	if outcome.Failure != nil || outcome.Commands == 0 {
		t.Fatal(outcome.Skipped, outcome.Failure)
	}
}

func (s *School) ConfirmsOnlyPresets(t *testing.T) {
	instructor := s.Terminal(t, s.Instructor, "bob").With("LAB_NAMESPACE=once-topic")
	bob := s.Terminal(t, s.Student, "bob").With("LAB_NAMESPACE=once-topic")
	bob.OK("policy set --max-attempts 1", "POLICY maxAttempts=1 onExhausted=topic")
	bob.Exec("policy set --max-attempts 2").Refuses(exit.Failure, "not the policy that was preset")
	bob.Exec("policy reset").Refuses(exit.Failure, "not the policy that was preset")
	bob.Exec("s09 subscribe late").Refuses(exit.Failure, "No subscriber was made")
	bob.Exec("s09 unsubscribe audit").Refuses(exit.Failure, "manage permission")

	instructor.OK("policy set --max-attempts 2 --delay 0")
	instructor.OK("s09 subscribe late")
	bob.OK("policy show", "POLICY maxAttempts=2")
	bob.Exec("policy set --max-attempts 1").Refuses(exit.Failure, "not the policy that was preset")
	bob.OK("s09 subscribe late", "SUBSCRIBED existed=true")
	bob.OK("s09 produce --invalid 1")
	bob.OK("s09 consume --count 2")
	instructor.OK("s09 browse --subscriber late --wait-for 1 --timeout 1m")
	bob.Exec("clear").Refuses(exit.Failure, "still holds 3")
	bob.OK("clear --force", "CLEARED messages=3")
	instructor.OK("s09 stats --subscriber late", "STATS messageCount=0")

	instructor.OK("clear")
	instructor.OK("queue list bob~once-topic").Is(exit.OK).Says("No queue's name fits")
}

func (s *School) DoesNotGuessAtUnseenOrders(t *testing.T) {
	instructor := s.Terminal(t, s.Instructor, "bob").With("LAB_NAMESPACE=delay-five")
	bob := s.Terminal(t, s.Student, "bob").With("LAB_NAMESPACE=delay-five")
	instructor.OK("policy set --delay 1h")
	bob.OK("s05 produce")
	bob.OK("evidence", "ORDER state=pending", "EVIDENCE")
	bob.OK("s05 consume --rollback")
	report := bob.OK("evidence", "ORDER state=unknown", "EVIDENCE lost=0")
	if why := report.Values("ORDER", "why")[0]; !strings.Contains(why, "cannot see whether it is delayed") {
		t.Error(why)
	}

	instructor.OK("clear --force")
	s.Terminal(t, s.Instructor, "").OK("provision bob --station redelivery-delay")
	bob.OK("s05 produce")
	bob.OK("s05 consume --rollback")
	bob.OK("clear --force", "CLEARED messages=1") // It waits out the five seconds.
	instructor.OK("s05 stats", "STATS messageCount=0")
}

func (s *School) KeepsAForeignLetter(t *testing.T) {
	bob := s.Terminal(t, s.Student, "bob")
	trusting, err := s.Student.Trusting(s.caFile)
	Must(t, err)
	conn, err := stomp.Dial(bob.Ctx(), trusting)
	Must(t, err)
	defer conn.Close()
	const queue = "lab.bob~incident.s09.dlq"
	Must(t, conn.Do(frame.New(frame.SEND, frame.Destination, queue, "destination-type", "ANYCAST", "_AMQ_ORIG_QUEUE",
		"lab.bob~incident.s09.orders")))
	bob.Exec("queue replay --all", queue).Is(exit.Failure, "KEPT", "REPLAYED replayed=0 kept=1")
	bob.OK("queue browse "+queue, "BROWSE", "SUMMARY visible=1")
}

func (s *School) UndoesADiscard(t *testing.T) {
	bob := s.Terminal(t, s.Student, "bob")
	bob.Dir = t.TempDir()
	const dlq = " lab.bob~incident-mine.s09.dlq "
	bob.OK("s09 produce --namespace incident-mine")
	bob.OK("s09 consume --namespace incident-mine --rollback")
	bob.OK("s09 browse --namespace incident-mine --target dlq --wait-for 1 --timeout 1m")
	bob.OK("queue discard"+dlq+"--all --save s.jsonl", "DISCARDED messages=1")
	bob.OK("queue import"+dlq+"s.jsonl", "IMPORTED messages=1")
	bob.OK("queue replay"+dlq+"--all", "REPLAY to=lab.bob~incident-mine.s09.orders", "REPLAYED")
}
