package queuetool

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"acklab/internal/event"
	"acklab/internal/messaging"
	"acklab/internal/platform/exit"
	"acklab/internal/platform/proc"
)

// Export writes the matching messages to a file, which appears whole or not at all. It consumes nothing.
func (t Tool) Export(ctx context.Context, queue, path string, filter Filter) error {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return cannotWrite(path, errors.New("it is not a plain file"))
	}
	draft, err := os.CreateTemp(filepath.Dir(path), filepath.Base(path)+".*.partial")
	if err != nil {
		return cannotWrite(path, err)
	}
	defer os.Remove(draft.Name())
	defer draft.Close()
	s, out := t.selecting(messaging.ScanOptions{Queue: queue, Bodies: true, Whole: true}, filter), bufio.NewWriter(draft)
	if _, err := s.scan(ctx, func(m messaging.Stored) error {
		line, err := lineOf(m)
		if err != nil {
			s.keep(m, err)
			return nil
		}
		_, err = out.Write(line)
		return cannotWrite(path, err)
	}); err != nil {
		return err
	}
	if err := cmp.Or(out.Flush(), draft.Sync(), draft.Close()); err != nil {
		return cannotWrite(path, err)
	}
	if err := proc.Rename(draft.Name(), path); err != nil {
		return cannotWrite(path, err)
	}
	t.emit(event.Exported{Messages: s.matched - s.kept})
	return s.keptError("exported")
}

func cannotWrite(path string, err error) error {
	if err == nil {
		return nil
	}
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		err = failed.Err
	}
	return fmt.Errorf("%s cannot be written (%w). Name a file in a folder that exists, on a disk with room.", path, err)
}

// Discard removes the matching messages. With a path, each is first added to that file, and synced.
func (t Tool) Discard(ctx context.Context, queue string, filter Filter, savePath string) error {
	saving := savePath != ""
	s, gone := t.selecting(messaging.ScanOptions{Queue: queue, Bodies: saving, Whole: saving}, filter), 0
	var unsaved []byte
	transfer := messaging.Transfer{
		Decide: func(m messaging.Stored) (messaging.Action, error) {
			if saving {
				line, err := lineOf(m)
				if err != nil {
					s.keep(m, err)
					return messaging.Action{}, nil
				}
				unsaved = append(unsaved, line...)
			}
			return messaging.Action{Discard: true}, nil
		},
		Done: func(m messaging.Stored, _ messaging.Action, _ messaging.Outcome) {
			gone++
			t.log(event.MessageDiscarded{Subject: m.Subject(), MessageID: m.ID, Queue: queue})
		},
	}
	if saving {
		file, err := openForSaving(savePath)
		if err != nil {
			return err
		}
		defer file.Close()
		transfer.Prepare = func() error {
			_, err := file.Write(unsaved) // In one write, so that neither a kill nor a second discard tears a line.
			unsaved = unsaved[:0]
			return cannotWrite(savePath, cmp.Or(err, file.Sync()))
		}
	}
	err := s.transfer(ctx, transfer, func() bool { return false })
	if err == nil || gone > 0 {
		t.emit(event.Discarded{Messages: gone})
	}
	return cmp.Or(err, s.keptError("discarded"))
}

// openForSaving appends, because an earlier run's lines may be the only copy of its messages.
func openForSaving(path string) (*os.File, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, cannotWrite(path, err)
	}
	first, last := make([]byte, len(`{"format":`)), []byte{0}
	info, err := file.Stat()
	if err == nil && !info.Mode().IsRegular() {
		err = errors.New("it is not a plain file")
	} else if err == nil && info.Size() > 0 {
		if _, _ = file.ReadAt(first, 0); string(first) != `{"format":` {
			return nil, errors.Join(exit.Errorf(exit.Usage, "%s is not an export as lab writes it, so nothing was discarded. Give --save another file.", path), file.Close())
		}
		if _, err = file.ReadAt(last, info.Size()-1); err == nil && last[0] != '\n' {
			_, err = file.WriteString("\n")
		}
	}
	if err != nil {
		return nil, errors.Join(cannotWrite(path, err), file.Close())
	}
	proc.SyncFolder(filepath.Dir(path))
	return file, nil
}
