package queuetool_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"acklab/internal/e2e"
	"acklab/internal/messaging"
	"acklab/internal/platform/exit"
)

// deadLetter sends the messages to the queue, and fails them into its DLQ.
func deadLetter(l e2e.Lab, queue string, messages ...messaging.Message) {
	l.Helper()
	broker := l.Connect()
	for _, m := range messages {
		e2e.Must(l.T, broker.Send(messaging.Outgoing{Message: m, Queue: queue})())
		d, err := broker.Receive(l.Ctx(), messaging.ReceiveOptions{Queue: queue, Timeout: e2e.Patience})
		e2e.Must(l.T, err)
		e2e.Must(l.T, broker.Rollback([]*messaging.Delivery{d}))
	}
	l.Eventually("the dead letters", func() bool {
		stats, err := broker.Stats(l.Ctx(), queue+".dlq")
		return err == nil && stats.Visible >= len(messages)
	})
}

// take consumes so many messages, by their header n, and checks that each is on its first attempt and that no more
// remain.
func take(l e2e.Lab, queue string, count int) map[string]messaging.Message {
	l.Helper()
	broker, taken := l.Connect(), map[string]messaging.Message{}
	for range count {
		d, err := broker.Receive(l.Ctx(), messaging.ReceiveOptions{Queue: queue, Timeout: e2e.Patience})
		e2e.Must(l.T, err)
		e2e.Must(l.T, broker.Commit([]*messaging.Delivery{d}))
		taken[d.Headers["n"]] = d.Message
		if d.Redelivered {
			l.Errorf("message %s was charged an attempt", d.Headers["n"])
		}
	}
	l.OK("queue browse "+queue, "SUMMARY visible=0")
	return taken
}

func payment(n int, body string, headers ...string) messaging.Message {
	m := messaging.NewMessage(messaging.Content{Headers: map[string]string{"n": fmt.Sprint(n)}, Body: []byte(body)})
	for pair := range slices.Chunk(headers, 2) {
		m.Headers[pair[0]] = pair[1]
	}
	return m
}

func payments(count int) (messages []messaging.Message) {
	for n := range count {
		messages = append(messages,
			payment(n, fmt.Sprintf(`{"sum":%d}`, n), "tenant", []string{"north", "south", "north"}[n%3]))
	}
	return messages
}

func oddMessages(seed uint64) (messages []messaging.Message) {
	random := rand.New(rand.NewPCG(seed, 0))
	pieces := []string{"a", " ", ":", "\\", "\n", "\r", "'", `"`, "żó", "注", "📦", "<&>", "007", "%", "\t"}
	text := func(most int) string {
		var text strings.Builder
		for range random.IntN(most) {
			text.WriteString(pieces[random.IntN(len(pieces))])
		}
		return text.String()
	}
	for n := range 24 {
		noise := make([]byte, []int{1, 300, 300_000}[n%3])
		for i := range noise {
			noise[i] = byte(random.Uint32())
		}
		object := fmt.Sprintf(`{ "z":1e999,"big": 12345678901234567890123 , "a":%s,"fix":"old"}`,
			messaging.JSONText(text(len(noise))))
		m := payment(n, []string{object, string(noise), text(40), "", object + "\n"}[n%5], "odd"+text(4)+"x", text(600),
			"empty", "", "correlation-id", "c"+text(5))
		m.Persistent, m.Priority = random.IntN(3) > 0, random.IntN(10)
		m.Text = m.Text && random.IntN(2) == 0
		messages = append(messages, m)
	}
	return messages
}

func sameAs(l e2e.Lab, how string, got, want messaging.Message) {
	l.Helper()
	if !bytes.Equal(got.Body, want.Body) || !maps.Equal(got.Headers, want.Headers) || got.Persistent != want.Persistent ||
		got.Priority != want.Priority ||
		(got.Text != want.Text && len(want.Body) > 0) {
		l.Errorf("after %s, got\n%.300q %.200q %v %v %v, want\n%.300q %.200q %v %v %v", how,
			got.Headers, got.Body, got.Persistent, got.Priority, got.Text, want.Headers, want.Body, want.Persistent,
			want.Priority, want.Text)
	}
}

func TestOnlyWhatWasAskedForChanges(t *testing.T) {
	e2e.EachEngine(t, func(l e2e.Lab) {
		queue, copies, file := l.NewQueue("odd"), l.NewQueue("copies"), filepath.Join(l.TempDir(), "all.jsonl")
		sent := oddMessages(1)
		deadLetter(l, queue, sent...)
		l.OK("queue export "+queue+".dlq "+file, "EXPORTED messages=24")
		l.OK("queue import "+copies+" "+file, "IMPORTED messages=24")
		imported := take(l, copies, len(sent))

		edit := l.Exec("queue replay " + queue + ".dlq --all --set-field fix=new --set-header note=edited").Is(exit.Failure).
			Says("could not be replayed")
		edited := take(l, queue, len(edit.Named("REPLAY")))
		l.OK("queue replay " + queue + ".dlq --all")
		moved := take(l, queue, len(edit.Named("KEPT")))
		for _, m := range sent {
			n := m.Headers["n"]
			sameAs(l, "an import", imported[n], m)
			if !bytes.HasPrefix(m.Body, []byte(`{ "z"`)) {
				sameAs(l, "a replay", moved[n], m)
				continue
			}
			m.Body, m.Headers["note"] = bytes.Replace(m.Body, []byte(`"fix":"old"`), []byte(`"fix":"new"`), 1), "edited"
			sameAs(l, "an edit", edited[n], m)
		}
		take(l, queue+".dlq", 0)
	})
}

func TestAReplayEndsThoughItsLettersComeStraightBack(t *testing.T) {
	e2e.EachEngine(t, func(l e2e.Lab) {
		queue := l.NewQueue("loop")
		deadLetter(l, queue, payments(12)...)
		l.Start("queue consume " + queue + " --rollback --count 100000 --timeout 5m")
		for _, edit := range []string{"", " --set-header again=1"} {
			l.Eventually("all in the DLQ", func() bool {
				return l.OK("queue list "+queue+".dlq").Values("QUEUE", "visible")[0] == "12"
			})
			seen := l.OK("queue replay " + queue + ".dlq --all --rate 20" + edit)
			if to := seen.Values("REPLAY", "to"); len(to) != 12 || len(slices.Compact(to)) != 1 || to[0] != queue {
				l.Error(seen)
			}
		}
	})
}

func TestLookingChangesNothing(t *testing.T) {
	e2e.EachEngine(t, func(l e2e.Lab) {
		queue, saved := l.NewQueue("look"), filepath.Join(l.TempDir(), "saved.jsonl")
		dlq := queue + ".dlq"
		deadLetter(l, queue, append(payments(6), payment(6, "plain text"))...)
		order := func() []string { return l.OK("queue browse "+dlq).Values("BROWSE", "JMSMessageID") }
		before := order()
		l.OK("queue browse "+dlq+" --group-by .headers.tenant", "GROUP key=north count=4", "GROUP key=south count=2",
			"GROUP key=null count=1", "SUMMARY visible=7 matched=7")
		l.OK("queue browse "+dlq+" --where .body.sum>3 --limit 1 --body", `BROWSE body="{\"sum\":4}"`,
			"SUMMARY visible=7 matched=2").Says("failed on 1 message")
		l.OK("queue browse "+dlq+" --limit 1", "BROWSE from="+queue, "SUMMARY visible=7 matched=7")
		l.OK("queue export "+dlq+" "+saved+" --match body.sum=1", "EXPORTED messages=1")
		l.OK("queue replay "+dlq+" --count 1 --dry-run --set-field sum:=1.5", `DRY_RUN body="{\"sum\":1.5}" to=`+queue,
			"REPLAYED matched=1 replayed=0")
		l.Exec("queue replay "+dlq+" --all --match", "headers.tenant=x' OR 'a'='a").Is(exit.OK, "REPLAYED matched=0").
			Says("Nothing matched, of the 7")
		var browsed struct{ Headers map[string]string }
		e2e.Must(l.T, json.Unmarshal([]byte(l.OK("queue browse " + dlq + " --headers --json").Lines[1]), &browsed))
		if !slices.Equal(order(), before) || browsed.Headers["tenant"] != "south" {
			l.Errorf("%v became %v; %v", before, order(), browsed)
		}

		l.OK("queue discard "+dlq+" --match headers.n=2 --save "+saved, "DISCARDED messages=1")
		l.OK("queue replay "+dlq+" --count 1 --match headers.tenant=south --set-field sum:=9", "REPLAY replaces="+before[1],
			"REPLAYED replayed=1")
		if !slices.Equal(order(), slices.Delete(before, 1, 3)) {
			l.Errorf("the rest are now %v", order())
		}
		take(l, dlq, 5)
		l.OK("queue import "+dlq+" "+saved, "IMPORTED messages=2") // A save adds to the file.
	})
}

func TestEachLetterGoesHomeOrIsKept(t *testing.T) {
	e2e.EachEngine(t, func(l e2e.Lab) {
		queue, other := l.NewQueue("home"), l.NewQueue("other")
		deadLetter(l, queue, payments(2)...)
		l.OK("queue send "+queue+".dlq --body stray --header n=9", "SEND")
		l.Exec("queue replay " + queue + ".dlq --all").Is(exit.Failure).Says("1 message(s) could not be replayed")
		take(l, queue, 2)
		l.OK("queue replay "+queue+".dlq --all --to "+other, "REPLAY to="+other, "REPLAYED matched=1 replayed=1 kept=0")
		take(l, other, 1)
	})
}

func TestAMistypedQueueIsNeitherMadeNorChanged(t *testing.T) {
	e2e.EachEngine(t, func(l e2e.Lab) {
		queue, file := l.NewQueue("typo"), e2e.WriteTemp(l.T, "one.jsonl", `{"body":"x"}`)
		for _, command := range []string{"browse %s", "send %s --body x", "consume %s", "replay %s --all", "discard %s --all",
			"import %s " + file,
			"export %s " + file, "replay " + queue + " --all --to %s"} {
			l.Exec("queue "+fmt.Sprintf(command, queue+"x")).Refuses(exit.Usage, "The nearest are "+queue+",")
		}
		l.OK("queue list "+queue+"*", "QUEUE name="+queue, "QUEUE name="+queue+".dlq", "QUEUE name="+queue+".expiry")

		stranger := l.With("LAB_BROKER=" + l.Endpoint().URLWithLogin())
		for _, command := range []string{
			"create %s-new", "send %s --body x", "consume %s", "replay %s --all", "discard %s --all", "import %s " + file,
		} {
			stranger.Exec("queue "+fmt.Sprintf(command, queue)).Is(exit.Usage).Says("Type yes", "--yes")
		}
		stranger.OK("queue browse "+queue, "SUMMARY visible=0")
		stranger.OK("queue send "+queue+" --body x --yes", "SEND")
	})
}

func TestTwoReplaysAtOnceMoveEachLetterOnce(t *testing.T) {
	e2e.EachEngine(t, func(l e2e.Lab) {
		from, to := l.NewQueue("from"), l.NewQueue("to")
		l.OK("queue send " + from + ` --body {} --count 1200`) // several pages
		replay := "queue replay " + from + " --all --to " + to
		first, second := l.Start(replay), l.Start(replay+" --set-field a=b")
		first.Finish()
		second.Finish()
		l.OK(replay) // One may have been told to wait for the other.
		l.OK("queue browse "+to+" --group-by .size>0", "GROUP key=true count=1200", "SUMMARY")
		take(l, from, 0)
	})
}

func TestAnExportImportsHoweverItWasSaved(t *testing.T) {
	t.Parallel()
	l := e2e.OnShared(t, "builtin")
	queue, file := l.NewQueue("saved"), filepath.Join(t.TempDir(), "export.jsonl")
	sent := []messaging.Message{payment(0, "żółć 📦\r\n", "név", "é"), payment(1, "\xff\x00")}
	deadLetter(l, queue, sent...)
	l.OK("queue export " + queue + ".dlq " + file)
	exported, err := os.ReadFile(file)
	e2e.Must(t, err)
	windows := strings.ReplaceAll(string(exported), "\n", "\r\n")
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(windows)
	for _, saved := range []string{windows, "\ufeff" + windows, utf16, "\n" + strings.TrimSpace(string(exported))} {
		l.OK("queue import "+queue+" "+e2e.WriteTemp(t, "saved", saved), "IMPORTED messages=2")
		taken := take(l, queue, 2)
		sameAs(l, "a save", taken["0"], sent[0])
		sameAs(l, "a save", taken["1"], sent[1])
	}
	for _, bad := range []string{`{"body":`, `{"bdy":"x"}`, `{}`, `{"body":"x"} x`, `{"body":"x","priority":10}`,
		`{"body":"x","headers":{"a":1}}`,
		`{"body":"x","headers":{"destination":"elsewhere"}}`,
		`{"format":3,"body":"x"}`, "{\"body\":\"\xe9\"}", `{"bodyBase64":"?"}`} {
		l.Exec("queue import "+queue+" "+e2e.WriteTemp(t, "bad", string(exported)+"\n"+bad)).
			Refuses(exit.Usage, "line 4", "Nothing was sent")
	}
	take(l, queue, 0)
	l.Exec("queue discard "+queue+".dlq --all --save "+e2e.WriteTemp(t, "notes", "my notes")).
		Refuses(exit.Usage, "not an export")
	l.Exec("queue discard "+queue+".dlq --all --save "+filepath.Join(file, "no", "folder")).
		Refuses(exit.Failure, "cannot be written")
	take(l, queue+".dlq", 2)
}

func TestABadExpressionChangesNothing(t *testing.T) {
	t.Parallel()
	l := e2e.OnShared(t, "builtin")
	queue := l.NewQueue("jq")
	l.OK("queue send " + queue + " --body {}")
	discard := "queue discard " + queue + " --where"
	l.Exec(discard, ".body.sum >> 1").Is(exit.Usage).Says("at character 12", "\n             ^")
	l.Exec(discard, ".headers.tenant == north").Refuses(exit.Usage, "north", "--match")
	l.Exec(discard, "").Refuses(exit.Usage, "empty")
	l.Exec(discard, "def f: f; f").Refuses(exit.Usage, "was stopped")
	l.Exec(discard, "repeat(false)").Refuses(exit.Usage, "was stopped")
	l.Exec("queue discard "+queue).Refuses(exit.Usage, "--all")
	take(l, queue, 1)
}

func TestTheScenariosTakeTheQueueToolsFlags(t *testing.T) {
	e2e.EachEngine(t, func(l e2e.Lab) {
		l.OK("policy set --max-attempts 1")
		l.OK("s06 produce --id a --header tenant=north")
		l.OK("s06 produce --id a --header tenant=south")
		l.OK(`s06 produce --header tenant=south --body {"businessId":"b","order":"mine","priorityClass":"express"}`,
			"SEND businessId=b order=mine priorityClass=express")
		l.OK("s06 consume --count 3 --rollback")
		l.OK("s06 browse --target dlq --wait-for 3 --match headers.tenant=north --headers",
			"BROWSE businessId=a", "SUMMARY visible=3 matched=1")
		l.OK("s06 replay --all --match headers.tenant=south --set-header seen=yes",
			"RECEIVE businessId=a", "REPLAY businessId=a", "COMMIT", "RECEIVE businessId=b", "REPLAY businessId=b", "COMMIT")
		l.OK("s06 browse --group-by .headers.seen+.headers.tenant", "GROUP key=yessouth count=2", "SUMMARY visible=2")
		l.Exec("s06 replay --match headers.tenant=south").Is(exit.Timeout).Says("Nothing matched, of the 1")
		l.OK("s06 replay", "RECEIVE businessId=a attempt=1", "REPLAY", "COMMIT")

		l.OK("s05 produce --id late --ttl 1")
		l.OK("s05 browse --target expiry --wait-for 1")
		l.OK("s05 replay --target expiry", "RECEIVE businessId=late", "REPLAY", "COMMIT")
		l.OK("s05 consume", "RECEIVE businessId=late", "WORK", "COMMIT")
		l.OK("evidence late --complete")
	})
}
