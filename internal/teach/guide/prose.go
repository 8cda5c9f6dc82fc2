package guide

import (
	"html"
	"html/template"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"acklab/internal/teach/worksheet"
)

// These match goldmark's output, in which every other < and " is escaped.
var (
	stationPattern = regexp.MustCompile(`<code>lab station ([a-z0-9-]+)</code>`)
	imagePattern   = regexp.MustCompile(`<img src="([^"]*)" alt="([^"]*)"[^>]*>`)
	linkPattern    = regexp.MustCompile(`<a href="([^"]*)"`)
)

// proseHTML renders a worksheet's Markdown, which is somebody else's text. goldmark drops any raw HTML in it.
// An image becomes a link, so that opening a page fetches nothing that the worksheet chose.
func proseHTML(markdown string) template.HTML {
	var out strings.Builder
	_ = worksheet.Markdown().Convert([]byte(markdown), &out) // Writing to a Builder cannot fail.
	text := imagePattern.ReplaceAllString(out.String(), `<a href="$1">Picture: $2</a>`)
	text = linkPattern.ReplaceAllStringFunc(text, harmlessLink)
	return template.HTML(strings.NewReplacer(
		"<code>lab ", `<code><span class="program">`+worksheet.UnixProgram+"</span> ",
		"<p><strong>Observe:", `<p class="observe"><strong>Observe:`,
		"<p><strong>Background", `<p class="background"><strong>Background`,
		"<pre>", `<pre tabindex="0">`, // It may scroll, and so needs the keyboard.
		"<table>", `<div class="table" tabindex="0"><table>`, "</table>", "</table></div>",
	).Replace(stationPattern.ReplaceAllString(text, `<a href="$1.html">$1</a>`)))
}

// harmlessLink takes the address off a link that is not to a page. An exported site has no content policy to stop it.
func harmlessLink(tag string) string {
	written := html.UnescapeString(linkPattern.FindStringSubmatch(tag)[1])
	address, err := url.Parse(written)
	if err != nil || written == "" || !slices.Contains([]string{"", "http", "https", "mailto"}, address.Scheme) {
		return "<a"
	}
	return tag
}

func inlineHTML(markdown string) template.HTML {
	// The leading word keeps a title such as "1. Send" from being read as a list.
	return template.HTML(strings.TrimSuffix(strings.TrimPrefix(string(proseHTML("x "+markdown)), "<p>x "), "</p>\n"))
}
