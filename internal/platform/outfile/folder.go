package outfile

import (
	"os"
	"path/filepath"

	"acklab/internal/platform/exit"
	"acklab/internal/platform/proc"
	"acklab/internal/platform/scratch"
)

// WriteEach fills the folder at the target's path with many files, each whole or not at all, and under the target's
// rules. If one is in the way, none is written. They are not synced one by one, so they must be ones to make again.
func (t Target) WriteEach(names []string, content func(i int) ([]byte, error)) error {
	for _, name := range names {
		if _, err := t.file(name).vacancy(); err != nil {
			return err
		}
	}
	space, err := t.claimFolder()
	if err != nil {
		return err
	}
	defer func() { _ = space.Remove() }() // The next run in this folder tries again.
	for i, name := range names {
		data, err := content(i)
		if err != nil {
			return err
		}
		file := t.file(name)
		if err = os.WriteFile(space.Path, data, t.Mode); err == nil {
			err = proc.Rename(space.Path, file.Path)
		}
		if err != nil {
			return file.cannotWrite(exit.Failure, err)
		}
	}
	return nil
}

// CheckFolder says whether WriteEach could write there now. It makes a missing folder.
func (t Target) CheckFolder() error {
	space, err := t.claimFolder()
	if err == nil {
		_ = space.Remove() // It is empty.
	}
	return err
}

func (t Target) claimFolder() (space *scratch.Space, err error) {
	if err = os.MkdirAll(t.Path, 0o755); err == nil {
		space, err = scratch.In(t.Path)
	}
	return space, t.cannotWrite(exit.Usage, err)
}

func (t Target) file(name string) Target {
	t.Path = filepath.Join(t.Path, name)
	return t
}
