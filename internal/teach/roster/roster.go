// Package roster reads a class: typed prefixes, a plain list, or a learning platform's export.
package roster

import (
	"errors"
	"io/fs"
	"slices"
	"strings"
	"unicode"

	"acklab/internal/platform/exit"
	"acklab/internal/platform/proc"
	"acklab/internal/shop/order"
	"acklab/internal/teach/worksheet"
)

const rule = "1 to 64 letters (a to z), digits, - or _"

// Roster is a class.
type Roster struct {
	Column string // the title of a table's column of prefixes; "" to have it found

	Prefixes []string // in lower case, each once, in the order given
	Repeated []string // those given more than once, which may be two students
	Notes    []string // how the files were read
}

// Add takes a prefix that was typed as an argument.
func (r *Roster) Add(text string) error {
	if !r.add(text) {
		return exit.Errorf(exit.Usage, "%+q is not a prefix. Use %s, or name a file with --roster.", text, rule)
	}
	return nil
}

// prefixOf returns "" for a text that is no prefix.
func prefixOf(text string) string {
	namespace, err := order.NewNamespace(text, "default")
	if err != nil {
		return ""
	}
	return namespace.Prefix()
}

func (r *Roster) add(text string) (valid bool) {
	switch prefix := prefixOf(text); {
	case prefix == "":
		return false
	case !slices.Contains(r.Prefixes, prefix):
		r.Prefixes = append(r.Prefixes, prefix)
	case !slices.Contains(r.Repeated, prefix):
		r.Repeated = append(r.Repeated, prefix)
	}
	return true
}

// AddFile takes a file with one prefix a line, or a table that has them in a column.
func (r *Roster) AddFile(path string) error {
	list, err := Read(path, r.Column, nil)
	if err != nil {
		return err
	}
	if list.column < 0 {
		return exit.Errorf(exit.Usage, "No column of %s is known to hold logins or IDs. Give --column one of: %s.",
			path, choices(list.table.header))
	}
	r.Notes = append(r.Notes, list.Notes...)
	for _, person := range list.People {
		switch {
		case r.add(person.ID):
		case list.table == nil:
			return exit.Errorf(exit.Usage, "%s:%d: %+.80q is not a prefix, so nothing was changed. Write one a line, of %s.",
				path, person.Line, person.ID, rule)
		default:
			return exit.Errorf(exit.Usage, "%s:%d: %+.80q in the column %q is not a prefix of %s, so nothing was changed. "+
				"Mend it, or give --column one of: %s.",
				path, person.Line, person.ID, list.table.header[list.column], rule, choices(list.table.header))
		}
	}
	return nil
}

func isUnseen(r rune) bool { return !unicode.IsGraphic(r) || unicode.IsSpace(r) }

// bare drops what an editor or a spreadsheet puts around a lone value: unseen characters, empty columns and quotes.
func bare(line string) string {
	return strings.TrimFunc(line, func(r rune) bool { return isUnseen(r) || r == ',' || r == ';' || r == '"' })
}

func readLines(path string) (data []byte, lines []string, err error) {
	data, err = proc.ReadAtMost(path, worksheet.MaxSize+1)
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, nil, exit.Errorf(exit.Usage, "The roster %s cannot be read (%w). Check its path.", path, failed.Err)
	}
	if lines, err = worksheet.Lines(data); err != nil {
		return nil, nil, exit.Errorf(exit.Usage, "%s:%w A spreadsheet calls that \"CSV UTF-8\".", path, err)
	}
	return data, lines, nil
}
