package queuetool

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"acklab/internal/event"
	"acklab/internal/messaging"
	"acklab/internal/platform/exit"
)

// gatedBroker has what the built-in broker lacks: addresses, and queues that may drop a message.
type gatedBroker struct {
	messaging.Broker
	letters     []messaging.Stored
	unfit, lost error
	failsBatch  int // counted from 1

	sent   int
	asked  []string
	events []string
}

func (b *gatedBroker) tool() Tool {
	emit := func(e event.Event) { b.events = append(b.events, e.String()) }
	return Tool{Broker: b, Emit: emit, Say: func(string, ...any) {}}
}

func (b *gatedBroker) Addresses(context.Context) (map[string]string, error) {
	return map[string]string{"dlq": "dlq", "audit": "prices", "x": "a", "a::x": "b"}, nil
}

func (b *gatedBroker) Queues(ctx context.Context, keep func(string) bool) (map[string]messaging.Counts, error) {
	addresses, _ := b.Addresses(ctx)
	kept := map[string]messaging.Counts{}
	for queue := range addresses {
		if keep(queue) {
			kept[queue] = messaging.Counts{}
		}
	}
	return kept, nil
}

func (b *gatedBroker) QueuesUnder(ctx context.Context, prefix string) (map[string]messaging.Counts, error) {
	return b.Queues(ctx, func(queue string) bool { return strings.HasPrefix(queue, prefix) })
}

func (b *gatedBroker) Scan(
	_ context.Context, _ messaging.ScanOptions, visit func(messaging.Stored) error,
) (scanned messaging.Scanned, err error) {
	for _, m := range b.letters {
		err = errors.Join(err, visit(m))
	}
	return scanned, err
}

func (b *gatedBroker) Admit(_ context.Context, queue string, load messaging.Load) (messaging.Recount, error) {
	b.asked = append(b.asked, fmt.Sprint(queue, load))
	return func(_ context.Context, sent int) error {
		b.asked = append(b.asked, fmt.Sprint("recount ", sent))
		return b.lost
	}, b.unfit
}

func (b *gatedBroker) Send(messaging.Outgoing) func() error {
	b.sent++
	return func() error { return nil }
}

func (b *gatedBroker) SendOnce(_ context.Context, batch messaging.Batch) error {
	if batch.Number+1 == b.failsBatch {
		return errors.New("cut off")
	}
	b.sent += len(batch.Sends)
	return nil
}

func (b *gatedBroker) CheckSize(messaging.Outgoing) error         { return nil }
func (b *gatedBroker) Identity(context.Context) (string, error)   { return "", nil }
func (b *gatedBroker) Rehearse([]messaging.Outgoing) (int, error) { return 0, nil }
func (b *gatedBroker) EndRun(context.Context, string) error       { return nil }

func fileOf(t *testing.T, messages int) ImportOptions {
	o := ImportOptions{Path: filepath.Join(t.TempDir(), "export"), Journals: t.TempDir()}
	if err := os.WriteFile(o.Path, []byte(strings.Repeat(`{"body":"abc"}`+"\n", messages)), 0o600); err != nil {
		t.Fatal(err)
	}
	return o
}

func TestASendAndAnImportAskFirstAndCountAfterwards(t *testing.T) {
	m, _ := Compose([]byte("abc"), nil)
	for name, run := range map[string]func(Tool) error{
		"send":   func(tool Tool) error { return tool.Send(t.Context(), "x", m, 2) },
		"import": func(tool Tool) error { return tool.Import(t.Context(), "x", fileOf(t, 2)) },
	} {
		b := &gatedBroker{unfit: messaging.Unfit("it is disabled")}
		if err := run(b.tool()); b.sent > 0 || !strings.Contains(fmt.Sprint(err), "Nothing was sent to x: it is disabled") {
			t.Errorf("%s sent %d: %v", name, b.sent, err)
		}
		b = &gatedBroker{lost: errors.New("it gained 1")}
		err := run(b.tool())
		if exit.CodeOf(err) != exit.Failure || !strings.Contains(err.Error(), "it gained 1") ||
			!slices.Equal(b.asked, []string{"x{2 6 false}", "recount 2"}) || strings.Contains(fmt.Sprint(b.events), "IMPORTED") {
			t.Errorf("%s asked %q, and printed %q: %v", name, b.asked, b.events, err)
		}
	}
}

func TestAResumedImportDoesNotCountOnTheBatchThatWasCutShort(t *testing.T) {
	b, file := &gatedBroker{failsBatch: 2}, fileOf(t, 2*importBatchMessages+5)
	if err := b.tool().Import(t.Context(), "x", file); err == nil {
		t.Fatal("it was not cut short")
	}
	b = &gatedBroker{}
	err := b.tool().Import(t.Context(), "x", file)
	if err != nil || !slices.Equal(b.asked, []string{"x{1005 3015 false}", "recount 5"}) {
		t.Errorf("%q, %v", b.asked, err)
	}
}

func TestADryRunAsksEachDestinationOnce(t *testing.T) {
	b := &gatedBroker{unfit: messaging.Unfit("full")}
	for _, to := range []string{"audit", "prices::audit", "x"} {
		b.letters = append(b.letters, withHeaders("to", "", to))
	}
	path, _ := ParseToPath("headers.to")
	err := b.tool().Replay(t.Context(), "dlq", ReplayOptions{ToPath: path, DryRun: true})
	if err == nil || strings.Count(fmt.Sprint(b.events), "reason=full") != 3 ||
		!slices.Equal(b.asked, []string{"audit{1 0 true}", "x{1 0 true}"}) {
		t.Errorf("it asked %q, and printed %q: %v", b.asked, b.events, err)
	}
}

func TestAQueueIsFoundWithItsAddress(t *testing.T) {
	for typed, want := range map[string]string{
		"audit": "audit", "prices::audit": "audit", "dlq::dlq": "dlq", "a::x": "a::x", "b::a::x": "a::x",
		"dlq::audit": "", "prices": "", "::audit": "",
	} {
		queue, _, err := new(gatedBroker).tool().Find(t.Context(), typed)
		if missing := strings.HasPrefix(fmt.Sprint(err), "There is no queue"); missing != (want == "") ||
			(!missing && queue != want) {
			t.Errorf("%s: %s, %v", typed, queue, err)
		}
	}
}

func TestAListShowsAndMatchesAnAddress(t *testing.T) {
	const counts = " visible=0 scheduled=0 delivering=0 consumers=0"
	const audit = "QUEUE name=audit" + counts + " address=prices"
	for pattern, want := range map[string]string{
		"audit": audit, "pri*": audit, "prices::audit": audit, "dlq": "QUEUE name=dlq" + counts,
	} {
		b := &gatedBroker{}
		if err := b.tool().List(t.Context(), pattern); err != nil || !slices.Equal(b.events, []string{want}) {
			t.Errorf("%s: %q, %v", pattern, b.events, err)
		}
	}
}
