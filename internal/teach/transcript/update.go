package transcript

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"acklab/internal/event"
	"acklab/internal/platform/exit"
	"acklab/internal/teach/worksheet"
)

// generatedID is a business ID that produce made up.
var generatedID = regexp.MustCompile(`^[0-9A-F]{8}(-\d+)?$`)

// messageID is a JMSMessageID that lab made up.
var messageID = regexp.MustCompile(`ID:[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`)

// transcribe writes what was seen as expected lines that will hold on the next run too.
// A pattern that the author wrote stays if it still fits. reserved are the names that the file uses already.
func transcribe(
	command *worksheet.Command, seen []event.Event, code exit.Code, known Names, reserved map[string]bool,
) []string {
	names := namer{newBinder(known), reserved, map[string]int{}}
	var lines []string
	keys := varyingKeys()
	written := map[string][]event.Event{} // by name, in order
	for _, expected := range command.Expected {
		written[expected.Event.Name] = append(written[expected.Event.Name], expected.Event)
	}
	for _, e := range seen {
		line, old := event.Event{Name: e.Name}, event.Event{}
		if rest := written[e.Name]; len(rest) > 0 {
			old, written[e.Name] = rest[0], rest[1:]
		}
		for _, field := range e.Fields {
			value := fmt.Sprint(field.Value)
			pattern, wasWritten := old.Lookup(field.Key)
			switch key := field.Key; {
			case wasWritten && names.fits(key, pattern, e):
				value = pattern
			case slices.Contains(keys.body, key):
				value = names.inBody(value, e.Get(event.BusinessIDKey))
			case slices.Contains(keys.messageID, key):
				value = names.mention(value, "message")
			case key == event.BusinessIDKey && generatedID.MatchString(value):
				value = names.mention(value, "order")
			case slices.Contains(keys.elapsed, key):
				value = "0.."
			case slices.Contains(keys.omitted, key):
				continue
			}
			line.Fields = append(line.Fields, event.Field{Key: field.Key, Value: value})
		}
		lines = append(lines, line.String())
	}
	if code != exit.OK {
		lines = append(lines, fmt.Sprintf("[%d]", code))
	}
	return lines
}

// namer makes up names that the file does not use.
type namer struct {
	binder
	reserved map[string]bool
	last     map[string]int // the number tried last, by stem
}

// fits reports whether an event's field fits a pattern, and if so takes the names in it.
func (n namer) fits(key, pattern string, seen event.Event) bool {
	var bound []string
	if n.compare(key, pattern, seen, &bound) != "" {
		n.unbind(bound)
		return false
	}
	return true
}

// inBody puts {names} for the made-up IDs in a body.
func (n namer) inBody(body, businessID string) string {
	if generatedID.MatchString(businessID) {
		body = strings.ReplaceAll(body, businessID, n.mention(businessID, "order"))
	}
	return messageID.ReplaceAllStringFunc(body, func(id string) string { return n.mention(id, "message") })
}

// mention returns the {name} that stands for a value, making one up if there is none.
func (n namer) mention(value, stem string) string {
	name, known := n.byValue[value]
	for !known {
		n.last[stem]++
		name = fmt.Sprint(stem, n.last[stem])
		_, taken := n.names[name]
		known = !taken && !n.reserved["{"+name+"}"]
	}
	n.names[name], n.byValue[value] = value, name
	return "{" + name + "}"
}
