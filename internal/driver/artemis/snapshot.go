package artemis

import (
	"bufio"
	"cmp"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
)

// snapshotSlice is how many messages are listed at once, and so bounds lab's memory.
const snapshotSlice = 10_000

// snapshot is the ready messages of a queue at one time, in slices.
// All but the last wait in a temporary file, and next merges them.
type snapshot struct {
	size   int
	slices []*slice
	file   *os.File
}

// slice is a part of a snapshot, in delivery order.
type slice struct {
	head entry
	left int // with the head
	read func() (entry, error)
}

func (s *source) snapshot(ctx context.Context, tests []string) (*snapshot, error) {
	taken, parts := &snapshot{}, (s.Visible+snapshotSlice-1)/snapshotSlice
	for part := range parts {
		entries, err := s.list(ctx, sliceFilter(part, parts, tests...))
		if err = cmp.Or(err, ctx.Err()); err == nil && len(entries) > 0 {
			err = taken.add(entries, part < parts-1)
		}
		if err != nil {
			taken.close()
			return nil, err
		}
	}
	return taken, nil
}

func (s *snapshot) add(entries []entry, onDisk bool) error {
	added := &slice{head: entries[0], left: len(entries)}
	s.slices, s.size = append(s.slices, added), s.size+len(entries)
	if !onDisk {
		added.read = func() (entry, error) { return entries[len(entries)-added.left], nil }
		return nil
	}
	stored, err := s.store(entries[1:])
	if err != nil {
		return fmt.Errorf("A long listing needs a temporary file, which cannot be written (%w). Make room in %s.",
			err, os.TempDir())
	}
	decoder := gob.NewDecoder(stored)
	added.read = func() (e entry, err error) {
		err = decoder.Decode(&e)
		return e, err
	}
	return nil
}

func (s *snapshot) store(entries []entry) (_ io.Reader, err error) {
	if s.file == nil {
		if s.file, err = os.CreateTemp("", "acklab-listing-"); err != nil {
			return nil, err
		}
		_ = os.Remove(s.file.Name()) // Where the system allows it, not even a kill leaves the file behind.
	}
	start, startErr := s.file.Seek(0, io.SeekCurrent)
	out := bufio.NewWriter(s.file)
	encoder := gob.NewEncoder(out)
	for i := range entries {
		if err := encoder.Encode(&entries[i]); err != nil {
			return nil, err
		}
	}
	flushErr := out.Flush()
	end, err := s.file.Seek(0, io.SeekCurrent)
	return io.NewSectionReader(s.file, start, end-start), errors.Join(startErr, flushErr, err)
}

func (s *snapshot) isEmpty() bool { return len(s.slices) == 0 }

// next takes the first message: by priority, then by arrival.
func (s *snapshot) next() (e entry, err error) {
	first := slices.MinFunc(s.slices, func(x, y *slice) int {
		return cmp.Or(cmp.Compare(y.head.Priority, x.head.Priority), cmp.Compare(x.head.Number, y.head.Number))
	})
	e = first.head
	first.left--
	if first.left > 0 {
		first.head, err = first.read()
	} else {
		s.slices = slices.DeleteFunc(s.slices, func(other *slice) bool { return other == first })
	}
	if e.Headers == nil { // gob drops an empty map.
		e.Headers = map[string]string{}
	}
	return e, err
}

func (s *snapshot) close() {
	if s.file != nil {
		_ = s.file.Close()
		_ = os.Remove(s.file.Name())
	}
}
