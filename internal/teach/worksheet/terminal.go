package worksheet

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/fatih/color"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	extensionast "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/text"

	"acklab/internal/event"
)

const terminalWidth = 79

// Markdown is the worksheets' flavour: CommonMark with tables.
func Markdown() goldmark.Markdown { return goldmark.New(goldmark.WithExtensions(extension.Table)) }

// Terminal renders worksheets as plain text for 80 columns.
type Terminal struct {
	Program  string // how the user calls lab
	Colour   bool
	Expected bool // show the expected events under each command
}

func (t Terminal) paint(line string, attributes ...color.Attribute) string {
	if !t.Colour {
		return line
	}
	brush := color.New(attributes...)
	brush.EnableColor()
	return brush.Sprint(line)
}

// Render returns the parts, each followed by an empty line.
func (t Terminal) Render(parts ...Part) string {
	var out strings.Builder
	for _, part := range parts {
		switch {
		case part.Block != nil:
			out.WriteString(t.block(part.Block))
		case part.Level > 0:
			out.WriteString(t.heading(part))
		default:
			source := []byte(event.Printable(part.Text))
			out.WriteString(t.children(Markdown().Parser().Parse(text.NewReader(source)), source, "", ""))
		}
		out.WriteString("\n")
	}
	return out.String()
}

func (t Terminal) heading(part Part) string {
	title := t.Paragraph(part.Text, "", "")
	if rule := map[int]string{1: "=", 2: "-"}[part.Level]; rule != "" {
		title += strings.Repeat(rule, min(terminalWidth, utf8.RuneCountInString(title)-1)) + "\n"
	}
	return t.paint(strings.TrimSuffix(title, "\n"), color.Bold) + "\n"
}

// Command is the line to type. It is never wrapped or indented, so that it can be copied.
func (t Terminal) Command(command *Command) string {
	return t.paint(event.Printable(command.Typed(t.Program)), color.FgCyan, color.Bold) + "\n"
}

func (t Terminal) block(block *Block) string {
	var out strings.Builder
	for _, command := range block.Commands {
		if command.Wait {
			continue
		}
		out.WriteString(t.Command(command))
		if !t.Expected {
			continue
		}
		for _, expected := range command.Expected {
			out.WriteString(Wrap(event.Printable(expected.Text), "  ", "      "))
		}
		if command.Code != 0 {
			fmt.Fprintf(&out, "  [exit code %d]\n", command.Code)
		}
	}
	return out.String()
}

// Paragraph renders one line of Markdown, wrapped. first starts its first line and rest the others.
func (t Terminal) Paragraph(markdown, first, rest string) string {
	// The leading word keeps a title such as "1. Send" from being read as a list.
	source := []byte("x " + event.Printable(markdown))
	paragraph := goldmark.DefaultParser().Parse(text.NewReader(source)).FirstChild()
	return Wrap(Reword(strings.TrimPrefix(inline(paragraph, source), "x"), t.Program), first, rest)
}

func (t Terminal) children(parent ast.Node, source []byte, first, rest string) string {
	var out strings.Builder
	for node := parent.FirstChild(); node != nil; node = node.NextSibling() {
		if node != parent.FirstChild() {
			first = rest
			if parent.Kind() == ast.KindDocument {
				out.WriteString("\n")
			}
		}
		out.WriteString(t.node(node, source, first, rest))
	}
	return out.String()
}

func (t Terminal) node(node ast.Node, source []byte, first, rest string) string {
	var out strings.Builder
	switch node := node.(type) {
	case *ast.List:
		number := node.Start
		for item := node.FirstChild(); item != nil; item = item.NextSibling() {
			marker := "- "
			if node.IsOrdered() {
				marker = fmt.Sprint(number, ". ")
			}
			number++
			out.WriteString(t.children(item, source, rest+marker, rest+strings.Repeat(" ", len(marker))))
		}
	case *extensionast.Table:
		out.WriteString(t.table(node, source, rest))
	case *ast.Blockquote:
		out.WriteString(t.children(node, source, first+"| ", rest+"| "))
	case *ast.FencedCodeBlock, *ast.CodeBlock:
		for line := range strings.Lines(string(node.Lines().Value(source))) {
			out.WriteString(strings.TrimRight(rest+"  "+strings.ReplaceAll(line, "\t", "    "), " \n") + "\n")
		}
	default:
		out.WriteString(Wrap(Reword(inline(node, source), t.Program), first, rest))
	}
	return out.String()
}

func inline(parent ast.Node, source []byte) string {
	var out strings.Builder
	for node := parent.FirstChild(); node != nil; node = node.NextSibling() {
		switch node := node.(type) {
		case *ast.Text:
			out.Write(node.Value(source))
			if node.SoftLineBreak() || node.HardLineBreak() {
				out.WriteString(" ")
			}
		case *ast.CodeSpan:
			out.WriteString("`" + inline(node, source) + "`")
		case *ast.AutoLink:
			out.Write(node.URL(source))
		default:
			out.WriteString(inline(node, source))
		}
	}
	return out.String()
}

// Wrap breaks plain text at spaces. first starts its first line and rest the others.
func Wrap(plain, first, rest string) string { return wrapTo(terminalWidth, plain, first, rest) }

func wrapTo(width int, plain, first, rest string) string {
	var out strings.Builder
	line, gap := first, ""
	for word := range strings.FieldsSeq(plain) {
		if gap != "" && utf8.RuneCountInString(line+gap+word) > width {
			out.WriteString(line + "\n")
			line, gap = rest, ""
		}
		line, gap = line+gap+word, " "
	}
	return out.String() + line + "\n"
}
