//go:build full

package queuetool_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/go-stomp/stomp/v3/frame"

	"acklab/internal/e2e"
	"acklab/internal/platform/exit"
)

// awkward is a queue that holds two plain texts, and between them what Artemis cannot convert to AMQP.
type awkward struct {
	e2e.Production
	queue, dlq string
	count      int
}

func newAwkward(t *testing.T, send func(p e2e.Production, queue string)) awkward {
	a := awkward{Production: e2e.OnProduction(t)}
	a.queue, a.dlq = a.MakeQueueAndDLQ()
	a.JMS(e2e.Core).Send(a.queue, 0, 1, "before")
	send(a.Production, a.queue)
	a.JMS(e2e.Core).Send(a.queue, 1, 1, "after")
	a.count = a.Count(a.queue)
	return a
}

// survives runs a command that must take nothing off the queue.
func (a awkward) survives(command string) e2e.Outcome {
	a.Helper()
	o := a.Exec("queue " + fmt.Sprintf(command, a.queue))
	if left, dead := a.Count(a.queue), a.Count(a.dlq); left != a.count || dead != 0 {
		a.Fatalf("%d of %d are left, and %d dead, after\n%s", left, a.count, dead, o)
	}
	return o
}

func TestAMessageThatArtemisCannotConvertStays(t *testing.T) {
	t.Parallel()
	by := func(client e2e.Client, send func(e2e.JMS, string)) func(e2e.Production, string) {
		return func(p e2e.Production, queue string) { send(p.JMS(client), queue) }
	}
	withHeader := func(name string) func(e2e.Production, string) {
		return func(p e2e.Production, queue string) {
			f := frame.New(frame.SEND, frame.Destination, queue, "destination-type", "ANYCAST", name, "first")
			f.Body = []byte("a body")
			e2e.Must(p.T, p.Over("stomp", p.Admin.Host).DialRaw().Do(f))
		}
	}
	for name, send := range map[string]func(e2e.Production, string){
		"core null object":           by(e2e.Core, e2e.JMS.SendNullObject),
		"openwire null object":       by(e2e.OpenWire, e2e.JMS.SendNullObject),
		"core stream of bytes":       by(e2e.Core, e2e.JMS.SendStreamOfBytes),
		"openwire stream of bytes":   by(e2e.OpenWire, e2e.JMS.SendStreamOfBytes),
		"JMSXGroupSeq":               withHeader("JMSXGroupSeq"),
		"_AMQ_GROUP_SEQUENCE":        withHeader("_AMQ_GROUP_SEQUENCE"),
		"JMS_AMQP_ORIGINAL_ENCODING": withHeader("JMS_AMQP_ORIGINAL_ENCODING"),
		"JMS_AMQP_ENCODED_FT_sum":    withHeader("JMS_AMQP_ENCODED_FT_sum"),
	} {
		t.Run(name, func(t *testing.T) { newAwkward(t, send).keepsWhatCannotBeShown() })
		t.Run(name+", on a port without the core protocol", func(t *testing.T) {
			a := newAwkward(t, send)
			a.Lab = a.Over("amqps", a.TLSOnly).With("LAB_CA_FILE=" + a.CAFile)
			a.keepsWhatCannotBeShown()
		})
	}
}

func (a awkward) keepsWhatCannotBeShown() {
	a.survives("browse %s").Is(exit.OK, "BROWSE", "BROWSE", "BROWSE", "SUMMARY visible=3")
	shown := a.survives("browse %s --body").Is(exit.OK)
	bodies := slices.Sorted(slices.Values(shown.Values("BROWSE", "body")))
	if !slices.Equal(bodies, []string{"after", "before", "unknown"}) {
		a.Errorf("want one body unknown:\n%s", shown)
	}
	a.survives("export %s all.jsonl").Is(exit.Failure, "KEPT", "EXPORTED messages=2 kept=1")
	ends(a.survives("discard %s --yes --where .size==0"), exit.Failure, "DISCARDED undecided=1")

	ends(a.Exec("queue discard "+a.queue+" --all --yes --save s.jsonl"), exit.Failure, "DISCARDED messages=2 kept=1")
	a.Holds(a.queue, 1)
	a.OK("queue replay "+a.queue+" --all --yes --to "+a.dlq, "REPLAY", "REPLAYED replayed=1")
	a.Holds(a.dlq, 1)
}

func TestAPortWithTheCoreProtocolSparesManagementTheCheck(t *testing.T) {
	t.Parallel()
	a := newAwkward(t, func(p e2e.Production, queue string) {
		p.JMS(e2e.Core).SendStream(queue, strings.Repeat("long ", 100))
		p.JMS(e2e.Core).Send(queue, 2, 40, strings.Repeat("large", 30_000))
	})
	a.Lab = a.Through(func(f *frame.Frame) e2e.Verdict {
		if f.Header.Get("_AMQ_OperationName") == "browse" {
			t.Error("management listed the queue")
		}
		return e2e.Pass
	})
	a.survives("export %s all.jsonl").Is(exit.OK, "EXPORTED messages=43 kept=0")
}

// The check must not take a pause, as in a large message or at a full socket, for the queue's end.
func TestAMessageThatArtemisCannotConvertStaysBehindManyOthers(t *testing.T) {
	t.Parallel()
	a := newAwkward(t, func(p e2e.Production, queue string) {
		p.JMS(e2e.Core).Send(queue, 2, 300, strings.Repeat("x", 20_000))
		p.JMS(e2e.Core).Send(queue, 302, 10, strings.Repeat("large", 200_000))
		p.JMS(e2e.Core).SendNullObject(queue)
	})
	a.survives("export %s all.jsonl").Is(exit.Failure, "KEPT", "EXPORTED messages=312 kept=1")
}

// Artemis's management cannot list these either, so a refusal will do.
func TestAMalformedMessageStays(t *testing.T) {
	t.Parallel()
	for _, kind := range []string{"text", "map"} {
		t.Run(kind, func(t *testing.T) {
			a := newAwkward(t, func(p e2e.Production, queue string) { p.JMS(e2e.Core).SendMalformed(queue, kind) })
			a.survives("browse %s")
			if shown := a.survives("browse %s --body"); shown.Code == exit.OK &&
				!slices.Contains(shown.Values("BROWSE", "body"), "unknown") {
				t.Errorf("want a refusal, or a body unknown:\n%s", shown)
			}
			a.survives("export %s all.jsonl").Is(exit.Failure)
			a.survives("discard %s --yes --where .size==0").Is(exit.Failure)
		})
	}
}
