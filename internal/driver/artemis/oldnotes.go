package artemis

import (
	"context"
	"slices"

	"acklab/internal/broker/policy"
	"acklab/internal/messaging/wire"
	"acklab/internal/remote"
)

// oldNoteSetting is where earlier releases kept a note. No other file knows of it.
const oldNoteSetting = "deadLetterQueuePrefix"

// MoveOldNotes rewrites the entries that an earlier release made for any of a broker's queues.
// Artemis lists no entries, so one that applies to no queue waits until it is read.
func MoveOldNotes(ctx context.Context, endpoint remote.Endpoint, naming policy.Naming) error {
	conn, err := wire.Dial(ctx, endpoint)
	if err != nil {
		return err
	}
	broker, err := New(endpoint, conn, naming)
	if err != nil {
		conn.Close()
		return err
	}
	a := broker.(*dialect)
	defer a.Close()
	var addresses []string
	if err := a.manage(ctx, brokerAttribute("AddressNames", &addresses)); err != nil {
		return err
	}
	_, err = a.readNoted(ctx, append(addresses, string(naming.Main)))
	return err
}

// readNoted is readViews once the old notes that show in them have been moved.
// An inherited one names the entry that holds it, and hides any wider one until it is gone.
func (a *dialect) readNoted(ctx context.Context, matches []string) ([]settingsView, error) {
	tried := []string{""}
	for {
		views, err := a.readViews(ctx, matches)
		if err != nil {
			return nil, err
		}
		before := len(tried)
		for _, view := range views {
			if holder := view.noteIn(oldNoteSetting).Match; !slices.Contains(tried, holder) {
				tried = append(tried, holder)
				if err := a.moveOldNote(ctx, holder); err != nil {
					return nil, err
				}
			}
		}
		if len(tried) == before {
			return views, nil
		}
	}
}

// moveOldNote keeps the entry's values, also any that an operator has added.
func (a *dialect) moveOldNote(ctx context.Context, match string) error {
	view, own, err := a.readOwnKeys(ctx, match)
	note := view.noteIn(oldNoteSetting)
	if err != nil || note.Match != match {
		return err
	}
	entry := map[string]any{}
	for _, key := range append(own, a.writtenKeys(match)...) {
		if value, set := view[key]; set && key != oldNoteSetting {
			entry[key] = value
		}
	}
	return a.manage(ctx, addNoted(match, entry, note.Overrides))
}
