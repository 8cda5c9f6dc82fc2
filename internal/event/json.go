package event

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"time"
	"unicode"
	"unicode/utf16"
)

const timeLayout = "2006-01-02T15:04:05.000000Z07:00"

// MarshalJSON writes "event", "time" and then the fields in their order.
func (e Event) MarshalJSON() ([]byte, error) {
	object := []byte{'{'}
	head := []Field{{"event", e.Name}, {"time", e.Time.UTC().Format(timeLayout)}}
	for i, field := range append(head, e.Fields...) {
		value, err := json.Marshal(field.Value)
		if err != nil {
			return nil, err
		}
		if i > 0 {
			object = append(object, ',')
		}
		object = appendPrintable(append(object, `"`+field.Key+`":`...), value)
	}
	return append(object, '}'), nil
}

// appendPrintable escapes what encoding/json leaves raw but terminals obey, such as C1 controls.
func appendPrintable(to, encoded []byte) []byte {
	for _, r := range string(encoded) {
		if unicode.IsPrint(r) {
			to = append(to, string(r)...)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			to = fmt.Appendf(to, `\u%04x`, unit)
		}
	}
	return to
}

// usualFields is room for most events, which spares a long log three allocations a line.
const usualFields = 5

// UnmarshalJSON reads what MarshalJSON wrote, keeping the order of the fields.
func (e *Event) UnmarshalJSON(object []byte) error {
	decoder := json.NewDecoder(bytes.NewReader(object))
	decoder.UseNumber()
	if token, err := decoder.Token(); err != nil || token != json.Delim('{') {
		return errors.New("an event is a JSON object")
	}
	*e = Event{Fields: make([]Field, 0, usualFields)}
	for decoder.More() {
		key, err := decoder.Token()
		if err != nil {
			return err
		}
		var value any
		if err := decoder.Decode(&value); err != nil {
			return err
		}
		switch key {
		case "event":
			e.Name = text(value)
		case "time":
			if e.Time, err = time.Parse(time.RFC3339Nano, text(value)); err != nil {
				return err
			}
		default:
			e.Fields = append(e.Fields, Field{text(key), value})
		}
	}
	if _, err := decoder.Token(); err != nil || e.Name == "" {
		return errors.New(`an event is a whole JSON object with an "event" key`)
	}
	return nil
}

// JSONLine is the event as one line of JSON Lines.
func (e Event) JSONLine() []byte {
	object, err := e.MarshalJSON()
	if err != nil {
		panic(err) // Fields hold strings, finite numbers and bools.
	}
	return append(object, '\n')
}
