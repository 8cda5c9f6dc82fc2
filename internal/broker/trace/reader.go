package trace

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"time"
)

// Reader follows a trace.
type Reader struct {
	Dir         string
	QueuePrefix string // of the queues to read about; plain text that needs no quoting

	number int // of the file being read; 0 before the first
	offset int64
	inHole bool      // records are missing, and none has been seen since
	whole  time.Time // when the last hole ended
}

// WholeSince reports whether what has been read lacks no record from that time on.
func (r *Reader) WholeSince(t time.Time) bool { return !r.inHole && !t.Before(r.whole) }

// SkipToEnd makes Read pass over all that is there now.
func (r *Reader) SkipToEnd() error {
	numbers, err := fileNumbers(r.Dir)
	if len(numbers) == 0 {
		return err
	}
	r.number, r.offset = numbers[len(numbers)-1], 0
	return r.Read(func(Record) {})
}

// Read visits the records that were added since the last call.
func (r *Reader) Read(visit func(Record)) error {
	numbers, err := fileNumbers(r.Dir)
	if err != nil {
		return err
	}
	finished := r.number == 0
	for _, number := range numbers {
		if number < r.number {
			continue
		}
		if number > r.number {
			r.inHole = r.inHole || !finished || number != r.number+1
			r.number, r.offset = number, 0
		}
		err := r.readFile(visit)
		finished = err == nil
		if !finished && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

func (r *Reader) readFile(visit func(Record)) error {
	file, err := os.Open(pathOf(r.Dir, r.number))
	if err != nil {
		return err
	}
	defer file.Close()
	if _, err := file.Seek(r.offset, io.SeekStart); err != nil {
		return err
	}
	for lines := bufio.NewReader(file); ; {
		line, err := lines.ReadBytes('\n')
		if errors.Is(err, io.EOF) { // A last line may still be being written.
			return nil
		}
		if err == nil {
			err = r.readLine(line, visit)
		}
		if err != nil {
			return err
		}
		r.offset += int64(len(line))
	}
}

func (r *Reader) readLine(line []byte, visit func(Record)) error {
	_, fromQueue, _ := bytes.Cut(line, []byte(` "`))
	wanted := bytes.HasPrefix(fromQueue, []byte(r.QueuePrefix))
	if len(line) == 1 || (!wanted && !r.inHole && bytes.HasSuffix(line, []byte("\"\n"))) {
		return nil // Parsing is most of the cost.
	}
	record, ok := parse(line)
	if ok {
		if r.inHole {
			r.inHole, r.whole = false, record.Time
		}
		if wanted {
			visit(record)
		}
		return nil
	}
	var version int
	if _, err := fmt.Sscanf(string(line), header, &version); err != nil {
		r.inHole = true
	} else if version > format {
		return fmt.Errorf("%s is in format %d, and this lab reads up to %d. Use the newer lab that wrote it.",
			pathOf(r.Dir, r.number), version, format)
	}
	return nil
}
