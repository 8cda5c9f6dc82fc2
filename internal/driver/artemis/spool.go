package artemis

import (
	"bufio"
	"encoding/gob"
	"fmt"
	"io"
	"math"
	"os"
)

// spool is entries that are written in full, and then read once in the same order.
type spool struct {
	onDisk bool   // in a temporary file
	head   *entry // after advance; nil at the end

	kept    []entry
	unread  int
	file    *os.File
	out     *bufio.Writer
	encoder *gob.Encoder
	decoder *gob.Decoder
}

func (s *spool) add(e entry) (err error) {
	s.unread++
	if !s.onDisk {
		s.kept = append(s.kept, e)
		return nil
	}
	if s.file == nil {
		if s.file, err = os.CreateTemp("", "acklab-listing-"); err != nil {
			return cannotSpool(err)
		}
		_ = os.Remove(s.file.Name()) // Where the system allows it, not even a kill leaves the file behind.
		s.out = bufio.NewWriterSize(s.file, 64<<10)
		s.encoder = gob.NewEncoder(s.out)
	}
	return cannotSpool(s.encoder.Encode(&e))
}

func cannotSpool(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("A long listing needs a temporary file, which cannot be written (%w). Make room in %s.",
		err, os.TempDir())
}

// advance makes the next entry the head.
func (s *spool) advance() error {
	if s.head = nil; s.unread == 0 {
		return nil
	}
	s.unread--
	if !s.onDisk {
		s.head, s.kept = &s.kept[0], s.kept[1:]
		return nil
	}
	if s.decoder == nil {
		if err := s.out.Flush(); err != nil {
			return cannotSpool(err)
		}
		s.decoder = gob.NewDecoder(bufio.NewReaderSize(io.NewSectionReader(s.file, 0, math.MaxInt64), 64<<10))
	}
	s.head = &entry{}
	s.head.Headers = map[string]string{} // gob drops an empty map.
	return s.decoder.Decode(s.head)
}

func (s *spool) close() {
	if s.file != nil {
		_ = s.file.Close()
		_ = os.Remove(s.file.Name())
	}
}
