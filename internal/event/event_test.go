package event

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"
)

func FuzzValuesSurviveBothForms(f *testing.F) {
	for _, seed := range []string{"", "plain", `a "b" = c\`, "\x1b[2J\n\u009b\u202e", "é☃\U000e0001", "\xff"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, value string) {
		e := Event{Name: "SEND", Fields: []Field{{"id", value}, {"n", 2}}}
		line, object := e.String(), strings.TrimSuffix(string(e.JSONLine()), "\n")
		if strings.ContainsFunc(line+object, func(r rune) bool { return !unicode.IsPrint(r) }) {
			t.Fatalf("unprintable: %q %q", line, object)
		}
		if parsed, err := Parse(line); err != nil || parsed.Get("id") != value || parsed.Get("n") != "2" {
			t.Fatalf("%s became %v, %v", line, parsed, err)
		}
		var decoded Event
		if err := decoded.UnmarshalJSON([]byte(object)); err != nil || (utf8.ValidString(value) && decoded.String() != line) {
			t.Fatalf("%s became %v, %v", object, decoded, err)
		}
	})
}

func TestALogSurvivesTornLinesAndRefusesANewerFormat(t *testing.T) {
	path := filepath.Join(t.TempDir(), "log")
	read := func(content string) (names string, damaged int, err error) {
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		_, damaged, err = ReadLog(path, 0, func(e Event) { names += e.Name + " " })
		return names, damaged, err
	}
	const start = `{"event":"LOG","format":1}` + "\n"
	if names, damaged, err := read(start + "garbage\n\n" + `{"event":"SEND"}` + "\r\n" +
		`{"event":"COMMIT","busi`); names != "LOG SEND " || damaged != 1 || err != nil {
		t.Errorf("got %q, %d, %v", names, damaged, err)
	}
	if _, _, err := read(`{"event":"LOG","format":2}` + "\n"); err == nil {
		t.Error("a newer format was read")
	}
}
