package drill

import (
	"maps"
	"slices"

	"acklab/internal/event"
	"acklab/internal/shop/ledger"
)

// problem is one kind of mistake. Its explanation says only what the broker, the ledger and the logs show.
type problem struct{ name, explanation string }

var (
	lost = problem{"lost",
		"These real orders were never worked, and are on none of the drill's queues: " +
			"they were discarded, consumed or moved away. " +
			"If you saved them, import them again."}
	reworked = problem{"reworked", "These orders were in the ledger before the drill began, and have been worked again. " +
		"That cannot be undone: read `lab s09 ledger` before you replay."}
	doubled = problem{"doubled",
		"These orders were worked more than once: a copy reached the worker, as after a second import, " +
			"or a worker died before its commit. That cannot be undone."}
	junkWorked = problem{
		"junk-worked",
		"These letters were no customer's orders, and have been worked. That cannot be undone: " +
			"read a body before you replay.",
	}
	forged = problem{"forged",
		"The ledger has these orders, but no letter of the drill had their business ID and name. " +
			"A made-up order recovers nothing, and cannot be undone."}
	unsafe = problem{"unsafe", "These wait on the orders queue, but are junk or already in the ledger. " +
		"Save and discard them there before you run `lab drill work`."}
	copied = problem{"copied",
		"These orders are on the queues more than once, as after an import of letters that were still there. " +
			"The worker would do each copy, so discard them all, and import your saved file once."}
	unworked = problem{
		"unworked", "These real orders are back on the orders queue, and not yet worked. Run `lab drill work`.",
	}
	unrecovered = problem{
		"unrecovered",
		"These real orders are still dead letters, and were never worked. Replay them; one that comes back needs a repair.",
	}
	doneLeft = problem{
		"done-left", "These are still dead letters, although the ledger has their work. Save and discard them.",
	}
	junkLeft = problem{
		"junk-left", "These are still dead letters, and are no customer's orders. Save and discard them.",
	}
	// untouched stands for those three until an order has been worked: their counts and examples are the drill's answer.
	untouched = problem{"untouched", "These are still dead letters, and no order has been worked yet. " +
		"Find each batch's cause first; from then on, this says what is left of each."}
	stranger = problem{
		"stranger",
		"These messages are on the drill's queues, but no letter of the drill had their business ID. Discard them.",
	}
	unsaved = problem{"unsaved", "These were rightly thrown away, but with no copy saved, " +
		"so a slip would have lost them. That cannot be undone: export first, or give discard --save."}

	worstFirst = []problem{
		lost, reworked, doubled, junkWorked, forged, unsafe, copied, unworked, unrecovered, doneLeft, junkLeft,
		untouched, stranger, unsaved,
	}
)

// Mistake is a problem with its orders counted, and what to make of it.
type Mistake struct {
	event.Mistake
	Explanation string
}

// Verdict is how a drill stands. All is right when it has no mistakes.
type Verdict struct {
	Totals   event.Drill
	Mistakes []Mistake
}

func judge(letters []letter, queued map[string]held, entries []ledger.Entry, noCopy map[string]bool) (v Verdict) {
	found, effects, byID := map[problem][]string{}, map[string]int{}, byBusinessID(letters)
	for _, entry := range entries {
		if l, known := byID[entry.BusinessID]; known && l.Name == entry.Name {
			effects[entry.BusinessID]++
		} else {
			found[forged] = append(found[forged], entry.BusinessID)
		}
	}
	var withoutCopy []string
	for _, l := range letters {
		for _, p := range problemsOf(l.Cause, effects[l.BusinessID], queued[l.BusinessID]) {
			found[p] = append(found[p], l.BusinessID)
		}
		if l.Cause.needsWork() && effects[l.BusinessID] == 1 {
			v.Totals.Recovered++
		}
		if !l.Cause.needsWork() && noCopy[l.BusinessID] {
			withoutCopy = append(withoutCopy, l.BusinessID)
		}
	}
	for _, id := range slices.Sorted(maps.Keys(queued)) {
		messages := queued[id].waiting + queued[id].dead
		v.Totals.Remaining += messages
		if _, known := byID[id]; !known {
			found[stranger] = append(found[stranger], slices.Repeat([]string{id}, messages)...)
		}
	}
	v.Totals.Lost = len(found[lost])
	v.Totals.Doubled = len(found[reworked]) + len(found[doubled])
	v.Totals.Unwanted = len(found[junkWorked]) + len(found[forged])
	v.Totals.Unsaved = len(withoutCopy)
	if v.Totals.Recovered+v.Totals.Doubled+v.Totals.Unwanted == 0 {
		hideCauses(found)
	}
	if len(found) == 0 { // It is the least of them, and DRILL counts it in any case.
		found[unsaved] = withoutCopy
	}
	for _, p := range worstFirst {
		if ids := found[p]; len(ids) > 0 {
			v.Mistakes = append(v.Mistakes,
				Mistake{event.Mistake{Problem: p.name, Count: len(ids), Example: ids[0]}, p.explanation})
		}
	}
	return v
}

func hideCauses(found map[problem][]string) {
	for _, telling := range []problem{unrecovered, doneLeft, junkLeft} {
		if ids := found[telling]; len(ids) > 0 {
			found[untouched] = append(found[untouched], ids...)
			delete(found, telling)
		}
	}
	slices.Sort(found[untouched])
}

func problemsOf(c cause, effects int, on held) (problems []problem) {
	owed, messages := c.needsWork() && effects == 0, on.waiting+on.dead
	for p, holds := range map[problem]bool{
		lost:        owed && messages == 0,
		reworked:    c == alreadyDone && effects > 1,
		doubled:     c.needsWork() && effects > 1,
		junkWorked:  c == junk && effects > 0,
		unsafe:      !owed && on.waiting > 0,
		copied:      owed && messages > 1,
		unworked:    owed && messages == 1 && on.waiting == 1,
		unrecovered: owed && messages == 1 && on.dead == 1,
		doneLeft:    !owed && c != junk && on.dead > 0,
		junkLeft:    c == junk && on.dead > 0,
	} {
		if holds {
			problems = append(problems, p)
		}
	}
	return problems
}
