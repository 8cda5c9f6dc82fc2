package course_test

import (
	"strings"
	"testing"

	"acklab/internal/e2e"
	"acklab/internal/event"
	"acklab/internal/platform/exit"
	"acklab/internal/shop/order"
)

// killOrder sends an order that fails its only attempt, and waits for the broker's report.
func killOrder(l e2e.Lab, id, to string) {
	l.Helper()
	l.OK("policy set --max-attempts 1 --on-exhausted topic", "POLICY onExhausted=topic")
	l.OK("s09 produce --invalid 1 --id " + id)
	l.OK("s09 consume")
	l.OK("broker log --wait-for 1 --namespace default", "DEAD_LETTER to="+to)
}

func TestEachSubscriberHasItsOwnLetter(t *testing.T) {
	e2e.EachEngine(t, func(l e2e.Lab) {
		topic := l.Lane(order.OnceOnly).ErrorTopic()
		l.OK("s09 subscribe alerts", "SUBSCRIBED subscriber=alerts existed=false").Says("--on-exhausted topic")
		l.OK("s09 subscribe alerts", "SUBSCRIBED existed=true")
		l.OK("s09 subscribe audit")
		killOrder(l, "a", topic)
		l.OK("s09 browse --subscriber alerts --wait-for 1 --body", "BROWSE businessId=a", "SUMMARY visible=1")
		l.OK("s09 browse --target dlq", e2e.EmptyQueue)
		l.OK("s09 stats --subscriber audit", "STATS messageCount=1")
		l.OK("namespaces", "NAMESPACE dlq=0 subscribers=2 letters=2")
		l.OK("queue list "+topic, "QUEUE visible=1", "QUEUE visible=1")
		isJudged(l, "a", "dead", "alerts and audit")

		l.OK("s09 replay --subscriber alerts")
		l.OK("s09 consume --dedupe business-id")
		l.OK("s09 browse --subscriber alerts", e2e.EmptyQueue)
		l.OK("s09 browse --subscriber audit", "BROWSE businessId=a", "SUMMARY visible=1")
		isJudged(l, "a", "done", "still held by audit")

		l.Exec("s09 unsubscribe audit").Is(exit.Failure).Says("still holds 1")
		l.OK("s09 unsubscribe alerts", "UNSUBSCRIBED messages=0")
		l.Exec("s09 replay --subscriber alerts").Is(exit.Usage).Says("Choose one of audit")
		l.Exec("s09 browse --subscriber audit --target dlq").Is(exit.Usage)
		l.Exec("s09 subscribe a.b").Is(exit.Usage)
		l.Exec("clear").Is(exit.Failure).Says("still holds 1")
		l.OK("clear --force", "CLEARED messages=1")
		l.OK("queue list " + topic).Says("No queue's name fits")
	})
}

func TestALetterWithNoSubscriberIsLost(t *testing.T) {
	e2e.EachEngine(t, func(l e2e.Lab) {
		l.OK("s09 subscribe early")
		l.OK("s09 unsubscribe early")
		killOrder(l, "a", "no-subscriber")
		l.OK("s09 subscribe late")
		l.OK("s09 browse --subscriber late", e2e.EmptyQueue)
		isJudged(l, "a", "lost", "no subscriber")
		l.OK("policy set --on-exhausted dlq --scenario s09", "POLICY onExhausted=dlq")
	})
}

func TestQueueToolsReachOneSubscriber(t *testing.T) {
	e2e.EachEngine(t, func(l e2e.Lab) {
		topic := l.Lane(order.OnceOnly).ErrorTopic()
		for _, name := range []string{"moved", "edited", "dropped"} {
			l.OK("s09 subscribe " + name)
		}
		killOrder(l, "a", topic)
		l.OK("queue send " + topic + ".edited --body extra --header businessId=b")
		l.OK("queue consume " + topic + ".edited --count 1")
		l.OK("queue replay " + topic + ".edited --all --set-header colour=red --to " + topic + ".dropped")
		l.OK("s09 unsubscribe dropped --force", "UNSUBSCRIBED messages=2")
		l.OK("queue replay "+topic+".moved --all", "REPLAY businessId=a", "REPLAYED replayed=1")
		l.OK("s09 browse", "BROWSE businessId=a", "SUMMARY visible=1")
	})
}

func TestALetterDroppedWithItsSubscriberIsNotCalledLost(t *testing.T) {
	e2e.EachEngine(t, func(l e2e.Lab) {
		l.OK("s09 subscribe audit")
		killOrder(l, "a", l.Lane(order.OnceOnly).ErrorTopic())
		l.OK("s09 unsubscribe audit --force", "UNSUBSCRIBED messages=1")
		isJudged(l, "a", "unknown", "dropped with its subscriber")
	})
}

func isJudged(l e2e.Lab, id, state, why string) {
	l.Helper()
	var verdict event.Verdict
	for _, e := range l.Exec("evidence " + id).Events {
		if e.Is(verdict) {
			verdict = event.As[event.Verdict](e)
		}
	}
	if verdict.State != state || !strings.Contains(verdict.Why, why) {
		l.Fatalf("want %s because of %q, got %+v", state, why, verdict)
	}
}
