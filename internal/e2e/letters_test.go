package e2e

import (
	"net/url"
	"regexp"
	"strings"
	"testing"

	"acklab/internal/shop/order"
)

// panel waits for a current dead-letter panel that holds the phrase. It asks as a page of another site could.
func (l lab) panel(guide, query, phrase string) (panel string) {
	l.Helper()
	l.eventually("a panel with "+phrase, func() bool {
		_, panel, _ = strings.Cut(l.picture(guide, "letters&"+query), `id="letters"`)
		panel, _, _ = strings.Cut(panel, `id="picture"`)
		return strings.Contains(panel, phrase)
	})
	return panel
}

func TestTheDeadLetterPanelTakesNoJqAndReadsNoBodyUnasked(t *testing.T) {
	eachEngine(t, func(l lab) {
		l.drill(worksheetSeed)
		guide := l.guide()
		first := regexp.MustCompile(`data-keep="(\w+)"`).FindStringSubmatch(l.panel(guide, "", "1 to 25 of 300"))[1]
		for by, want := range map[string]string{
			"headers.batch":       "<bdi>b57</bdi><b>72</b>",
			"body.customer":       "Press Group",
			".headers.batch":      "not a path",
			"headers.a|repeat(.)": "not a path",
		} {
			panel := l.panel(guide, "body="+first+"&by="+url.QueryEscape(by), want)
			showsBody := strings.Contains(panel, "load-test") || strings.Contains(panel, "Hide the body")
			if showsBody || strings.Count(panel, "<details") > 25 {
				l.Errorf("by %q shows too much:\n%s", by, panel)
			}
		}
		l.panel(guide, "namespace=never-used", "never-used has no dead letters")
		l.ok("namespaces", "NAMESPACE name=default orders=0 dlq=300")
	})
}

func TestThePanelShowsWhatAnErrorTopicsSubscribersHold(t *testing.T) {
	eachEngine(t, func(l lab) {
		l.ok("policy set --max-attempts 1 --on-exhausted topic")
		l.ok("s09 subscribe audit")
		l.ok("s09 produce --id told --invalid 1")
		l.ok("s09 consume")
		l.ok("s09 browse --subscriber audit --wait-for 1")
		guide := l.guide()
		l.finds(l.panel(guide, "", "told"), "1 on "+l.lane(order.OnceOnly).ErrorTopic()+".audit")
		l.finds(l.picture(guide, ""), "<b>1</b> with subscribers")
	})
}
