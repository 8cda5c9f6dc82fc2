package queuetool

import (
	"bufio"
	"context"
	"os"

	"acklab/internal/event"
	"acklab/internal/messaging"
	"acklab/internal/platform/outfile"
)

// ExportOptions say which messages go into which file.
type ExportOptions struct {
	Filter Filter
	Path   string
	Force  bool // replace a file that is there
}

// Export writes the matching messages to a file, which appears whole or not at all. It consumes nothing.
func (t Tool) Export(ctx context.Context, queue string, o ExportOptions) error {
	draft, err := outfile.Target{Path: o.Path, Mode: 0o600, Force: o.Force}.Create()
	if err != nil {
		return err
	}
	defer draft.Discard()
	s := t.selecting(messaging.ScanOptions{Queue: queue, Bodies: true, Whole: true}, o.Filter)
	out := bufio.NewWriter(draft)
	var written []event.Subject
	scanned, err := s.scan(ctx, func(m messaging.Stored) error {
		line, err := lineOf(m)
		if err != nil {
			s.keep(m, err)
			return nil
		}
		if t.Saved != nil {
			written = append(written, m.Subject())
		}
		_, err = out.Write(line)
		return err
	})
	if err == nil {
		err = out.Flush()
	}
	if err == nil {
		err = draft.Commit()
	}
	if err == nil { // A killed discard's journal was about the file that this one replaces.
		_ = os.Remove(journalBeside(o.Path))
	}
	if err == nil && t.Saved != nil {
		err = t.Saved(written)
	}
	if err != nil {
		return err
	}
	t.emit(event.Exported{
		Messages: s.matched - s.kept, Kept: s.kept, Undecided: s.undecided,
		Scheduled: event.Count(scanned.Scheduled), Delivering: event.Count(scanned.Delivering),
	})
	if scanned.Scheduled > 0 || scanned.Delivering > 0 {
		t.Say("Note: the file lacks %d message(s) that wait out a delay, and %d that a consumer holds.",
			scanned.Scheduled, scanned.Delivering)
	}
	return s.leftError("exported")
}
