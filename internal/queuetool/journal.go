package queuetool

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"acklab/internal/platform/outfile"
)

// journalFormat is the version of both kinds of journal; docs/formats.md describes them.
const journalFormat = 1

// journal is a file in which a command says what it is about to do, so that the next can finish it.
// One command at a time has it open. A command that ends well leaves nothing behind.
type journal struct {
	path string
	lock *flock.Flock
}

// openJournal calls busy if another command has it open, and waits unless that returns an error.
func openJournal(ctx context.Context, path string, busy func() error) (*journal, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return nil, cannotWrite(filepath.Dir(path), err)
	}
	for {
		lock := flock.New(path + ".lock")
		free, err := lock.TryLock()
		if err != nil {
			return nil, cannotWrite(lock.Path(), err)
		}
		if !free {
			if err := busy(); err != nil {
				return nil, err
			}
			if _, err := lock.TryLockContext(ctx, 20*time.Millisecond); err != nil {
				return nil, err
			}
		}
		held, heldErr := lock.Stat()
		named, namedErr := os.Stat(lock.Path())
		if heldErr == nil && namedErr == nil && os.SameFile(held, named) {
			return &journal{path, lock}, nil
		}
		_ = lock.Close() // Its last holder has removed it.
	}
}

// read leaves into as it is if there is no journal.
func (j *journal) read(into any) error {
	data, err := os.ReadFile(j.path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	var head struct{ Journal int }
	if err == nil {
		err = errors.Join(json.Unmarshal(data, &head), json.Unmarshal(data, into))
	}
	if err != nil || head.Journal != journalFormat {
		return fmt.Errorf("%s is not a journal that this lab can read, so nothing was changed. Move it away.", j.path)
	}
	return nil
}

func (j *journal) write(entry any) error {
	data, err := json.Marshal(entry)
	if err != nil {
		return err
	}
	return outfile.Replace(j.path, data, 0o600)
}

func (j *journal) drop() error {
	if err := os.Remove(j.path); !errors.Is(err, fs.ErrNotExist) {
		return cannotWrite(j.path, err)
	}
	return nil
}

// close removes the lock's file while it is held. Windows refuses that, and removes it only once nobody has it open.
func (j *journal) close() {
	err := os.Remove(j.lock.Path())
	_ = j.lock.Close()
	if err != nil {
		_ = os.Remove(j.lock.Path())
	}
}

func cannotWrite(path string, err error) error {
	if err == nil {
		return nil
	}
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		err = failed.Err
	}
	return fmt.Errorf("%s cannot be written (%w). Check that its folder may be written to, and has room.", path, err)
}
