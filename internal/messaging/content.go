package messaging

import (
	"bytes"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"unicode/utf8"
)

// Content is what a sender wrote. Its methods never change the map or slice that it holds.
type Content struct {
	Headers map[string]string
	Body    []byte
}

// IsText reports whether there is a body that STOMP can carry as text, which a NUL would end.
func (c Content) IsText() bool {
	return len(c.Body) > 0 && utf8.Valid(c.Body) && !slices.Contains(c.Body, 0)
}

// Label returns a header, else the body's field of that name, else "".
func (c Content) Label(key string) string {
	if value := c.Headers[key]; value != "" {
		return value
	}
	return c.Field(key)
}

// Field returns a text field of the body, or "".
func (c Content) Field(key string) string {
	text, _ := c.Fields()[key].(string)
	return text
}

// Fields decodes the body, or returns nil if it is not a JSON object.
func (c Content) Fields() map[string]any {
	var fields map[string]any
	decoder := json.NewDecoder(bytes.NewReader(c.Body))
	decoder.UseNumber() // A number too big for a float is still JSON.
	if !json.Valid(c.Body) || decoder.Decode(&fields) != nil {
		return nil
	}
	return fields
}

// ErrNotObject is why a body has no fields.
var ErrNotObject = errors.New("its body is not a JSON object")

// WithHeader returns the content with one header set.
func (c Content) WithHeader(key, value string) Content {
	headers := map[string]string{}
	maps.Copy(headers, c.Headers)
	headers[key] = value
	return Content{headers, c.Body}
}

// WithField returns the content with one field of its body set. Every other byte
// stays as the sender wrote it; decoding and encoding would reorder keys and round numbers.
func (c Content) WithField(key, value string) (Content, error) {
	fields := c.Fields()
	if fields == nil {
		return c, ErrNotObject
	}
	encoded, _ := json.Marshal(value)
	if _, present := fields[key]; !present {
		member, _ := json.Marshal(key)
		if len(fields) > 0 {
			member = append([]byte{','}, member...)
		}
		end := bytes.LastIndexByte(c.Body, '}')
		return Content{c.Headers, slices.Concat(c.Body[:end], member, []byte{':'}, encoded, c.Body[end:])}, nil
	}
	var body []byte
	copied := 0
	decoder := json.NewDecoder(bytes.NewReader(c.Body))
	_, err := decoder.Token()
	for err == nil && decoder.More() {
		name, _ := decoder.Token()
		var old json.RawMessage
		if err = decoder.Decode(&old); name == key {
			end := int(decoder.InputOffset())
			body = slices.Concat(body, c.Body[copied:end-len(old)], encoded)
			copied = end
		}
	}
	return Content{c.Headers, append(body, c.Body[copied:]...)}, err
}
