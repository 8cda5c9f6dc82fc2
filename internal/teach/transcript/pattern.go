package transcript

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"acklab/internal/event"
	"acklab/internal/teach/worksheet"
)

// Names holds the value that each {name} took.
type Names map[string]string

// binder compares fields with patterns, and gives values to the names in them.
type binder struct {
	names   Names
	byValue map[string]string
}

func newBinder(names Names) binder {
	b := binder{names, make(map[string]string, len(names))}
	for name, value := range names {
		b.byValue[value] = name
	}
	return b
}

func (b binder) unbind(bound []string) {
	for _, name := range bound {
		delete(b.byValue, b.names[name])
		delete(b.names, name)
	}
}

var (
	namePattern  = regexp.MustCompile(`^\{([\w.-]+)\}$`)
	rangePattern = regexp.MustCompile(`^(\d*)\.\.(\d*)$`)
)

// try compares an event with a line, up to the first field that does not fit. It returns the names that it bound.
func (b binder) try(expected, seen event.Event) (agreed int, why string, bound []string) {
	if seen.Name != expected.Name {
		return 1, "The event is another.", nil
	}
	for agreed = 1; why == "" && agreed <= len(expected.Fields); agreed++ {
		field := expected.Fields[agreed-1]
		why = b.compare(field.Key, fmt.Sprint(field.Value), seen, &bound)
	}
	return agreed, why, bound
}

// compare says why a field does not fit its pattern, or "" when it does.
func (b binder) compare(key, pattern string, seen event.Event, bound *[]string) (why string) {
	value, present := seen.Lookup(key)
	if !present {
		return "The event has no field " + key + "."
	}
	if value == pattern {
		return ""
	}
	if b.fitsTemplate(pattern, value, bound) {
		return ""
	}
	for alternative := range strings.SplitSeq(pattern, "|") {
		if name := namePattern.FindStringSubmatch(alternative); name != nil {
			why = b.bind(name[1], value, bound)
			if why == "" {
				return ""
			}
		} else if alternative == value || inRange(alternative, value) {
			return ""
		}
	}
	return cmp.Or(why, fmt.Sprintf("%s is %s, not %s.", key, event.Quote(value), event.Quote(pattern)))
}

// fitsTemplate matches a pattern that has {names} among other text, as a body with an ID in it has.
func (b binder) fitsTemplate(pattern, value string, bound *[]string) bool {
	if !strings.Contains(pattern, "{") || namePattern.MatchString(pattern) {
		return false
	}
	mentions := mentionPattern.FindAllString(pattern, -1)
	var expression strings.Builder
	for i, literal := range mentionPattern.Split(pattern, -1) {
		expression.WriteString(regexp.QuoteMeta(literal))
		if i < len(mentions) {
			expression.WriteString("(" + cmp.Or(regexp.QuoteMeta(b.names[strings.Trim(mentions[i], "{}")]), ".+?") + ")")
		}
	}
	template, err := regexp.Compile("^" + expression.String() + "$")
	if err != nil || len(mentions) == 0 {
		return false
	}
	values := template.FindStringSubmatch(value)
	for i, mention := range mentions {
		if values == nil || b.bind(strings.Trim(mention, "{}"), values[i+1], bound) != "" {
			return false
		}
	}
	return true
}

func (b binder) bind(name, value string, bound *[]string) (why string) {
	if known, taken := b.names[name]; taken {
		if known == value {
			return ""
		}
		return fmt.Sprintf("{%s} changed from %s to %s.", name, event.Quote(known), event.Quote(value))
	}
	if other, taken := b.byValue[value]; taken {
		return fmt.Sprintf("{%s} and {%s} must differ, and both are %s.", name, other, event.Quote(value))
	}
	b.names[name], b.byValue[value], *bound = value, name, append(*bound, name)
	return ""
}

func inRange(pattern, value string) bool {
	bounds := rangePattern.FindStringSubmatch(pattern)
	n, err := strconv.ParseFloat(value, 64)
	if bounds == nil || err != nil {
		return false
	}
	least, _ := strconv.ParseFloat(bounds[1], 64)
	most, unbounded := strconv.ParseFloat(bounds[2], 64)
	return n >= least && (unbounded != nil || n <= most)
}

var mentionPattern = regexp.MustCompile(`\{[\w.-]+\}`)

// Mentions lists the {names} in what a command expects, each once.
func Mentions(command *worksheet.Command) (names []string) {
	for _, expected := range command.Expected {
		if !strings.Contains(expected.Text, "{") {
			continue
		}
		for _, mention := range mentionPattern.FindAllString(expected.Text, -1) {
			if name := strings.Trim(mention, "{}"); !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	return names
}

// fill puts the names' values into a command's arguments.
func (n Names) fill(args []string) []string {
	filled := make([]string, len(args))
	for i, arg := range args {
		filled[i] = mentionPattern.ReplaceAllStringFunc(arg, func(mention string) string {
			return cmp.Or(n[strings.Trim(mention, "{}")], mention)
		})
	}
	return filled
}
