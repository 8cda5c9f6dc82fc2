package proc

import (
	"os"
	"path/filepath"
	"testing"
	"time"
)

// Only Windows can fail this, so the bundle's test also runs it under Wine.
func TestRenameWaitsForAReader(t *testing.T) {
	dir, err := os.MkdirTemp("", "acklab-") // Wine cannot clean up a t.TempDir.
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	record, draft := filepath.Join(dir, "record"), filepath.Join(dir, "draft")
	if err := os.WriteFile(draft, []byte("new"), 0o600); err != nil {
		t.Fatal(err)
	}
	held, err := os.Create(record)
	if err != nil {
		t.Fatal(err)
	}
	time.AfterFunc(100*time.Millisecond, func() { _ = held.Close() })
	if err := Rename(draft, record); err != nil {
		t.Fatal(err)
	}
	if got, err := ReadFile(record); string(got) != "new" || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
}
