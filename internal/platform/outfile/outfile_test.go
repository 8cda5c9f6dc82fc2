package outfile

import (
	"os"
	"path/filepath"
	"testing"

	"acklab/internal/platform/exit"
)

func contentOf(path string) string {
	content, _ := os.ReadFile(path)
	return string(content)
}

func TestWhatIsReplaced(t *testing.T) {
	report := Marked("<report>")
	for name, c := range map[string]struct {
		old      string
		target   Target
		replaced bool
	}{
		"an earlier report":       {"<report>old", Target{IsEarlier: report}, true},
		"an empty file":           {"", Target{IsEarlier: report}, true},
		"somebody's notes":        {"notes", Target{IsEarlier: report}, false},
		"notes, forced":           {"notes", Target{IsEarlier: report, Force: true}, true},
		"anything, by an export":  {"", Target{}, false},
		"an export, when forced":  {"{}", Target{Force: true}, true},
		"an export, by an export": {"{}", Target{}, false},
	} {
		dir := t.TempDir()
		c.target.Path, c.target.Mode = filepath.Join(dir, "out"), 0o600
		if err := os.WriteFile(c.target.Path, []byte(c.old), 0o600); err != nil {
			t.Fatal(err)
		}
		wantCode, want := exit.Usage, c.old
		if c.replaced {
			wantCode, want = exit.OK, "new"
		}
		err := c.target.Write([]byte("new"))
		left, _ := os.ReadDir(dir)
		if exit.CodeOf(err) != wantCode || contentOf(c.target.Path) != want || len(left) != 1 {
			t.Errorf("%s: %v, leaving %q among %v", name, err, contentOf(c.target.Path), left)
		}
	}
}

func TestOfTwoAtOnceOnlyOneGetsANewName(t *testing.T) {
	target := Target{Path: filepath.Join(t.TempDir(), "new", "folder", "out"), Mode: 0o600}
	slow, err := target.Create()
	if err != nil {
		t.Fatal(err)
	}
	defer slow.Discard()
	if err := target.Write([]byte("quick")); err != nil {
		t.Fatal(err)
	}
	if err := slow.Commit(); exit.CodeOf(err) != exit.Usage || contentOf(target.Path) != "quick" {
		t.Error(err, contentOf(target.Path))
	}
}

func TestALinkStaysALink(t *testing.T) {
	dir := t.TempDir()
	file, link := filepath.Join(dir, "file"), filepath.Join(dir, "link")
	if err := os.WriteFile(file, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	if err := os.Symlink(file, link); err != nil {
		t.Skip(err)
	}
	if err := Replace(link, []byte("new"), 0o600); err != nil || contentOf(file) != "new" {
		t.Error(err, contentOf(file))
	}
}
