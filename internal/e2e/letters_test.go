package e2e

import (
	"net/http"
	"net/url"
	"strings"
	"testing"
)

func TestTheDeadLetterPanelTakesNoJqAndReadsNoBodyUnasked(t *testing.T) {
	eachEngine(t, func(l lab) {
		l.drill(worksheetSeed)
		guide := l.guide()
		for by, want := range map[string]string{
			"":                    "The first 25 of 300",
			"headers.batch":       "<bdi>b57</bdi><b>72</b>",
			"body.customer":       "Press Group",
			".headers.batch":      "not a path",
			"headers.a|repeat(.)": "not a path",
		} {
			_, panel := l.request("GET", guide+"letters?namespace=default&by="+url.QueryEscape(by), "")
			if l.finds(panel, want); strings.Contains(panel, "load-test") || strings.Contains(panel, "held for a moment") || strings.Count(panel, "<details") > 25 {
				l.Errorf("by %q shows too much:\n%s", by, panel)
			}
		}
		if response, _ := l.request("GET", guide+"body?namespace=default&scenario=s09", ""); response.StatusCode != http.StatusForbidden {
			l.Errorf("a body that nobody asked for: %s", response.Status)
		}
		_, panel := l.request("GET", guide+"letters?namespace=never-used", "")
		l.finds(panel, "never-used has no dead letters")
		l.ok("namespaces", "NAMESPACE name=default orders=0 dlq=300")
	})
}
