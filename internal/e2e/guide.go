package e2e

import (
	"io"
	"net/http"
	"strings"

	"acklab/internal/event"
)

func (l Lab) Guide() string {
	return event.As[event.GuideReady](l.Start("guide --port 0 --no-open").Await("GUIDE_READY").SoFar().Events[0]).URL
}

func (l Lab) Request(method, url, host string) (*http.Response, string) {
	l.Helper()
	request, err := http.NewRequestWithContext(l.Ctx(), method, url, nil)
	Must(l.T, err)
	request.Host = host
	response, err := http.DefaultClient.Do(request)
	Must(l.T, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	Must(l.T, err)
	return response, string(body)
}

// Picture waits for one that is not marked as old or missing.
func (l Lab) Picture(url, query string) (picture string) {
	l.Eventually("a current picture", func() bool {
		_, picture = l.Request("GET", url+"picture?"+query, "")
		return !strings.Contains(picture, "many orders to list") && !strings.Contains(picture, " stale")
	})
	return picture
}

func (l Lab) Finds(text string, phrases ...string) {
	l.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			l.Errorf("no %q in\n%.6000s", phrase, text)
		}
	}
}
