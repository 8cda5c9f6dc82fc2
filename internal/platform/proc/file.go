package proc

import (
	"io"
	"os"
)

// ReadAtMost reads the start of a file that a user named, which may be huge or endless.
func ReadAtMost(path string, limit int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, limit))
}

// SyncFolder makes a new file's name durable, where the system allows that; Windows does not need it.
func SyncFolder(path string) {
	if folder, err := os.Open(path); err == nil {
		_, _ = folder.Sync(), folder.Close()
	}
}
