package guide

import (
	"slices"
	"strings"
)

const paragraphBreak = "\n\n"

// merged is the note to keep when a tab has changed base into typed, and the record meanwhile holds kept.
// It has every paragraph that either of them wrote, and none of base that either took out.
func merged(base, kept, typed string) string {
	if kept == base || kept == typed {
		return typed
	}
	before, theirs, ours := paragraphsOf(base), paragraphsOf(kept), paragraphsOf(typed)
	var result []string
	for _, p := range theirs {
		takenOut := slices.Contains(before, p) && !slices.Contains(ours, p)
		if takenOut {
			continue
		}
		// A tab that never heard that its text was saved sends it again, longer.
		continued := slices.IndexFunc(ours, func(own string) bool { return strings.HasPrefix(own, p) })
		if continued >= 0 && !slices.Contains(ours, p) && !slices.Contains(result, ours[continued]) {
			p = ours[continued]
		}
		result = append(result, p)
	}
	for _, p := range ours {
		if !slices.Contains(before, p) && !slices.Contains(result, p) {
			result = append(result, p)
		}
	}
	return strings.Join(result, paragraphBreak)
}

func paragraphsOf(text string) []string {
	return slices.DeleteFunc(strings.Split(text, paragraphBreak), func(p string) bool { return p == "" })
}
