package queuetool

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"time"

	"github.com/google/uuid"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"acklab/internal/event"
	"acklab/internal/messaging"
	"acklab/internal/platform/exit"
	"acklab/internal/remote"
)

// ImportOptions say what to import.
type ImportOptions struct {
	Path     string
	Journals string // the folder that remembers unfinished imports
}

// A batch ends at either bound. Artemis remembers the keys of twenty such batches.
const (
	importBatchMessages = 1000
	importBatchBytes    = 4 << 20
)

// importProgress is an unfinished import's journal. It is written before each batch is sent.
type importProgress struct {
	Journal   int    `json:"journal"`
	Run       string `json:"run"`
	Batch     int    `json:"batch"`
	Confirmed int    `json:"confirmed"` // messages before this batch
	Offered   int    `json:"offered"`   // messages up to its end
	Digest    string `json:"digest"`    // of their lines
}

// importer is one run of the command.
type importer struct {
	Tool
	ImportOptions
	queue   string
	file    *os.File
	journal *journal
	start   importProgress // where an unfinished import stopped, or else a new run's beginning
	total   int            // messages in the file; any that a discard adds meanwhile are left
}

// Import sends the messages of an export: none, if the broker would refuse one; and each once, if it is run
// again after an interruption.
func (t Tool) Import(ctx context.Context, queue string, o ImportOptions) error {
	if err := t.finishSaving(ctx, o.Path); err != nil {
		return err
	}
	file, err := os.Open(o.Path)
	if err != nil {
		return exit.Errorf(exit.Usage, "The export cannot be read (%w). Check its permissions.", err)
	}
	defer file.Close()
	im := &importer{Tool: t, ImportOptions: o, queue: queue, file: file, total: math.MaxInt}
	if err := measureLines(ctx, im.text(), im.couldFit); err != nil {
		return cmp.Or(ctx.Err(), im.badLine(err))
	}
	if err := im.openJournal(ctx); err != nil {
		return err
	}
	defer im.journal.close()
	err = im.run(ctx)
	if errors.Is(err, messaging.ErrUnknownRun) {
		t.Say("Note: this broker has nothing of the unfinished import, so it begins again.")
		if err := im.journal.drop(); err != nil {
			return err
		}
		return im.run(ctx)
	}
	return err
}

func (im *importer) run(ctx context.Context) error {
	if err := im.findStart(ctx); err != nil {
		return err
	}
	load, err := im.weigh(ctx)
	if err != nil {
		return err
	}
	if err := im.Ask("Import %s?", Messages(load.Messages)); err != nil {
		return err
	}
	recount, err := im.admit(ctx, im.queue, load)
	if err != nil {
		return err
	}
	if err := im.eachBatch(ctx, im.rehearse); err != nil {
		return err
	}
	return im.send(ctx, recount)
}

// weigh sums up what is yet to be sent. It refuses a message that would expire as it arrived.
func (im *importer) weigh(ctx context.Context) (load messaging.Load, err error) {
	err = im.eachBatch(ctx, func(batch importBatch) error {
		for i, out := range batch.sends {
			// The lines of a batch that was cut short can no longer be changed.
			if !out.Expires.IsZero() && out.Expires.Before(time.Now()) && !im.wasCutShort(batch) {
				return exit.Errorf(exit.Usage, "%s, line %d, expired at %s, so %s would not keep it. Nothing was sent; "+
					"remove that line's expires, or give it a later one, and run this again.",
					im.Path, batch.lineNumbers[i], event.Moment(out.Expires), im.queue)
			}
			load.Messages, load.Bytes = load.Messages+1, load.Bytes+sizeOf(out.Content)
		}
		return nil
	})
	return load, err
}

// wasCutShort is true of the batch that the broker may have already, and whose repeats it drops.
func (im *importer) wasCutShort(batch importBatch) bool { return batch.Offered <= im.start.Offered }

// text reads the file from its start, as editors and PowerShell save it: with a byte-order mark, or in UTF-16.
func (im *importer) text() io.Reader {
	return transform.NewReader(io.NewSectionReader(im.file, 0, math.MaxInt64), unicode.BOMOverride(transform.Nop))
}

// couldFit spares reading a huge line whose message must be too large: JSON takes at most six characters for a byte.
func (im *importer) couldFit(length int) error {
	const huge, atMostPerByte = 1 << 20, 7 // The seventh allows for the headers.
	if length < huge {
		return nil
	}
	smallest := messaging.Content{Body: make([]byte, length/atMostPerByte)}
	return im.Broker.CheckSize(messaging.Outgoing{Message: messaging.Message{Content: smallest}, Queue: im.queue})
}

func (im *importer) badLine(why error) error {
	return exit.Errorf(exit.Usage, "%s, %w. Nothing was sent; mend that line, and run this again.", im.Path, why)
}

// eachRecord visits the lines that are not blank.
func (im *importer) eachRecord(ctx context.Context, visit func(lineNumber int, record []byte) error) error {
	count := 0
	err := eachLine(ctx, im.text(), func(number int, line []byte) error {
		record := trimLine(line)
		if len(record) == 0 {
			return nil
		}
		count++
		if count > im.total {
			return messaging.ErrEnough
		}
		return visit(number, record)
	})
	if errors.Is(err, messaging.ErrEnough) {
		return nil
	}
	return err
}

// openJournal knows an import by its broker, its queue and its first line, so the file may move or grow.
func (im *importer) openJournal(ctx context.Context) error {
	broker, err := im.Broker.Identity(ctx)
	if err != nil {
		return err
	}
	name := sha256.New()
	_, _ = fmt.Fprintln(name, broker, im.queue)
	if err := im.eachRecord(ctx, func(_ int, first []byte) error {
		name.Write(first)
		return messaging.ErrEnough
	}); err != nil {
		return err
	}
	path := filepath.Join(im.Journals, fmt.Sprintf("%.12x.json", name.Sum(nil)))
	im.journal, err = openJournal(ctx, path, func() error {
		return fmt.Errorf("Another import of %s into %s is running, so this one sent nothing.", im.Path, im.queue)
	})
	return err
}

// findStart counts the messages, and makes sure that those which an unfinished import offered are still the first.
func (im *importer) findStart(ctx context.Context) error {
	im.start = importProgress{Journal: journalFormat, Run: uuid.NewString()}
	if err := im.journal.read(&im.start); err != nil {
		return err
	}
	count, offered := 0, sha256.New()
	err := im.eachRecord(ctx, func(_ int, record []byte) error {
		count++
		if count <= im.start.Offered {
			offered.Write(record)
		}
		return nil
	})
	im.total = count
	switch {
	case err != nil || im.start.Offered == 0:
		return err
	case hex.EncodeToString(offered.Sum(nil)) != im.start.Digest:
		return exit.Errorf(exit.Usage, "An unfinished import into %s sent up to %d message(s) of a file that "+
			"began as %s does, but those lines have changed. Nothing was sent. Put them back, and run this again; "+
			"or, to send every line, delete %s.", im.queue, im.start.Offered, im.Path, im.journal.path)
	}
	im.Say("Note: an earlier import of these lines was cut short, so this one sends only what that did not.")
	return nil
}

// importBatch is messages that are sent together.
type importBatch struct {
	importProgress
	sends       []messaging.Outgoing
	lineNumbers []int
	bytes       int
}

// eachBatch visits what is yet to be sent. A resumed import's first batch is the one that was cut short.
func (im *importer) eachBatch(ctx context.Context, visit func(importBatch) error) error {
	batch, count, digest := importBatch{importProgress: im.start}, 0, sha256.New()
	return im.eachRecord(ctx, func(lineNumber int, record []byte) error {
		count++
		digest.Write(record)
		if count <= im.start.Confirmed {
			return nil
		}
		out, err := im.sendOf(count, record)
		if err != nil {
			return im.badLine(fmt.Errorf("line %d, is not a message: %w", lineNumber, err))
		}
		batch.sends, batch.lineNumbers = append(batch.sends, out), append(batch.lineNumbers, lineNumber)
		batch.bytes += len(record)
		full := len(batch.sends) == importBatchMessages || batch.bytes >= importBatchBytes
		if !full && count != im.start.Offered && count != im.total {
			return nil
		}
		batch.Offered, batch.Digest = count, hex.EncodeToString(digest.Sum(nil))
		err = visit(batch)
		batch = importBatch{importProgress: batch.importProgress}
		batch.Batch, batch.Confirmed = batch.Batch+1, count
		return err
	})
}

// sendOf makes the same send of a line whenever the run is resumed.
func (im *importer) sendOf(position int, record []byte) (messaging.Outgoing, error) {
	read, err := messageOf(record)
	if err != nil {
		return read, err
	}
	out := read.Keyed(fmt.Sprint(im.start.Run, "/", position))
	out.ID, out.Queue = cmp.Or(read.ID, out.ID), im.queue
	if out.From == im.queue { // It is home.
		out.From = ""
	}
	return out, im.Broker.CheckSize(out)
}

func (im *importer) rehearse(batch importBatch) error {
	accepted, err := im.Broker.Rehearse(batch.sends)
	if _, refused := errors.AsType[remote.Refusal](err); refused && !messaging.IsMissingQueue(err) {
		return fmt.Errorf("The broker refused the send of %s, line %d: %w. Nothing was sent.",
			im.Path, batch.lineNumbers[accepted], err)
	} else if err != nil {
		return fmt.Errorf("Nothing was sent, since the broker could not check the messages: %w", err)
	}
	return nil
}

func (im *importer) send(ctx context.Context, recount messaging.Recount) error {
	steady := context.WithoutCancel(ctx) // Ctrl-C would only turn an answer into doubt.
	confirmed, surelyNew := 0, 0
	err := im.eachBatch(ctx, func(batch importBatch) error {
		if err := im.journal.write(batch.importProgress); err != nil {
			return err
		}
		err := im.Broker.SendOnce(steady, messaging.Batch{Run: batch.Run, Number: batch.Batch, Sends: batch.sends})
		if err != nil {
			return err
		}
		for _, out := range batch.sends {
			im.tick()
			im.log(sent(out.Message, im.queue))
		}
		confirmed += len(batch.sends)
		if !im.wasCutShort(batch) {
			surelyNew += len(batch.sends)
		}
		return nil
	})
	if errors.Is(err, messaging.ErrUnknownRun) {
		return err
	}
	var missing error
	if err == nil || errors.Is(err, context.Canceled) { // After any other error, the broker may not answer.
		missing = recount(steady, surelyNew)
	}
	if missing == nil {
		im.emit(event.Imported{Messages: confirmed, Earlier: im.start.Confirmed})
	}
	if im.start.Confirmed+confirmed < im.total {
		im.Say("The import stopped after %d of %d message(s). Run it again to send the rest: none goes twice.",
			im.start.Confirmed+confirmed, im.total)
		return cmp.Or(missing, err, fmt.Errorf("%s became shorter meanwhile.", im.Path))
	}
	if _, counted := errors.AsType[messaging.Shortfall](missing); missing != nil && !counted {
		im.Say("Every message was sent, but they could not be counted. Run it again to finish: none goes twice.")
		return missing
	}
	if err := im.journal.drop(); err != nil {
		return err
	}
	_ = im.Broker.EndRun(steady, im.start.Run) // All is sent, and an error would invite a second import.
	return missing
}
