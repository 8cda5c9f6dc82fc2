package queuetool

import (
	"cmp"
	"context"

	"acklab/internal/event"
	"acklab/internal/messaging"
)

// DiscardOptions say which messages go.
type DiscardOptions struct {
	Filter Filter
	Save   string // the file that gains them; "" for none
	DryRun bool
}

// discard is one run of the command.
type discard struct {
	*selection
	DiscardOptions
	gone int
}

// Discard removes the matching messages.
func (t Tool) Discard(ctx context.Context, queue string, o DiscardOptions) error {
	if err := t.refuseAbsentFields(ctx, queue, o.Filter); err != nil {
		return err
	}
	saving := o.Save != ""
	d := &discard{DiscardOptions: o}
	d.selection = t.selecting(messaging.ScanOptions{Queue: queue, Bodies: saving, Whole: saving}, o.Filter)
	run := d.remove
	if o.DryRun {
		run = d.preview
	}
	err := run(ctx)
	if err == nil || d.gone > 0 {
		t.emit(event.Discarded{Messages: d.gone, Matched: d.matched, Kept: d.kept, Undecided: d.undecided})
	}
	return cmp.Or(err, d.leftError("discarded"))
}

// lineToSave is nil without --save. A message that cannot be saved is reported, and is not to be discarded.
func (d *discard) lineToSave(m messaging.Stored) (line []byte, mayGo bool) {
	if d.Save == "" {
		return nil, true
	}
	line, err := lineOf(m)
	if err != nil {
		d.keep(m, err)
	}
	return line, err == nil
}

func (d *discard) preview(ctx context.Context) error {
	_, err := d.scan(ctx, func(m messaging.Stored) error {
		if _, mayGo := d.lineToSave(m); mayGo {
			d.emit(event.DiscardDryRun{Subject: m.Subject(), MessageID: m.ID})
		}
		return nil
	})
	return err
}

func (d *discard) question(share string) string {
	if d.Save == "" {
		return "Discard " + share + ", with no copy saved?"
	}
	return "Discard " + share + ", with a copy saved in " + d.Save + "?"
}

func (d *discard) remove(ctx context.Context) error {
	err := d.confirm(ctx, 0, false, func(messaging.Stored) {}, d.question)
	if err != nil {
		return err
	}
	var file *saveFile
	transfer := messaging.Transfer{
		Decide: func(m messaging.Stored) (messaging.Action, error) {
			line, mayGo := d.lineToSave(m)
			if line != nil {
				file.add(m, line)
			}
			return messaging.Action{Discard: mayGo}, nil
		},
		Done: func(m messaging.Stored, _ messaging.Action, _ messaging.Outcome) {
			d.gone++
			d.log(event.MessageDiscarded{Subject: m.Subject(), MessageID: m.ID, Queue: d.options.Queue})
		},
	}
	if d.Save == "" {
		return d.transfer(ctx, transfer, func() bool { return false })
	}
	file, err = d.openForSaving(ctx, d.Save, d.options.Queue)
	if err != nil {
		return err
	}
	defer file.close()
	transfer.Prepare, d.onOutcome = file.writeAhead, file.note
	err = d.transfer(ctx, transfer, func() bool { return false })
	return cmp.Or(err, file.failure)
}
