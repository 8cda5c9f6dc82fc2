package cli

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// lookalike names a character that slides and word processors put in place of a plain one.
func lookalike(r rune) (name, plain string) {
	switch r {
	case '\u2010', '\u2011', '\u2012', '\u2013', '\u2014', '\u2015', '\u2212':
		return "typographic dash", "plain hyphens (- or --)"
	case '\u2018', '\u2019', '\u201a', '\u201c', '\u201d', '\u201e', '\u00ab', '\u00bb':
		return "typographic quote", `plain quotes (")`
	case '\u00a0', '\u202f', '\u2009', '\u200b', '\ufeff':
		return "invisible or non-breaking space", "plain spaces"
	default:
		return "", ""
	}
}

func typographyError(r rune) error {
	name, plain := lookalike(r)
	if name == "" {
		return nil
	}
	return usagef("The command holds the %s %c (%U), which usually comes from pasting. Retype it with %s.",
		name, r, r, plain)
}

// refuseTypography catches what would otherwise pass as a value, such as “demo” with its quotes.
func refuseTypography(args []string) error {
	args = ownArgs(args)
	for i, arg := range args {
		if strings.HasPrefix(arg, "--body=") ||
			(i > 0 && args[i-1] == "--body" && !strings.HasPrefix(arg, "\u2013") && !strings.HasPrefix(arg, "\u2014")) {
			continue // Any text may be a body.
		}
		if _, value, joined := strings.Cut(arg, "="); joined && strings.HasPrefix(arg, "--") {
			arg = value
		}
		first, _ := utf8.DecodeRuneInString(arg)
		if strings.ContainsRune(apostrophes, first) && !isInQuotes(arg, args[i+1:]) {
			continue // A name may begin with one, as ‘Aho does.
		}
		if err := typographyError(first); err != nil {
			return err
		}
	}
	return nil
}

const apostrophes = "\u2018\u2019"

// isInQuotes reports whether the quote that opens a word is closed, there or in a later one. The shell would have split
// a word at its spaces, had those been its only quotes.
func isInQuotes(word string, later []string) bool {
	closes := func(word string) bool { return strings.HasSuffix(word, "\u2019") }
	return !strings.Contains(word, " ") && (closes(word) || slices.ContainsFunc(later, closes))
}

// blameTypography replaces a usage error that a lookalike character explains better.
func blameTypography(args []string, usage error) error {
	for i, arg := range ownArgs(args) {
		if strings.HasPrefix(arg, "--id=") || (i > 0 && args[i-1] == "--id" && !strings.ContainsRune(arg, '\u00a0')) {
			continue // Any text may be a business ID.
		}
		for _, r := range arg {
			if err := typographyError(r); err != nil {
				return err
			}
		}
	}
	return usage
}

// ownArgs leaves out a worker's command, whose text is its own business.
func ownArgs(args []string) []string {
	if dash := slices.Index(args, "--"); dash >= 0 {
		return args[:dash]
	}
	return args
}
