package guide

import (
	"html/template"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"acklab/internal/teach/worksheet"
)

// section is one main part of a station page. Its title decides which of the lists is filled.
type section struct {
	Title, Anchor string
	Versions      []version
	Languages     []worksheet.Language // to offer here too, since the page's switch is far above
	Prompts       []string             // to answer in writing
	Ticks         []string
	Hints         []section
	Questions     []worksheet.Question
	Download      bool // the last section that a student fills in
}

// version is a section's text for one language, or for all of them.
type version struct {
	Language worksheet.Language
	Pieces   []piece
}

// piece is a step's heading, some prose, or a terminal with its commands.
type piece struct {
	Heading        string
	Prose          template.HTML
	Terminal, Role string
	Commands       []*worksheet.Command
	HasExpected    bool
	Namespace      string // to watch in the live view
}

var (
	terminalPattern = regexp.MustCompile(`\*\*Terminal (\d) · (\w+)\*\*\s*$`)
	listPattern     = regexp.MustCompile(`(?ms)^(?:-|\d+\.) .*`)
	stationPattern  = regexp.MustCompile(`<code>lab station ([a-z0-9-]+)</code>`)
)

func sectionsOf(sheet *worksheet.Sheet, live bool) []section {
	var sections []section
	for _, source := range sheet.Sections() {
		s := section{Title: source.Title, Anchor: strings.ToLower(strings.ReplaceAll(source.Title, " ", "-"))}
		switch source.Title {
		case worksheet.Predict, worksheet.Reflect:
			s.Prompts = worksheet.Items(source.Parts)
			s.Versions = []version{{Pieces: []piece{{Prose: proseHTML(listPattern.ReplaceAllString(source.Parts[0].Text, ""))}}}}
		case worksheet.Checklist:
			for _, item := range worksheet.Items(source.Parts) {
				s.Ticks = append(s.Ticks, strings.TrimPrefix(item, "[ ] "))
			}
		case worksheet.Hints:
			for _, hint := range sheet.Hints() {
				s.Hints = append(s.Hints, section{Title: hint.Title, Versions: versionsOf(sheet, hint.Parts, live)})
			}
		case worksheet.Questions:
			s.Questions = sheet.Questions()
		case worksheet.Adapt:
			s.Languages = sheet.Languages
			fallthrough
		default:
			s.Versions = versionsOf(sheet, source.Parts, live)
		}
		sections = append(sections, s)
	}
	for i, s := range slices.Backward(sections) {
		if len(s.Prompts)+len(s.Ticks)+len(s.Questions) > 0 {
			sections[i].Download = true
			break
		}
	}
	return sections
}

// versionsOf makes one for each language only where they differ.
func versionsOf(sheet *worksheet.Sheet, parts []worksheet.Part, live bool) []version {
	var versions []version
	differ := false
	for _, language := range sheet.Languages {
		own := sheet.In(language, parts)
		differ = differ || !reflect.DeepEqual(own, parts)
		versions = append(versions, version{language, piecesOf(own, live)})
	}
	if !differ {
		return []version{{Pieces: piecesOf(parts, live)}}
	}
	return versions
}

func piecesOf(parts []worksheet.Part, live bool) []piece {
	var pieces []piece
	var terminal, role string
	for _, part := range parts {
		switch {
		case part.Level > 0:
			pieces = append(pieces, piece{Heading: part.Text})
		case part.Block != nil:
			p := piece{Terminal: terminal, Role: role, Commands: part.Block.Commands}
			for _, command := range p.Commands {
				p.HasExpected = p.HasExpected || len(command.Expected) > 0
				if namespace, given := command.Flag("--namespace"); given && live {
					p.Namespace = namespace
				}
			}
			pieces = append(pieces, p)
		default:
			if label := terminalPattern.FindStringSubmatch(part.Text); label != nil {
				terminal, role = label[1], label[2]
			}
			pieces = append(pieces, piece{Prose: proseHTML(terminalPattern.ReplaceAllString(part.Text, ""))})
		}
	}
	return pieces
}

// proseHTML renders a worksheet's Markdown. goldmark drops any raw HTML in it.
func proseHTML(markdown string) template.HTML {
	var out strings.Builder
	_ = worksheet.Markdown().Convert([]byte(markdown), &out) // Writing to a Builder cannot fail.
	return template.HTML(strings.NewReplacer(
		"<code>lab ", `<code><span class="program">`+worksheet.UnixProgram+"</span> ",
		"<p><strong>Observe:", `<p class="observe"><strong>Observe:`,
		"<p><strong>Background", `<p class="background"><strong>Background`,
		"<pre>", `<pre tabindex="0">`, // It may scroll, and so needs the keyboard.
		"<table>", `<div class="table" tabindex="0"><table>`, "</table>", "</table></div>",
	).Replace(stationPattern.ReplaceAllString(out.String(), `<a href="$1.html">$1</a>`)))
}

func inlineHTML(markdown string) template.HTML {
	// The leading word keeps a title such as "1. Send" from being read as a list.
	return template.HTML(strings.TrimSuffix(strings.TrimPrefix(string(proseHTML("x "+markdown)), "<p>x "), "</p>\n"))
}
