package queuetool

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"acklab/internal/amqp"
	"acklab/internal/messaging"
	"acklab/internal/messaging/wire"
)

var (
	jsonNumber  = regexp.MustCompile(`^-?(0|[1-9]\d*)(\.\d+)?([eE][-+]?\d+)?$`)
	wholeNumber = regexp.MustCompile(`^-?\d+$`)
)

// fitNumber types a number that takes another value's place: it keeps a number's width, and must fit it.
func fitNumber(number string, old amqp.Type) (kind amqp.Type, text string, err error) {
	kind = old
	if !old.IsNumber() {
		kind = amqp.NumberType(number)
	}
	value, err := kind.Parse(number)
	if err != nil || (wholeNumber.MatchString(number) && isRounded(value, number)) {
		return "", "", fmt.Errorf("%.40s does not fit the type %s", number, kind)
	}
	_, text = amqp.Format(value)
	return kind, text, nil
}

func isRounded(value any, whole string) bool {
	switch n := value.(type) {
	case float32:
		return isRounded(float64(n), whole)
	case float64:
		return strconv.FormatFloat(n, 'f', 0, 64) != whole
	default:
		return false
	}
}

// normalised checks each value against its type, and spells it as a broker would hand it back.
func normalised(c messaging.Content) (messaging.Content, error) {
	for name, value := range c.Headers {
		if c.Types[name] == "" && (name == "" || !wire.IsSendersOwn(name) || strings.Contains(name+value, "\x00")) {
			return c, fmt.Errorf("the header %.40q is not one that a sender can set", name)
		}
	}
	for name, kind := range c.Types {
		text, exists := c.Headers[name]
		if !exists {
			return c, fmt.Errorf("types has %.40q, which is not among the headers", name)
		}
		if kind == "" {
			return c, fmt.Errorf("types gives the header %.40q no type", name)
		}
		value, err := kind.Parse(text)
		if err != nil {
			return c, fmt.Errorf("in the header %.40q, %w, or that type is misspelt", name, err)
		}
		if _, spelt := amqp.Format(value); spelt != text && kind != amqp.Other {
			c = c.WithTypedHeader(name, spelt, kind)
		}
	}
	return withNormalBody(c)
}

func withNormalBody(c messaging.Content) (messaging.Content, error) {
	switch {
	case c.Kind != "" && !slices.Contains(messaging.Kinds, c.Kind):
		return c, fmt.Errorf("the kind %.40q is none of %v", c.Kind, messaging.Kinds)
	case c.Kind == messaging.NoBody && len(c.Body) > 0:
		return c, errors.New("its kind is none, but it has a body")
	case !c.Kind.IsStructured() && len(c.FieldTypes) > 0:
		return c, errors.New("fieldTypes needs the kind map, stream, value or sequence")
	case !c.Kind.IsStructured():
		return c, nil
	}
	value, err := amqp.FromJSON(c.Body, c.FieldTypes)
	if err != nil {
		return c, fmt.Errorf("in its %s body, %w", c.Kind, err)
	}
	if err := checkShape(c.Kind, value); err != nil {
		return c, err
	}
	body, types := amqp.ToJSON(value)
	for _, pointer := range slices.Sorted(maps.Keys(c.FieldTypes)) {
		kind := c.FieldTypes[pointer]
		toldByJSON := types[pointer] == "" && (kind == amqp.String || kind == amqp.Boolean || kind == amqp.Null)
		if kind != types[pointer] && !toldByJSON {
			return c, fmt.Errorf("its body has no value of the type %.20s at %.80q, as fieldTypes says", kind, pointer)
		}
	}
	c.Body, c.FieldTypes = body, types
	return c, nil
}

func checkShape(kind messaging.Kind, body any) error {
	_, isMap := body.(amqp.Map)
	_, isList := body.(amqp.List)
	switch {
	case kind == messaging.MapKind && !isMap:
		return errors.New("a map body must be a JSON object")
	case (kind == messaging.StreamKind || kind == messaging.SequenceKind) && !isList:
		return fmt.Errorf("a %s body must be a JSON list", kind)
	}
	return nil
}
