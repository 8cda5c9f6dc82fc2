package proc

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// RemoveAll is os.RemoveAll, also where the system lacks the handle-relative delete that it uses, as Wine 8 does.
func RemoveAll(path string) error {
	err := os.RemoveAll(path)
	if err == nil || errors.Is(err, syscall.EINVAL) { // It refuses ".", and so do we.
		return err
	}
	return removeByName(path)
}

// removeByName removes all that it can, and returns the first error. It follows no links.
func removeByName(path string) error {
	var first error
	if info, err := os.Lstat(path); err == nil && info.IsDir() {
		var entries []fs.DirEntry
		entries, first = os.ReadDir(path)
		for _, entry := range entries {
			if err := removeByName(filepath.Join(path, entry.Name())); first == nil {
				first = err
			}
		}
	}
	switch err := os.Remove(path); {
	case err == nil || errors.Is(err, fs.ErrNotExist):
		return nil
	case first != nil:
		return first
	default:
		return err
	}
}
