//go:build full

package queuetool_test

import (
	"bytes"
	"fmt"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/go-stomp/stomp/v3/frame"

	"acklab/internal/e2e"
	"acklab/internal/messaging"
	"acklab/internal/platform/exit"
	"acklab/internal/shop/order"
)

func awaitVisible(l e2e.Lab, queue string, visible int) {
	l.Helper()
	broker := l.Connect()
	l.Eventually(fmt.Sprint(visible, " on ", queue), func() bool {
		stats, err := broker.Stats(l.Context(), queue)
		return err == nil && stats.Counts == messaging.Counts{Visible: visible}
	})
}

// ends checks the exit code and the last event.
func ends(o e2e.Outcome, code exit.Code, last string) e2e.Outcome {
	o.Lab.Helper()
	o.Is(code)
	if len(o.Events) == 0 || !o.Matches(o.Events[len(o.Events)-1], last) {
		o.Lab.Fatalf("want %s at the end of\n%s", last, o)
	}
	return o
}

func hasPageFiles(t *testing.T, etc string) {
	t.Helper()
	if pages, _ := filepath.Glob(filepath.Join(etc, "..", "data", "paging", "*", "*.page")); len(pages) == 0 {
		t.Fatal("the broker has not paged")
	}
}

// newPagingBroker pages every queue, lab's own too, and keeps only a part of one in memory.
func newPagingBroker(t *testing.T) (broker e2e.Production, etc string) {
	broker = e2e.NewProduction(t, func(folder string) {
		etc = folder
		e2e.Rewrite(t, filepath.Join(etc, "broker.xml"), `<max-size-messages>-1<`, `<max-size-messages>5<`)
		e2e.Rewrite(t, filepath.Join(etc, "broker.xml"), `<max-read-page-bytes>20M<`, `<max-read-page-bytes>1M<`)
	})
	broker.Pages = true
	return broker, etc
}

// countingAs has the broker give a smaller count for a true one, as it can for a queue that has paged before.
func countingAs(p e2e.Production, truth, miscount string) e2e.Lab {
	var miscounts atomic.Int64
	p.Cleanup(func() {
		if miscounts.Load() == 0 {
			p.Error("no count was changed")
		}
	})
	return p.Through(func(f *frame.Frame) e2e.Verdict {
		if f.Command == frame.MESSAGE && bytes.HasSuffix(f.Body, []byte(truth)) {
			copy(f.Body[len(f.Body)-len(truth):], miscount)
			miscounts.Add(1)
		}
		return e2e.Pass
	})
}

func TestNoLetterIsLostToTheCountOfAPagedQueue(t *testing.T) {
	t.Parallel()
	broker, _ := newPagingBroker(t)
	for _, miscount := range []string{"[ 5]", "[ 0]"} {
		p := broker.For(t)
		queue := p.MakeQueue(p.Prefix, nil)
		p.JMS(e2e.Core).Send(queue, 0, 14, "{}")
		p.OK("queue discard " + queue + " --yes --where .headers.n==0") // So it has had more than it holds.
		countingAs(p, "[13]", miscount).OK("queue export "+queue+" all.jsonl", "EXPORTED messages=13")
	}
	p := broker.For(t)
	_, dlq := deadNumbers(p, 7, "{}")
	other := p.MakeQueue(p.Prefix+".other", nil)
	countingAs(p, "[14]", "[ 0]").OK("queue replay " + dlq + " --all --yes --set-field mended=yes --to " + other)
	p.Holds(other, 7)
}

func TestLettersGoHomeFromAPagedDLQ(t *testing.T) {
	e2e.LeaveToRelease(t)
	t.Parallel()
	broker, etc := newPagingBroker(t)
	for _, client := range e2e.Clients {
		for name, work := range worksOnKinds {
			t.Run(string(client)+"/"+name, func(t *testing.T) { work(deadKinds(broker.For(t), client)) })
		}
		t.Run(string(client)+"/killed", func(t *testing.T) { deadKinds(broker.For(t), client).outliveAKilledEdit() })
	}
	t.Run("deep", func(t *testing.T) {
		const each = 800
		p := broker.For(t)
		for _, queue := range []string{"payments", "refunds", "post"} {
			p.JMS(e2e.Core).Send(p.MakeQueue(queue, nil), 0, each, kilobyteBody)
			p.Kill(queue)
		}
		p.Holds("DLQ", 3*each)
		hasPageFiles(t, etc)
		p.OK("queue browse DLQ --group-by .from", "GROUP count=800", "GROUP count=800", "GROUP count=800", "SUMMARY")
		p.OK("queue export DLQ all.jsonl", "EXPORTED messages=2400")
		ends(p.OK("queue replay DLQ --all --yes --match headers.parity=odd"), exit.OK, "REPLAYED replayed=1200 kept=0")
		p.OK("queue discard DLQ --yes --match from=post", "DISCARDED messages=400")
		ends(p.OK("queue replay DLQ --all --yes --set-field a=b"), exit.OK, "REPLAYED replayed=800 kept=0")
		for _, queue := range []string{"payments", "refunds"} {
			p.Holds(queue, each)
			holdNumbers(p, upTo(each), queue)
		}
		p.Holds("post", each/2)
		p.Holds("DLQ", 0)
		for _, name := range p.OK("queue list").Values("QUEUE", "name") {
			if strings.HasPrefix(name, order.QueuePrefix) {
				t.Errorf("lab's own %s shows", name)
			}
		}
	})
}

func TestAFilteredReplayPastMoreThanTheHeapLeavesTheBrokerAlive(t *testing.T) {
	e2e.LeaveToRelease(t)
	t.Parallel()
	const passedOver, wanted = 10_000, 2
	var etc string
	p := e2e.NewProduction(t, func(folder string) {
		etc = folder
		e2e.Rewrite(t, filepath.Join(etc, "artemis.profile"), `-Xms\w+ -Xmx\w+`, "-Xms256M -Xmx256M")
	})
	home := p.MakeQueue("payments", nil)
	p.JMS(e2e.Core).Send("DLQ", wanted, passedOver, strings.Repeat("x", 20_000))
	p.JMS(e2e.Core).Send("DLQ", 0, wanted, "{}")
	hasPageFiles(t, etc)
	p.Lab = p.With("LAB_PATIENCE=2m")
	for n, edits := range []string{"", "--set-header mended=yes"} {
		before := p.Count(home)
		replay := p.Exec(fmt.Sprint("queue replay DLQ --all --yes --to payments --match headers.n=", n, " ", edits))
		t.Log(replay)
		destination{cause: "page"}.judge(replay, len(replay.Named("REPLAY")), p.Count(home)-before, 1)
		p.Holds("DLQ", passedOver+wanted-p.Count(home))
	}
	p.OK("queue export DLQ all.jsonl", fmt.Sprint("EXPORTED messages=", p.Count("DLQ")))
}
