package worksheet

import (
	"bytes"
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

// MaxSize bounds a file, in bytes.
const MaxSize = 4 << 20

// saved is how an editor stored a file, so that it can be written back the same way.
type saved struct {
	encoding encoding.Encoding
	lineEnd  string
}

// Lines reads a text file in whichever encoding, and with whichever line ends, an editor saved it.
func Lines(data []byte) ([]string, error) {
	lines, _, err := decode(data)
	return lines, err
}

func decode(data []byte) (lines []string, form saved, err error) {
	if len(data) > MaxSize {
		return nil, form, &Error{1, fmt.Sprintf("The file is larger than %d MiB. Split it into several transcripts.", MaxSize>>20)}
	}
	form.encoding = guessEncoding(data)
	decoded, err := form.encoding.NewDecoder().Bytes(data)
	if err != nil {
		return nil, form, &Error{1, "The file's encoding cannot be read. Save it as UTF-8."}
	}
	text := string(decoded)
	switch {
	case strings.Contains(text, "\r\n"):
		form.lineEnd = "\r\n"
	case strings.Contains(text, "\r"):
		form.lineEnd = "\r"
	default:
		form.lineEnd = "\n"
	}
	lines = strings.Split(strings.NewReplacer("\r\r\n", "\n", "\r\n", "\n", "\r", "\n", "\ufeff", "").Replace(text), "\n")
	for i, line := range lines {
		if strings.Contains(line, "\x00") {
			return nil, form, &Error{i + 1, "This line holds a NUL byte, so the file is not text. Save it as UTF-8 Markdown."}
		}
	}
	return lines, form, nil
}

func guessEncoding(data []byte) encoding.Encoding {
	starts := func(mark string) bool { return bytes.HasPrefix(data, []byte(mark)) }
	switch {
	case starts("\xff\xfe\x00\x00"):
		return utf32.UTF32(utf32.LittleEndian, utf32.UseBOM)
	case starts("\x00\x00\xfe\xff"):
		return utf32.UTF32(utf32.BigEndian, utf32.UseBOM)
	case starts("\xff\xfe"):
		return unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	case starts("\xfe\xff"):
		return unicode.UTF16(unicode.BigEndian, unicode.UseBOM)
	case starts("\xef\xbb\xbf"):
		return unicode.UTF8BOM
	case bytes.Contains(data, []byte("c\x00o\x00n\x00s\x00o\x00l\x00")): // UTF-16 with no mark
		if bytes.Index(data, []byte("c\x00o\x00n\x00"))%2 == 1 {
			return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
		}
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	case len(data) >= 4 && data[0] != 0 && data[1] == 0 && data[3] == 0: // The same, told by its first two characters.
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	case len(data) >= 4 && data[1] != 0 && data[0] == 0 && data[2] == 0:
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	case utf8.Valid(data):
		return unicode.UTF8
	default:
		return charmap.Windows1252 // What Notepad calls ANSI in Western Europe and the Americas.
	}
}

func (form saved) encode(lines []string) ([]byte, error) {
	return form.encoding.NewEncoder().Bytes([]byte(strings.Join(lines, form.lineEnd)))
}
