package progress

import (
	"fmt"
	"regexp"
	"strings"

	"acklab/internal/event"
	"acklab/internal/teach/transcript"
)

var rangePattern = regexp.MustCompile(`^(\d*)\.\.(\d*)$`)

// plainly words a mismatch for a student, who has not met the syntax of expected events.
func plainly(m *transcript.Mismatch) string {
	expected, _ := event.Parse(m.Expected)
	seen, _ := event.Parse(m.Seen)
	switch {
	case m.Seen == transcript.NoMore:
		return fmt.Sprintf("It ended without the %s that the worksheet expects next.", expected.Name)
	case m.Expected == transcript.NoMore:
		return fmt.Sprintf("It went on to print %s, where the worksheet expects no more.", seen.Name)
	case seen.Name != expected.Name:
		return fmt.Sprintf("It printed %s where the worksheet expects %s.", seen.Name, expected.Name)
	}
	key, pattern := m.Field, expected.Get(m.Field)
	value, shown := seen.Lookup(key)
	switch {
	case !shown:
		return fmt.Sprintf("Its %s has no %s, and the worksheet expects one.", seen.Name, key)
	case strings.Contains(pattern, "{"):
		return fmt.Sprintf("Its %s is about another message than the worksheet expects: %s is %s.",
			seen.Name, key, event.Quote(value))
	default:
		return fmt.Sprintf("In its %s, %s is %s, and the worksheet expects %s.",
			seen.Name, key, event.Quote(value), inWords(pattern))
	}
}

func inWords(pattern string) string {
	alternatives := strings.Split(pattern, "|")
	for i, alternative := range alternatives {
		switch bounds := rangePattern.FindStringSubmatch(alternative); {
		case bounds == nil:
		case bounds[2] == "":
			alternatives[i] = bounds[1] + " or more"
		case bounds[1] == "":
			alternatives[i] = "at most " + bounds[2]
		default:
			alternatives[i] = bounds[1] + " to " + bounds[2]
		}
	}
	return strings.Join(alternatives, " or ")
}
