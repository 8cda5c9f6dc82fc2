package trace

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// The bound: a file is full at fileBytes, and only the newest keptFiles stay.
const (
	fileBytes = 4 << 20
	keptFiles = 8
)

const (
	format = 1
	header = "acklab-trace %d\n"
	suffix = ".trace"
)

func pathOf(dir string, number int) string {
	return filepath.Join(dir, fmt.Sprintf("%08d%s", number, suffix))
}

// fileNumbers lists the trace's files, oldest first.
func fileNumbers(dir string) ([]int, error) {
	files, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var numbers []int
	for _, file := range files {
		stem, ours := strings.CutSuffix(file.Name(), suffix)
		if number, err := strconv.Atoi(stem); ours && err == nil && number > 0 {
			numbers = append(numbers, number)
		}
	}
	slices.Sort(numbers)
	return numbers, nil
}

// QueueVariable names, to a throwaway broker, one queue to trace beside the course's.
const QueueVariable = "LAB_TRACED_QUEUE"

// Writer keeps the trace in a folder, which it makes for the first record. It is safe for concurrent use.
type Writer struct {
	Dir         string
	QueuePrefix string // other queues are left out
	Queue       string // but for this one

	mu      sync.Mutex
	file    *os.File
	number  int // of the file; 0 before the first record
	size    int
	pending []byte
}

// Add is a Sink. The records are readable once it returns. A full disk must not stop
// the broker, so a failure only skips a file's number, by which readers see the hole.
func (w *Writer) Add(records ...Record) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, r := range records {
		if strings.HasPrefix(r.Queue, w.QueuePrefix) || r.Queue == w.Queue {
			w.pending = r.appendTo(w.pending)
		}
		if w.size+len(w.pending) >= fileBytes {
			w.flush()
		}
	}
	w.flush()
}

func (w *Writer) flush() {
	if len(w.pending) == 0 {
		return
	}
	var err error
	if w.file == nil {
		err = w.open()
	}
	if err == nil {
		_, err = w.file.Write(w.pending)
	}
	w.size, w.pending = w.size+len(w.pending), w.pending[:0]
	switch {
	case err != nil:
		w.moveOn(2)
	case w.size >= fileBytes:
		w.moveOn(1)
	}
}

func (w *Writer) moveOn(files int) {
	_ = w.file.Close()
	w.file, w.number, w.size = nil, w.number+files, 0
}

// open goes on with the newest file after a restart, so that restarts push nothing out.
func (w *Writer) open() error {
	numbers, err := fileNumbers(w.Dir)
	w.number = slices.Max(append(numbers, w.number, 1))
	if err = errors.Join(err, os.MkdirAll(w.Dir, 0o700)); err != nil {
		return err
	}
	for _, old := range numbers {
		if old <= w.number-keptFiles {
			_ = os.Remove(pathOf(w.Dir, old)) // On Windows a reader may hold it. The next file tries again.
		}
	}
	if w.file, err = os.OpenFile(pathOf(w.Dir, w.number), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600); err != nil {
		return err
	}
	info, err := w.file.Stat()
	if err != nil {
		return err
	}
	w.size = int(info.Size())
	_, err = fmt.Fprintf(w.file, "\n"+header, format) // The last writer may have died in mid-line.
	return err
}

// Close lets go of the file.
func (w *Writer) Close() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.moveOn(0)
}
