package queuetool

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"acklab/internal/amqp"
	"acklab/internal/messaging"
)

// recordFormat is the version of an export's lines; docs/formats.md describes it.
const recordFormat = 2

// record is one line of an export. Only a body or headers are needed, so that people can write one.
type record struct {
	Format     int                  `json:"format"`
	ID         string               `json:"id,omitempty"`
	IDType     string               `json:"idType,omitempty"`
	From       string               `json:"from,omitempty"`
	SentAt     string               `json:"sentAt,omitempty"` // in format 1, only for the reader
	Persistent *bool                `json:"persistent"`
	Priority   *int                 `json:"priority"`
	Expires    time.Time            `json:"expires,omitzero"`
	Text       *bool                `json:"text"` // a JMS client sees a TextMessage
	Kind       messaging.Kind       `json:"kind,omitempty"`
	Headers    map[string]string    `json:"headers"`
	Types      map[string]amqp.Type `json:"types,omitempty"`
	Body       json.RawMessage      `json:"body,omitempty"` // a string's text, or any other JSON as it stands
	BodyBase64 []byte               `json:"bodyBase64,omitempty"`
	FieldTypes map[string]amqp.Type `json:"fieldTypes,omitempty"`
}

// lineOf writes a message in ASCII, which no editor's or shell's choice of encoding can spoil.
func lineOf(m messaging.Stored) ([]byte, error) {
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	r, err := recordOf(m)
	if err == nil {
		err = encoder.Encode(r)
	}
	if err != nil {
		return nil, fmt.Errorf("a file cannot hold it whole: %w", err)
	}
	line := make([]byte, 0, encoded.Len())
	for _, c := range encoded.String() {
		if c < unicode.MaxASCII {
			line = append(line, byte(c))
			continue
		}
		for _, unit := range utf16.AppendRune(nil, c) {
			line = fmt.Appendf(line, `\u%04x`, unit)
		}
	}
	return line, nil
}

// recordOf refuses what an import would, since a saved line may be the only copy.
func recordOf(m messaging.Stored) (record, error) {
	if m.Opaque != "" || m.BodyUnknown {
		return record{}, errors.New(cmp.Or(m.Opaque, "the broker cannot show its body"))
	}
	for name, value := range m.Headers {
		if !utf8.ValidString(name) || !utf8.ValidString(value) {
			return record{}, fmt.Errorf("its header %.40q is not UTF-8", name)
		}
	}
	imported, err := normalised(m.Content)
	r := record{
		Format: recordFormat, ID: m.ID, IDType: m.IDType, From: m.From, SentAt: sentAt(m),
		Persistent: &m.Persistent, Priority: &m.Priority, Expires: m.Expires.UTC(), Text: &m.Text,
		Kind: m.Kind, Headers: m.Headers, Types: m.Types, FieldTypes: m.FieldTypes,
	}
	switch {
	case m.Kind == messaging.NoBody:
	case m.Kind.IsStructured() && bytes.Equal(imported.Body, m.Body):
		r.Body = m.Body
	case !m.Kind.IsStructured() && utf8.Valid(m.Body):
		r.Body = messaging.JSONText(string(m.Body))
	default:
		r.BodyBase64 = m.Body
	}
	return r, err
}

// messageOf reads one line. The message's ID is "" if the line has none.
func messageOf(line []byte) (m messaging.Outgoing, err error) {
	r, err := decodeRecord(line)
	if err == nil {
		err = r.check()
	}
	if err != nil {
		return m, err
	}
	content, err := r.content()
	if err != nil {
		return m, err
	}
	if r.Format > 1 && r.SentAt != "" {
		if m.Sent, err = time.Parse(time.RFC3339, r.SentAt); err != nil {
			return m, errors.New(`sentAt must be a time such as "2026-01-31T09:30:00Z"`)
		}
	}
	m.Message = messaging.NewMessage(content)
	m.ID, m.IDType, m.From, m.Expires = r.ID, r.IDType, r.From, r.Expires
	m.Persistent, m.Priority = *cmp.Or(r.Persistent, &m.Persistent), *cmp.Or(r.Priority, &m.Priority)
	m.Text = *cmp.Or(r.Text, new(m.Text && r.Kind == ""))
	return m, nil
}

func decodeRecord(line []byte) (r record, err error) {
	var mistyped *json.UnmarshalTypeError
	decoder := json.NewDecoder(bytes.NewReader(line))
	decoder.DisallowUnknownFields()
	switch err := decoder.Decode(&r); {
	case !utf8.Valid(line) || bytes.Contains(line, []byte{0}):
		return r, errors.New("it is not UTF-8; save the file as UTF-8")
	case r.Format > recordFormat:
		return r, fmt.Errorf("it is in format %d, and this lab reads up to %d", r.Format, recordFormat)
	case errors.As(err, &mistyped) && mistyped.Field != "":
		return r, fmt.Errorf("a JSON %s does not belong under %s", mistyped.Value, mistyped.Field)
	case err != nil:
		return r, fmt.Errorf("each line must be one whole JSON object, with an export's keys (%s)",
			strings.TrimPrefix(err.Error(), "json: "))
	case !json.Valid(line):
		return r, errors.New("something follows its JSON object; end each line with LF or CRLF")
	}
	return r, nil
}

func (r record) check() error {
	switch {
	case r.Format < 2 && (r.Types != nil || r.Kind != "" || r.FieldTypes != nil || r.IDType != ""):
		return errors.New(`types, kind, fieldTypes and idType need "format":2`)
	case r.Kind != messaging.NoBody && (r.Body == nil) == (r.BodyBase64 == nil):
		return errors.New("it needs either body or bodyBase64")
	case r.Priority != nil && (*r.Priority < 0 || *r.Priority > 9):
		return errors.New("priority must be from 0 to 9")
	case strings.Contains(r.ID+r.From, "\x00"):
		return errors.New("its id or its from holds a NUL")
	case r.ID == "" && r.IDType != "":
		return errors.New("it has an idType, but no id")
	}
	return nil
}

func (r record) content() (messaging.Content, error) {
	c := messaging.Content{
		Headers: r.Headers, Body: append(r.BodyBase64, r.Body...),
		Form: messaging.Form{Types: r.Types, Kind: r.Kind, FieldTypes: r.FieldTypes},
	}
	isText := !r.Kind.IsStructured() && bytes.HasPrefix(r.Body, []byte{'"'})
	if text := ""; isText && json.Unmarshal(r.Body, &text) == nil {
		c.Body = []byte(text)
	}
	c, err := normalised(c)
	if r.BodyBase64 != nil {
		c.Body = r.BodyBase64
	}
	return c, err
}
