package queuetool

import (
	"bytes"
	"encoding/json"
	"strconv"
	"unicode/utf8"

	"github.com/itchyny/gojq"

	"acklab/internal/amqp"
	"acklab/internal/event"
	"acklab/internal/messaging"
)

// viewOf is a message as expressions see it.
func viewOf(m messaging.Stored, withBody bool) map[string]any {
	headers := make(map[string]any, len(m.Headers))
	for name, text := range m.Headers {
		headers[name] = headerValue(text, m.Types[name])
	}
	view := map[string]any{"id": m.ID, "headers": headers, "from": nil, "sentAt": nil}
	if m.From != "" {
		view["from"] = m.From
	}
	if !m.Sent.IsZero() {
		view["sentAt"] = sentAt(m)
	}
	if withBody {
		view["body"], view["size"] = bodyValue(m.Content), len(m.Body)
	}
	return view
}

// headerValue leaves NaN and the infinities as text, so that comparing them with a number is undecided.
func headerValue(text string, kind amqp.Type) any {
	switch {
	case kind == amqp.Null:
		return nil
	case kind == amqp.Boolean:
		return text == "true"
	case kind.IsNumber() && jsonNumber.MatchString(text):
		return json.Number(text)
	default:
		return text
	}
}

func sentAt(m messaging.Stored) string {
	if m.Sent.IsZero() {
		return ""
	}
	return event.Moment(m.Sent)
}

// bodyValue is the body parsed if it is JSON, else its text, else nil.
func bodyValue(c messaging.Content) (value any) {
	if c.Kind == messaging.NoBody || c.Kind == messaging.ObjectKind || !utf8.Valid(c.Body) {
		return nil
	}
	decoder := json.NewDecoder(bytes.NewReader(c.Body))
	decoder.UseNumber() // A long ID must not be rounded.
	if !json.Valid(c.Body) || decoder.Decode(&value) != nil {
		return string(c.Body)
	}
	return value
}

func follow(value any, path []string) any {
	for _, step := range path {
		object, _ := value.(map[string]any)
		list, _ := value.([]any)
		value = object[step]
		if list != nil {
			if i, err := strconv.Atoi(step); err == nil && i >= 0 && i < len(list) {
				value = list[i]
			}
		}
	}
	return value
}

// bare writes a value without a string's quotes.
func bare(value any) string {
	if text, isText := value.(string); isText {
		return text
	}
	encoded, _ := gojq.Marshal(value)
	return string(encoded)
}
