package transcript

import (
	"fmt"
	"regexp"

	"acklab/internal/event"
	"acklab/internal/exit"
	"acklab/internal/order"
)

// generatedID is a business ID that produce made up.
var generatedID = regexp.MustCompile(`^[0-9A-F]{8}(-\d+)?$`)

// transcribe writes what was seen as expected lines that will hold on the next run too.
// reserved are the names that the file uses already.
func transcribe(seen []event.Event, code exit.Code, names Names, reserved map[string]bool) []string {
	var lines []string
	for _, e := range seen {
		line := event.Event{Name: e.Name}
		for _, field := range e.Fields {
			value := fmt.Sprint(field.Value)
			switch key := field.Key; {
			case key == "JMSMessageID" || key == "replaces":
				line = line.With(key, names.mention(value, "message", reserved))
			case key == order.BusinessID && generatedID.MatchString(value):
				line = line.With(key, names.mention(value, "order", reserved))
			case key == "afterMs" || key == "atMs" || key == "gapMs":
				line = line.With(key, "0..")
			case !volatile(key):
				line = line.With(key, value)
			}
		}
		lines = append(lines, line.String())
	}
	if code != exit.OK {
		lines = append(lines, fmt.Sprintf("[%d]", code))
	}
	return lines
}

// volatile picks out the fields that differ from run to run, and are no identity worth a name.
func volatile(key string) bool {
	switch key {
	case "url", "home", "path", "expires", "body", "ms", "measuredMs", "confirmedMs", "freeMb", "version", "lab", "go", "platform":
		return true
	}
	return false
}

// mention returns the {name} that stands for a value, making one up if there is none.
func (n Names) mention(value, stem string, reserved map[string]bool) string {
	name, known := n.nameOf(value)
	for number := 1; !known; number++ {
		name = fmt.Sprint(stem, number)
		_, taken := n[name]
		known = !taken && !reserved["{"+name+"}"]
	}
	n[name] = value
	return "{" + name + "}"
}
