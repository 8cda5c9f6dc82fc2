package roster

import (
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// Person is one entry of a roster.
type Person struct {
	ID, Name string
	Line     int
}

func (p Person) identity() Person { return Person{ID: Fold(p.ID), Name: Fold(p.Name)} }

// Fold gives a name or an ID the form in which it is compared: without case, spacing or unseen characters, and with
// "Last, First" turned.
func Fold(text string) string {
	parts := strings.Split(cases.Fold().String(norm.NFKC.String(text)), ",")
	slices.Reverse(parts)
	return strings.Join(strings.Fields(strings.Map(func(r rune) rune {
		switch {
		case r == '’':
			return '\''
		case unicode.Is(unicode.Cf, r):
			return -1
		}
		return r
	}, strings.Join(parts, " "))), " ")
}
