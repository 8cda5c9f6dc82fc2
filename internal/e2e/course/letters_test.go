package course_test

import (
	"net/url"
	"regexp"
	"strings"
	"testing"

	"acklab/internal/e2e"
	"acklab/internal/shop/order"
)

// panel waits for a current dead-letter panel that holds the phrase. It asks as a page of another site could.
func panelIn(l e2e.Lab, guide, query, phrase string) (panel string) {
	l.Helper()
	l.Eventually("a panel with "+phrase, func() bool {
		_, panel, _ = strings.Cut(l.Picture(guide, "letters&"+query), `id="letters"`)
		panel, _, _ = strings.Cut(panel, `id="picture"`)
		return strings.Contains(panel, phrase)
	})
	return panel
}

func TestTheDeadLetterPanelTakesNoJqAndReadsNoBodyUnasked(t *testing.T) {
	e2e.EachEngine(t, func(l e2e.Lab) {
		drill(l, worksheetSeed)
		guide := l.Guide()
		first := regexp.MustCompile(`data-keep="(\w+)"`).FindStringSubmatch(panelIn(l, guide, "", "1 to 25 of 300"))[1]
		for by, want := range map[string]string{
			"headers.batch":       "<bdi>b57</bdi><b>72</b>",
			"body.customer":       "Press Group",
			".headers.batch":      "not a path",
			"headers.a|repeat(.)": "not a path",
		} {
			panel := panelIn(l, guide, "body="+first+"&by="+url.QueryEscape(by), want)
			showsBody := strings.Contains(panel, "load-test") || strings.Contains(panel, "Hide the body")
			if showsBody || strings.Count(panel, "<details") > 25 {
				l.Errorf("by %q shows too much:\n%s", by, panel)
			}
		}
		panelIn(l, guide, "namespace=never-used", "never-used has no dead letters")
		l.OK("namespaces", "NAMESPACE name=default orders=0 dlq=300")
	})
}

func TestThePanelShowsWhatAnErrorTopicsSubscribersHold(t *testing.T) {
	e2e.EachEngine(t, func(l e2e.Lab) {
		l.OK("policy set --max-attempts 1 --on-exhausted topic")
		l.OK("s09 subscribe audit")
		l.OK("s09 produce --id told --invalid 1")
		l.OK("s09 consume")
		l.OK("s09 browse --subscriber audit --wait-for 1")
		guide := l.Guide()
		l.Finds(panelIn(l, guide, "", "told"), "1 on "+l.Lane(order.OnceOnly).ErrorTopic()+".audit")
		l.Finds(l.Picture(guide, ""), "<b>1</b> with subscribers")
	})
}
