//go:build full

package crashtest_test

import (
	"fmt"
	"testing"

	"acklab/internal/e2e"
	"acklab/internal/platform/exit"
)

func TestJavaProgramsFailAsStartersAndPassAsAnswers(t *testing.T) {
	t.Parallel()
	for station, complaint := range map[string]string{
		"persistence": "The quote never expires",
		"outbox":      "its row was marked before it was sent",
		"ordering":    "took effect before its",
	} {
		command := "check " + station + " --lang java --seed "
		t.Run(station+" starter", func(t *testing.T) {
			e2e.LeaveToRelease(t)
			t.Parallel()
			for seed := 1; seed <= *workerSeeds; seed++ {
				e2e.InNewHome(t, "").With("LAB_ROOT=" + e2e.Root).Exec(fmt.Sprint(command, seed)).Explains(complaint)
			}
		})
		t.Run(station+" answer", func(t *testing.T) {
			t.Parallel()
			for seed := 1; seed <= *workerSeeds; seed++ {
				l := e2e.InNewHome(t, "").With("LAB_ROOT=" + e2e.Root)
				if seen := l.OK(fmt.Sprint(command, seed, " --solution")); len(seen.Named("PASS")) < 2 {
					t.Error(seen)
				}
			}
		})
	}
}

func TestAJavaRelayRunsOnTheStudentsOwnBroker(t *testing.T) {
	t.Parallel()
	l := e2e.InNewHome(t, "artemis").With("LAB_ROOT=" + e2e.Root)
	e2e.Must(t, l.Box.StartBroker(l.Ctx()))
	l.OK("outbox place --way outbox --count 2")
	const starter = "exercise outbox --lang java" // It marks first.
	l.Exec(starter+" --crash-at 4").Is(exit.Crash, "MARK order=order-1", "SEND", "CRASH point=before-mark", "SUMMARY")
	l.OK(starter+" --fail-first 1", "MARK order=order-2", "FAILED order=order-2", "SUMMARY waiting=0")
	l.OK("evidence", "ORDER state=pending", "ORDER state=unannounced", "EVIDENCE")
}

// Pieces of the worked answers.
const (
	quoteOptions = "setDeliveryMode(DeliveryMode.NON_PERSISTENT).setPriority(7).setTimeToLive(2000)"
	orderOptions = "setDeliveryMode(DeliveryMode.PERSISTENT).setPriority(4).setTimeToLive(0)"
	eachRow      = "for (Row row : outbox.waiting()) {"
	giveUp       = "+ e);\n        return;"
	readLast     = "int last = shop.lastApplied(event.orderId());"
	isNext       = "event.sequence() == last + 1"
	isEarly      = "if (event.sequence() > last + 1) {"
	transacted   = `var context = new ActiveMQConnectionFactory(System.getenv("LAB_JMS_URL"))` +
		`.createContext(System.getenv("LAB_USER"), System.getenv("LAB_PASSWORD"), JMSContext.SESSION_TRANSACTED);` +
		"var relay = new Worker(context); var rows = outbox.waiting();"
	noRows = "for (Row row : new Row[0]) {"
)

func inJava(station, name, old, replacement string) jvmVariant {
	return jvmVariant{"java", station, name, e2e.JavaWorker, old, replacement}
}

func TestWrongJavaProgramsAreCaught(t *testing.T) {
	e2e.LeaveToRelease(t)
	for _, c := range []struct {
		jvmVariant
		explanation string
	}{
		{inJava("persistence", "counts seconds", "setTimeToLive(2000)", "setTimeToLive(2)"), "before its 2s are over"},
		{inJava("persistence", "keeps the order in memory", orderOptions, "setDeliveryMode(1)"), "only in memory"},
		{inJava("persistence", "hides a short life", "setTimeToLive(2000)",
			"setTimeToLive(1400).setDisableMessageTimestamp(true)"), "before its 2s are over"},
		{inJava("persistence", "lets the order expire", "setTimeToLive(0)", "setTimeToLive(86400000)"), "has a time to live"},
		{inJava("persistence", "ranks the other way", "setPriority(7)", "setPriority(1)"), "waits behind the order"},
		{inJava("persistence", "stores the quote", quoteOptions, "setPriority(7).setTimeToLive(2000)"), "written to disk"},
		{inJava("persistence", "sends no quote", `send(quotes, queue, "the-quote", "order-2");`, ""), "got 0 messages"},
		{inJava("outbox", "marks after a failed send", giveUp, "+ e);"), "its send failed"},
		{inJava("outbox", "marks first", eachRow, eachRow+" outbox.markSent(row);"), "never announced"},
		{inJava("outbox", "never marks", "outbox.markSent(row);", ""), "never marked"},
		{inJava("outbox", "takes a page only", "outbox.waiting()", "outbox.waiting().stream().limit(100).toList()"),
			"still waits in the outbox"},
		{inJava("outbox", "does not wait for the broker", ".createProducer()", ".createProducer().setDeliveryMode(1)"),
			"may yet lose its message"},
		{inJava("outbox", "marks before its commit", eachRow, transacted+
			"for (Row row : rows) { relay.send(row); outbox.markSent(row); } context.commit(); context.close();"+noRows),
			"never announced"},
		{inJava("ordering", "applies repeats", isNext, "true"), "took effect 2 times"},
		{inJava("ordering", "drops an early event", isEarly, "if (false) {"), "committed without taking effect"},
		{inJava("ordering", "gives repeats back", isEarly, "if (event.sequence() != last + 1) {"), "reached the DLQ"},
		{inJava("ordering", "sends repeats round for ever", readLast, readLast+"if (event.sequence() <= last) {"+
			`context.createProducer().setProperty("businessId", event.businessId()).setProperty("priorityClass", "standard")`+
			`.send(context.createQueue(System.getenv("LAB_QUEUE")), event.json()); }`), "never finishes"},
		{inJava("ordering", "commits first", "shop.apply(event);", "context.commit(); shop.apply(event);"), "was lost"},
		{inJava("ordering", "remembers only in memory", readLast, "int last = Integer.getInteger(event.orderId(), 0);"+
			"if ("+isNext+`) { System.setProperty(event.orderId(), "" + event.sequence()); }`), "took effect 2 times"},
	} {
		t.Run(c.title(), func(t *testing.T) {
			t.Parallel()
			for _, seed := range seedsFrom(1, *workerSeeds) {
				c.check(t, fmt.Sprint("--engine artemis --seed ", seed)).Explains(c.explanation)
			}
		})
	}
}

func TestOddRightJavaProgramsPass(t *testing.T) {
	e2e.LeaveToRelease(t)
	for _, v := range []jvmVariant{
		inJava("persistence", "lowers the order instead", "orders."+orderOptions,
			"orders.setPriority(0).setDisableMessageTimestamp(true)"),
		inJava("outbox", "sends all in one transaction", eachRow, transacted+
			"for (Row row : rows) { relay.send(row); } context.commit();"+
			"for (Row row : rows) { outbox.markSent(row); } context.close();"+noRows),
		inJava("outbox", "polls, and dies of a failed send", eachRow, "while (context != null) {"+
			"for (Row row : outbox.waiting()) { send(row); outbox.markSent(row); } Thread.sleep(200); }"+noRows),
		inJava("ordering", "prefetches", "factory.setConsumerWindowSize(0);", ""),
		inJava("ordering", "asks before it gives back", readLast, readLast+
			"if (event.sequence() <= last) { context.commit(); return; }"+
			"if (shop.lastApplied(event.orderId()) + 1 != event.sequence()) { throw new IOException(); }"),
	} {
		t.Run(v.title(), func(t *testing.T) {
			t.Parallel()
			for _, seed := range seedsFrom(1, *workerSeeds) {
				v.check(t, fmt.Sprint("--engine artemis --seed ", seed)).Is(exit.OK)
			}
		})
	}
}
