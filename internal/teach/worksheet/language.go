package worksheet

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"acklab/internal/platform/exit"

	"go.yaml.in/yaml/v3"
)

// Language is one in which a station's exercise is offered, spelt as a reader sees it.
type Language string

// ID is its value for --lang.
func (l Language) ID() string { return strings.ToLower(string(l)) }

var (
	languagePattern = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9#+.-]{0,31}$`)
	// "- **Java, Spring:** text", with its indented lines.
	labelledItemPattern = regexp.MustCompile(`(?m)^- \*\*([^*\n]+):\*\*(.*(?:\n+  .*)*)`)
	// "### 16. Repair (Go)".
	labelledHeadingPattern = regexp.MustCompile(`\(([^()]+)\)$`)
	langFlagPattern        = regexp.MustCompile(`(--lang[ =])([A-Za-z0-9#+.-]+)`)
)

func languagesIn(value *yaml.Node) (languages []Language, err error) {
	for _, item := range itemsOf(value) {
		if !languagePattern.MatchString(item.Value) {
			return nil, &Error{
				item.Line, fmt.Sprintf("%.80q cannot be a language. Write one word for each, as in [Go, Python].", item.Value),
			}
		}
		if _, twice := (FrontMatter{Languages: languages}).Language(item.Value); twice {
			return nil, &Error{item.Line, item.Value + " is listed twice. Remove one."}
		}
		languages = append(languages, Language(item.Value))
	}
	return languages, nil
}

// Language finds one of the station's, in any case.
func (f FrontMatter) Language(name string) (Language, bool) {
	for _, language := range f.Languages {
		if strings.EqualFold(string(language), name) {
			return language, true
		}
	}
	return "", false
}

// named reads a label such as "Java, Spring". Any other label names none.
func (f FrontMatter) named(label string) (languages []Language) {
	for name := range strings.SplitSeq(label, ",") {
		language, found := f.Language(strings.TrimSpace(name))
		if !found {
			return nil
		}
		languages = append(languages, language)
	}
	return languages
}

// In is a section's parts for a reader of one language: without the other languages' steps and list items,
// and with that language after each --lang. The empty language keeps everything.
func (f FrontMatter) In(language Language, parts []Part) []Part {
	if language == "" {
		return parts
	}
	var kept []Part
	skippedLevel := 0
	for _, part := range parts {
		if skippedLevel > 0 && (part.Level == 0 || part.Level > skippedLevel) {
			continue
		}
		skippedLevel = 0
		switch {
		case part.Level > 0:
			if f.isOthersStep(language, part.Text) {
				skippedLevel = part.Level
				continue
			}
		case part.Block != nil:
			part.Block = f.blockIn(language, *part.Block)
		default:
			part.Text = f.withFlag(language, f.proseIn(language, part.Text))
			if part.Text == "" {
				continue
			}
		}
		kept = append(kept, part)
	}
	return kept
}

func (f FrontMatter) isOthersStep(language Language, heading string) bool {
	label := labelledHeadingPattern.FindStringSubmatch(heading)
	if label == nil {
		return false
	}
	named := f.named(label[1])
	return named != nil && !slices.Contains(named, language)
}

// proseIn makes a paragraph of the language's own item, since a list of one reads badly.
func (f FrontMatter) proseIn(language Language, markdown string) string {
	return strings.Trim(labelledItemPattern.ReplaceAllStringFunc(markdown, func(item string) string {
		found := labelledItemPattern.FindStringSubmatch(item)
		switch named := f.named(found[1]); {
		case named == nil:
			return item
		case slices.Contains(named, language):
			return "\n**" + string(language) + ":**" + strings.ReplaceAll(found[2], "\n  ", "\n") + "\n"
		default:
			return ""
		}
	}), "\n")
}

// blockIn leaves a block that is replayed as it is, since its expected events belong to the command as written.
func (f FrontMatter) blockIn(language Language, block Block) *Block {
	if block.NoRun {
		block.Commands = slices.Clone(block.Commands)
		for i, command := range block.Commands {
			shown := *command
			shown.Text = f.withFlag(language, shown.Text)
			block.Commands[i] = &shown
		}
	}
	return &block
}

// withFlag takes the first language, as the value of --lang, to stand for the reader's.
func (f FrontMatter) withFlag(language Language, text string) string {
	return langFlagPattern.ReplaceAllStringFunc(text, func(flag string) string {
		if found := langFlagPattern.FindStringSubmatch(flag); found[2] == f.Languages[0].ID() {
			return found[1] + language.ID()
		}
		return flag
	})
}

// ChosenLanguage is the course's if none is asked for; and empty, for all of them, if the course has none.
func (s *Sheet) ChosenLanguage(name string) (Language, error) {
	language, found := s.Language(name)
	switch {
	case found:
		return language, nil
	case name == "":
		return s.Preferred, nil
	case len(s.Languages) == 0:
		return "", exit.Errorf(exit.Usage, "%s has no choice of language. Leave out --lang.", s.Name)
	default:
		return "", exit.Errorf(exit.Usage, "%s is not offered in %.80q. Give --lang one of: %s.",
			s.Name, name, s.LanguageIDs())
	}
}

// LanguageIDs lists what --lang may be.
func (s *Sheet) LanguageIDs() string {
	var ids []string
	for _, language := range s.Languages {
		ids = append(ids, language.ID())
	}
	return strings.Join(ids, ", ")
}
