package roster

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"acklab/internal/platform/exit"
)

// knownIDs are those that the students gave, folded.
type knownIDs map[string]bool

func knownIDsOf(given []string) knownIDs {
	known := knownIDs{}
	for _, id := range filled(given) {
		known[Fold(id)] = true
	}
	return known
}

func (k knownIDs) has(cell string) bool { return k[Fold(strings.TrimPrefix(cell, "#"))] }

func (t *table) values(column int) (values []string) {
	for _, r := range t.rows {
		values = append(values, idIn(r, column))
	}
	return values
}

func idIn(r row, column int) string {
	if column < 0 {
		return ""
	}
	return strings.TrimPrefix(r.cells[column], "#") // as Brightspace writes them
}

func (t *table) columnNamed(title string) (int, error) {
	named := func(other string) bool { return Fold(other) == Fold(title) }
	at := slices.IndexFunc(t.header, named)
	switch {
	case at < 0:
		return 0, exit.Errorf(exit.Usage, "The roster %s has no column %q. Give --column one of: %s.",
			t.path, title, choices(t.header))
	case slices.ContainsFunc(t.header[at+1:], named):
		return 0, exit.Errorf(exit.Usage, "The roster %s has two columns %q. Rename one.", t.path, title)
	}
	return at, nil
}

// findColumn prefers the column that holds most of the IDs that students gave, whatever its title, and then goes by
// role. It returns -1 for none.
func (t *table) findColumn(given knownIDs) (int, error) {
	type candidate struct{ column, hits int }
	var candidates []candidate
	for column, held := range t.roles {
		values := filled(t.values(column))
		hits := map[string]bool{}
		for _, id := range values {
			if given.has(id) {
				hits[Fold(id)] = true
			}
		}
		if len(hits) > 0 || (held <= email && len(values) > 0) {
			candidates = append(candidates, candidate{column, len(hits)})
		}
	}
	if len(candidates) == 0 {
		return -1, nil
	}
	rank := func(a, b candidate) int { return cmp.Or(b.hits-a.hits, int(t.roles[a.column]-t.roles[b.column])) }
	best := slices.MinFunc(candidates, rank)
	var rivals []string
	for _, c := range candidates {
		if c == best || (rank(c, best) == 0 && !slices.Equal(t.values(c.column), t.values(best.column))) {
			rivals = append(rivals, t.header[c.column])
		}
	}
	if len(rivals) > 1 {
		return 0, exit.Errorf(exit.Usage,
			"More than one column of %s could tell the students apart. Give --column one of: %s.", t.path, choices(rivals))
	}
	return best.column, nil
}

const mostChoices = 12

func choices(titles []string) string {
	var quoted []string
	for _, title := range filled(titles) {
		if len(quoted) == mostChoices {
			return strings.Join(quoted, ", ") + ", ..."
		}
		quoted = append(quoted, fmt.Sprintf("%.40q", title))
	}
	return strings.Join(quoted, ", ")
}
