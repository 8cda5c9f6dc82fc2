package handin

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

type files = map[string][]byte

func zipped(content files) []byte {
	packed, _ := pack(content)
	return packed
}

// parts are a hand-in's files, under a folder.
func parts(folder, student string, more ...string) files {
	content := files{
		folder + "handin.json":  []byte(`{"format":1,"at":"2026-01-01T00:00:00Z"}`),
		folder + "record.jsonl": []byte(`{"student":{"format":1,"name":"` + student + `"}}`),
	}
	for i := 0; i < len(more); i += 2 {
		content[more[i]] = []byte(more[i+1])
	}
	return content
}

func find(t *testing.T, content files, visit func(Found)) {
	t.Helper()
	folder := t.TempDir()
	for name, data := range content {
		_ = os.MkdirAll(filepath.Dir(filepath.Join(folder, name)), 0o700)
		if err := os.WriteFile(filepath.Join(folder, name), data, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if err := Find(t.Context(), []string{folder}, visit); err != nil {
		t.Fatal(err)
	}
}

// found gives the student of each hand-in, or what is wrong with it.
func found(t *testing.T, content files) (all []string) {
	find(t, content, func(f Found) {
		r, err := f.Record()
		switch {
		case f.Err != nil:
			all = append(all, f.Err.Error())
		case err != nil:
			all = append(all, err.Error())
		default:
			all = append(all, r.Student.Name)
		}
	})
	return all
}

func TestAHandInIsFoundHoweverItCame(t *testing.T) {
	plain := zipped(parts("", "A"))
	for name, content := range map[string]files{
		"renamed":       {"a/b/essay.pdf": plain, "a/.DS_Store": nil},
		"class's ZIP":   {"all.zip": zipped(files{"\x8fsa_1/a.zip": plain, "__MACOSX/._a.zip": nil})},
		"unzipped":      parts("a/", "A", "a/exercises/x.go", "", "a/evidence/n/log", ""),
		"zipped again":  {"a.zip": zipped(parts("a/", "A", "a/exercises/handin.json", "", "__MACOSX/a/._handin.json", ""))},
		"by PowerShell": {"a.zip": zipped(parts(`a\`, "A"))},
		"by Notepad":    parts("", "", "record.jsonl", "\ufeff"+`{"student":{"format":1,"name":"A"}}`+"\r\n"),
	} {
		if got := found(t, content); len(got) != 1 || got[0] != "A" {
			t.Errorf("%s: %q", name, got)
		}
	}
	if got := found(t, parts("", "A", "b.zip", string(zipped(parts("", "B"))))); strings.Join(got, "") != "AB" {
		t.Errorf("beside an unzipped one: %q", got)
	}
}

func TestABadFileIsNamedAndStopsNothing(t *testing.T) {
	good := zipped(parts("", "Good"))
	deep := good
	for range deepestZIP {
		deep = zipped(files{"z": deep})
	}
	with := func(name, content string) []byte { return zipped(parts("", "A", name, content)) }
	for want, bad := range map[string][]byte{
		"notes download":       []byte("# Dead letters\n"),
		"no hand-in":           zipped(files{"word/document.xml": []byte("x"), "word/styles.xml": []byte("x")}),
		"not a valid zip":      good[:len(good)/2],
		"is empty":             nil,
		"nested more than":     deep,
		"200 times":            with("record.jsonl", strings.Repeat("\n", 4<<20)),
		"larger than 65536":    with("record.jsonl", strings.Repeat("\n", largestRecord+1)),
		"max depth":            with("handin.json", strings.Repeat("[", 20_000)),
		"It is in format 2":    with("handin.json", `{"format":2,"at":7}`),
		"it is in format 3":    with("record.jsonl", `{"student":{"format":3}}`),
		"no format or no time": with("handin.json", `{}`),
		"names no student":     with("record.jsonl", `{"student":{"format":1,"name":"\u001b[2J"}}`),
		"one record.jsonl":     with("./record.jsonl", ""),
	} {
		if got := found(t, files{"all.zip": zipped(files{"a": bad, "b": good})}); len(got) != 2 ||
			!strings.Contains(strings.Join(got, "|"), want) ||
			(got[0] != "Good" && got[1] != "Good") {
			t.Errorf("%s: %q", want, got)
		}
	}
}

func TestUnpackingStaysInItsFolder(t *testing.T) {
	outer := t.TempDir()
	root := filepath.Join(outer, "root")
	_ = os.Mkdir(root, 0o700)
	content := zipped(parts("", "A", "exercises/a/w.py", "x", "exercises/../../out", "x", `exercises\..\..\out`, "x",
		filepath.Join(outer, "out"), "x", "worksheets/course.toml", "x"))
	find(t, files{"a.zip": content}, func(f Found) {
		if f.Err == nil {
			if err := f.Unpack(root); err != nil {
				t.Error(err)
			}
		}
	})
	for _, pattern := range []string{"*", "root/*", "root/exercises/a/w.py"} {
		if written, _ := filepath.Glob(filepath.Join(outer, pattern)); len(written) != 1 {
			t.Error(pattern, written)
		}
	}
}
