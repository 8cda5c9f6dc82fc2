package scratch

import (
	"os"
	"path/filepath"
	"sync"
	"testing"
)

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func used(t *testing.T, dir string) *Space {
	t.Helper()
	space, err := In(dir)
	if err == nil {
		err = os.MkdirAll(filepath.Join(space.Path, "inner"), 0o700)
	}
	if err != nil {
		t.Fatal(err)
	}
	return space
}

func TestOnlyWhatADeadMakerLeftIsSwept(t *testing.T) {
	dir := t.TempDir()
	living, dead := used(t, dir), used(t, dir)
	lookalike := filepath.Join(dir, hiddenPrefix+"mine")
	if err := os.WriteFile(lookalike, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	_ = dead.lock.Close() // as the system does at a kill
	next := used(t, dir)
	if exists(dead.Path) || exists(dead.LockPath()) || !exists(living.Path) || !exists(lookalike) {
		t.Error(os.ReadDir(dir))
	}
	for _, space := range []*Space{living, next} {
		if err := space.Remove(); err != nil {
			t.Error(err)
		}
	}
	if left, _ := os.ReadDir(dir); len(left) != 1 {
		t.Error(left)
	}
}

func TestASweepNeverTakesASpaceThatIsBeingClaimed(t *testing.T) {
	dir := t.TempDir()
	var makers sync.WaitGroup
	for range 8 {
		makers.Go(func() {
			for range 200 {
				space, err := In(dir)
				if err != nil {
					t.Error(err)
					return
				}
				if sweep(dir, hiddenPrefix); !exists(space.LockPath()) {
					t.Error("its lock file is gone")
				}
				_ = space.Remove()
			}
		})
	}
	makers.Wait()
}
