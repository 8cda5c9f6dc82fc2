package queuetool

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"unicode/utf8"

	"acklab/internal/messaging"
	"acklab/internal/messaging/wire"
	"acklab/internal/platform/exit"
)

// Edits are the changes that a replay makes to each message.
type Edits struct {
	headers map[string]string
	fields  []fieldEdit
}

type fieldEdit struct {
	path  []string
	value json.RawMessage
}

// ParseEdits reads each --set-field and --set-header.
func ParseEdits(fields, headers []string) (e Edits, err error) {
	for _, text := range fields {
		path, value, found := strings.Cut(text, "=")
		path, raw := strings.CutSuffix(path, ":")
		edit := fieldEdit{strings.Split(strings.TrimPrefix(path, "."), "."), json.RawMessage(value)}
		if !raw {
			edit.value = messaging.JSONText(value)
		}
		if !found || slices.Contains(edit.path, "") || !json.Valid(edit.value) || !utf8.ValidString(text) {
			return e, exit.Errorf(exit.Usage,
				"%.200q cannot follow --set-field. Write a path inside the body: currency=EUR sets a text, "+
					"and payment.sum:=1.5 any other JSON value.", text)
		}
		e.fields = append(e.fields, edit)
	}
	e.headers, err = ParseHeaders("--set-header", headers)
	return e, cmp.Or(err, CheckHeaders(e.headers))
}

// ParseHeaders reads a flag's NAME=VALUE texts. Of a repeated name, the last counts.
func ParseHeaders(flag string, texts []string) (map[string]string, error) {
	headers := map[string]string{}
	for _, text := range texts {
		name, value, found := strings.Cut(text, "=")
		if !found || name == "" || !utf8.ValidString(text) {
			return nil, exit.Errorf(exit.Usage, "%.200q cannot follow %s. Write NAME=VALUE.", text, flag)
		}
		headers[name] = value
	}
	return headers, nil
}

// CheckHeaders refuses a header that a sender cannot pass on.
func CheckHeaders(headers map[string]string) error {
	for name := range headers {
		if !wire.IsSendersOwn(name) {
			return exit.Errorf(exit.Usage,
				"The header %.80q describes one send or one delivery, and cannot be set here. Leave it out.", name)
		}
	}
	return nil
}

// IsEmpty reports whether there is nothing to change.
func (e Edits) IsEmpty() bool { return len(e.headers)+len(e.fields) == 0 }

// Apply makes the changes, and no others.
func (e Edits) Apply(c messaging.Content) (edited messaging.Content, err error) {
	for name, value := range e.headers {
		c = c.WithHeader(name, value)
	}
	for _, field := range e.fields {
		if c, err = c.WithValue(field.path, field.value); err != nil {
			return c, err
		}
	}
	return c, nil
}
