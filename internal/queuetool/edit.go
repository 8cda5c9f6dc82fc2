package queuetool

import (
	"fmt"
	"slices"
	"strings"

	"acklab/internal/messaging"
	"acklab/internal/messaging/wire"
	"acklab/internal/platform/exit"
)

// EditFlags are the edits as the user typed them.
type EditFlags struct {
	SetHeaders, RemoveHeaders, Replacements, SetFields []string
}

// Edits are the changes that a replay makes to each message.
type Edits struct {
	headers      []Header
	removed      []string
	replacements []replacement
	fields       []fieldEdit
}

// ParseEdits reads the flags.
func ParseEdits(flags EditFlags) (e Edits, err error) {
	if e.headers, err = ParseHeaders("--set-header", flags.SetHeaders); err != nil {
		return e, err
	}
	for _, name := range flags.RemoveHeaders {
		if name == "" || strings.Contains(name, "=") {
			return e, exit.Errorf(exit.Usage, "%.200q cannot follow --remove-header. Write only the header's name.", name)
		}
		if slices.ContainsFunc(e.headers, func(h Header) bool { return h.name == name }) {
			return e, exit.Errorf(exit.Usage,
				"--remove-header contradicts --set-header: both name %.80q. Drop one of them.", name)
		}
	}
	e.removed = flags.RemoveHeaders
	if e.replacements, err = parseEach(flags.Replacements, parseReplacement); err != nil {
		return e, err
	}
	e.fields, err = parseEach(flags.SetFields, parseFieldEdit)
	return e, err
}

func parseEach[T any](texts []string, parse func(string) (T, error)) (parsed []T, err error) {
	parsed = make([]T, len(texts))
	for i, text := range texts {
		if parsed[i], err = parse(text); err != nil {
			return nil, err
		}
	}
	return parsed, nil
}

// CheckTextOnly refuses the edits that a command which sends over STOMP cannot make.
func (e Edits) CheckTextOnly() error {
	if _, err := TextHeaders(e.headers); err != nil {
		return err
	}
	return checkHeaderNames(e.removed)
}

// IsEmpty reports whether there is nothing to change.
func (e Edits) IsEmpty() bool { return !e.changeHeaders() && !e.changeBody() }

func (e Edits) changeHeaders() bool { return len(e.headers)+len(e.removed) > 0 }

func (e Edits) changeBody() bool { return len(e.replacements)+len(e.fields) > 0 }

func (e Edits) headerNames() []string {
	names := slices.Clone(e.removed)
	for _, h := range e.headers {
		names = append(names, h.name)
	}
	return names
}

// Apply makes the changes, and no others. Replacements come before fields, so that one can mend a body's JSON.
func (e Edits) Apply(c messaging.Content) (edited messaging.Content, err error) {
	for _, name := range e.removed {
		c = c.WithoutHeader(name)
	}
	for _, header := range e.headers {
		if !wire.IsSendersOwn(header.name) && c.Types[header.name] == "" {
			return c, fmt.Errorf("it has no header %.80s of its sender's, and that name cannot be added", header.name)
		}
		if c, err = header.setOn(c); err != nil {
			return c, err
		}
	}
	for _, replacement := range e.replacements {
		if c, err = replacement.apply(c); err != nil {
			return c, err
		}
	}
	for _, field := range e.fields {
		if c, err = field.apply(c); err != nil {
			return c, err
		}
	}
	return c, nil
}
