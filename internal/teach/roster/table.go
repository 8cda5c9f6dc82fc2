package roster

import (
	"encoding/csv"
	"errors"
	"io"
	"slices"
	"strings"
	"unicode"

	"acklab/internal/platform/exit"
)

// role is what a column holds. Those that identify a student come first, the best for a prefix before the others.
type role int

const (
	login role = iota
	studentNumber
	platformNumber
	email
	fullName
	firstName
	lastName
	other
)

// titles are those of Canvas, Moodle, Blackboard and Brightspace, and what people type, as plainTitle leaves them.
var titles = [other][]string{
	login:          {"prefix", "login", "loginid", "sisloginid", "username", "netid"},
	studentNumber:  {"studentid", "studentnumber", "studentno", "sisuserid", "sisid", "idnumber", "orgdefinedid"},
	platformNumber: {"id", "userid"},
	email:          {"email", "emailaddress"},
	fullName:       {"name", "student", "studentname", "fullname"},
	firstName:      {"firstname", "givenname", "forename"},
	lastName:       {"lastname", "surname", "familyname"},
}

func plainTitle(title string) string {
	return strings.Join(strings.FieldsFunc(Fold(title), func(r rune) bool {
		return !unicode.In(r, unicode.Letter, unicode.Digit)
	}), "")
}

func roleOf(title string) role {
	plain := plainTitle(title)
	if at := slices.IndexFunc(titles[:], func(known []string) bool { return slices.Contains(known, plain) }); at >= 0 {
		return role(at)
	}
	return other
}

const (
	separators = ",;\t|"
	headLines  = 20 // The header is among the first lines, perhaps under a title or `sep=`.
)

// table is a roster that has a header.
type table struct {
	path    string
	header  []string
	roles   []role
	rows    []row
	dropped []string // the labels of the rows that are nobody's

	separator rune
	summaries []row // such as the points possible
}

type row struct {
	line  int
	cells []string // as many as the header has
}

func readerOf(text string, separator rune) *csv.Reader {
	reader := csv.NewReader(strings.NewReader(text))
	reader.Comma, reader.FieldsPerRecord, reader.TrimLeadingSpace = separator, -1, separator != '\t'
	return reader
}

func trimmed(cells []string) []string {
	for i, cell := range cells {
		cells[i] = strings.TrimFunc(cell, isUnseen)
	}
	return cells
}

func filled(cells []string) []string {
	return slices.DeleteFunc(slices.Clone(cells), func(cell string) bool { return cell == "" })
}

func cellsOf(line string, separator rune) []string {
	reader := readerOf(line, separator)
	reader.LazyQuotes = true // A title may go on in the next line.
	cells, _ := reader.Read()
	return trimmed(cells)
}

// headerAbove finds a header with no known title, by the first row that holds a student's ID. It returns -1 for none.
func headerAbove(lines []string, given knownIDs) (at int, separator rune) {
	for i, line := range lines {
		for _, candidate := range separators {
			if !strings.ContainsRune(line, candidate) {
				continue
			}
			row := cellsOf(line, candidate)
			column := slices.IndexFunc(row, given.has)
			if column < 0 || len(filled(row)) < 2 {
				continue
			}
			// A title with a digit or an @ is more likely another student's ID, in a table with no header.
			return slices.IndexFunc(lines[:min(i, headLines)], func(line string) bool {
				titles := cellsOf(line, candidate)
				return len(titles) == len(row) && len(filled(titles)) > 1 &&
					titles[column] != "" && !strings.ContainsAny(titles[column], "@0123456789")
			}), candidate
		}
	}
	return -1, 0
}

// findHeader picks the line, and the separator, that give the most known titles. It returns -1 for a plain list.
func findHeader(lines []string, column string) (at int, separator rune) {
	at, best := -1, 0
	for i, line := range lines[:min(len(lines), headLines)] {
		for _, candidate := range separators {
			cells := filled(cellsOf(line, candidate))
			if len(cells) == 0 || (cells[0] != "#" && strings.HasPrefix(cells[0], "#")) {
				continue
			}
			score := 0
			for _, cell := range cells {
				if column != "" && Fold(cell) == Fold(column) {
					score += 100
				} else if roleOf(cell) != other && (len(cells) > 1 || prefixOf(cell) == "") {
					// A lone "student" is somebody's prefix.
					score++
				}
			}
			if score > best {
				at, separator, best = i, candidate, score
			}
		}
	}
	return at, separator
}

func readTable(path string, lines []string, at int, separator rune, given knownIDs) (*table, error) {
	t, reader := &table{path: path, separator: separator}, readerOf(strings.Join(lines[at:], "\n"), separator)
	for {
		cells, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return t, nil
		} else if failed, ok := errors.AsType[*csv.ParseError](err); ok {
			return nil, exit.Errorf(exit.Usage, "%s:%d: A quote is out of place (%w). Mend that line, or export the file again.",
				path, at+failed.StartLine, failed.Err)
		}
		line, _ := reader.FieldPos(0)
		cells = trimmed(cells)
		switch {
		case t.header == nil:
			for _, title := range cells {
				t.header, t.roles = append(t.header, title), append(t.roles, roleOf(title))
			}
		case len(filled(cells)) == 0, slices.Equal(cells, t.header), strings.HasPrefix(cells[0], "# "):
		case isNobody(cells, given):
			t.dropped = append(t.dropped, labelOf(cells))
			t.summaries = append(t.summaries, row{at + line, cells})
		case len(cells) < len(t.header) &&
			len(cells) < len(filled(t.header)), len(filled(cells[min(len(cells), len(t.header)):])) > 0:
			return nil, exit.Errorf(exit.Usage,
				"%s:%d: This row has %d cell(s), and the header %d. Mend or delete it; a cell with %q in it needs quotes.",
				path, at+line, len(cells), len(t.header), separator)
		default:
			t.add(row{at + line, append(cells, make([]string, max(0, len(t.header)-len(cells)))...)})
		}
	}
}

func (t *table) cell(r row, wanted role) string {
	if at := slices.Index(t.roles, wanted); at >= 0 {
		return r.cells[at]
	}
	return ""
}

func (t *table) nameIn(r row) string {
	first, last := t.cell(r, firstName), t.cell(r, lastName)
	if full := t.cell(r, fullName); full != "" && (first == "" || last == "") {
		return full
	}
	return strings.TrimSpace(first + " " + last)
}

// add passes over the student that Canvas makes for trying a course out.
func (t *table) add(r row) {
	if name := t.nameIn(r); Fold(name) == "test student" {
		t.dropped = append(t.dropped, name)
	} else {
		t.rows = append(t.rows, r)
	}
}
