package artemis

import (
	"context"
	"encoding/json"
	"slices"
	"strconv"

	"acklab/internal/broker/policy"
)

// Adding or removing any address setting, even one that is not there, makes Artemis work out every queue's
// settings again while all clients wait. So lab reads first, and makes only the changes that change something.

// settingsView is every setting that has a value for a name, merged from all the entries that match it.
type settingsView map[string]json.RawMessage

func (v settingsView) text(key string) (text string) {
	_ = json.Unmarshal(v[key], &text) // One that is unset is empty.
	return text
}

// sideSettings makes the calls that give policy.Keep to the side queues that do not inherit it.
func (a *dialect) sideSettings(ctx context.Context, queues []string) ([]call, error) {
	current, err := a.readViews(ctx, queues)
	if err != nil {
		return nil, err
	}
	var calls []call
	for i, queue := range queues {
		if settings := queueSettings(policy.Keep); !current[i].includes(settings) {
			calls = append(calls, addNoted(queue, settings, policy.Overrides{})) // The note tells a removal that it exists.
		}
	}
	return calls, nil
}

// includes compares numbers by value, since Artemis writes 1 as 1.0.
func (v settingsView) includes(numbers map[string]any) bool {
	var wanted map[string]float64
	encoded, _ := json.Marshal(numbers)
	_ = json.Unmarshal(encoded, &wanted)
	for key, want := range wanted {
		if got, err := strconv.ParseFloat(string(v[key]), 64); err != nil || got != want {
			return false
		}
	}
	return true
}

// settingsRemovals makes the calls that remove the entries of queues and scopes.
func (a *dialect) settingsRemovals(ctx context.Context, queues []string, scopes []policy.Scope) ([]call, error) {
	matches := slices.Clone(queues)
	for _, scope := range scopes {
		if match := string(scope); !slices.Contains(matches, match) {
			matches = append(matches, match)
		}
	}
	current, err := a.readNoted(ctx, matches)
	if err != nil {
		return nil, err
	}
	var calls []call
	for i, match := range matches {
		_, noted := current[i].ownNote(match)
		// A queue with side queues always has an entry, even if somebody replaced it with one that has no note.
		if noted || (i < len(queues) && a.naming.SideQueues(match) != nil) {
			calls = append(calls, operation("broker", "removeAddressSettings", match))
		}
	}
	return calls, nil
}

func (a *dialect) readViews(ctx context.Context, matches []string) ([]settingsView, error) {
	views := make([]settingsView, len(matches))
	var calls []call
	for i, match := range matches {
		calls = append(calls, readSettings(match, &views[i]))
	}
	return views, a.manage(ctx, calls...)
}
