package queuetool

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"

	"acklab/internal/event"
	"acklab/internal/messaging"
	"acklab/internal/platform/exit"
	"acklab/internal/platform/proc"
)

// saveFile is the file of discard --save. A batch's lines are synced before its messages go, and those of messages
// that did not go are taken out again. Until then a journal beside the file tells the next command what to check.
type saveFile struct {
	Tool
	file    *os.File
	journal *journal
	queue   string

	next     []savedLine // of the messages decided on since the last batch
	batch    unconfirmed
	answered int             // of the batch's messages
	stayed   map[string]bool // those of them that were not discarded
	failure  error
}

// unconfirmed is the journal's entry: the file's last lines, whose messages may or may not be gone.
type unconfirmed struct {
	Journal int         `json:"journal"`
	Queue   string      `json:"queue"`
	Offset  int64       `json:"offset"`
	Lines   []savedLine `json:"lines"`
}

type savedLine struct {
	Message string `json:"message"` // its fingerprint
	Line    string `json:"line"`

	subject event.Subject
}

// fingerprint tells a message from all others, also from one with the same broker ID on another broker.
func fingerprint(m messaging.Stored) string { return m.BrokerID + " " + m.ID + " " + sentAt(m) }

func journalBeside(path string) string {
	linked, _ := filepath.EvalSymlinks(path)
	return cmp.Or(linked, path) + ".pending"
}

// openForSaving appends, because an earlier run's lines may be the only copy of its messages.
func (t Tool) openForSaving(ctx context.Context, path, queue string) (*saveFile, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, cannotWrite(path, errors.New("it is not a plain file"))
	}
	journal, err := openJournal(ctx, journalBeside(path), func() error {
		t.Say("Waiting for another discard that saves to %s.", path)
		return nil
	})
	if err != nil {
		return nil, err
	}
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		journal.close()
		return nil, cannotWrite(path, err)
	}
	proc.SyncFolder(filepath.Dir(path))
	f := &saveFile{Tool: t, file: file, journal: journal, queue: queue}
	err = f.recover(ctx)
	if err == nil {
		err = f.checkIsExport(ctx)
	}
	if err != nil {
		f.close()
		return nil, err
	}
	return f, nil
}

func (f *saveFile) close() {
	_ = f.file.Close() // Every write has been synced.
	f.journal.close()
}

// finishSaving settles what an unfinished discard left in a file, if one did.
func (t Tool) finishSaving(ctx context.Context, path string) error {
	if _, err := os.Stat(journalBeside(path)); err != nil {
		return nil
	}
	f, err := t.openForSaving(ctx, path, "")
	if err == nil {
		f.close()
	}
	return err
}

var exportStart = []byte(`{"format":`)

// beginsAsMessage recognises the start of a line that this lab wrote, or an earlier one.
func beginsAsMessage(text []byte) bool {
	for format := 1; format <= recordFormat; format++ {
		start := fmt.Appendf(nil, `%s%d,"id":"`, exportStart, format)
		if bytes.HasPrefix(text, start) || bytes.HasPrefix(start, text) {
			return true
		}
	}
	return false
}

// checkIsExport refuses a file that import would not read. It mends the last line, which a full disk may have torn.
func (f *saveFile) checkIsExport(ctx context.Context) error {
	notExport := exit.Errorf(exit.Usage,
		"%s is not an export as lab writes it, so nothing was changed. Give --save another file.", f.file.Name())
	whole := func() io.Reader { return io.NewSectionReader(f.file, 0, math.MaxInt64) }
	if err := measureLines(ctx, whole(), func(int) error { return nil }); err != nil {
		return cmp.Or(ctx.Err(), notExport)
	}
	var end int64
	return eachLine(ctx, whole(), func(number int, line []byte) error {
		start, isCut := end, !bytes.HasSuffix(line, []byte{'\n'})
		end += int64(len(line))
		if isCut && beginsAsMessage(line) && !json.Valid(line) { // Its message was never discarded.
			return cannotWrite(f.file.Name(), f.file.Truncate(start))
		}
		if number == 1 && !bytes.HasPrefix(line, exportStart) {
			return notExport
		}
		if text := trimLine(line); len(text) > 0 {
			if _, err := messageOf(text); err != nil {
				return exit.Errorf(exit.Usage, "%w Its line %d is not a message: %w.", notExport, number, err)
			}
		}
		if isCut {
			return f.replaceTail(end, []byte{'\n'})
		}
		return nil
	})
}

func (f *saveFile) add(m messaging.Stored, line []byte) {
	f.next = append(f.next, savedLine{fingerprint(m), string(line), m.Subject()})
}

// writeAhead saves the messages that are about to go. If it fails, the file is as it was.
func (f *saveFile) writeAhead() error {
	if f.failure != nil {
		return f.failure
	}
	end, err := f.file.Seek(0, io.SeekEnd)
	if err != nil {
		return cannotWrite(f.file.Name(), err)
	}
	f.batch = unconfirmed{journalFormat, f.queue, end, f.next}
	f.next, f.answered, f.stayed = nil, 0, map[string]bool{}
	if err := f.journal.write(f.batch); err != nil {
		return exit.Errorf(exit.Failure, "Nothing more was discarded: %w", err)
	}
	err = f.replaceTail(end, f.linesOfTheGone())
	if err == nil && f.Saved != nil {
		subjects := make([]event.Subject, len(f.batch.Lines))
		for i, line := range f.batch.Lines {
			subjects[i] = line.subject
		}
		err = f.Saved(subjects)
	}
	if err != nil && f.replaceTail(end, nil) == nil { // Otherwise the journal stays, and the next run does it.
		return errors.Join(err, f.journal.drop())
	}
	return err
}

// note takes the broker's answer about a message. The batch is settled with its last.
func (f *saveFile) note(m messaging.Stored, outcome messaging.Outcome) {
	if outcome.Kept != nil {
		f.stayed[fingerprint(m)] = true
	}
	f.answered++
	if f.answered < len(f.batch.Lines) {
		return
	}
	if len(f.stayed) > 0 {
		f.failure = f.replaceTail(f.batch.Offset, f.linesOfTheGone())
	}
	if f.failure == nil {
		f.failure = f.journal.drop()
	}
}

func (f *saveFile) linesOfTheGone() (lines []byte) {
	for _, saved := range f.batch.Lines {
		if !f.stayed[saved.Message] {
			lines = append(lines, saved.Line...)
		}
	}
	return lines
}

func (f *saveFile) replaceTail(offset int64, lines []byte) error {
	_, err := f.file.WriteAt(lines, offset)
	if err == nil {
		err = f.file.Truncate(offset + int64(len(lines)))
	}
	if err == nil {
		err = f.file.Sync()
	}
	return cannotWrite(f.file.Name(), err)
}

// recover settles the batch of a run that never heard the broker's answer. A message that is not seen on its queue
// keeps its line.
func (f *saveFile) recover(ctx context.Context) error {
	if err := f.journal.read(&f.batch); err != nil || f.batch.Lines == nil {
		return err
	}
	if !f.endsWithBatch() {
		return f.journal.drop()
	}
	var err error
	f.stayed, err = f.stillQueued(ctx)
	if err == nil {
		err = f.replaceTail(f.batch.Offset, f.linesOfTheGone())
	}
	if err != nil {
		return err
	}
	f.Say("Note: an earlier discard into %s was cut short. Of its last %d line(s), %d were taken out again, "+
		"as their messages are still on %s. The others' have left it, by that discard or since.",
		f.file.Name(), len(f.batch.Lines), len(f.stayed), f.batch.Queue)
	return f.journal.drop()
}

// endsWithBatch is false if the batch never reached the file, or if somebody has since changed the file.
func (f *saveFile) endsWithBatch() bool {
	ours, length := map[string]bool{}, 0
	for _, saved := range f.batch.Lines {
		ours[saved.Line], length = true, length+len(saved.Line)
	}
	tail := make([]byte, length+1)
	n, _ := f.file.ReadAt(tail, f.batch.Offset)
	if n == 0 || n > length || !beginsAsMessage(tail[:n]) {
		return false
	}
	for line := range bytes.Lines(tail[:n]) {
		if json.Valid(line) && !ours[string(bytes.TrimSpace(line))+"\n"] { // What is not JSON is a torn line.
			return false
		}
	}
	return true
}

// stillQueued looks by a transfer of nothing, which first lets the killed run's last step come to rest.
func (f *saveFile) stillQueued(ctx context.Context) (map[string]bool, error) {
	queues, err := f.Broker.QueuesUnder(ctx, f.batch.Queue)
	if _, exists := queues[f.batch.Queue]; !exists && !errors.Is(err, messaging.ErrCannotManage) {
		return nil, err
	}
	wanted, found := map[string]bool{}, map[string]bool{}
	for _, saved := range f.batch.Lines {
		wanted[saved.Message] = true
	}
	_, err = f.Broker.Transfer(ctx, messaging.ScanOptions{Queue: f.batch.Queue}, messaging.Transfer{
		Decide: func(m messaging.Stored) (messaging.Action, error) {
			if wanted[fingerprint(m)] {
				found[fingerprint(m)] = true
			}
			return messaging.Action{}, nil
		},
	})
	return found, err
}
