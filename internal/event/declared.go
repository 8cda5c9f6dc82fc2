package event

import (
	"fmt"
	"reflect"
	"strconv"
	"strings"
	"sync"
	"time"
)

// Declared is an event's typed form: one of the structs in the kinds files. Its embedded kind gives the
// event's name, and each key tag a field's. A nil pointer is left out, as is a zero value tagged optional.
type Declared interface{ declared() }

// kind is embedded in each declaration, to carry the event tag and to make it a Declared.
type kind struct{}

func (kind) declared() {}

// Of makes an event that happens now.
func Of(d Declared) Event {
	layout, value := layoutOf(reflect.TypeOf(d)), reflect.ValueOf(d)
	return Event{Name: layout.name, Time: time.Now(), Fields: layout.encode(value)}
}

// FieldsOf encodes a struct that events embed, such as RetrySettings.
func FieldsOf(part any) []Field { return layoutOf(reflect.TypeOf(part)).encode(reflect.ValueOf(part)) }

// NameOf is the name under which a kind of event is printed.
func NameOf(d Declared) string { return layoutOf(reflect.TypeOf(d)).name }

// Is reports whether the event has the name of one of the kinds, as in e.Is(Commit{}, Ack{}).
func (e Event) Is(kinds ...Declared) bool {
	for _, k := range kinds {
		if e.Name == NameOf(k) {
			return true
		}
	}
	return false
}

// As reads an event's fields into a kind, or into a struct that kinds embed. What the event lacks stays zero.
func As[T any](e Event) (typed T) {
	value := reflect.ValueOf(&typed).Elem()
	for _, s := range layoutOf(value.Type()).slots {
		if text, present := e.Lookup(s.key); present {
			decode(text, value.FieldByIndex(s.index))
		}
	}
	return typed
}

// layout is what a struct's tags declare. It is cached, since evidence reads hundreds of thousands of events.
type layout struct {
	name  string
	slots []slot
}

// slot says where in a struct one key's value is.
type slot struct {
	key      string // "" for a list of further fields
	optional bool
	index    []int
}

var layouts sync.Map // of reflect.Type to *layout

func layoutOf(t reflect.Type) *layout {
	if known, ok := layouts.Load(t); ok {
		return known.(*layout)
	}
	l := &layout{}
	for _, field := range reflect.VisibleFields(t) {
		if key, option, _ := strings.Cut(field.Tag.Get("key"), ","); !field.Anonymous {
			l.slots = append(l.slots, slot{key, option == "optional" || field.Type.Kind() == reflect.Pointer, field.Index})
		} else if name, named := field.Tag.Lookup("event"); named {
			l.name = name
		}
	}
	layouts.Store(t, l)
	return l
}

func (l *layout) encode(typed reflect.Value) []Field {
	fields := make([]Field, 0, len(l.slots))
	for _, s := range l.slots {
		switch value := typed.FieldByIndex(s.index); {
		case s.key == "":
			fields = append(fields, value.Interface().([]Field)...)
		case !s.optional || !value.IsZero():
			fields = append(fields, Field{s.key, plain(reflect.Indirect(value))})
		}
	}
	return fields
}

// plain turns a struct field into a Field's value: a string, a number or a bool.
func plain(value reflect.Value) any {
	if value.Kind() == reflect.String {
		return value.String()
	}
	switch typed := value.Interface().(type) {
	case time.Duration:
		return typed.Milliseconds()
	case interface{ Value() any }:
		return typed.Value()
	default:
		return typed
	}
}

// decode is the inverse of plain. It starts from text, since that is all that a parsed line has.
func decode(text string, into reflect.Value) {
	if into.Kind() == reflect.Pointer {
		into.Set(reflect.New(into.Type().Elem()))
		into = into.Elem()
	}
	switch into.Kind() {
	case reflect.String:
		into.SetString(text)
	case reflect.Int, reflect.Int64:
		n, err := strconv.ParseInt(text, 10, 64)
		if into.Type() == reflect.TypeFor[time.Duration]() {
			n *= int64(time.Millisecond)
		} else if err != nil {
			n = -1 // unknown, or unlimited
		}
		into.SetInt(n)
	default:
		_, _ = fmt.Sscan(text, into.Addr().Interface()) // A value that does not fit stays zero.
	}
}
