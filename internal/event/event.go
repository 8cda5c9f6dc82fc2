// Package event holds the lines that lab prints: their value, text and JSON forms.
package event

import (
	"fmt"
	"time"
)

// Field is one key=value pair. Value is a string, a number or a bool.
type Field struct {
	Key   string
	Value any
}

// Event is one thing that happened.
type Event struct {
	Name   string
	Time   time.Time
	Fields []Field
}

// Lookup returns a field as text, and whether the event has it.
func (e Event) Lookup(key string) (string, bool) {
	for _, field := range e.Fields {
		if field.Key == key {
			return text(field.Value), true
		}
	}
	return "", false
}

// Get returns a field as text, or "" when it is absent.
func (e Event) Get(key string) string {
	value, _ := e.Lookup(key)
	return value
}

func text(value any) string {
	if s, ok := value.(string); ok {
		return s
	}
	return fmt.Sprint(value)
}

// Sink takes events as they happen. It is safe for concurrent use.
type Sink func(Event)
