package guide

import "testing"

func TestAWorksheetsProseFetchesAndRunsNothing(t *testing.T) {
	for markdown, want := range map[string]string{
		"1. Send":                        "1. Send",
		"[a](https://example.org/a?b&c)": `<a href="https://example.org/a?b&amp;c">a</a>`,
		"[a](other.html)":                `<a href="other.html">a</a>`,
		"[a](javascript:alert(1))":       "<a>a</a>",
		"[a](ms-word:open)":              "<a>a</a>",
		"![map](https://example.org/m)":  `<a href="https://example.org/m">Picture: map</a>`,
		"<img src=x>":                    "<!-- raw HTML omitted -->",
		"`lab station xa`":               `<a href="xa.html">xa</a>`,
	} {
		if got := string(inlineHTML(markdown)); got != want {
			t.Errorf("%s: got %s, want %s", markdown, got, want)
		}
	}
}
