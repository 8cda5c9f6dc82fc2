package event

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"sync"
)

// LogFormat is the version of log files; docs/formats.md describes it.
const LogFormat = 1

// Log appends events to a JSON Lines file, unbuffered, so that a crash loses none.
type Log struct {
	mu   sync.Mutex
	file *os.File
}

// OpenLog starts appending to a file, beginning with the given line and the format.
func OpenLog(path string, opening LogStart) (*Log, error) {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	opening.Format = LogFormat
	start := Of(opening).JSONLine()
	if info, err := file.Stat(); err == nil && info.Size() > 0 {
		start = append([]byte{'\n'}, start...) // The last writer may have died in mid-line.
	}
	if _, err := file.Write(start); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return &Log{file: file}, nil
}

// Append writes one event.
func (l *Log) Append(e Event) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	_, err := l.file.Write(e.JSONLine())
	return err
}

// Close ends the log.
func (l *Log) Close() error { return l.file.Close() }

// ReadLog visits the events of a log from a byte offset, and returns the offset to go on from.
// A last line that is torn, or still being written, is left; damaged counts other unreadable lines.
func ReadLog(path string, offset int64, visit func(Event)) (next int64, damaged int, err error) {
	return IndexLog(path, offset, func(e Event, _ int64) { visit(e) })
}

// IndexLog is ReadLog with each event's own offset, for ReadAt.
func IndexLog(path string, offset int64, visit func(e Event, at int64)) (next int64, damaged int, err error) {
	file, err := os.Open(path)
	if err != nil {
		return offset, 0, err
	}
	defer file.Close()
	if _, err := file.Seek(offset, io.SeekStart); err != nil {
		return offset, 0, err
	}
	lines := bufio.NewReaderSize(file, 64<<10)
	for {
		line, err := lines.ReadBytes('\n')
		var e Event
		readable := e.UnmarshalJSON(line) == nil
		switch {
		case err != nil && !errors.Is(err, io.EOF):
			return offset, damaged, err
		case readable:
			if e.Is(LogStart{}) && As[LogStart](e).Format > LogFormat {
				return offset, damaged, fmt.Errorf(
					"%s is in format %d, and this lab reads up to %d. Use the newer lab that wrote it.",
					path, As[LogStart](e).Format, LogFormat)
			}
			visit(e, offset)
		case err != nil:
			return offset, damaged, nil
		case len(bytes.TrimSpace(line)) > 0:
			damaged++
		}
		offset += int64(len(line))
	}
}

// ReadAt reads the event that starts at an offset of a log.
func ReadAt(log io.ReaderAt, at int64) (e Event, err error) {
	line, err := bufio.NewReaderSize(io.NewSectionReader(log, at, math.MaxInt64-at), 512).ReadBytes('\n')
	if err != nil && !errors.Is(err, io.EOF) {
		return e, err
	}
	err = e.UnmarshalJSON(line)
	return e, err
}
