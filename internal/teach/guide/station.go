package guide

import (
	"fmt"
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
	Predictions   []prediction
	Prompts       []string // to answer in writing
	Ticks         []string
	Hints         []section
	Questions     []worksheet.Question
	IsExercise    bool
	Download      bool // the last section that a student fills in
}

// prediction has no mark on its outcome, so that no page can give that away.
type prediction struct {
	Text    string
	Options []string
	Step    int
}

// version is a section's text for one language, or for all of them.
type version struct {
	Language worksheet.Language
	Pieces   []piece
}

// piece is a step's heading, some prose, or a terminal with its commands.
type piece struct {
	Heading        string
	Step           int // that the heading opens; 0 for none
	EndOfStep      int // where the predictions that this step settles are shown
	Prose          template.HTML
	Terminal, Role string
	Commands       []*worksheet.Command
	HasExpected    bool
	Namespace      string // to watch in the live view
}

var (
	terminalPattern = regexp.MustCompile(`\*\*Terminal (\d) · (\w+)\*\*\s*$`)
	wordPattern     = regexp.MustCompile(`[\pL\pN]+`)
)

// ownIDs are those of the page's controls, which no worksheet's heading may take.
var ownIDs = []string{
	"", "main", "platform", "language", "announcer", "next-hint", "download", "download-status", "have-file",
	"your-record", "silence", "trouble",
}

func anchorOf(title string, earlier []section) string {
	anchor := strings.Join(wordPattern.FindAllString(strings.ToLower(title), -1), "-")
	if slices.Contains(ownIDs, anchor) ||
		slices.ContainsFunc(earlier, func(s section) bool { return s.Anchor == anchor }) {
		return fmt.Sprintf("%s_%d", anchor, len(earlier))
	}
	return anchor
}

// choiceOf lists the languages that a reader may switch between.
func choiceOf(sheet *worksheet.Sheet) []worksheet.Language {
	if sheet.Preferred != "" {
		return nil
	}
	return sheet.Languages
}

func ticksOf(sheet *worksheet.Sheet) (ticks []string) {
	for _, item := range worksheet.Items(sheet.Section(worksheet.Checklist)) {
		ticks = append(ticks, strings.TrimPrefix(item, "[ ] "))
	}
	return ticks
}

func predictionsOf(sheet *worksheet.Sheet) (predictions []prediction) {
	for _, written := range sheet.Predictions() {
		p := prediction{Text: written.Text, Step: written.Step}
		for _, option := range written.Options {
			p.Options = append(p.Options, option.Text)
		}
		predictions = append(predictions, p)
	}
	return predictions
}

func introductionOf(parts []worksheet.Part) []version {
	return []version{{Pieces: []piece{{Prose: proseHTML(worksheet.Introduction(parts))}}}}
}

// stepsByLine gives the number of the step that starts on a line. Two steps may have one heading.
func stepsByLine(sheet *worksheet.Sheet) map[int]int {
	numbers, steps := map[int]int{}, sheet.Steps()
	for _, part := range sheet.Parts {
		if len(steps) > 0 && part.Level == 3 && part.Text == steps[0].Heading {
			numbers[part.Line], steps = steps[0].Number, steps[1:]
		}
	}
	return numbers
}

func sectionsOf(sheet *worksheet.Sheet, live bool) []section {
	var sections []section
	for _, source := range sheet.Sections() {
		s := section{Title: source.Title, Anchor: anchorOf(source.Title, sections)}
		switch source.Title {
		case worksheet.Predict:
			s.Versions, s.Predictions = introductionOf(source.Parts), predictionsOf(sheet)
		case worksheet.Reflect:
			s.Versions, s.Prompts = introductionOf(source.Parts), sheet.Reflections()
		case worksheet.Checklist:
			s.Ticks = ticksOf(sheet)
		case worksheet.Hints:
			for _, hint := range sheet.Hints() {
				s.Hints = append(s.Hints, section{Title: hint.Title, Versions: versionsOf(sheet, hint.Parts, live)})
			}
		case worksheet.Questions:
			s.Questions = sheet.Questions()
		case worksheet.Adapt:
			s.IsExercise, s.Languages = true, choiceOf(sheet)
			fallthrough
		default:
			s.Versions = versionsOf(sheet, source.Parts, live)
		}
		sections = append(sections, s)
	}
	for i, s := range slices.Backward(sections) {
		if len(s.Predictions)+len(s.Prompts)+len(s.Ticks)+len(s.Questions) > 0 {
			sections[i].Download = true
			break
		}
	}
	return sections
}

// versionsOf makes one for each language only where they differ.
func versionsOf(sheet *worksheet.Sheet, parts []worksheet.Part, live bool) []version {
	var versions []version
	differ, steps := false, stepsByLine(sheet)
	parts = sheet.In(sheet.Preferred, parts)
	for _, language := range choiceOf(sheet) {
		own := sheet.In(language, parts)
		differ = differ || !reflect.DeepEqual(own, parts)
		versions = append(versions, version{language, piecesOf(own, steps, live)})
	}
	if !differ {
		return []version{{Pieces: piecesOf(parts, steps, live)}}
	}
	return versions
}

func piecesOf(parts []worksheet.Part, steps map[int]int, live bool) []piece {
	var pieces []piece
	var terminal, role string
	step := 0
	for _, part := range parts {
		switch {
		case part.Level == 3:
			pieces = append(pieces, piece{EndOfStep: step}, piece{Heading: part.Text, Step: steps[part.Line]})
			step = steps[part.Line]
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
	return append(pieces, piece{EndOfStep: step})
}
