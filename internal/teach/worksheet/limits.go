package worksheet

import (
	"fmt"
	"regexp"
	"strings"
)

// A station becomes a page, and a Markdown parser takes quadratic time over some texts. These limits keep that short.
const (
	largestSheet     = 256 << 10
	largestParagraph = 8 << 10
	mostLines        = 5000
	mostNesting      = 20
	mostColumns      = 40
)

var nestedPattern = regexp.MustCompile(fmt.Sprintf(`^(?:\s*(?:>|[-*+]\s|\d+[.)]\s)){%d}`, mostNesting+1))

func (d *Document) checkLimits() error {
	if len(d.lines) > mostLines {
		return &Error{
			mostLines + 1, fmt.Sprintf("The worksheet has more than %d lines. Split it into several stations.", mostLines),
		}
	}
	for _, part := range d.Parts {
		paragraph := 0
		for i, line := range strings.Split(part.Text, "\n") {
			paragraph += len(line) + 1
			if strings.TrimSpace(line) == "" {
				paragraph = 0
			}
			switch {
			case paragraph > largestParagraph:
				return &Error{
					part.Line + i,
					fmt.Sprintf("The text goes on for more than %d KiB with no empty line. Break it up.", largestParagraph>>10),
				}
			case nestedPattern.MatchString(line):
				return &Error{
					part.Line + i, fmt.Sprintf("Lists and quotes are nested more than %d deep here. Flatten them.", mostNesting),
				}
			case strings.Count(line, "|") > mostColumns+1:
				return &Error{part.Line + i, fmt.Sprintf("This row has more than %d columns. Split the table.", mostColumns)}
			}
		}
	}
	return nil
}
