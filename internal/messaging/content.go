package messaging

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"unicode/utf8"

	"acklab/internal/amqp"
)

// Content is what a sender wrote. Its methods never change the maps or the slice that it holds.
type Content struct {
	Headers map[string]string // each value as amqp.Format writes it
	Body    []byte
	Form
}

// Form is what Content needs beyond text and bytes to be sent again as it came. The zero value adds nothing.
type Form struct {
	// Types has the headers that are not strings. It has a string too, if a protocol uses that name for something else.
	Types      map[string]amqp.Type `json:"types,omitempty"`
	Kind       Kind                 `json:"kind,omitempty"`
	FieldTypes map[string]amqp.Type `json:"fieldTypes,omitempty"` // of a structured body, as amqp.ToJSON gives them
}

// IsPlain reports whether STOMP can carry the content as it is.
func (f Form) IsPlain() bool { return len(f.Types) == 0 && f.Kind == "" }

// Kind is what a body is, if it is neither text nor bytes.
type Kind string

// The kinds.
const (
	MapKind      Kind = "map"      // a MapMessage
	StreamKind   Kind = "stream"   // a StreamMessage
	ObjectKind   Kind = "object"   // an ObjectMessage; the body is Java's serialisation
	NoBody       Kind = "none"     // a Message, or with Text a TextMessage whose text is null
	ValueKind    Kind = "value"    // any other AMQP value
	SequenceKind Kind = "sequence" // several AMQP sequences
	BinaryValue  Kind = "binary"   // bytes that were sent as an AMQP value
)

// Kinds lists them all.
var Kinds = []Kind{MapKind, StreamKind, ObjectKind, NoBody, ValueKind, SequenceKind, BinaryValue}

// IsStructured reports whether the body is typed values, written as JSON.
func (k Kind) IsStructured() bool {
	return k == MapKind || k == StreamKind || k == ValueKind || k == SequenceKind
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

// WithHeader returns the content with one header set to a text.
func (c Content) WithHeader(key, value string) Content { return c.WithTypedHeader(key, value, "") }

// WithTypedHeader returns the content with one header set. The empty type is a plain text's.
func (c Content) WithTypedHeader(key, value string, kind amqp.Type) Content {
	c = c.WithoutHeader(key)
	c.Headers[key] = value
	if kind != "" {
		types := map[string]amqp.Type{key: kind}
		maps.Copy(types, c.Types)
		c.Types = types
	}
	return c
}

// WithoutHeader returns the content less one header.
func (c Content) WithoutHeader(key string) Content {
	headers := map[string]string{}
	maps.Copy(headers, c.Headers)
	c.Headers, c.Types = headers, maps.Clone(c.Types)
	delete(c.Headers, key)
	delete(c.Types, key)
	return c
}

// WithField returns the content with one text field of its body set.
func (c Content) WithField(key, value string) (Content, error) {
	return c.WithValue([]string{key}, JSONText(value))
}

// WithValue returns the content with the JSON at a path inside its body set. Every other byte
// stays as the sender wrote it; decoding and encoding would reorder keys and round numbers.
func (c Content) WithValue(path []string, value json.RawMessage) (Content, error) {
	if !json.Valid(c.Body) {
		return c, ErrNotObject
	}
	body, err := splice(c.Body, path, value)
	if err != nil {
		return c, err
	}
	c.Body = body
	return c, nil
}

// splice sets every copy of a repeated key, since readers differ on which counts.
func splice(document []byte, path []string, value []byte) (edited []byte, err error) {
	if len(path) == 0 {
		return value, nil
	}
	decoder := json.NewDecoder(bytes.NewReader(document))
	opening, _ := decoder.Token()
	isList := opening == json.Delim('[')
	if !isList && opening != json.Delim('{') {
		return nil, fmt.Errorf("%w where %.40q should be", ErrNotObject, path[0])
	}
	copied, members := 0, 0
	for ; decoder.More(); members++ {
		var name json.Token = strconv.Itoa(members)
		if !isList {
			name, _ = decoder.Token()
		}
		var old json.RawMessage
		if err := decoder.Decode(&old); err != nil {
			return nil, err
		}
		if name == path[0] {
			inner, err := splice(old, path[1:], value)
			if err != nil {
				return nil, err
			}
			end := int(decoder.InputOffset())
			edited, copied = slices.Concat(edited, document[copied:end-len(old)], inner), end
		}
	}
	switch {
	case copied > 0:
		return append(edited, document[copied:]...), nil
	case isList:
		return nil, fmt.Errorf("%w where %.40q should be, nor a list with that index", ErrNotObject, path[0])
	}
	member := append(JSONText(path[0]), ':')
	if members > 0 {
		member = append([]byte{','}, member...)
	}
	inner, err := splice([]byte("{}"), path[1:], value)
	end := bytes.LastIndexByte(document, '}')
	return slices.Concat(document[:end], member, inner, document[end:]), err
}

// JSONText is a JSON string, with no escapes beyond those that JSON needs.
func JSONText(text string) json.RawMessage {
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(text) // A string always can be.
	return bytes.TrimSuffix(encoded.Bytes(), []byte{'\n'})
}
