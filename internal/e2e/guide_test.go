package e2e

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/go-stomp/stomp/v3/frame"

	"acklab/internal/event"
	"acklab/internal/platform/exit"
	"acklab/internal/shop/order"
)

func (l lab) guide() string {
	return event.As[event.GuideReady](l.start("guide --port 0 --no-open").await("GUIDE_READY").SoFar().Events[0]).URL
}

func (l lab) request(method, url, host string) (*http.Response, string) {
	l.Helper()
	request, err := http.NewRequestWithContext(l.ctx(), method, url, nil)
	must(l.T, err)
	request.Host = host
	response, err := http.DefaultClient.Do(request)
	must(l.T, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	must(l.T, err)
	return response, string(body)
}

func TestTheLiveViewOnlyReadsAndOnlyAsItself(t *testing.T) {
	eachEngine(t, func(l lab) {
		url := l.guide()
		l.ok("s05 produce --count 2000")
		l.ok("s05 consume --count 3 --ack client --ack-only order-2")
		picture := l.picture(url, "")
		response, _ := l.request("GET", url+"picture", "")
		if strings.Count(picture, `<article`) != 40 || strings.Count(picture, "✗ LOST") != 2 || !strings.Contains(picture, "1997 waiting") ||
			strings.Contains(picture, l.endpoint().Password) || !strings.Contains(response.Header.Get("Content-Security-Policy"), "default-src 'none'") {
			l.Fatal(response.Header, picture)
		}
		l.request("GET", url+"picture?namespace=never-used", "")
		l.ok("namespaces", "NAMESPACE name=default")
		for _, c := range []struct {
			method, path, host string
			status             int
		}{
			{"GET", "", "localhost:1", 200}, {"GET", "picture", "course.example", 403}, {"POST", "picture", "", 405},
			{"GET", "..%2Fbroker.json", "", 404}, {"GET", "evidence/nowhere", "", 404},
		} {
			if response, _ := l.request(c.method, url+c.path, c.host); response.StatusCode != c.status {
				l.Errorf("%+v: got %s", c, response.Status)
			}
		}
	})
}

func TestExportWritesASiteThatStandsAlone(t *testing.T) {
	t.Parallel()
	l, dir := inNewHome(t, ""), filepath.Join(t.TempDir(), "course site")
	for range 2 {
		l.run("guide --export", dir).is(exit.OK, "GUIDE_EXPORTED")
	}
	for _, name := range append(builtinCourse(t).Names(), "index") {
		page, err := os.ReadFile(filepath.Join(dir, name+".html"))
		if must(t, err); strings.Contains(string(page), "live.html") || strings.Contains(string(page), `="http`) {
			t.Errorf("%s needs a server", name)
		}
	}
	must(t, os.WriteFile(filepath.Join(dir, "index.html"), []byte("the course's own page"), 0o600))
	l.run("guide --export", dir).refuses(exit.Usage, "index.html is there already", "--force")
}

func TestExportReplacesOnlyItsOwnFiles(t *testing.T) {
	t.Parallel()
	l, dir := inNewHome(t, ""), t.TempDir()
	own := filepath.Join(dir, "xa.html")
	const text = "<title>acklab guide</title><p>Our notes on the acklab guide."
	must(t, os.WriteFile(own, []byte(text), 0o600))
	l.run("guide --export", dir).refuses(exit.Usage, "xa.html is there already")
	left, _ := os.ReadDir(dir)
	if kept, _ := os.ReadFile(own); string(kept) != text || len(left) != 1 {
		t.Errorf("a refused export left %v, and %.80s", left, kept)
	}
	l.run("guide --force --export", dir).is(exit.OK, "GUIDE_EXPORTED")
	l.run("guide --export", dir).is(exit.OK, "GUIDE_EXPORTED")
	l.run("guide --export", filepath.Join(dir, "a", "b")).is(exit.OK, "GUIDE_EXPORTED")
	l.run("guide --export", own).is(exit.Usage)
	l.run("guide --export=").refuses(exit.Usage, "names no folder")
	l.run("guide --force").refuses(exit.Usage, "--force is for --export")
}

// picture waits for one that is not marked as old or missing.
func (l lab) picture(url, query string) (picture string) {
	l.eventually("a current picture", func() bool {
		_, picture = l.request("GET", url+"picture?"+query, "")
		return !strings.Contains(picture, "many orders to list") && !strings.Contains(picture, " stale")
	})
	return picture
}

func (l lab) finds(text string, phrases ...string) {
	l.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			l.Errorf("no %q in\n%.6000s", phrase, text)
		}
	}
}

func TestThePictureGivesEachMessageItsOwnSteps(t *testing.T) {
	t.Parallel()
	l := inNewHome(t, "builtin")
	dir := filepath.Join(l.box.Home.NamespaceDir("default"), "evidence")
	must(t, os.MkdirAll(dir, 0o700))
	log := `{"event":"LOG","time":"2026-01-01T00:00:00Z","format":1,"command":"consume","scenario":"s05"}` + "\n"
	for second, step := range []string{"SEND m1", "SEND m2", "RECEIVE m1", "WORK", "RECEIVE m2", "WORK", "COMMIT", "COMMIT"} {
		name, id, _ := strings.Cut(step, " ")
		log += fmt.Sprintf(`{"event":%q,"time":"2026-01-01T00:00:0%dZ","businessId":"x","JMSMessageID":%q}`+"\n", name, second, id)
	}
	must(t, os.WriteFile(filepath.Join(dir, "batch-consume.jsonl"), []byte(log), 0o600))
	tracks := strings.Split(l.picture(l.guide(), ""), `class="track"`)
	l.finds(tracks[1], "2.0 s", "● work", "✓ commit")
	l.finds(tracks[2], "3.0 s", "● work", "✓ commit")
	drawing := strings.Join(l.ok("evidence x --draw").Lines, "\n")
	if !regexp.MustCompile(`message 1: m1\n.*COMMIT\n.*\n.*message 2: m2\n.*COMMIT`).MatchString(drawing) {
		t.Error(drawing)
	}
}

func TestThePictureShowsTroubleAndFindsIt(t *testing.T) {
	t.Parallel()
	l := inNewHome(t, "builtin")
	l.ok("broker start --detach")
	l.ok("policy set --max-attempts 1")
	l.ok("s06 produce --count 2 --id Parcel")
	l.ok("s06 consume --count 2")
	l.ok("s06 replay --no-repair")
	l.ok("s06 consume")
	l.ok("s06 replay")
	sent := l.ok("s05 produce --id gone").values("SEND", "JMSMessageID")[0]
	l.run("s05 consume --ack auto --crash=before-work").is(exit.Crash)
	url := l.guide()
	picture := l.picture(url, "")
	l.finds(picture, "2 replayed", "<b>1</b> lost")
	l.finds(strings.Split(picture, "<article")[1], "✗ LOST", "✗ ack, no work")
	for find, rows := range map[string]int{"LOST": 1, "Order-2": 1, sent: 1, "parcel": 2, "s06": 2, "absent": 0} {
		found := l.picture(url, "find="+find)
		if strings.Count(found, "<article") != rows || strings.Contains(found, "Nothing matches") != (rows == 0) {
			t.Errorf("%s: want %d rows in\n%s", find, rows, found)
		}
	}
	l.ok("broker stop")
	l.eventually("the broker gone", func() bool { return strings.Contains(l.picture(url, ""), "is down") })
	l.finds(l.picture(url, ""), "<b>?</b> lost")
}

func TestThePictureDrawsADiscardAndKnowsWhichBrokerItAsks(t *testing.T) {
	t.Parallel()
	l := inNewHome(t, "builtin")
	l.ok("broker start --detach")
	l.ok("s05 produce --id dropped")
	l.ok("queue discard --all " + l.lane(order.Acknowledgement).Queue(order.Orders))
	l.ok("s05 produce --id waiting")
	l.finds(l.picture(l.guide(), ""), "✗ by lab queue discard")
	shared := l.with("LAB_BROKER=" + onShared(t, "builtin").ok("broker url").Lines[0])
	l.finds(shared.picture(shared.guide(), "find=waiting"), "and not on the one that was asked")
}

func TestWithTheBrokerDownThePictureClaimsNothing(t *testing.T) {
	t.Parallel()
	l := inNewHome(t, "builtin")
	l.ok("broker start --detach")
	l.drill(worksheetSeed)
	l.ok("broker stop")
	url := l.guide()
	picture := l.picture(url, "")
	if l.finds(picture, "? done"); strings.Contains(picture, `<g class="good">`) {
		t.Error("an unknown count is green")
	}
	for _, state := range []string{"lost", "Dead", "dlq", "pending", "done"} {
		found := l.picture(url, "find="+state)
		if !strings.Contains(found, "<b>?</b> Which orders match") || strings.Contains(found, "Nothing matches") {
			t.Errorf("%s:\n%s", state, found)
		}
	}
	l.finds(l.picture(url, "find=absent"), "Nothing matches")
}

// hangable is a terminal whose broker answers nothing between hang and resume.
func (l lab) hangable() (through lab, hang, resume func()) {
	var gate sync.RWMutex
	through = l.through(func(*frame.Frame) verdict {
		gate.RLock()
		defer gate.RUnlock()
		return pass
	})
	resume = sync.OnceFunc(gate.Unlock)
	// So that nothing but the guide's own limits can end a wait.
	return through.with("LAB_PATIENCE=1h"), func() { gate.Lock(); l.Cleanup(resume) }, resume
}

func TestAHungBrokerHoldsUpNeitherPictureNorDownload(t *testing.T) {
	t.Parallel()
	l := onShared(t, "builtin")
	l.ok("s05 produce --id mine --namespace pilot-ack")
	l.ok("s05 produce --id theirs --namespace other")
	through, hang, resume := l.hangable()
	url := through.guide()
	l.finds(l.picture(url, "namespace=pilot-ack"), "1 waiting")
	hang()
	l.eventually("a warning", func() bool {
		_, picture := l.request("GET", url+"picture?namespace=pilot-ack", "")
		return strings.Contains(picture, "This picture is old") && strings.Contains(picture, "live stale")
	})
	_, other := l.request("GET", url+"picture?namespace=other", "")
	if l.finds(other, "No picture yet"); strings.Contains(other, "mine") {
		t.Error(other)
	}
	_, notes := l.request("GET", url+"evidence/dead-letters", "")
	l.finds(notes, "> The broker is down, or does not answer", "business ID mine")
	resume()
	l.finds(l.picture(url, "namespace=other"), "theirs", "1 waiting")
}

func TestADownloadSaysWhatItLacks(t *testing.T) {
	t.Parallel()
	l := onShared(t, "builtin")
	l.ok("s05 produce --count 53 --id a --namespace pilot-ack")
	l.run("s05 consume --ack auto --crash=before-work --namespace pilot-ack").is(exit.Crash)
	_, notes := l.request("GET", l.guide()+"evidence/dead-letters", "")
	l.finds(notes, "> Only 40 of the 53 orders of pilot-ack", "> There is no evidence from ", "business ID a-1\n", "sent=53")
}
