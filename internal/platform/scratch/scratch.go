// Package scratch hands out temporary paths that do not outlive their maker for long: each has a lock file
// beside it, and whoever next asks in that folder removes those whose lock is free.
package scratch

import (
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"
)

const (
	folderPrefix = "acklab-tmp-"
	hiddenPrefix = ".acklab-tmp-"
	lockSuffix   = ".lock"
)

// Space is a path that is this process's own until Remove.
type Space struct {
	Path string
	lock *flock.Flock
}

// Folder makes a private folder in the system's temporary one.
func Folder() (*Space, error) {
	space, err := claim(os.TempDir(), folderPrefix)
	if err != nil {
		return nil, err
	}
	if err := os.Mkdir(space.Path, 0o700); err != nil {
		return nil, errors.Join(err, space.release())
	}
	return space, nil
}

// In reserves a hidden name in dir, for a file or a folder that the caller makes.
func In(dir string) (*Space, error) { return claim(dir, hiddenPrefix) }

// claim tries another name if somebody's sweep takes the new lock file before it is locked.
func claim(dir, prefix string) (*Space, error) {
	sweep(dir, prefix)
	for {
		file, err := os.CreateTemp(dir, prefix+"*"+lockSuffix)
		if err != nil {
			return nil, err
		}
		_ = file.Close() // It is empty.
		space := spaceAt(strings.TrimSuffix(file.Name(), lockSuffix))
		if err = space.lock.Lock(); err == nil {
			_, err = os.Lstat(file.Name())
		}
		if err == nil {
			return space, nil
		}
		if _ = space.release(); !errors.Is(err, os.ErrNotExist) {
			return nil, err
		}
	}
}

func spaceAt(path string) *Space {
	return &Space{Path: path, lock: flock.New(path+lockSuffix, flock.SetFlag(os.O_RDWR))}
}

// sweep is best effort: what is another user's, or cannot be removed now, is left.
func sweep(dir, prefix string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		name, isLock := strings.CutSuffix(entry.Name(), lockSuffix)
		if !isLock || !strings.HasPrefix(name, prefix) || !entry.Type().IsRegular() {
			continue
		}
		left := spaceAt(filepath.Join(dir, name))
		if free, _ := left.lock.TryLock(); free {
			_ = left.Remove()
		}
	}
}

// LockPath names the file that stays locked for as long as the space is in use.
func (s *Space) LockPath() string { return s.lock.Path() }

// Remove deletes whatever is at the path. If it cannot, the lock file stays, so that a later run tries again.
func (s *Space) Remove() error {
	if err := os.RemoveAll(s.Path); err != nil {
		return errors.Join(err, s.lock.Close())
	}
	return s.release()
}

func (s *Space) release() error {
	_ = os.Remove(s.lock.Path()) // First, so that whoever locks it next sees that it is gone.
	err := s.lock.Close()
	_ = os.Remove(s.lock.Path()) // Windows removes only a file that nobody has open.
	return err
}
