package artemis

import (
	"bytes"
	"context"
	"maps"
	"slices"
	"strings"

	"acklab/internal/platform/exit"
)

// CheckCreate refuses a queue if making it, or changing its settings, would take over anything that is not lab's.
func (a *dialect) CheckCreate(ctx context.Context, queue string, changes bool) error {
	names := append([]string{queue}, a.naming.SideQueues(queue)...)
	views, err := a.readNoted(ctx, names)
	if err != nil {
		return err
	}
	// The queue's note vouches for its side queues, which have no entry where they inherit their policy.
	if _, noted := views[0].ownNote(queue); !noted {
		for i, name := range names {
			if _, noted := views[i].ownNote(name); !noted {
				if err := a.checkUnused(ctx, name); err != nil {
					return err
				}
			}
		}
	}
	exists, err := a.exists(ctx, attribute(queue, "Address", nil))
	if err != nil || (exists && !changes) {
		return err
	}
	if _, expiry := a.naming.Addresses(queue); exists && views[0].text("expiryAddress") == expiry {
		names = names[:1] // Provision will leave the side queues alone.
	}
	for _, name := range names {
		if err := a.checkReplaceable(ctx, name); err != nil {
			return err
		}
	}
	return nil
}

func (a *dialect) exists(ctx context.Context, question call) (bool, error) {
	err := a.manage(ctx, question)
	if isMissingQueue(err) {
		return false, nil
	}
	return err == nil, err
}

// checkUnused looks for an address too, since that is what a setting applies to.
func (a *dialect) checkUnused(ctx context.Context, name string) error {
	for _, question := range []call{attribute(name, "Address", nil), addressAttribute(name, "Address", nil)} {
		if exists, err := a.exists(ctx, question); err != nil {
			return err
		} else if exists {
			return exit.Errorf(exit.Failure, "lab did not make %s, so its settings are the operator's. Nothing was changed. "+
				"Set them in the broker's configuration, or create a queue with another name. "+
				"The other `lab queue` commands work on any queue.", name)
		}
	}
	return nil
}

// checkReplaceable refuses an entry that holds anything of the operator's, since Artemis replaces one whole.
func (a *dialect) checkReplaceable(ctx context.Context, name string) error {
	view, own, err := a.readOwnKeys(ctx, name)
	if _, noted := view.ownNote(name); noted {
		labs := slices.AppendSeq(a.writtenKeys(name), maps.Keys(noteSettings(scopeNote{})))
		own = slices.DeleteFunc(own, func(key string) bool { return slices.Contains(labs, key) })
	}
	if err != nil || len(own) == 0 {
		return err
	}
	return exit.Errorf(exit.Failure, "%s has an address setting that lab did not write (%.200s), and would replace. "+
		"Nothing was changed. Make the change in the broker's configuration, or create a queue with another name.",
		name, strings.Join(own, ", "))
}

// readOwnKeys names the settings that come from the entry for this very match. Artemis shows only merged values,
// so they are compared with those of its neighbours: names that differ in one word, and share its wildcards.
func (a *dialect) readOwnKeys(ctx context.Context, match string) (view settingsView, own []string, err error) {
	const otherWord = "lab-no-such-word"
	words := strings.Split(match, ".")
	names := []string{match, match + "." + otherWord, otherWord + strings.Repeat("."+otherWord, len(words)-1)}
	for i, word := range words {
		if word != "*" {
			names = append(names, strings.Join(slices.Replace(slices.Clone(words), i, i+1, otherWord), "."))
		}
	}
	views, err := a.readViews(ctx, names)
	if err != nil {
		return nil, nil, err
	}
	view, child, stranger, neighbours := views[0], views[1], views[2], views[3:]
	for _, key := range slices.Sorted(maps.Keys(view)) {
		agrees := func(other settingsView) bool { return bytes.Equal(other[key], view[key]) }
		inherited := slices.ContainsFunc(neighbours, agrees) || agrees(child) // NAME.# matches NAME too.
		if agrees(stranger) {
			// The catch-all's value, which is the entry's own if it undoes a narrower wildcard's.
			inherited = !slices.ContainsFunc(neighbours, func(other settingsView) bool { return !agrees(other) })
		}
		if !inherited {
			own = append(own, key)
		}
	}
	return view, own, nil
}
