package cli

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"text/tabwriter"

	"acklab/internal/event"
)

const (
	// tableRows are laid out together. A longer listing becomes several tables, and so still streams.
	tableRows = 200
	barWidth  = 30
)

// table shows a person the QUEUE, BROWSE and GROUP events as rows. Any other event ends it.
type table struct {
	print func(string)
	plain event.Sink
	rows  []event.Event
}

// tabulated returns the sink for a listing, which until flush is shown as a table on a terminal.
func (s *streams) tabulated() (emit event.Sink, flush func()) {
	if s.printer.JSON || !isTerminal(os.Stdout) {
		return s.emit, func() {}
	}
	s.table = &table{print: s.print, plain: s.printEvent}
	return s.emit, func() {
		s.table.flush()
		s.table = nil
	}
}

func (t *table) add(e event.Event) {
	if !e.Is(event.Queue{}, event.MessageBrowsed{}, event.Group{}) {
		t.flush()
		t.plain(e)
	} else if t.rows = append(t.rows, e); len(t.rows) == tableRows {
		t.flush()
	}
}

// longFields go under their row, where they push no column off the screen.
var longFields = []string{"headers", "types", "body"}

func cellOf(row event.Event, key string) string { return oneLine(row.Get(key)) }

func oneLine(text string) string {
	return strings.NewReplacer("\n", `\n`, "\t", `\t`).Replace(event.Printable(text))
}

// columns leaves out those with nothing to say.
func (t *table) columns() (keys []string) {
	for _, row := range t.rows {
		for _, field := range row.Fields {
			if !slices.Contains(keys, field.Key) && (field.Value != event.Unknown || row.Is(event.Group{}, event.Queue{})) {
				keys = append(keys, field.Key)
			}
		}
	}
	return slices.DeleteFunc(keys, func(key string) bool { return slices.Contains(longFields, key) })
}

func (t *table) flush() {
	if len(t.rows) == 0 {
		return
	}
	var text strings.Builder
	columns, out := t.columns(), tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintln(out, strings.Join(columns, "\t"))
	largest := event.As[event.Group](t.rows[0]).Count
	for _, row := range t.rows {
		var cells []string
		for _, key := range columns {
			cells = append(cells, cellOf(row, key))
		}
		if row.Is(event.Group{}) {
			cells = append(cells, strings.Repeat("█", max(1, barWidth*event.As[event.Group](row).Count/largest)))
		}
		_, _ = fmt.Fprintln(out, strings.Join(cells, "\t"))
	}
	_ = out.Flush() // A Builder cannot fail.
	lines := strings.SplitAfter(text.String(), "\n")
	for i, row := range t.rows {
		for _, field := range row.Fields {
			if slices.Contains(longFields, field.Key) {
				lines[i+1] += "    " + field.Key + ": " + cellOf(row, field.Key) + "\n"
			}
		}
	}
	t.print(strings.Join(lines, ""))
	t.rows = nil
}
