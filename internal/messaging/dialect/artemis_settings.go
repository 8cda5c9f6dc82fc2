package dialect

import (
	"context"
	"encoding/json"
	"maps"
	"reflect"
	"slices"

	"acklab/internal/broker/policy"
	"acklab/internal/shop/order"
)

// Adding or removing any address setting, even one that is not there, makes Artemis work out every queue's
// settings again while all clients wait. So lab reads first, and makes only the changes that change something.

// sideSettings makes the calls that give policy.Keep to the side queues that do not inherit it.
func (a *artemis) sideSettings(ctx context.Context, queues []string) ([]call, error) {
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

// settingsRemovals makes the calls that remove the entries of a namespace's queues and scopes.
func (a *artemis) settingsRemovals(ctx context.Context, namespace order.Namespace, queues []string) ([]call, error) {
	matches := slices.Clone(queues)
	for _, scenario := range append(order.Scenarios(), "") {
		if match := (policy.Scope{Namespace: namespace, Scenario: scenario}).Match(); !slices.Contains(matches, match) {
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
		// An orders queue always has an entry, even if somebody replaced it with one that has no note.
		if _, target, _ := order.ParseQueue(match); noted || (target == order.Orders && i < len(queues)) {
			calls = append(calls, operation("broker", "removeAddressSettings", match))
		}
	}
	return calls, nil
}

// readEach reads the merged settings of each name.
func readEach[T any](ctx context.Context, a *artemis, matches []string) ([]T, error) {
	settings := make([]T, len(matches))
	var calls []call
	for i, match := range matches {
		calls = append(calls, readSettings(match, &settings[i]))
	}
	return settings, a.manage(ctx, calls...)
}
