package roster

import (
	"slices"
	"strings"
	"unicode"
)

// summaryLabels head the rows that a platform or a spreadsheet's author adds to a class. They have only their letters.
var summaryLabels = strings.Fields(`
	pointspossible readonly manualposting muted
	total totals grandtotal subtotal totalstudents sum count average classaverage mean median min max minimum maximum
	summe gesamt durchschnitt mittelwert moyenne totale totaal promedio
`)

// isNobody reports whether a row has such a label, no other words, and no ID that a student gave.
func isNobody(cells []string, given knownIDs) bool {
	if isPointsRow(cells) {
		return true
	}
	labelled := false
	for _, cell := range cells {
		letters := strings.Join(strings.FieldsFunc(Fold(cell), func(r rune) bool { return !unicode.IsLetter(r) }), "")
		if given.has(cell) || (letters != "" && !slices.Contains(summaryLabels, letters)) {
			return false
		}
		labelled = labelled || letters != ""
	}
	return labelled
}

// isPointsRow knows Canvas's row of each column's points, whatever else stands in it.
func isPointsRow(cells []string) bool {
	return slices.ContainsFunc(cells, func(cell string) bool { return plainTitle(cell) == "pointspossible" })
}

// labelOf is a row's first cell that has a letter.
func labelOf(cells []string) string {
	return cells[slices.IndexFunc(cells, func(cell string) bool { return strings.ContainsFunc(cell, unicode.IsLetter) })]
}
