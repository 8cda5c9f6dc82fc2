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

	"acklab/internal/messaging"
	"acklab/internal/messaging/wire"
)

// recordFormat is the version of an export's lines; docs/formats.md describes it.
const recordFormat = 1

// record is one line of an export. Only a body or headers are needed, so that people can write one.
type record struct {
	Format     int               `json:"format"`
	ID         string            `json:"id,omitempty"`
	From       string            `json:"from,omitempty"`
	SentAt     string            `json:"sentAt,omitempty"` // for the reader; an import cannot set it
	Persistent *bool             `json:"persistent"`
	Priority   *int              `json:"priority"`
	Expires    time.Time         `json:"expires,omitzero"`
	Text       *bool             `json:"text"` // a JMS client sees a TextMessage
	Headers    map[string]string `json:"headers"`
	Body       json.RawMessage   `json:"body,omitempty"` // a string's text, or any other JSON as it stands
	BodyBase64 []byte            `json:"bodyBase64,omitempty"`
}

// lineOf writes a message in ASCII, which no editor's or shell's choice of encoding can spoil.
func lineOf(m messaging.Stored) ([]byte, error) {
	if m.Opaque != "" {
		return nil, fmt.Errorf("a file cannot hold it whole: %s", m.Opaque)
	}
	for name, value := range m.Headers {
		if !utf8.ValidString(name) || !utf8.ValidString(value) {
			return nil, fmt.Errorf("a file cannot hold it whole: its header %.40q is not UTF-8", name)
		}
	}
	r := record{
		Format: recordFormat, ID: m.ID, From: m.From, SentAt: sentAt(m),
		Persistent: &m.Persistent, Priority: &m.Priority, Expires: m.Expires.UTC(), Text: &m.Text, Headers: m.Headers,
	}
	r.BodyBase64 = m.Body
	if utf8.Valid(m.Body) {
		r.Body, r.BodyBase64 = messaging.JSONText(string(m.Body)), nil
	}
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(r); err != nil {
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

// messageOf reads one line. The message's ID is "" if the line has none.
func messageOf(line []byte) (m messaging.Outgoing, err error) {
	var r record
	var mistyped *json.UnmarshalTypeError
	decoder := json.NewDecoder(bytes.NewReader(line))
	decoder.DisallowUnknownFields()
	switch err := decoder.Decode(&r); {
	case !utf8.Valid(line) || bytes.Contains(line, []byte{0}):
		return m, errors.New("it is not UTF-8; save the file as UTF-8")
	case r.Format > recordFormat:
		return m, fmt.Errorf("it is in format %d, and this lab reads up to %d", r.Format, recordFormat)
	case errors.As(err, &mistyped) && mistyped.Field != "":
		return m, fmt.Errorf("a JSON %s does not belong under %s", mistyped.Value, mistyped.Field)
	case err != nil:
		return m, fmt.Errorf("each line must be one whole JSON object, with an export's keys (%s)",
			strings.TrimPrefix(err.Error(), "json: "))
	case !json.Valid(line):
		return m, errors.New("something follows its JSON object; end each line with LF or CRLF")
	case (r.Body == nil) == (r.BodyBase64 == nil):
		return m, errors.New("it needs either body or bodyBase64")
	case r.Priority != nil && (*r.Priority < 0 || *r.Priority > 9):
		return m, errors.New("priority must be from 0 to 9")
	}
	content := messaging.Content{Headers: r.Headers, Body: append(r.BodyBase64, r.Body...)}
	if text := ""; bytes.HasPrefix(r.Body, []byte{'"'}) && json.Unmarshal(r.Body, &text) == nil {
		content.Body = []byte(text)
	}
	for name, value := range r.Headers {
		if name == "" || !wire.IsSendersOwn(name) || strings.Contains(name+value, "\x00") {
			return m, fmt.Errorf("the header %.40q is not one that a sender can set", name)
		}
	}
	if strings.Contains(r.ID+r.From, "\x00") {
		return m, errors.New("its id or its from holds a NUL")
	}
	m.Message = messaging.NewMessage(content)
	m.ID, m.From, m.Expires = r.ID, r.From, r.Expires
	m.Persistent, m.Priority, m.Text = *cmp.Or(r.Persistent, &m.Persistent), *cmp.Or(r.Priority,
		&m.Priority), *cmp.Or(r.Text, &m.Text)
	return m, nil
}
