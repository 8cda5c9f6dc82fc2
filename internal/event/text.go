package event

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// String is the event as one line: NAME key=value ...
func (e Event) String() string { return e.Name + e.fieldText(0) }

// continuation starts the further lines of an event that is wider than its terminal.
const continuation = "   "

func (e Event) fieldText(width int) string {
	var line strings.Builder
	column := len(e.Name)
	for _, field := range e.Fields {
		pair := " " + field.Key + "=" + Quote(text(field.Value))
		// The last column stays free, since some terminals wrap on reaching it.
		column += utf8.RuneCountInString(pair)
		if width > 0 && column >= width {
			line.WriteString("\n" + continuation)
			column = len(continuation) + utf8.RuneCountInString(pair)
		}
		line.WriteString(pair)
	}
	return line.String()
}

// Quote makes a value safe for one field of one terminal line.
func Quote(value string) string {
	special := func(r rune) bool {
		return r == ' ' || r == '"' || r == '=' || r == '\\' || r == utf8.RuneError || !unicode.IsPrint(r)
	}
	if value == "" || strings.ContainsFunc(value, special) {
		return strconv.Quote(value)
	}
	return value
}

// Printable escapes whatever in prose could drive a terminal, keeping line breaks and tabs.
func Printable(prose string) string {
	var safe strings.Builder
	for _, r := range prose {
		if r == '\n' || r == '\t' || unicode.IsPrint(r) {
			safe.WriteRune(r)
		} else {
			safe.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return safe.String()
}
