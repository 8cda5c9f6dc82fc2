package roster

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"acklab/internal/platform/exit"
)

var (
	// Blackboard's and Brightspace's, in the title. Blackboard's words follow its language.
	pointsInTitle = regexp.MustCompile(`\[[^\]:]*:[^\]\d]*(\d[\d.,]*)[^\]]*\] ?\|\d+$|<[^>]*MaxPoints: ?([\d.,]+)`)
	noPoints      = regexp.MustCompile(`(?i) \(Letter\)$| Scheme Symbol\b| Text Grade\b`)
	plainNumber   = regexp.MustCompile(`^\d{1,6}([.,](\d{1,2}|\d{4,5}))?$`) // In 1,000 the sign could be either kind.
)

// readScale finds the points that a full mark is worth in each row.
func (b *Gradebook) readScale() error {
	t := b.list.table
	title := t.header[b.column]
	if noPoints.MatchString(title) {
		return exit.Errorf(exit.Usage, "The column %q of %s holds no points. Give --into one that does.", title, t.path)
	}
	if line := b.unnamedPoints(); line > 0 {
		return exit.Errorf(exit.Usage, "%s:%d: This row has no ID, and a number under %q. If it gives the points possible, "+
			"write Points Possible in its first cell; if it is a student's, add the ID.", t.path, line, title)
	}
	b.outOf = map[int]float64{}
	b.Note = fmt.Sprintf("%s gives no points possible for %q, so the marks are out of 100. "+
		"Make the item worth 100 points before you upload.", t.path, title)
	for _, r := range t.rows {
		written, given := t.pointsPossible(r, b.column)
		if !given {
			b.outOf[r.line] = 100
			continue
		}
		points, _ := strconv.ParseFloat(strings.Replace(written, ",", ".", 1), 64)
		if !plainNumber.MatchString(written) || points == 0 {
			return exit.Errorf(exit.Usage, "%s gives the points possible of %q as %.40q, so a mark cannot be scaled to them. "+
				"Give --into a column that takes marks, and whose points are a plain number above 0.", t.path, title, written)
		}
		b.outOf[r.line] = points
		b.comma = b.comma || strings.Contains(written, ",")
		b.Note = fmt.Sprintf("the marks in %q are out of %s, as %s says.", title, written, t.path)
	}
	return nil
}

// unnamedPoints finds a row of points under another name, as in another language; 0 for none.
func (b *Gradebook) unnamedPoints() (line int) {
	const within = 3 // Canvas has up to two more rows above it.
	t := b.list.table
	for _, r := range t.rows[:min(len(t.rows), within)] {
		if _, given := t.pointsPossible(r, b.column); given || b.list.column < 0 || idIn(r, b.list.column) != "" {
			return 0
		} else if plainNumber.MatchString(r.cells[b.column]) {
			return r.line
		}
	}
	return 0
}

// pointsPossible are as the file writes them.
func (t *table) pointsPossible(r row, column int) (written string, given bool) {
	if found := pointsInTitle.FindStringSubmatch(t.header[column]); found != nil {
		return found[1] + found[2], true
	}
	for _, summary := range t.summaries {
		if isPointsRow(summary.cells) && column < len(summary.cells) {
			return summary.cells[column], true
		}
	}
	// Moodle's grading worksheet has a column for them.
	maximum := slices.IndexFunc(t.header, func(title string) bool { return plainTitle(title) == "maximumgrade" })
	if maximum >= 0 && plainTitle(t.header[column]) == "grade" {
		return r.cells[maximum], true
	}
	return "", false
}
