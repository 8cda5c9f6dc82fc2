package artemis

import (
	"context"
	"encoding/json"
	"maps"
	"reflect"
	"slices"

	"acklab/internal/broker/policy"
)

// Adding or removing any address setting, even one that is not there, makes Artemis work out every queue's
// settings again while all clients wait. So lab reads first, and makes only the changes that change something.

// sideSettings makes the calls that give policy.Keep to the side queues that do not inherit it.
func (a *dialect) sideSettings(ctx context.Context, queues []string) ([]call, error) {
	current, err := readEach[map[string]any](ctx, a, queues)
	if err != nil {
		return nil, err
	}
	var calls []call
	for i, queue := range queues {
		if settings := queueSettings(policy.Keep); !includes(current[i], settings) {
			settings[noteSetting] = noteFor(queue, policy.Overrides{}) // It tells a removal that the entry exists.
			calls = append(calls, addSettings(queue, settings))
		}
	}
	return calls, nil
}

// includes reports whether decoded JSON already has all the wanted values.
func includes(decoded, wanted map[string]any) bool {
	changed := maps.Clone(decoded)
	encoded, _ := json.Marshal(wanted)
	return json.Unmarshal(encoded, &changed) == nil && reflect.DeepEqual(changed, decoded)
}

// settingsRemovals makes the calls that remove the entries of queues and scopes.
func (a *dialect) settingsRemovals(ctx context.Context, queues []string, scopes []policy.Scope) ([]call, error) {
	matches := slices.Clone(queues)
	for _, scope := range scopes {
		if match := string(scope); !slices.Contains(matches, match) {
			matches = append(matches, match)
		}
	}
	current, err := readEach[addressSettings](ctx, a, matches)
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

// readEach reads the merged settings of each name.
func readEach[T any](ctx context.Context, a *dialect, matches []string) ([]T, error) {
	settings := make([]T, len(matches))
	var calls []call
	for i, match := range matches {
		calls = append(calls, readSettings(match, &settings[i]))
	}
	return settings, a.manage(ctx, calls...)
}
