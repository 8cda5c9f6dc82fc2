package e2e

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

	"acklab/internal/messaging"
	"acklab/internal/platform/exit"
)

// newQueue makes a queue that is none of the lab's, whose first failure dead-letters.
func (l lab) newQueue(name string) string {
	queue := l.prefix + "-" + name
	l.ok("queue create "+queue+" --max-attempts 1", "CREATED queue="+queue)
	return queue
}

// deadLetter sends the messages to the queue, and fails them into its DLQ.
func (l lab) deadLetter(queue string, messages ...messaging.Message) {
	l.Helper()
	broker := l.connect()
	for _, m := range messages {
		must(l.T, broker.Send(messaging.Outgoing{Message: m, Queue: queue})())
		d, err := broker.Receive(l.ctx(), messaging.ReceiveOptions{Queue: queue, Timeout: patience})
		must(l.T, err)
		must(l.T, broker.Rollback([]*messaging.Delivery{d}))
	}
	l.eventually("the dead letters", func() bool {
		stats, err := broker.Stats(l.ctx(), queue+".dlq")
		return err == nil && stats.Visible >= len(messages)
	})
}

// take consumes so many messages, by their header n, and checks that each is on its first attempt and that no more remain.
func (l lab) take(queue string, count int) map[string]messaging.Message {
	l.Helper()
	broker, taken := l.connect(), map[string]messaging.Message{}
	for range count {
		d, err := broker.Receive(l.ctx(), messaging.ReceiveOptions{Queue: queue, Timeout: patience})
		must(l.T, err)
		must(l.T, broker.Commit([]*messaging.Delivery{d}))
		if taken[d.Headers["n"]] = d.Message; d.Redelivered {
			l.Errorf("message %s was charged an attempt", d.Headers["n"])
		}
	}
	l.ok("queue browse "+queue, "SUMMARY visible=0")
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
		messages = append(messages, payment(n, fmt.Sprintf(`{"sum":%d}`, n), "tenant", []string{"north", "south", "north"}[n%3]))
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
		object := fmt.Sprintf(`{ "z":1e999,"big": 12345678901234567890123 , "a":%s,"fix":"old"}`, messaging.JSONText(text(len(noise))))
		m := payment(n, []string{object, string(noise), text(40), "", object + "\n"}[n%5], "odd"+text(4)+"x", text(600), "empty", "", "correlation-id", "c"+text(5))
		m.Persistent, m.Priority = random.IntN(3) > 0, random.IntN(10)
		m.Text = m.Text && random.IntN(2) == 0
		messages = append(messages, m)
	}
	return messages
}

func (l lab) sameAs(how string, got, want messaging.Message) {
	l.Helper()
	if !bytes.Equal(got.Body, want.Body) || !maps.Equal(got.Headers, want.Headers) || got.Persistent != want.Persistent || got.Priority != want.Priority ||
		(got.Text != want.Text && len(want.Body) > 0) {
		l.Errorf("after %s, got\n%.300q %.200q %v %v %v, want\n%.300q %.200q %v %v %v", how,
			got.Headers, got.Body, got.Persistent, got.Priority, got.Text, want.Headers, want.Body, want.Persistent, want.Priority, want.Text)
	}
}

func TestOnlyWhatWasAskedForChanges(t *testing.T) {
	eachEngine(t, func(l lab) {
		queue, copies, file := l.newQueue("odd"), l.newQueue("copies"), filepath.Join(l.TempDir(), "all.jsonl")
		sent := oddMessages(1)
		l.deadLetter(queue, sent...)
		l.ok("queue export "+queue+".dlq "+file, "EXPORTED messages=24")
		l.ok("queue import "+copies+" "+file, "IMPORTED messages=24")
		imported := l.take(copies, len(sent))

		edit := l.run("queue replay " + queue + ".dlq --all --set-field fix=new --set-header note=edited").is(exit.Failure).says("could not be replayed")
		edited := l.take(queue, len(edit.Named("REPLAY")))
		l.ok("queue replay " + queue + ".dlq --all")
		moved := l.take(queue, len(edit.Named("KEPT")))
		for _, m := range sent {
			n := m.Headers["n"]
			l.sameAs("an import", imported[n], m)
			if !bytes.HasPrefix(m.Body, []byte(`{ "z"`)) {
				l.sameAs("a replay", moved[n], m)
				continue
			}
			m.Body, m.Headers["note"] = bytes.Replace(m.Body, []byte(`"fix":"old"`), []byte(`"fix":"new"`), 1), "edited"
			l.sameAs("an edit", edited[n], m)
		}
		l.take(queue+".dlq", 0)
	})
}

func TestAReplayEndsThoughItsLettersComeStraightBack(t *testing.T) {
	eachEngine(t, func(l lab) {
		queue := l.newQueue("loop")
		l.deadLetter(queue, payments(12)...)
		l.start("queue consume " + queue + " --rollback --count 100000 --timeout 5m")
		for _, edit := range []string{"", " --set-header again=1"} {
			l.eventually("all in the DLQ", func() bool { return l.ok("queue list "+queue+".dlq").values("QUEUE", "visible")[0] == "12" })
			seen := l.ok("queue replay " + queue + ".dlq --all --rate 20" + edit)
			if to := seen.values("REPLAY", "to"); len(to) != 12 || len(slices.Compact(to)) != 1 || to[0] != queue {
				l.Error(seen)
			}
		}
	})
}

func TestLookingChangesNothing(t *testing.T) {
	eachEngine(t, func(l lab) {
		queue, saved := l.newQueue("look"), filepath.Join(l.TempDir(), "saved.jsonl")
		dlq := queue + ".dlq"
		l.deadLetter(queue, append(payments(6), payment(6, "plain text"))...)
		order := func() []string { return l.ok("queue browse "+dlq).values("BROWSE", "JMSMessageID") }
		before := order()
		l.ok("queue browse "+dlq+" --group-by .headers.tenant", "GROUP key=north count=4", "GROUP key=south count=2", "GROUP key=null count=1", "SUMMARY visible=7 matched=7")
		l.ok("queue browse "+dlq+" --where .body.sum>3 --limit 1 --body", `BROWSE body="{\"sum\":4}"`, "SUMMARY visible=7 matched=2").says("failed on 1 message")
		l.ok("queue browse "+dlq+" --limit 1", "BROWSE from="+queue, "SUMMARY visible=7 matched=7")
		l.ok("queue export "+dlq+" "+saved+" --match body.sum=1", "EXPORTED messages=1")
		l.ok("queue replay "+dlq+" --count 1 --dry-run --set-field sum:=1.5", `DRY_RUN body="{\"sum\":1.5}" to=`+queue, "REPLAYED matched=1 replayed=0")
		l.run("queue replay "+dlq+" --all --match", "headers.tenant=x' OR 'a'='a").is(exit.OK, "REPLAYED matched=0").says("Nothing matched, of the 7")
		var browsed struct{ Headers map[string]string }
		must(l.T, json.Unmarshal([]byte(l.ok("queue browse " + dlq + " --headers --json").Lines[1]), &browsed))
		if !slices.Equal(order(), before) || browsed.Headers["tenant"] != "south" {
			l.Errorf("%v became %v; %v", before, order(), browsed)
		}

		l.ok("queue discard "+dlq+" --match headers.n=2 --save "+saved, "DISCARDED messages=1")
		l.ok("queue replay "+dlq+" --count 1 --match headers.tenant=south --set-field sum:=9", "REPLAY replaces="+before[1], "REPLAYED replayed=1")
		if !slices.Equal(order(), slices.Delete(before, 1, 3)) {
			l.Errorf("the rest are now %v", order())
		}
		l.take(dlq, 5)
		l.ok("queue import "+dlq+" "+saved, "IMPORTED messages=2") // A save adds to the file.
	})
}

func TestEachLetterGoesHomeOrIsKept(t *testing.T) {
	eachEngine(t, func(l lab) {
		queue, other := l.newQueue("home"), l.newQueue("other")
		l.deadLetter(queue, payments(2)...)
		l.ok("queue send "+queue+".dlq --body stray --header n=9", "SEND")
		l.run("queue replay " + queue + ".dlq --all").is(exit.Failure).says("1 message(s) could not be replayed")
		l.take(queue, 2)
		l.ok("queue replay "+queue+".dlq --all --to "+other, "REPLAY to="+other, "REPLAYED matched=1 replayed=1 kept=0")
		l.take(other, 1)
	})
}

func TestAMistypedQueueIsNeitherMadeNorChanged(t *testing.T) {
	eachEngine(t, func(l lab) {
		queue, file := l.newQueue("typo"), writeTemp(l.T, "one.jsonl", `{"body":"x"}`)
		for _, command := range []string{"browse %s", "send %s --body x", "consume %s", "replay %s --all", "discard %s --all", "import %s " + file,
			"export %s " + file, "replay " + queue + " --all --to %s"} {
			l.run("queue "+fmt.Sprintf(command, queue+"x")).refuses(exit.Usage, "The nearest are "+queue+",")
		}
		l.ok("queue list "+queue+"*", "QUEUE name="+queue, "QUEUE name="+queue+".dlq", "QUEUE name="+queue+".expiry")

		stranger := l.with("LAB_BROKER=" + l.endpoint().URLWithLogin())
		for _, command := range []string{"create %s-new", "send %s --body x", "consume %s", "replay %s --all", "discard %s --all", "import %s " + file} {
			stranger.run("queue "+fmt.Sprintf(command, queue)).is(exit.Usage).says("Type yes", "--yes")
		}
		stranger.ok("queue browse "+queue, "SUMMARY visible=0")
		stranger.ok("queue send "+queue+" --body x --yes", "SEND")
	})
}

func TestTwoReplaysAtOnceMoveEachLetterOnce(t *testing.T) {
	eachEngine(t, func(l lab) {
		from, to := l.newQueue("from"), l.newQueue("to")
		l.ok("queue send " + from + ` --body {} --count 1200`) // several pages
		replay := "queue replay " + from + " --all --to " + to
		first, second := l.start(replay), l.start(replay+" --set-field a=b")
		first.finish()
		second.finish()
		l.ok(replay) // One may have been told to wait for the other.
		l.ok("queue browse "+to+" --group-by .size>0", "GROUP key=true count=1200", "SUMMARY")
		l.take(from, 0)
	})
}

func TestAnExportImportsHoweverItWasSaved(t *testing.T) {
	t.Parallel()
	l := onShared(t, "builtin")
	queue, file := l.newQueue("saved"), filepath.Join(t.TempDir(), "export.jsonl")
	sent := []messaging.Message{payment(0, "żółć 📦\r\n", "név", "é"), payment(1, "\xff\x00")}
	l.deadLetter(queue, sent...)
	l.ok("queue export " + queue + ".dlq " + file)
	exported, err := os.ReadFile(file)
	must(t, err)
	windows := strings.ReplaceAll(string(exported), "\n", "\r\n")
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(windows)
	for _, saved := range []string{windows, "\ufeff" + windows, utf16, "\n" + strings.TrimSpace(string(exported))} {
		l.ok("queue import "+queue+" "+writeTemp(t, "saved", saved), "IMPORTED messages=2")
		taken := l.take(queue, 2)
		l.sameAs("a save", taken["0"], sent[0])
		l.sameAs("a save", taken["1"], sent[1])
	}
	for _, bad := range []string{`{"body":`, `{"bdy":"x"}`, `{}`, `{"body":"x"} x`, `{"body":"x","priority":10}`, `{"body":"x","headers":{"a":1}}`,
		`{"body":"x","headers":{"destination":"elsewhere"}}`, `{"format":2,"body":"x"}`, "{\"body\":\"\xe9\"}", `{"bodyBase64":"?"}`} {
		l.run("queue import "+queue+" "+writeTemp(t, "bad", string(exported)+"\n"+bad)).refuses(exit.Usage, "line 4", "Nothing was sent")
	}
	l.take(queue, 0)
	l.run("queue discard "+queue+".dlq --all --save "+writeTemp(t, "notes", "my notes")).refuses(exit.Usage, "not an export")
	l.run("queue discard "+queue+".dlq --all --save "+filepath.Join(file, "no", "folder")).refuses(exit.Failure, "cannot be written")
	l.take(queue+".dlq", 2)
}

func TestABadExpressionChangesNothing(t *testing.T) {
	t.Parallel()
	l := onShared(t, "builtin")
	queue := l.newQueue("jq")
	l.ok("queue send " + queue + " --body {}")
	discard := "queue discard " + queue + " --where"
	l.run(discard, ".body.sum >> 1").is(exit.Usage).says("at character 12", "\n             ^")
	l.run(discard, ".headers.tenant == north").refuses(exit.Usage, "north", "--match")
	l.run(discard, "").refuses(exit.Usage, "empty")
	l.run(discard, "def f: f; f").refuses(exit.Usage, "was stopped")
	l.run(discard, "repeat(false)").refuses(exit.Usage, "was stopped")
	l.run("queue discard "+queue).refuses(exit.Usage, "--all")
	l.take(queue, 1)
}

func TestTheScenariosTakeTheQueueToolsFlags(t *testing.T) {
	eachEngine(t, func(l lab) {
		l.ok("policy set --max-attempts 1")
		l.ok("s06 produce --id a --header tenant=north")
		l.ok("s06 produce --id a --header tenant=south")
		l.ok(`s06 produce --header tenant=south --body {"businessId":"b","order":"mine","priorityClass":"express"}`, "SEND businessId=b order=mine priorityClass=express")
		l.ok("s06 consume --count 3 --rollback")
		l.ok("s06 browse --target dlq --wait-for 3 --match headers.tenant=north --headers", "BROWSE businessId=a", "SUMMARY visible=3 matched=1")
		l.ok("s06 replay --all --match headers.tenant=south --set-header seen=yes",
			"RECEIVE businessId=a", "REPLAY businessId=a", "COMMIT", "RECEIVE businessId=b", "REPLAY businessId=b", "COMMIT")
		l.ok("s06 browse --group-by .headers.seen+.headers.tenant", "GROUP key=yessouth count=2", "SUMMARY visible=2")
		l.run("s06 replay --match headers.tenant=south").is(exit.Timeout).says("Nothing matched, of the 1")
		l.ok("s06 replay", "RECEIVE businessId=a attempt=1", "REPLAY", "COMMIT")

		l.ok("s05 produce --id late --ttl 1")
		l.ok("s05 browse --target expiry --wait-for 1")
		l.ok("s05 replay --target expiry", "RECEIVE businessId=late", "REPLAY", "COMMIT")
		l.ok("s05 consume", "RECEIVE businessId=late", "WORK", "COMMIT")
		l.ok("evidence late --complete")
	})
}
