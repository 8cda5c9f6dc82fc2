// Package roster reads a class's prefixes, as typed or from a file.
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
	Prefixes []string // in lower case, each once, in the order given
	Repeated []string // those given more than once, which may be two students
}

// Add takes a prefix that was typed as an argument.
func (r *Roster) Add(text string) error {
	if !r.add(text) {
		return exit.Errorf(exit.Usage, "%+q is not a prefix. Use %s, or name a file with --roster.", text, rule)
	}
	return nil
}

func (r *Roster) add(text string) (valid bool) {
	namespace, err := order.NewNamespace(text, "default")
	switch prefix := namespace.Prefix(); {
	case err != nil || prefix == "":
		return false
	case !slices.Contains(r.Prefixes, prefix):
		r.Prefixes = append(r.Prefixes, prefix)
	case !slices.Contains(r.Repeated, prefix):
		r.Repeated = append(r.Repeated, prefix)
	}
	return true
}

// AddFile takes a file with one prefix a line. It skips blank lines, and those that start with #.
func (r *Roster) AddFile(path string) error {
	lines, err := readLines(path)
	if err != nil {
		return err
	}
	found := false
	for i, line := range lines {
		text := bare(line)
		if text == "" || strings.HasPrefix(text, "#") {
			continue
		}
		if found = true; !r.add(text) {
			return exit.Errorf(exit.Usage, "%s:%d: %+.80q is not a prefix, so nothing was changed. Write one a line, of %s.", path, i+1, text, rule)
		}
	}
	if !found {
		return exit.Errorf(exit.Usage, "The roster %s names nobody. Write one prefix a line.", path)
	}
	return nil
}

// bare drops what an editor or a spreadsheet puts around a lone value: unseen characters, empty columns and quotes.
func bare(line string) string {
	padding := func(r rune) bool {
		return !unicode.IsGraphic(r) || unicode.IsSpace(r) || r == ',' || r == ';' || r == '"'
	}
	return strings.TrimFunc(line, padding)
}

func readLines(path string) ([]string, error) {
	data, err := proc.ReadAtMost(path, worksheet.MaxSize+1)
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, exit.Errorf(exit.Usage, "The roster %s cannot be read (%w). Check the path after --roster.", path, failed.Err)
	}
	lines, err := worksheet.Lines(data)
	if err != nil {
		return nil, exit.Errorf(exit.Usage, "The roster %s is not a text file of at most %d MiB. Save it as plain text, one prefix a line.",
			path, worksheet.MaxSize>>20)
	}
	return lines, nil
}
