package proc

import (
	"io"
	"io/fs"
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

// WriteWhole writes a file in one step, so that an interruption cannot leave half of it.
func WriteWhole(path string, content []byte, mode fs.FileMode) error {
	if err := os.WriteFile(path+".new", content, mode); err != nil {
		return err
	}
	return Rename(path+".new", path)
}

// SyncFolder makes a new file's name durable, where the system allows that; Windows does not need it.
func SyncFolder(path string) {
	if folder, err := os.Open(path); err == nil {
		_, _ = folder.Sync(), folder.Close()
	}
}
