package worksheet

import (
	"strings"
	"unicode/utf8"

	"github.com/fatih/color"
	"github.com/yuin/goldmark/ast"
)

const columnGap = "  "

// table lays a table out in columns, wrapping the cells to fit the terminal.
func (t Terminal) table(table ast.Node, source []byte, margin string) string {
	var rows [][]string
	for row := table.FirstChild(); row != nil; row = row.NextSibling() {
		var cells []string
		for cell := row.FirstChild(); cell != nil; cell = cell.NextSibling() {
			// Columns set code apart well enough, and have no room for its quotes.
			cells = append(cells, strings.ReplaceAll(Reword(inline(cell, source), t.Program), "`", ""))
		}
		rows = append(rows, cells)
	}
	widths := columnWidths(rows, terminalWidth-len(margin))
	var rules []string
	for _, width := range widths {
		rules = append(rules, strings.Repeat("-", width))
	}
	header := strings.TrimSuffix(tableRow(rows[0], widths, margin), "\n")
	var body []string
	for _, row := range rows[1:] {
		body = append(body, tableRow(row, widths, margin))
	}
	// Cells run over several lines, so an empty line parts the rows.
	return t.paint(header, color.Bold) + "\n" + tableRow(rules, widths, margin) + strings.Join(body, "\n")
}

// columnWidths narrows the widest column until all fit the room. No word is ever cut.
func columnWidths(rows [][]string, room int) []int {
	widths, longestWords := make([]int, len(rows[0])), make([]int, len(rows[0]))
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], utf8.RuneCountInString(cell))
			for word := range strings.FieldsSeq(cell) {
				longestWords[i] = max(longestWords[i], utf8.RuneCountInString(word))
			}
		}
	}
	total := len(columnGap) * (len(widths) - 1)
	for _, width := range widths {
		total += width
	}
	for ; total > room; total-- {
		widest := -1
		for i, width := range widths {
			if width > longestWords[i] && (widest < 0 || width > widths[widest]) {
				widest = i
			}
		}
		if widest < 0 {
			break
		}
		widths[widest]--
	}
	return widths
}

func tableRow(cells []string, widths []int, margin string) string {
	columns, height := make([][]string, len(cells)), 0
	for i, cell := range cells {
		columns[i] = strings.Split(strings.TrimSuffix(wrapTo(widths[i], cell, "", ""), "\n"), "\n")
		height = max(height, len(columns[i]))
	}
	var out strings.Builder
	for at := range height {
		line := margin
		for i, column := range columns {
			piece := ""
			if at < len(column) {
				piece = column[at]
			}
			line += piece + strings.Repeat(" ", widths[i]-utf8.RuneCountInString(piece)) + columnGap
		}
		out.WriteString(strings.TrimRight(line, " ") + "\n")
	}
	return out.String()
}
