package proc

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
	"testing/fstest"
)

func TestRemovingByNameTakesATreeAndFollowsNoLink(t *testing.T) {
	dir := t.TempDir()
	if err := os.CopyFS(dir, fstest.MapFS{"doomed/a/b": {}, "doomed/c": {}, "kept/d": {}}); err != nil {
		t.Fatal(err)
	}
	doomed, kept := filepath.Join(dir, "doomed"), filepath.Join(dir, "kept")
	if err := os.Symlink(kept, filepath.Join(doomed, "link")); err != nil {
		t.Log("without a link, which Windows allows only some users:", err)
	}
	for range 2 { // What is gone already is no error.
		if err := removeByName(doomed); err != nil {
			t.Fatal(err)
		}
	}
	if _, err := os.Lstat(doomed); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("it is still there: %v", err)
	}
	if RemoveAll(kept+"/.") == nil {
		t.Error("a path that ends in a dot was accepted")
	}
	if _, err := os.Stat(filepath.Join(kept, "d")); err != nil {
		t.Error(err)
	}
}
