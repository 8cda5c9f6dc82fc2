package grade

import (
	"bytes"
	"encoding/csv"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"acklab/internal/event"
	"acklab/internal/platform/proc"
)

// The columns before and after those of the stations.
var (
	firstColumns = []string{"student", "id", "roster id", "status", "handed in (UTC)", "done", "steps"}
	lastColumns  = []string{"file", "notes"}
)

// In a course with marks, the first follows the name, and the second the stations.
const markColumn, basisColumn = "mark", "basis"

const byteOrderMark = "\ufeff"

// CSV is a gradebook: a row for each student, and for each who is missing.
// Counts have columns of their own, as Excel reads 3/12 as a date.
func (c *Class) CSV() []byte {
	header := slices.Clone(firstColumns)
	for _, sheet := range c.Course.Stations {
		for _, column := range c.columnsOf(sheet.Exercise != "", Mark{}) {
			header = append(header, asText(sheet.Name+" "+column.title))
		}
	}
	rows := [][]string{append(header, lastColumns...)}
	for _, s := range c.Students {
		steps := 0
		var marks []string
		for i, m := range s.Marks {
			steps += m.Steps
			for _, column := range c.columnsOf(c.Course.Stations[i].Exercise != "", m) {
				marks = append(marks, column.value)
			}
		}
		listed, status := "", "graded"
		if s.Listed != nil {
			listed = s.Listed.ID
		} else if c.hasRoster {
			status = "not on the roster"
		}
		row := []string{
			asText(s.Name), asText(s.ID), asText(listed), status, s.HandedIn.UTC().Format(time.DateTime), strconv.Itoa(s.done()),
			strconv.Itoa(steps),
		}
		rows = append(rows, append(append(row, marks...), asText(s.File), asText(strings.Join(s.Notes, " "))))
	}
	if c.Course.Marks != nil {
		rows[0] = withMark(rows[0], markColumn, basisColumn)
		for i, s := range c.Students {
			rows[i+1] = withMark(rows[i+1], c.CourseScore(s).String(), c.basis())
		}
	}
	for _, person := range c.Missing {
		row := make([]string, len(rows[0])) // Blank, and not 0: nothing is known of their work.
		row[0] = asText(person.Name)
		copy(row[slices.Index(rows[0], "roster id"):], []string{asText(person.ID), "missing"})
		rows = append(rows, row)
	}
	file := bytes.NewBufferString(byteOrderMark) // Without the mark, Excel does not read UTF-8.
	writer := csv.NewWriter(file)
	writer.UseCRLF = true
	_ = writer.WriteAll(rows) // A buffer takes everything.
	return file.Bytes()
}

func withMark(row []string, mark, basis string) []string {
	return slices.Insert(slices.Insert(row, len(row)-len(lastColumns), basis), 1, mark)
}

// largestCSV is far more than any class's, in bytes.
const largestCSV = 64 << 20

// IsCSV reports whether a file is an earlier gradebook, of any course, to which nobody has added a column.
func IsCSV(path string) bool {
	content, _ := proc.ReadAtMost(path, largestCSV)
	// The reader refuses a row that is longer than the header.
	rows, err := csv.NewReader(bytes.NewReader(bytes.TrimPrefix(content, []byte(byteOrderMark)))).ReadAll()
	if err != nil || len(rows) == 0 {
		return false
	}
	if len(rows[0]) > 1 && rows[0][1] == markColumn && slices.Index(rows[0], basisColumn) > 1 {
		basis := slices.Index(rows[0], basisColumn)
		rows[0] = slices.Concat(rows[0][:1], rows[0][2:basis], rows[0][basis+1:])
	}
	known := slices.Concat(firstColumns, lastColumns)
	rechecked := Class{rechecked: true}
	for _, title := range rows[0] {
		if station, found := strings.CutSuffix(title, " questions"); found && slices.Contains(rows[0], station+" steps") {
			for _, column := range rechecked.columnsOf(true, Mark{}) {
				known = append(known, station+" "+column.title)
			}
		}
	}
	foreign := slices.ContainsFunc(rows[0], func(title string) bool { return !slices.Contains(known, title) })
	return !foreign && slices.Equal(rows[0][:min(len(rows[0]), len(firstColumns))], firstColumns)
}

type column struct{ title, value string }

func (c *Class) columnsOf(hasExercise bool, m Mark) []column {
	columns := []column{
		{"done", strconv.Itoa(m.Done)}, {"steps", strconv.Itoa(m.Steps)}, {"quiz", strconv.Itoa(m.Quiz.Right)},
		{"questions", strconv.Itoa(m.Quiz.Questions)},
	}
	if hasExercise {
		columns = append(columns, column{"exercise", string(m.Exercise)})
	}
	if hasExercise && c.rechecked {
		columns = append(columns, column{"claimed", string(m.Claimed)})
	}
	return columns
}

var (
	// Where the list separator is a semicolon, a spreadsheet starts a cell after each one.
	formulaPattern = regexp.MustCompile(`(^|[;\t\n])([\s"]*[=+\-@＝＋－＠])`)
	// A spreadsheet would drop a leading zero, round a long number, and read 12e3 or 3-12 as something else.
	numberPattern = regexp.MustCompile(`^(0\d+|\d{12,}|\d+([eE./-]\d+)+)$`)
)

// asText puts an apostrophe before what a spreadsheet would run or rewrite.
func asText(text string) string {
	if numberPattern.MatchString(text) {
		return "'" + text
	}
	return formulaPattern.ReplaceAllString(event.Printable(text), "$1'$2")
}
