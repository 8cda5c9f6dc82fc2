// Package worksheet reads Markdown files as transcripts, and a course's worksheets as lessons.
package worksheet

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"acklab/internal/event"
)

// Error is a fault at one line of a file.
type Error struct {
	Line    int
	Message string
}

func (e *Error) Error() string { return fmt.Sprintf("%d: %s", e.Line, e.Message) }

// Document is a Markdown file, cut at its headings and console blocks.
type Document struct {
	Parts []Part

	lines []string
	form  saved
}

// Part is a heading, a console block, or the Markdown between them. Front matter is in no part.
type Part struct {
	Level int    // of a heading; otherwise 0
	Text  string // the heading's, or the Markdown
	Block *Block
	Line  int // where it starts in the file, from 1
}

// Block is a fenced console block.
type Block struct {
	Unordered  bool // order matters only within each business ID
	NoRun      bool // shown, never run
	WhenShared WhenShared
	Commands   []*Command
}

// WhenShared says where a block's commands go in a class that shares a broker.
type WhenShared string

// The choices, as a fence spells them.
const (
	OnShared   WhenShared = ""
	OnOwn      WhenShared = "own-broker"  // the student's own built-in broker
	SkipShared WhenShared = "skip-shared" // nowhere
)

// Fences are found by line rather than by a Markdown parser, which takes one that is
// indented too far for plain text: its commands would then pass without running.
var (
	fencePattern   = regexp.MustCompile("^([\\s\\p{Zs}>]*(?:(?:[-*+]|\\d+[.)])\\s+)?)(`{3,}|~{3,})([^`]*)$")
	headingPattern = regexp.MustCompile(`^(#{1,6})\s+(.*?)\s*$`)
)

// Parse reads a file as people save it: see Lines.
func Parse(data []byte) (*Document, error) {
	doc, err := parse(data)
	if err != nil {
		return nil, Faults(err)[0]
	}
	return doc, nil
}

// parse reads on past a faulty block. It gives no document if it cannot tell where one ends.
func parse(data []byte) (*Document, error) {
	var faults []error
	lines, form, err := decode(data)
	if err != nil {
		return nil, err
	}
	doc := &Document{lines: slices.Clone(lines), form: form}
	for i, line := range lines {
		lines[i] = withPlainMarkers(line)
	}
	_, proseStart := findFrontMatter(lines)
	add := func(at, next int, part Part) {
		for proseStart < at && lines[proseStart] == "" {
			proseStart++
		}
		if prose := strings.TrimRight(strings.Join(lines[proseStart:at], "\n"), "\n"); strings.TrimSpace(prose) != "" {
			doc.Parts = append(doc.Parts, Part{Text: prose, Line: proseStart + 1})
		}
		proseStart = next
		if part != (Part{}) {
			part.Line = at + 1
			doc.Parts = append(doc.Parts, part)
		}
	}
	for at := proseStart; at < len(lines); at++ {
		if heading := headingPattern.FindStringSubmatch(lines[at]); heading != nil {
			add(at, at+1, Part{Level: len(heading[1]), Text: heading[2]})
		} else if fence := fencePattern.FindStringSubmatch(lines[at]); fence != nil {
			block, end, err := readFenced(lines, at, fence)
			faults = append(faults, err)
			if end == len(lines) {
				return nil, errors.Join(faults...)
			}
			if block != nil {
				add(at, end+1, Part{Block: block})
			}
			at = end
		}
	}
	add(len(lines), len(lines), Part{})
	return doc, errors.Join(faults...)
}

var markersPattern = regexp.MustCompile(`^(?:[\s\p{Zs}#>*+\-\d.)]|\[[\p{Zs}xX]\])+`)

// withPlainMarkers undoes what pasting does to the start of a heading or a list item, which would else be read as
// prose.
func withPlainMarkers(line string) string {
	line = event.Uncolour(line)
	markers := markersPattern.FindString(line)
	return plainSpaces.Replace(markers) + line[len(markers):]
}

// readFenced reads the block that opens at a line. It is nil unless it is a console block.
func readFenced(lines []string, at int, opening []string) (block *Block, end int, err error) {
	for end = at + 1; end < len(lines); end++ {
		fence := fencePattern.FindStringSubmatch(lines[end])
		if fence == nil || !strings.HasPrefix(fence[2], opening[2]) {
			continue
		}
		if strings.TrimSpace(fence[3]) != "" {
			end = len(lines) // The next block opens inside this one.
		}
		break
	}
	if end == len(lines) {
		return nil, end, &Error{at + 1, "This code fence is never closed. End its block with a line of " + opening[2] + "."}
	}
	info, whenShared := strings.ToLower(opening[3]), OnShared
	for _, choice := range []WhenShared{OnOwn, SkipShared} {
		if before, after, found := strings.Cut(info, " "+string(choice)); found {
			info, whenShared = before+after, choice
			break
		}
	}
	words := strings.FieldsFunc(info, func(r rune) bool { return !unicode.IsLetter(r) })
	if len(words) == 0 || words[0] != "console" {
		return nil, end, nil
	}
	block = &Block{
		Unordered: slices.Contains(words, "unordered"), NoRun: slices.Contains(words, "norun"), WhenShared: whenShared,
	}
	for _, word := range words[1:] {
		if word != "unordered" && word != "norun" {
			return nil, end, &Error{
				at + 1,
				fmt.Sprintf("%q is not a kind of console block. Write `console`, `console unordered` or `console norun`; "+
					"`own-broker` or `skip-shared` may follow.", word),
			}
		}
	}
	return block, end, block.read(lines, at+1, end, strings.Contains(opening[1], ">"))
}

// Commands lists those that a replay runs, in order.
func (d *Document) Commands() []*Command {
	var commands []*Command
	for _, part := range d.Parts {
		if part.Block != nil && !part.Block.NoRun {
			commands = append(commands, part.Block.Commands...)
		}
	}
	return commands
}

// Rewritten is the file with new expected lines under some commands, and all else as it was saved.
func (d *Document) Rewritten(expected map[*Command][]string) ([]byte, error) {
	lines := slices.Clone(d.lines)
	for _, command := range slices.Backward(d.Commands()) {
		fresh, changed := expected[command]
		if !changed {
			continue
		}
		var replacement []string
		for _, line := range fresh {
			replacement = append(replacement, command.margin+line)
		}
		for _, line := range lines[command.Line:command.lastLine] {
			if strings.HasPrefix(strings.TrimLeft(line, " \t>"), "#") {
				replacement = append(replacement, line) // Comments are the author's.
			}
		}
		lines = slices.Replace(lines, command.Line, command.lastLine, replacement...)
	}
	return d.form.encode(lines)
}
