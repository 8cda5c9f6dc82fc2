package course_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"acklab/internal/e2e"
	"acklab/internal/event"
	"acklab/internal/platform/exit"
	"acklab/internal/teach/record"
)

// A course of somebody else's, whose text tries what a careless page would let it.
const parcelsSheet = "# Parcels <script>window.ran=1</script>\n\n" +
	"- **Goal:** [Follow](javascript:window.ran=1) one parcel.\n- **Duration:** 5 minutes\n\n" +
	"<img src=x onerror=\"window.ran=1\">\n\n" +
	"<javascript:window.ran=1> [a](JaVaScRiPt&colon;window.ran=1) [b](data:image/png;,x) ![a plan](handin) [the live " +
	"view](#run)\n\n" +
	"## Predict\n\n1. What is sent? (Step 1 settles it: SEND.)\n   - [ ] Nothing \"><b>at all</b>.\n" +
	"   - [x] One order.\n" +
	"2. What comes back, and why? (Step 2 settles it.)\n\n" +
	"## Run\n\n### Try it\n\n**Terminal 3 · producer**\n\n```console\n" +
	"$ ./scripts/lab s05 produce --id box --namespace parcels\nSEND businessId=box\n```\n\n" +
	"### Try it\n\n**Terminal 2 · worker**\n\n```console\n$ ./scripts/lab s05 consume --namespace parcels\n" +
	"RECEIVE businessId=box\nWORK businessId=box\nCOMMIT businessId=box\n```\n\n" +
	"## Download\n\nText.\n\n## Your record\n\nText.\n\n## Platform\n\nText.\n\n" +
	"## Reflect\n\n1. Why?\n"

// parcelsCourse has that worksheet under each name.
func parcelsCourse(t *testing.T, title string, names ...string) string {
	dir := t.TempDir()
	list, _ := json.Marshal(names)
	e2e.Must(t, os.WriteFile(filepath.Join(dir, "course.toml"),
		fmt.Appendf(nil, "format = 1\ntitle = %q\nstations = %s\n", title, list), 0o600))
	for _, name := range names {
		e2e.Must(t, os.WriteFile(filepath.Join(dir, name+".md"), []byte(parcelsSheet), 0o600))
	}
	return dir
}

func guideOn(l e2e.Lab, port string) (guide e2e.Running, url string) {
	guide = l.Start("guide --no-open --port " + port).Await("GUIDE_READY")
	return guide, event.As[event.GuideReady](guide.SoFar().Events[0]).URL
}

// post sends as the guide's own page does, but for the given pairs of a header and its value.
// The status is 0 if nothing answers.
func post(l e2e.Lab, url, body string, headers ...string) (status int, reply string) {
	request, err := http.NewRequestWithContext(l.Ctx(), "POST", url, strings.NewReader(body))
	e2e.Must(l.T, err)
	request.Header.Set("Content-Type", "application/json")
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	request.Host = request.Header.Get("Host")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, ""
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body)
	return response.StatusCode, string(text)
}

func parcelsAnswer(kind record.Kind, question, text string, at time.Time) string {
	return fmt.Sprintf(`{"station":"parcels","kind":%q,"question":%q,"text":%q,"at":%q}`,
		kind, question, text, at.Format(time.RFC3339Nano))
}

func recordFile(l e2e.Lab) string {
	data, err := record.Bytes(l.Box.Home)
	e2e.Must(l.T, err)
	return string(data)
}

func TestOnlyTheGuidesOwnPagesMakeItWrite(t *testing.T) {
	t.Parallel()
	l := e2e.InNewHome(t, "").With("LAB_COURSE=" + parcelsCourse(t, "Parcels", "parcels"))
	url, note := l.Guide(), parcelsAnswer(record.Note, "Why?", "Because.", time.Now())
	expect := func(want int, path, body string, headers ...string) {
		t.Helper()
		before := recordFile(l)
		if status, reply := post(l, url+path, body, headers...); status != want || (want != 200 && recordFile(l) != before) {
			t.Errorf("%s %.80s %q: got %d %s, want %d; the record:\n%s", path, body, headers, status, reply, want, recordFile(l))
		}
	}
	onlyFromItsOwnPage := func(path, body string) {
		t.Helper()
		expect(403, path, body, "Sec-Fetch-Site", "same-site", "Origin", "http://127.0.0.1:1")
		expect(403, path, body, "Sec-Fetch-Site", "cross-site")
		expect(403, path, body, "Origin", "http://127.0.0.1:1")
		expect(403, path, body, "Origin", "null")
		expect(403, path, body, "Sec-Fetch-Site", "same-origin", "Host", "course.example")
		expect(415, path, body, "Content-Type", "text/plain")
		expect(413, path, body+strings.Repeat(" ", 64<<10))
		expect(400, path, body+"}")
		expect(200, path, body, "Sec-Fetch-Site", "same-origin")
	}
	expect(409, "answer", note)
	expect(422, "handin", "{}")
	expect(422, "record", `{"name":" "}`)
	if record.Exists(l.Box.Home) {
		t.Fatal("nobody has asked for a record")
	}
	onlyFromItsOwnPage("record", `{"name":"Student One"}`)
	onlyFromItsOwnPage("answer", note)
	onlyFromItsOwnPage("handin", "{}")
	expect(409, "record", `{"name":"Student Two"}`)
	expect(422, "answer", parcelsAnswer(record.Note, "Not asked?", "x", time.Now()))
	expect(422, "answer", parcelsAnswer(record.Prediction, "What is sent?", "Not an option.", time.Now()))
	l.Finds(recordFile(l), "Student One", "Because.")
}

func TestAnAnswerThatArrivesLateReplacesNoNewerOne(t *testing.T) {
	t.Parallel()
	l := e2e.InNewHome(t, "").With("LAB_COURSE=" + parcelsCourse(t, "Parcels", "parcels"))
	l.OK("record start --name One")
	url, now := l.Guide()+"answer", time.Now()
	for _, c := range []struct {
		kind                   record.Kind
		question, text, counts string
		at                     time.Time
	}{
		{record.Note, "Why?", "second", "second", now.Add(-time.Minute)},
		{record.Note, "Why?", "first", "second", now.Add(-time.Hour)},
		{record.Note, "Why?", "third", "third", now},
		{record.Prediction, "What comes back, and why?", "It.", "It.", now},
		{record.Prediction, "What comes back, and why?", "Nothing.", "It.", now},
	} {
		_, reply := post(l, url, parcelsAnswer(c.kind, c.question, c.text, c.at))
		l.Finds(reply, `"text":"`+c.counts)
		l.Finds(recordFile(l), c.text)
	}
}

func TestACleanUpTurnsNoTickBack(t *testing.T) {
	t.Parallel()
	l := e2e.InNewHome(t, "builtin")
	l.OK("broker start --detach")
	url := l.Guide()
	progress := func() string {
		_, reply := l.Request("GET", url+"progress/setup", "")
		return reply
	}
	l.OK("s05 produce --id hello --namespace hello")
	l.OK("s05 consume --namespace hello")
	l.Eventually("both ticks", func() bool { return strings.Contains(progress(), `"done":2`) })
	l.OK("clear --namespace hello")
	l.OK("s05 produce --count 1 --id ack-demo --namespace pilot-ack")
	l.Eventually("a later reading", func() bool {
		_, reply := l.Request("GET", url+"progress/dead-letters", "")
		return strings.Contains(reply, `"done":1`)
	})
	l.Finds(progress(), `"done":2`)

	l.OK("record start --name One")
	l.Finds(progress(), `"student":"One"`, `"done":2`)
	runs := l.OK("record show").Values("RAN", "namespace")
	if !slices.Equal(runs, []string{"hello", "hello", "pilot-ack"}) {
		t.Errorf("the record has runs in %v", runs)
	}
	e2e.Must(t, record.Forget(l.Box.Home))
	l.Finds(progress(), `"student":""`, `"done":0`)
}

func TestTheGuideTellsAnOutcomeOnlyAfterItsStep(t *testing.T) {
	t.Parallel()
	l := e2e.InNewHome(t, "builtin").With("LAB_COURSE=" + parcelsCourse(t, "Parcels", "parcels"))
	l.OK("broker start --detach")
	url := l.Guide()
	_, page := l.Request("GET", url+"parcels.html", "")
	_, before := l.Request("GET", url+"progress/parcels", "")
	l.Finds(page, "One order.")
	if strings.Contains(page, "[x]") || strings.Contains(before, "One order.") || strings.Count(before, `"todo"`) != 2 {
		t.Error(page, before)
	}
	l.OK("s05 produce --id box --namespace parcels")
	l.Eventually("the outcome", func() bool {
		_, after := l.Request("GET", url+"progress/parcels", "")
		return strings.Contains(after, `"outcome":"One order.","events":["SEND businessId=box"]`)
	})
}

func TestTerminalsAndAKilledGuideLoseNothingConfirmed(t *testing.T) {
	t.Parallel()
	l := e2e.InNewHome(t, "builtin").With("LAB_COURSE=" + parcelsCourse(t, "Parcels", "parcels"))
	l.OK("broker start --detach")
	l.OK("record start --name One")
	var confirmed sync.Map
	const rounds, terminals, tabs = 3, 2, 4
	for round := range rounds {
		guide, url := guideOn(l, "0")
		var writers sync.WaitGroup
		var written atomic.Int64
		for tab := range tabs {
			writers.Go(func() {
				for n := 0; ; n++ {
					text := fmt.Sprintf("<%d.%d.%d>", round, tab, n)
					if status, _ := post(l, url+"answer", parcelsAnswer(record.Note, "Why?", text, time.Now())); status != 200 {
						return
					}
					confirmed.Store(text, true)
					written.Add(1)
				}
			})
		}
		var commands []e2e.Running
		for range terminals {
			commands = append(commands, l.Start("s05 produce --id box --namespace parcels"))
		}
		commands[0].Finish().Is(exit.OK)
		l.Eventually("answers under way", func() bool { return written.Load() >= 10 })
		guide.Kill()
		commands[1].Finish().Is(exit.OK)
		writers.Wait()
		// A kill seldom falls inside a write, so this leaves what one would.
		e2e.Must(t, os.WriteFile(l.Box.Home.Path(record.FileName),
			[]byte(recordFile(l)+`{"at":"2026-01-01T00:00:00Z","answer":{"sta`), 0o600))
	}
	for line := range strings.Lines(recordFile(l)) {
		var entry record.Entry
		if json.Unmarshal([]byte(line), &entry) == nil && entry.Answer != nil {
			confirmed.Delete(entry.Answer.Text)
		}
	}
	for text := range confirmed.Range {
		t.Errorf("%s was confirmed, and is lost", text)
	}
	if kept, err := record.Read(l.Box.Home); err != nil || len(kept.Runs) != rounds*terminals {
		t.Errorf("%d runs, %v", len(kept.Runs), err)
	}
}
