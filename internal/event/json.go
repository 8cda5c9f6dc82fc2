package event

import (
	"encoding/json"
	"errors"
	"fmt"
	"time"
	"unicode"
	"unicode/utf16"

	"github.com/tidwall/gjson"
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
// encoding/json's tokens take five times as long.
func (e *Event) UnmarshalJSON(object []byte) (err error) {
	*e = Event{Fields: make([]Field, 0, usualFields)}
	if parsed := gjson.ParseBytes(object); parsed.IsObject() && json.Valid(object) {
		parsed.ForEach(func(key, value gjson.Result) bool {
			switch {
			case key.Str == "event":
				e.Name = value.String()
			case key.Str == "time":
				e.Time, err = time.Parse(time.RFC3339Nano, value.Str)
			case value.Type == gjson.Number:
				e.Fields = append(e.Fields, Field{key.Str, json.Number(value.Raw)})
			default:
				e.Fields = append(e.Fields, Field{key.Str, value.Value()})
			}
			return err == nil
		})
	}
	if e.Name == "" {
		return errors.New(`an event is a whole JSON object with an "event" key`)
	}
	return err
}

// JSONLine is the event as one line of JSON Lines.
func (e Event) JSONLine() []byte {
	object, err := e.MarshalJSON()
	if err != nil {
		panic(err) // Fields hold strings, finite numbers and bools.
	}
	return append(object, '\n')
}
