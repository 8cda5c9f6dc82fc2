package roster

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"acklab/internal/platform/exit"
)

// List is a roster file: a learning platform's export, or one student a line.
type List struct {
	People []Person
	Notes  []string // how it was read

	saved  []byte
	table  *table // nil for one student a line
	column int    // -1 if it has only names
}

// Read takes the students' IDs from the column with that title.
// With none, it finds one, and the IDs that students gave help it.
func Read(path, column string, given []string) (list List, err error) {
	saved, lines, err := readLines(path)
	if err != nil {
		return list, err
	}
	known := knownIDsOf(given)
	at, separator := findHeader(lines, column)
	if at < 0 {
		at, separator = headerAbove(lines, known)
	}
	if at >= 0 {
		var t *table
		if t, err = readTable(path, lines, at, separator, known); err == nil {
			list, err = t.list(column, known)
		}
	} else {
		list, err = plainList(path, lines, column, known)
	}
	list.saved = saved
	if err == nil && len(list.People) == 0 {
		err = exit.Errorf(exit.Usage, "The roster %s names nobody. Write one prefix a line.", path)
	}
	return list, err
}

func (t *table) list(title string, given knownIDs) (list List, err error) {
	list.table = t
	if title != "" {
		list.column, err = t.columnNamed(title)
	} else if list.column, err = t.findColumn(given); err == nil && list.column >= 0 {
		list.note("%s is read by its column %q. --column names another.", t.path, t.header[list.column])
	}
	list.noteDropped(t.path, t.dropped)
	for _, r := range t.rows {
		id := idIn(r, list.column)
		name := cmp.Or(t.nameIn(r), id, filled(r.cells)[0])
		list.People = append(list.People, Person{ID: id, Name: name, Line: r.line})
	}
	return list, err
}

// plainList skips blank lines, and those that start with #. Each of the others may be an ID or a name.
func plainList(path string, lines []string, column string, given knownIDs) (list List, err error) {
	var dropped []string
	for i, line := range lines {
		text := bare(line)
		switch {
		case text == "" || strings.HasPrefix(text, "#"):
			continue
		case len(list.People) > 0 && isNobody([]string{text}, given):
			dropped = append(dropped, text)
			continue
		case strings.ContainsAny(text, separators):
			cells := strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(separators+`"`, r) })
			return list, exit.Errorf(exit.Usage,
				"%s:%d: %+.80q is not one student, and no column has a known title such as Name or Username. "+
					"Add such a header, or if this is one, give --column one of: %s.", path, i+1, text, choices(trimmed(cells)))
		case len(list.People) == 0 && roleOf(text) != other:
			list.note("%s:%d, %q, is taken for a student. If it is a header, give it to --column.", path, i+1, text)
		}
		list.People = append(list.People, Person{ID: text, Name: text, Line: i + 1})
	}
	if column != "" {
		return list, exit.Errorf(exit.Usage, "The roster %s has no column %q: it is one student a line. Leave out --column.",
			path, column)
	}
	list.noteDropped(path, dropped)
	return list, nil
}

func (l *List) noteDropped(path string, labels []string) {
	if len(labels) > 0 {
		l.note("left out of %s, as no student: %s.", path, choices(labels))
	}
}

func (l *List) note(format string, args ...any) {
	l.Notes = append(l.Notes, fmt.Sprintf(format, args...))
}

// Distinct counts once somebody who is listed twice, as for two sections. Only an ID shows that.
func (l *List) Distinct() []Person {
	seen := map[Person]bool{}
	return slices.DeleteFunc(slices.Clone(l.People), func(p Person) bool {
		key := p.identity()
		repeated := seen[key]
		seen[key] = p.ID != ""
		return repeated
	})
}
