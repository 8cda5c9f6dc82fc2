package queuetool

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"acklab/internal/amqp"
	"acklab/internal/messaging"
	"acklab/internal/platform/exit"
)

// replacement is one --replace.
type replacement struct{ old, fresh []byte }

func parseReplacement(text string) (replacement, error) {
	sides := [][]byte{nil}
	for i := 0; i < len(text); i++ {
		if text[i] == '=' {
			sides = append(sides, nil)
			continue
		}
		if strings.HasPrefix(text[i:], `\=`) {
			i++
		}
		sides[len(sides)-1] = append(sides[len(sides)-1], text[i])
	}
	switch {
	case len(sides) > 2:
		return replacement{}, exit.Errorf(exit.Usage, `%.200q cannot follow --replace: it has more than one =. `+
			`Write \= for each that is part of the text, as in 'unit\="kg"=unit\="g"'.`, text)
	case len(sides) < 2 || len(sides[0]) == 0 || !utf8.ValidString(text):
		return replacement{}, exit.Errorf(exit.Usage, "%.200q cannot follow --replace. Write OLD=NEW.", text)
	}
	return replacement{sides[0], sides[1]}, nil
}

func (r replacement) apply(c messaging.Content) (messaging.Content, error) {
	switch err := checkBodyIsEditable(c.Kind); {
	case err != nil:
		return c, err
	case c.Kind.IsStructured():
		return c, fmt.Errorf("its body is a %s, and not text; edit it with --set-field", c.Kind)
	case !bytes.Contains(c.Body, r.old):
		return c, fmt.Errorf("its body does not hold %.80q", r.old)
	}
	c.Body = bytes.ReplaceAll(c.Body, r.old, r.fresh)
	return c, nil
}

func checkBodyIsEditable(kind messaging.Kind) error {
	switch kind {
	case messaging.ObjectKind:
		return errors.New("its body is a Java object, so only its headers can be edited")
	case messaging.NoBody:
		return errors.New("it has no body, so only its headers can be edited")
	default:
		return nil
	}
}

// fieldEdit is one --set-field.
type fieldEdit struct {
	path  []string
	value json.RawMessage
}

func parseFieldEdit(text string) (fieldEdit, error) {
	path, value, found := strings.Cut(text, "=")
	path, raw := strings.CutSuffix(path, ":")
	edit := fieldEdit{strings.Split(strings.TrimPrefix(path, "."), "."), json.RawMessage(value)}
	if !raw {
		edit.value = messaging.JSONText(value)
	}
	if !found || slices.Contains(edit.path, "") || !json.Valid(edit.value) || !utf8.ValidString(text) {
		return edit, exit.Errorf(exit.Usage,
			"%.200q cannot follow --set-field. Write a path inside the body: currency=EUR sets a text, "+
				"and payment.sum:=1.5 any other JSON value.", text)
	}
	return edit, nil
}

func (f fieldEdit) apply(c messaging.Content) (messaging.Content, error) {
	if err := checkBodyIsEditable(c.Kind); err != nil {
		return c, err
	}
	if c.Kind.IsStructured() {
		return f.applyTyped(c)
	}
	return c.WithValue(f.path, f.value)
}

func (f fieldEdit) applyTyped(c messaging.Content) (edited messaging.Content, err error) {
	body, name := bodyValue(c), strings.Join(f.path, ".")
	if entries, isMap := body.(map[string]any); isMap {
		if _, exists := entries[name]; exists { // A map is flat, and its keys may hold dots.
			f.path = []string{name}
		}
	}
	value := string(bytes.TrimSpace(f.value))
	nests := value[0] == '{' || value[0] == '[' || follow(body, f.path[:len(f.path)-1]) == nil
	if nests && (c.Kind == messaging.MapKind || c.Kind == messaging.StreamKind) {
		return c, fmt.Errorf("its body is a %s, which cannot hold the nested value that %.80s would be", c.Kind, name)
	}
	if c.FieldTypes, err = retyped(c.FieldTypes, amqp.Pointer(f.path...), value); err != nil {
		return c, fmt.Errorf("in the field %.80s, %w", name, err)
	}
	if c, err = c.WithValue(f.path, f.value); err != nil {
		return c, err
	}
	return withNormalBody(c)
}

// retyped gives the types once a JSON value is set. A field keeps its own while it stays a number, or stays a text.
func retyped(types map[string]amqp.Type, pointer, value string) (kept map[string]amqp.Type, err error) {
	kept = map[string]amqp.Type{}
	maps.Copy(kept, types)
	maps.DeleteFunc(kept, func(at string, _ amqp.Type) bool { return strings.HasPrefix(at+"/", pointer+"/") })
	switch old := types[pointer]; {
	case jsonNumber.MatchString(value):
		kept[pointer], _, err = fitNumber(value, old)
	case value[0] == '"' && old != "" && !old.IsNumber():
		kept[pointer] = old
	}
	return kept, err
}
