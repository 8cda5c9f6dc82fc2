package worksheet

import (
	"bytes"
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxSize bounds a file, in bytes.
const MaxSize = 4 << 20

// saved is how an editor stored a file, so that it can be written back the same way.
type saved struct {
	encoding encoding.Encoding
	lineEnd  string
}

var encodingsByMark = map[string]encoding.Encoding{
	"\xef\xbb\xbf": unicode.UTF8BOM,
	"\xff\xfe":     unicode.UTF16(unicode.LittleEndian, unicode.UseBOM),
	"\xfe\xff":     unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
}

// Lines reads a text file in UTF-8, or in UTF-16 with its byte-order mark, with any line ends.
func Lines(data []byte) ([]string, error) {
	lines, _, err := decode(data)
	return lines, err
}

var plainLineEnds = strings.NewReplacer("\r\r\n", "\n", "\r\n", "\n", "\r", "\n", "\ufeff", "")

func decode(data []byte) (lines []string, form saved, err error) {
	if len(data) > MaxSize {
		return nil, form, &Error{1, fmt.Sprintf("The file is larger than %d MiB. Split it into several.", MaxSize>>20)}
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return nil, form, &Error{1, "The file's encoding cannot be read. Save it as UTF-8."}
	}
	lines = strings.Split(plainLineEnds.Replace(string(text)), "\n")
	for i, line := range lines {
		// An unmarked code page is ambiguous, and a guess would change every other line too.
		if !utf8.ValidString(line) || strings.Contains(line, "\x00") {
			return nil, form, &Error{i + 1, "This line is not UTF-8 text. Save the file as UTF-8."}
		}
	}
	return lines, formOf(data, text), nil
}

// Rewrite changes a file's text, line ends and all, and gives it back in the encoding that it came in.
func Rewrite(data []byte, change func(text string) string) ([]byte, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return nil, err
	}
	return formOf(data, text).encoding.NewEncoder().Bytes([]byte(change(string(text))))
}

func formOf(data, text []byte) saved {
	form := saved{unicode.UTF8, "\n"}
	for mark, marked := range encodingsByMark {
		if bytes.HasPrefix(data, []byte(mark)) {
			form.encoding = marked
		}
	}
	for _, lineEnd := range []string{"\r", "\r\n"} {
		if bytes.Contains(text, []byte(lineEnd)) {
			form.lineEnd = lineEnd
		}
	}
	return form
}

func (form saved) encode(lines []string) ([]byte, error) {
	return form.encoding.NewEncoder().Bytes([]byte(strings.Join(lines, form.lineEnd)))
}
