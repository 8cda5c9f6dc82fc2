package ledger

import (
	"cmp"
	"slices"
	"strings"

	"acklab/internal/event"
)

// Keys are what effects can be counted by.
var Keys = map[string]func(Entry) string{
	"businessId": func(e Entry) string { return e.BusinessID },
	"order":      func(e Entry) string { return e.Name },
	"batch": func(e Entry) string {
		return cmp.Or(e.BusinessID[:max(strings.LastIndexByte(e.BusinessID, '-'), 0)], e.BusinessID)
	},
}

// Groups counts the effects, the largest group first.
func Groups(entries []Entry, keyOf func(Entry) string) (groups []event.Group) {
	counts := map[string]int{}
	for _, entry := range entries {
		counts[keyOf(entry)]++
	}
	for key, count := range counts {
		groups = append(groups, event.Group{Key: key, Count: count})
	}
	slices.SortFunc(groups, func(a, b event.Group) int { return cmp.Or(b.Count-a.Count, strings.Compare(a.Key, b.Key)) })
	return groups
}
