package record

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"github.com/gofrs/flock"

	"acklab/internal/home"
	"acklab/internal/platform/outfile"
)

// FileName is the record's, in the lab home and in a hand-in.
const FileName = "record.jsonl"

// Exists reports, cheaply, whether anything is being kept.
func Exists(h home.Home) bool {
	_, err := os.Stat(h.Path(FileName))
	return err == nil
}

// inTurn lets one process at a time at the file, so that none reads half a line or writes to a forgotten record.
func inTurn(h home.Home, use func(path string) error) error {
	if err := home.MakeDir(h.Path("locks")); err != nil {
		return err
	}
	lock := flock.New(h.Path("locks", "record.lock"))
	defer lock.Close()
	err := lock.Lock()
	if err == nil {
		err = use(h.Path(FileName))
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("Your record cannot be used (%w). Check LAB_HOME and its disk, or use the lab that wrote it.", err)
	}
	return nil
}

// Bytes returns the file as it is; nil if there is none.
func Bytes(h home.Home) (data []byte, err error) {
	if Exists(h) {
		err = inTurn(h, func(path string) (err error) {
			data, err = os.ReadFile(path)
			return err
		})
	}
	return data, err
}

// Read returns the home's record, which has no student if there is none.
func Read(h home.Home) (Record, error) {
	data, err := Bytes(h)
	if err != nil {
		return Record{}, err
	}
	r, err := Parse(data)
	if err == nil && len(data) > 0 && r.Student == nil {
		err = errors.New("it names no student")
	}
	if err != nil {
		return r, fmt.Errorf("%s cannot be read: %w. Use the lab that wrote it, or move it away.", h.Path(FileName), err)
	}
	return r, nil
}

// Start begins a record with the runs so far. If there is one, it only corrects the student.
func Start(h home.Home, student Student, earlier []CommandRun) error {
	student.Format = Format
	entries := []Entry{{Student: &student}}
	return inTurn(h, func(path string) error {
		if info, err := os.Stat(path); err == nil && info.Size() > 0 {
			return appendTo(path, entries)
		}
		for _, run := range earlier {
			entries = append(entries, Entry{At: run.At, Run: &run})
		}
		return outfile.Replace(path, encode(entries), 0o600)
	})
}

// Add appends entries, with the present time where they have none. With no record, it does nothing.
func Add(h home.Home, entries ...Entry) error {
	if !Exists(h) {
		return nil
	}
	return inTurn(h, func(path string) error { return appendTo(path, entries) })
}

func appendTo(path string, entries []Entry) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	_, err = file.Write(append([]byte{'\n'}, encode(entries)...)) // The last writer may have died in mid-line.
	return errors.Join(err, file.Sync(), file.Close())
}

func encode(entries []Entry) (lines []byte) {
	for _, e := range entries {
		if e.At.IsZero() {
			e.At = time.Now()
		}
		e.At = e.At.UTC()
		line, _ := json.Marshal(e) // It holds only texts, numbers and times.
		lines = append(append(lines, line...), '\n')
	}
	return lines
}

// Forget deletes the record.
func Forget(h home.Home) error {
	if !Exists(h) {
		return nil
	}
	return inTurn(h, os.Remove)
}

// WithRuns returns a record's file with these runs in the place of its own. Its other lines stay as they are.
func WithRuns(data []byte, runs []CommandRun) (thinned []byte) {
	for line := range bytes.Lines(data) {
		var e Entry
		if json.Unmarshal(line, &e) != nil || e.Run == nil {
			thinned = append(thinned, line...)
		}
	}
	thinned = append(thinned, '\n')
	for _, run := range runs {
		thinned = append(thinned, encode([]Entry{{At: run.At, Run: &run}})...)
	}
	return thinned
}
