package artemis

import (
	"encoding/json"
	"maps"
	"slices"

	"acklab/internal/broker/policy"
)

// scopeNote marks an entry as lab's, and keeps its scope's own overrides, which Artemis's merged view cannot give back.
// It names its scope because it is inherited too.
type scopeNote struct {
	Match     string           `json:"match"`
	Overrides policy.Overrides `json:"overrides"`
}

// noteSetting is read by Artemis only to name an expiry queue that it makes itself, which noteSettings turns off.
const noteSetting = "expiryQueueSuffix"

// noteSettings are in every entry of lab's. A queue that Artemis made beside lab's side queue would get a second copy
// of each letter.
func noteSettings(note scopeNote) map[string]any {
	encoded, _ := json.Marshal(note)
	return map[string]any{
		noteSetting: string(encoded), "autoCreateExpiryResources": false, "autoCreateDeadLetterResources": false,
	}
}

// addNoted makes the call that writes an entry of lab's.
func addNoted(match string, settings map[string]any, overrides policy.Overrides) call {
	entry := map[string]any{}
	maps.Copy(entry, settings)
	maps.Copy(entry, noteSettings(scopeNote{match, overrides}))
	return addSettings(match, entry)
}

// noteIn returns the zero note if the setting holds none.
func (v settingsView) noteIn(setting string) (note scopeNote) {
	if json.Unmarshal([]byte(v.text(setting)), &note) != nil {
		return scopeNote{}
	}
	return note
}

// ownNote returns the overrides noted on this very match, and whether it has a note that is not inherited.
func (v settingsView) ownNote(match string) (overrides policy.Overrides, noted bool) {
	if note := v.noteIn(noteSetting); note.Match == match {
		return note.Overrides, true
	}
	return policy.Overrides{}, false
}

// writtenKeys are the settings that an entry of lab's has for a match, beside those of its note.
func (a *dialect) writtenKeys(match string) (keys []string) {
	if !policy.Scope(match).IsQueue() {
		return nil
	}
	if a.naming.SideQueues(match) != nil {
		keys = []string{"deadLetterAddress", "expiryAddress"}
	}
	return slices.AppendSeq(keys, maps.Keys(queueSettings(policy.Keep)))
}
