package e2e

import (
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"acklab/internal/exit"
	"acklab/worksheets"
)

func (l lab) guide() string {
	return l.start("guide --port 0 --no-open").await("GUIDE_READY").SoFar().Events[0].Get("url")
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

func TestTheGuideOnlyReadsAndOnlyAsItself(t *testing.T) {
	eachEngine(t, func(l lab) {
		url := l.guide()
		l.ok("s05 produce --count 2000")
		l.ok("s05 consume --count 3 --ack client --ack-only order-2")
		response, picture := l.request("GET", url+"picture", "")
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
	for _, name := range append(worksheets.Order(), "index") {
		page, err := os.ReadFile(filepath.Join(dir, name+".html"))
		if must(t, err); strings.Contains(string(page), "live.html") || strings.Contains(string(page), `="http`) {
			t.Errorf("%s needs a server", name)
		}
	}
	must(t, os.WriteFile(filepath.Join(dir, "index.html"), []byte("the course's own page"), 0o600))
	l.run("guide --export", dir).refuses(exit.Usage, "nothing was written")
}
