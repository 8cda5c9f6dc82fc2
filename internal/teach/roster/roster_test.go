package roster

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func read(t *testing.T, content string) (Roster, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "class.txt")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	var class Roster
	err := class.AddFile(path)
	return class, err
}

func TestRostersAsPeopleSaveThem(t *testing.T) {
	for name, content := range map[string]string{
		"plain":       "al\nbo",
		"Notepad":     "\ufeffAl\r\n\r\nBo\r\n",
		"PowerShell":  "\xff\xfea\x00l\x00\r\x00\n\x00b\x00o\x00",
		"spreadsheet": "\"al\",,\n,,\nbo;\n",
		"pasted":      "# Tuesday\n\u00a0al\u200b\t\n bo\nAL\n\x1a",
	} {
		if class, err := read(t, content); err != nil || !slices.Equal(class.Prefixes, []string{"al", "bo"}) {
			t.Errorf("%s: got %q, %v", name, class.Prefixes, err)
		}
	}
}

func TestABadRosterSaysWhere(t *testing.T) {
	for content, want := range map[string]string{
		"al\n\nBo Li\n":          `class.txt:3: "Bo Li"`,
		"al,bo\n":                `class.txt:1: "al,bo"`,
		"al\nzo\xeb\n":           "class.txt:2: This line is not UTF-8",
		"# nobody\n":             "names nobody",
		"PK\x03\x04\x14\x00\x00": "class.txt:1: This line is not UTF-8",
	} {
		if _, err := read(t, content); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", content, err, want)
		}
	}
}
