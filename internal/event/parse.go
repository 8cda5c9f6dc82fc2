package event

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

var colourPattern = regexp.MustCompile("\x1b\\[[0-9;]*m")

// Uncolour removes a terminal's colour codes.
func Uncolour(line string) string {
	if !strings.Contains(line, "\x1b") {
		return line
	}
	return colourPattern.ReplaceAllString(line, "")
}

// Parse reads a line that a Printer wrote as text. Every value comes back as a string.
// It uses no regular expression, since grading a class reads millions of lines.
func Parse(line string) (Event, error) {
	line = strings.TrimSpace(Uncolour(line))
	name, rest := cutWord(line)
	if name == "" || !isUpper(rune(name[0])) ||
		strings.ContainsFunc(name, func(r rune) bool { return !isUpper(r) && !isDigit(r) && r != '_' }) {
		return Event{}, fmt.Errorf("%q does not start with an event name such as SEND", line)
	}
	parsed := Event{Name: name, Fields: make([]Field, 0, strings.Count(rest, "="))}
	for rest != "" {
		field, after, err := cutField(rest)
		if err != nil {
			return Event{}, err
		}
		parsed.Fields, rest = append(parsed.Fields, field), after
	}
	return parsed, nil
}

func cutField(text string) (field Field, rest string, err error) {
	key, rest, paired := strings.Cut(text, "=")
	value, after := cutWord(rest)
	stray := strings.Contains(value, `"`)
	if paired && isKey(key) && strings.HasPrefix(rest, `"`) {
		quoted, err := strconv.QuotedPrefix(rest)
		if err != nil {
			return field, "", fmt.Errorf("%s is not a well-quoted value", rest)
		}
		value, _ = strconv.Unquote(quoted)
		var joined string
		joined, after = cutWord(rest[len(quoted):])
		stray = joined != ""
	}
	if !paired || !isKey(key) || stray {
		return field, "", fmt.Errorf("%q is not key=value", text)
	}
	return Field{key, value}, after, nil
}

func cutWord(text string) (word, rest string) {
	end := strings.IndexFunc(text, isSpace)
	if end < 0 {
		return text, ""
	}
	return text[:end], strings.TrimLeftFunc(text[end:], isSpace)
}

func isKey(text string) bool {
	return text != "" && isLetter(rune(text[0])) &&
		!strings.ContainsFunc(text, func(r rune) bool {
			return !isLetter(r) && !isDigit(r) && r != '_' && r != '.' && r != '-'
		})
}

func isSpace(r rune) bool  { return r < utf8.RuneSelf && unicode.IsSpace(r) }
func isUpper(r rune) bool  { return 'A' <= r && r <= 'Z' }
func isDigit(r rune) bool  { return '0' <= r && r <= '9' }
func isLetter(r rune) bool { return isUpper(r) || ('a' <= r && r <= 'z') }

// Continues reports whether a line is the rest of an event that a terminal's width broke.
func Continues(line string) bool {
	_, _, err := cutField(line)
	return err == nil
}
