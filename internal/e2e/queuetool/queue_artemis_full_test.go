//go:build full

package queuetool_test

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/go-stomp/stomp/v3/frame"
	"github.com/google/go-cmp/cmp"

	"acklab/internal/driver/artemis/launcher"
	"acklab/internal/e2e"
	"acklab/internal/messaging"
	"acklab/internal/messaging/wire"
	"acklab/internal/platform/exit"
	"acklab/internal/shop/order"
)

// The kinds in testdata/JmsKinds.java that STOMP can carry, and the number of the others.
var portableKinds = []string{"bytes", "dressed", "emptyBytes", "largeBytes", "largeText", "text"}

const opaqueKinds = 7

// jmsKinds runs testdata/JmsKinds.java, and returns its descriptions, sorted.
func jmsKinds(l e2e.Lab, step string, count int, queues ...string) []string {
	l.Helper()
	dir, _ := launcher.Installed()
	at := l.Endpoint()
	var complaints strings.Builder
	cmd := exec.CommandContext(l.Ctx(), "java", append([]string{
		"-XX:TieredStopAtLevel=1", "-Dslf4j.internal.verbosity=ERROR",
		"-cp", filepath.Join(dir, "lib", "*"), filepath.Join("testdata", "JmsKinds.java"),
		fmt.Sprintf("tcp://%s?user=%s&password=%s", at.Host, at.User, at.Password), step, strconv.Itoa(count),
	}, queues...)...)
	cmd.Stderr = &complaints
	out, err := cmd.Output()
	if err != nil {
		l.Fatalf("the JMS client: %v\n%s%s", err, out, &complaints)
	}
	return slices.Sorted(strings.Lines(string(out)))
}

func sameMessages(l e2e.Lab, want, got []string) {
	l.Helper()
	if diff := cmp.Diff(want, got); diff != "" || len(want) == 0 {
		l.Fatalf("of %d messages: %s", len(want), diff)
	}
}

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

func TestJMSMessagesKeepTheirTypes(t *testing.T) {
	t.Parallel()
	l := e2e.OnShared(t, "artemis")
	queue, all := l.Prefix+".payments", len(portableKinds)+opaqueKinds
	dlq := queue + ".dlq"
	l.OK("queue create " + queue + " --max-attempts 1")

	sent := jmsKinds(l, "kill", 1, queue)
	awaitVisible(l, dlq, all)
	ends(l.OK("queue replay "+dlq+" --all"), exit.OK, fmt.Sprint("REPLAYED kept=0 replayed=", all))
	sameMessages(l, sent, jmsKinds(l, "read", all, queue))

	jmsKinds(l, "kill", 1, queue)
	awaitVisible(l, dlq, all)
	file := filepath.Join(t.TempDir(), "letters.jsonl")
	ends(l.Exec("queue export "+dlq, file), exit.Failure, fmt.Sprint("EXPORTED messages=", len(portableKinds)))
	l.Exec("queue discard " + dlq + " --where .size==0 --dry-run").Is(exit.Failure).Says("cannot show its body")
	edited := ends(l.Exec("queue replay "+dlq+" --all --set-header edited=yes"), exit.Failure,
		fmt.Sprint("REPLAYED kept=", opaqueKinds))
	for _, reason := range []string{
		"MapMessage", "ObjectMessage", "StreamMessage", "is not a string", "uses for something else",
	} {
		if !strings.Contains(strings.Join(edited.Lines, "\n"), reason) {
			t.Errorf("no KEPT says %q:\n%s", reason, edited)
		}
	}
	l.OK("queue replay " + dlq + " --all")
	l.Exec("queue import "+queue, file).Is(exit.OK)
	imported := slices.DeleteFunc(slices.Clone(sent), func(line string) bool {
		return !slices.Contains(portableKinds, strings.Fields(line)[0])
	})
	sameMessages(l, slices.Sorted(slices.Values(slices.Concat(sent, imported))),
		jmsKinds(l, "read", all+len(imported), queue))
}

// stockWithJMS has Artemis's default address settings, but for any that are given for its one DLQ.
func stockWithJMS(t *testing.T, dlqSettings string) e2e.Lab {
	l, _ := e2e.StockArtemis(t, func(etc string) {
		config := filepath.Join(etc, "broker.xml")
		e2e.Rewrite(t, config, `protocols=STOMP`, `protocols=STOMP,CORE`)
		e2e.Rewrite(t, config, `</address-settings>`,
			`<address-setting match="DLQ">`+dlqSettings+`</address-setting></address-settings>`)
	})
	return l
}

// expireInto makes letters quickly: Artemis moves an expired message just as it moves a dead one.
func expireInto(l e2e.Lab, queues []string, each int, body string) {
	conn := l.DialRaw()
	var frames []*frame.Frame
	for i := range each {
		for _, queue := range queues {
			f := frame.New(frame.SEND, frame.Destination, queue, "destination-type", "ANYCAST", "persistent", "true",
				"expires", "1",
				"home", queue, "half", strconv.Itoa(i%2))
			f.Body = []byte(body)
			frames = append(frames, f)
		}
	}
	e2e.Must(l.T, wire.DoInChunks(conn, frames))
	for _, queue := range queues { // A consumer makes it notice.
		e2e.Must(l.T, conn.Do(conn.NewInbox().Subscribe(queue, "subscription-type", "ANYCAST")))
	}
	awaitVisible(l, "ExpiryQueue", each*len(queues))
	e2e.Must(l.T, conn.Disconnect())
}

func TestLettersGoHomeOnAStockArtemis(t *testing.T) {
	t.Parallel()
	const stockAttempts = 10
	queues, kinds := []string{"payments", "refunds", "post"}, len(portableKinds)+opaqueKinds
	for name, settings := range map[string]string{"in memory": "", "paged": "<max-size-messages>2</max-size-messages>"} {
		t.Run(name, func(t *testing.T) {
			l := stockWithJMS(t, settings)
			sent := jmsKinds(l, "kill", stockAttempts, queues...)
			awaitVisible(l, "DLQ", kinds*len(queues))
			if pages, _ := filepath.Glob(filepath.Join(filepath.Dir(t.TempDir()), "*", "instance", "data", "paging", "*",
				"*.page")); (len(pages) > 0) != (settings != "") {
				t.Fatalf("page files: %v", pages)
			}
			ends(l.Exec("queue replay DLQ --all --yes --match from=post --set-header edited=yes"), exit.Failure,
				fmt.Sprintf("REPLAYED replayed=%d kept=%d", len(portableKinds), opaqueKinds))
			ends(l.OK("queue replay DLQ --all --yes"), exit.OK,
				fmt.Sprint("REPLAYED kept=0 replayed=", kinds*len(queues)-len(portableKinds)))
			sameMessages(l, sent, jmsKinds(l, "read", kinds, queues...))
			awaitVisible(l, "DLQ", 0)
		})
	}
}

func TestADeepPagedQueueOnAStockArtemis(t *testing.T) {
	t.Parallel()
	l, _ := e2e.StockArtemis(t, func(etc string) {
		// So every queue pages, the staging one too.
		e2e.Rewrite(t, filepath.Join(etc, "broker.xml"), `<max-size-messages>-1<`, `<max-size-messages>50<`)
	})
	const each = 4000 // Together they are more than one slice of a listing, and more than max-read-page-bytes.
	queues := []string{"payments", "refunds", "post"}
	expireInto(l, queues, each, `{"filler":"`+strings.Repeat("x", 1000)+`"}`)

	l.OK("queue browse ExpiryQueue --group-by .from",
		"GROUP count=4000", "GROUP count=4000", "GROUP count=4000", "SUMMARY visible=12000")
	l.Exec("queue replay ExpiryQueue --all --yes --set-field a=b").
		Refuses(exit.Failure, "max-read-page-bytes", "Nothing was changed")
	ends(l.OK("queue replay ExpiryQueue --all --yes --match headers.half=1"), exit.OK, "REPLAYED replayed=6000 kept=0")
	l.OK("queue discard ExpiryQueue --yes --match from=post", "DISCARDED messages=2000")
	ends(l.OK("queue replay ExpiryQueue --all --yes --set-field a=b"), exit.OK, "REPLAYED replayed=4000 kept=0")
	for queue, count := range map[string]int{"payments": each, "refunds": each, "post": each / 2} {
		l.OK("queue browse "+queue+" --group-by .headers.home", fmt.Sprintf("GROUP key=%s count=%d", queue, count), "SUMMARY")
	}
	awaitVisible(l, "ExpiryQueue", 0)
	if names := l.OK("queue list").Values("QUEUE", "name"); slices.ContainsFunc(names, func(name string) bool {
		return strings.HasPrefix(name, order.QueuePrefix)
	}) {
		t.Errorf("lab's own queues show: %v", names)
	}
}

func TestAPageSizeThatCannotBeLiftedIsRefused(t *testing.T) {
	t.Parallel()
	l := stockWithJMS(t, "<management-browse-page-size>2</management-browse-page-size>")
	l.OK("queue send DLQ --yes --body x --count 2")
	l.OK("queue browse DLQ", "BROWSE", "BROWSE", "SUMMARY visible=2")
	l.OK("queue send DLQ --yes --body x")
	l.Exec("queue replay DLQ --all --yes --to ExpiryQueue").
		Refuses(exit.Failure, "first 2 of the 3", "management-browse-page-size")
	awaitVisible(l, "DLQ", 3)
}
