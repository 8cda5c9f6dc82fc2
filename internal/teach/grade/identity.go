package grade

import (
	"cmp"
	"slices"
	"strings"

	"golang.org/x/text/collate"
	"golang.org/x/text/language"

	"acklab/internal/teach/roster"
)

// latestOf keeps each student's last hand-in. Where two may be two people, it keeps both and says so.
func latestOf(handIns []*Student) (students []*Student) {
	slices.SortStableFunc(handIns, func(a, b *Student) int { return b.HandedIn.Compare(a.HandedIn) })
	type key struct {
		name, id string
		began    int64
	}
	known := map[key]*Student{}
	for _, s := range handIns {
		name, id, began := roster.Fold(s.Name), roster.Fold(s.ID), s.began.UnixNano()
		// One record may have had its name corrected, or its ID added, between two hand-ins.
		same, renamed, unnumbered := key{name: name, id: id}, key{id: id, began: began}, key{name: name, began: began}
		later := known[unnumbered] // With no ID, only the record tells two students of one name apart.
		if id != "" {
			later = cmp.Or(known[same], known[renamed])
		}
		if later != nil {
			later.replaces(s)
			continue
		}
		if id != "" {
			known[same], known[renamed] = s, s
		}
		known[unnumbered] = s
		students = append(students, s)
	}
	alphabet := collate.New(language.Und)
	slices.SortStableFunc(students, func(a, b *Student) int {
		return cmp.Or(alphabet.CompareString(a.Name, b.Name), strings.Compare(a.ID, b.ID))
	})
	noteLookalikes(students)
	return students
}

func (s *Student) replaces(earlier *Student) {
	if s.HandedIn.Equal(earlier.HandedIn) && s.began.Equal(earlier.began) {
		if s.File != earlier.File {
			s.note("%s is a copy of %s, and is counted once.", earlier.File, s.File)
		}
		return
	}
	s.note("Handed in more than once. The later counts: %s, and not %s.", s.File, earlier.File)
	if earlier.done() > s.done() {
		s.note("The earlier one has more steps done: %d against %d.", earlier.done(), s.done())
	}
}

func noteLookalikes(students []*Student) {
	for _, group := range groupBy(students, func(s *Student) string { return roster.Fold(s.ID) }) {
		noteEach(group, "%d students give this ID, under different names. Each is graded.")
	}
	for _, group := range groupBy(students, func(s *Student) string { return roster.Fold(s.Name) }) {
		if slices.ContainsFunc(group, func(s *Student) bool { return s.ID == "" }) {
			noteEach(group, "%d students have this name, and one gives no ID. Each is graded, though they may be one person.")
		}
	}
}

func noteEach(group []*Student, format string) {
	for _, s := range group {
		if len(group) > 1 {
			s.note(format, len(group))
		}
	}
}

// groupBy leaves out those whose key is empty.
func groupBy[T any](all []T, keyOf func(T) string) map[string][]T {
	groups := map[string][]T{}
	for _, one := range all {
		if key := keyOf(one); key != "" {
			groups[key] = append(groups[key], one)
		}
	}
	return groups
}
