package roster

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"acklab/internal/platform/exit"
	"acklab/internal/teach/worksheet"
)

// Gradebook is a roster with a column to fill. Every other byte of it stays as it is.
type Gradebook struct {
	Note string // says how the marks are scaled

	list   List
	column int
	outOf  map[int]float64 // by a row's line
	comma  bool            // the file writes 7,5
	rowsOf map[Person][]int
	marks  map[int]string // by a row's line
}

// Gradebook finds the column that has this title, with or without what a platform adds to it.
func (l List) Gradebook(title string) (*Gradebook, error) {
	if l.table == nil {
		return nil, exit.Errorf(exit.Usage, "The gradebook has no header, and so no column %q. "+
			"Give --gradebook your platform's export, as CSV.", title)
	}
	b := &Gradebook{list: l, rowsOf: map[Person][]int{}, marks: map[int]string{}, comma: l.table.hasDecimalCommas()}
	var err error
	if b.column, err = l.table.columnToFill(title, l.column); err != nil {
		return nil, err
	}
	for _, person := range l.People {
		b.rowsOf[person.identity()] = append(b.rowsOf[person.identity()], person.Line)
	}
	return b, b.readScale()
}

var (
	// Canvas adds " (4711)", Blackboard " [Total Pts: 10 Score] |4711", Brightspace " Points Grade <Numeric ...>", and
	// Moodle "Assignment: " and " (Real)".
	platformsPart = regexp.MustCompile(
		`^(?:Assignment|Quiz): | \((?:\d+|Real|Percentage|Letter)\)$| ?\[[^\]]*\] ?\|\d+$| Points Grade(?: <.*>)?$`)
	decimalComma = regexp.MustCompile(`^\d+,\d+ ?%?$`)
)

func (t *table) columnToFill(title string, idColumn int) (int, error) {
	var exact, loose []int
	var free []string
	for at, written := range t.header {
		if t.roles[at] == other && at != idColumn {
			free = append(free, platformsPart.ReplaceAllString(written, ""))
		}
		if Fold(written) == Fold(title) {
			exact = append(exact, at)
		} else if Fold(platformsPart.ReplaceAllString(written, "")) == Fold(title) {
			loose = append(loose, at)
		}
	}
	if len(exact) == 0 {
		exact = loose
	}
	switch {
	case len(exact) == 0 || Fold(title) == "":
		return 0, exit.Errorf(exit.Usage, "%s has no column %q. Add the item on your platform and export again, "+
			"or give --into one of: %s.", t.path, title, choices(free))
	case len(exact) > 1:
		return 0, exit.Errorf(exit.Usage, "%s has the columns %q and %q. Give --into a title that only one has in full.",
			t.path, t.header[exact[0]], t.header[exact[1]])
	case t.roles[exact[0]] != other || exact[0] == idColumn:
		return 0, exit.Errorf(exit.Usage, "The column %q of %s says who a student is. Give --into one of: %s.",
			t.header[exact[0]], t.path, choices(free))
	}
	return exact[0], nil
}

func (t *table) hasDecimalCommas() bool {
	return slices.ContainsFunc(slices.Concat(t.summaries, t.rows), func(r row) bool {
		return slices.ContainsFunc(r.cells, decimalComma.MatchString)
	})
}

// Enter gives a student a mark out of 100, in each row that is theirs.
func (b *Gradebook) Enter(person Person, mark int) {
	lines := []int{person.Line}
	if person.ID != "" { // Only an ID shows that two rows are one person's.
		lines = b.rowsOf[person.identity()]
	}
	for _, line := range lines {
		points := strconv.FormatFloat(float64(mark)*b.outOf[line]/100, 'f', 2, 64)
		points = strings.TrimSuffix(strings.TrimRight(points, "0"), ".")
		if b.comma {
			points = strings.Replace(points, ".", ",", 1)
		}
		b.marks[line] = points
	}
}

// lineEnd counts lines as worksheet.Lines does.
var lineEnd = regexp.MustCompile(`\r\r\n|\r\n|\r|\n`)

// Bytes is the file with the marks in it.
func (b *Gradebook) Bytes() ([]byte, error) {
	return worksheet.Rewrite(b.list.saved, func(text string) string {
		starts := []int{0}
		for _, end := range lineEnd.FindAllStringIndex(text, -1) {
			starts = append(starts, end[1])
		}
		var filled strings.Builder
		copied := 0
		for _, r := range b.list.table.rows {
			if mark, entered := b.marks[r.line]; entered {
				start := starts[r.line-1]
				from, to, cell := b.replacement(text[start:], mark)
				filled.WriteString(text[copied:start+from] + cell)
				copied = start + to
			}
		}
		return filled.String() + text[copied:]
	})
}

// replacement finds the column's cell in the row that opens the text, and words the mark to stand in its place.
func (b *Gradebook) replacement(text, mark string) (from, to int, cell string) {
	separator := byte(b.list.table.separator)
	column, quoted := 0, false
	for ; to < len(text); to++ {
		if text[to] == '"' {
			quoted = !quoted
		} else if quoted {
			continue
		}
		if text[to] == '\r' || text[to] == '\n' || (text[to] == separator && column == b.column) {
			break
		}
		if text[to] == separator {
			column, from = column+1, to+1
		}
	}
	if column < b.column { // A spreadsheet may leave out a row's last, empty cells.
		from = to
	}
	if strings.Contains(text[from:to], `"`) || strings.IndexByte(mark, separator) >= 0 {
		mark = `"` + mark + `"`
	}
	return from, to, strings.Repeat(string(separator), b.column-column) + mark
}
