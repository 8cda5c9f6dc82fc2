package course_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/go-stomp/stomp/v3/frame"

	"acklab/internal/e2e"
	"acklab/internal/platform/exit"
	"acklab/internal/shop/order"
)

func TestTheLiveViewOnlyReadsAndOnlyAsItself(t *testing.T) {
	e2e.EachEngine(t, func(l e2e.Lab) {
		url := l.Guide()
		l.OK("s05 produce --count 2000")
		l.OK("s05 consume --count 3 --ack client --ack-only order-2")
		picture := l.Picture(url, "")
		response, _ := l.Request("GET", url+"picture", "")
		if strings.Count(picture, `<article`) != 40 || strings.Count(picture, "✗ LOST") != 2 ||
			!strings.Contains(picture, "1997 waiting") ||
			strings.Contains(picture, l.Endpoint().Password) ||
			!strings.Contains(response.Header.Get("Content-Security-Policy"), "default-src 'none'") {
			l.Fatal(response.Header, picture)
		}
		l.Request("GET", url+"picture?namespace=never-used", "")
		l.OK("namespaces", "NAMESPACE name=default")
		for _, c := range []struct {
			method, path, host string
			status             int
		}{
			{"GET", "", "localhost:1", 200}, {"GET", "picture", "course.example", 403}, {"POST", "picture", "", 405},
			{"GET", "..%2Fbroker.json", "", 404}, {"GET", "evidence/nowhere", "", 404},
		} {
			if response, _ := l.Request(c.method, url+c.path, c.host); response.StatusCode != c.status {
				l.Errorf("%+v: got %s", c, response.Status)
			}
		}
	})
}

func TestExportWritesASiteThatStandsAlone(t *testing.T) {
	t.Parallel()
	l, dir := e2e.InNewHome(t, ""), filepath.Join(t.TempDir(), "course site")
	for range 2 {
		l.Exec("guide --export", dir).Is(exit.OK, "GUIDE_EXPORTED")
	}
	for _, name := range append(e2e.BuiltinCourse(t).Names(), "index") {
		page, err := os.ReadFile(filepath.Join(dir, name+".html"))
		e2e.Must(t, err)
		if strings.Contains(string(page), "live.html") || strings.Contains(string(page), `="http`) {
			t.Errorf("%s needs a server", name)
		}
	}
	e2e.Must(t, os.WriteFile(filepath.Join(dir, "index.html"), []byte("the course's own page"), 0o600))
	l.Exec("guide --export", dir).Refuses(exit.Usage, "index.html is there already", "--force")
}

func TestExportReplacesOnlyItsOwnFiles(t *testing.T) {
	t.Parallel()
	l, dir := e2e.InNewHome(t, ""), t.TempDir()
	own := filepath.Join(dir, "xa.html")
	const text = "<title>acklab guide</title><p>Our notes on the acklab guide."
	e2e.Must(t, os.WriteFile(own, []byte(text), 0o600))
	l.Exec("guide --export", dir).Refuses(exit.Usage, "xa.html is there already")
	left, _ := os.ReadDir(dir)
	if kept, _ := os.ReadFile(own); string(kept) != text || len(left) != 1 {
		t.Errorf("a refused export left %v, and %.80s", left, kept)
	}
	l.Exec("guide --force --export", dir).Is(exit.OK, "GUIDE_EXPORTED")
	l.Exec("guide --export", dir).Is(exit.OK, "GUIDE_EXPORTED")
	l.Exec("guide --export", filepath.Join(dir, "a", "b")).Is(exit.OK, "GUIDE_EXPORTED")
	l.Exec("guide --export", own).Is(exit.Usage)
	l.Exec("guide --export=").Refuses(exit.Usage, "names no folder")
	l.Exec("guide --force").Refuses(exit.Usage, "--force is for --export")
}

func TestThePictureGivesEachMessageItsOwnSteps(t *testing.T) {
	t.Parallel()
	l := e2e.InNewHome(t, "builtin")
	dir := filepath.Join(l.Box.Home.NamespaceDir("default"), "evidence")
	e2e.Must(t, os.MkdirAll(dir, 0o700))
	log := `{"event":"LOG","time":"2026-01-01T00:00:00Z","format":1,"command":"consume","scenario":"s05"}` + "\n"
	for second, step := range []string{
		"SEND m1", "SEND m2", "RECEIVE m1", "WORK", "RECEIVE m2", "WORK", "COMMIT", "COMMIT",
	} {
		name, id, _ := strings.Cut(step, " ")
		log += fmt.Sprintf(`{"event":%q,"time":"2026-01-01T00:00:0%dZ","businessId":"x","JMSMessageID":%q}`+"\n",
			name, second, id)
	}
	e2e.Must(t, os.WriteFile(filepath.Join(dir, "batch-consume.jsonl"), []byte(log), 0o600))
	tracks := strings.Split(l.Picture(l.Guide(), ""), `class="track"`)
	l.Finds(tracks[1], "2.0 s", "● work", "✓ commit")
	l.Finds(tracks[2], "3.0 s", "● work", "✓ commit")
	drawing := strings.Join(l.OK("evidence x --draw").Lines, "\n")
	if !regexp.MustCompile(`message 1: m1\n.*COMMIT\n.*\n.*message 2: m2\n.*COMMIT`).MatchString(drawing) {
		t.Error(drawing)
	}
}

func TestThePictureShowsTroubleAndFindsIt(t *testing.T) {
	t.Parallel()
	l := e2e.InNewHome(t, "builtin")
	l.OK("broker start --detach")
	l.OK("policy set --max-attempts 1")
	l.OK("s06 produce --count 2 --id Parcel")
	l.OK("s06 consume --count 2")
	l.OK("s06 replay --no-repair")
	l.OK("s06 consume")
	l.OK("s06 replay")
	sent := l.OK("s05 produce --id gone").Values("SEND", "JMSMessageID")[0]
	l.Exec("s05 consume --ack auto --crash=before-work").Is(exit.Crash)
	url := l.Guide()
	picture := l.Picture(url, "")
	l.Finds(picture, "2 replayed", "<b>1</b> lost")
	l.Finds(strings.Split(picture, "<article")[1], "✗ LOST", "✗ ack, no work")
	for find, rows := range map[string]int{"LOST": 1, "Order-2": 1, sent: 1, "parcel": 2, "s06": 2, "absent": 0} {
		found := l.Picture(url, "find="+find)
		if strings.Count(found, "<article") != rows || strings.Contains(found, "Nothing matches") != (rows == 0) {
			t.Errorf("%s: want %d rows in\n%s", find, rows, found)
		}
	}
	l.OK("broker stop")
	l.Eventually("the broker gone", func() bool { return strings.Contains(l.Picture(url, ""), "is down") })
	l.Finds(l.Picture(url, ""), "<b>?</b> lost")
}

func TestThePictureDrawsADiscardAndKnowsWhichBrokerItAsks(t *testing.T) {
	t.Parallel()
	l := e2e.InNewHome(t, "builtin")
	l.OK("broker start --detach")
	l.OK("s05 produce --id dropped")
	l.OK("queue discard --all " + l.Lane(order.Acknowledgement).Queue(order.Orders))
	l.OK("s05 produce --id waiting")
	l.Finds(l.Picture(l.Guide(), ""), "✗ by lab queue discard")
	shared := l.With("LAB_BROKER=" + e2e.OnShared(t, "builtin").OK("broker url").Lines[0])
	l.Finds(shared.Picture(shared.Guide(), "find=waiting"), "and not on the one that was asked")
}

func TestWithTheBrokerDownThePictureClaimsNothing(t *testing.T) {
	t.Parallel()
	l := e2e.InNewHome(t, "builtin")
	l.OK("broker start --detach")
	drill(l, worksheetSeed)
	l.OK("broker stop")
	url := l.Guide()
	picture := l.Picture(url, "")
	l.Finds(picture, "? done")
	if strings.Contains(picture, `<g class="good">`) {
		t.Error("an unknown count is green")
	}
	for _, state := range []string{"lost", "Dead", "dlq", "pending", "done"} {
		found := l.Picture(url, "find="+state)
		if !strings.Contains(found, "<b>?</b> Which orders match") || strings.Contains(found, "Nothing matches") {
			t.Errorf("%s:\n%s", state, found)
		}
	}
	l.Finds(l.Picture(url, "find=absent"), "Nothing matches")
}

// hangable is a terminal whose broker answers nothing between hang and resume.
func hangable(l e2e.Lab) (through e2e.Lab, hang, resume func()) {
	var gate sync.RWMutex
	through = l.Through(func(*frame.Frame) e2e.Verdict {
		gate.RLock()
		defer gate.RUnlock()
		return e2e.Pass
	})
	resume = sync.OnceFunc(gate.Unlock)
	// So that nothing but the guide's own limits can end a wait.
	return through.With("LAB_PATIENCE=1h"), func() { gate.Lock(); l.Cleanup(resume) }, resume
}

func TestAHungBrokerHoldsUpNeitherPictureNorDownload(t *testing.T) {
	t.Parallel()
	l := e2e.OnShared(t, "builtin")
	l.OK("s05 produce --id mine --namespace pilot-ack")
	l.OK("s05 produce --id theirs --namespace other")
	through, hang, resume := hangable(l)
	url := through.Guide()
	l.Finds(l.Picture(url, "namespace=pilot-ack"), "1 waiting")
	hang()
	l.Eventually("a warning", func() bool {
		_, picture := l.Request("GET", url+"picture?namespace=pilot-ack", "")
		return strings.Contains(picture, "This picture is old") && strings.Contains(picture, "live stale")
	})
	_, other := l.Request("GET", url+"picture?namespace=other", "")
	l.Finds(other, "No picture yet")
	if strings.Contains(other, "mine") {
		t.Error(other)
	}
	_, notes := l.Request("GET", url+"evidence/dead-letters", "")
	l.Finds(notes, "> The broker is down, or does not answer", "business ID mine")
	resume()
	l.Finds(l.Picture(url, "namespace=other"), "theirs", "1 waiting")
}

func TestADownloadSaysWhatItLacks(t *testing.T) {
	t.Parallel()
	l := e2e.OnShared(t, "builtin")
	l.OK("s05 produce --count 53 --id a --namespace pilot-ack")
	l.Exec("s05 consume --ack auto --crash=before-work --namespace pilot-ack").Is(exit.Crash)
	_, notes := l.Request("GET", l.Guide()+"evidence/dead-letters", "")
	l.Finds(notes, "> Only 40 of the 53 orders of pilot-ack",
		"> There is no evidence from ", "business ID a-1\n", "sent=53")
}
