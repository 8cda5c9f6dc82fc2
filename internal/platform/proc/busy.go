package proc

import (
	"os"
	"time"
)

// Rename is os.Rename, but waits for a reader or a virus scanner: Windows cannot replace a file that is open.
func Rename(from, to string) error {
	return whenFree(func() error { return os.Rename(from, to) })
}

// ReadFile is os.ReadFile for a file that others Rename over: Windows cannot open it in that instant.
func ReadFile(path string) (content []byte, err error) {
	err = whenFree(func() error {
		content, err = os.ReadFile(path)
		return err
	})
	return content, err
}

// whenFree gives up in the end, because Windows reports a lack of permission in the same way.
func whenFree(try func() error) error {
	for end := time.Now().Add(5 * time.Second); ; time.Sleep(2 * time.Millisecond) {
		if err := try(); !mayBeBusy(err) || time.Now().After(end) {
			return err
		}
	}
}
