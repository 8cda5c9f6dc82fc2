// Package order defines an order, what makes it valid, and the names of its queues.
package order

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"acklab/internal/platform/exit"
)

// The fields that every order has, in its body and as headers.
const (
	BusinessID    = "businessId"
	Name          = "order"
	PriorityClass = "priorityClass"
)

// Values of PriorityClass.
const (
	Standard = "standard"
	Express  = "express"
	Invalid  = "invalid"
)

// An order whose body has Card set to Declined cannot be charged.
const (
	Card     = "card"
	Declined = "declined"
)

const maxBusinessID = 200

// Order is what a sender wrote. Its methods never change the map or slice that it holds.
type Order struct {
	Headers map[string]string
	Body    []byte
}

// New makes the order with the given number, counted from 1.
func New(businessID string, number int, priorityClass string) Order {
	headers := map[string]string{BusinessID: businessID, Name: fmt.Sprint("order-", number), PriorityClass: priorityClass}
	body, _ := json.Marshal(headers)
	headers["content-type"] = "application/json"
	return Order{headers, body}
}

// CheckBusinessID refuses an ID that would not survive headers and terminals unchanged.
func CheckBusinessID(id string) error {
	if id == "" || len(id) > maxBusinessID || !utf8.ValidString(id) || id != strings.TrimSpace(id) ||
		strings.ContainsFunc(id, func(r rune) bool { return !unicode.IsPrint(r) }) {
		return exit.Errorf(exit.Usage, "%.60q cannot be a business ID. Give --id 1 to %d bytes of printable text, "+
			"with no space at either end.", id, maxBusinessID)
	}
	return nil
}

// Label returns a header, else the body's field of that name, else "".
func (o Order) Label(key string) string {
	if value := o.Headers[key]; value != "" {
		return value
	}
	return o.Field(key)
}

// Field returns a text field of the body, or "".
func (o Order) Field(key string) string {
	text, _ := o.fields()[key].(string)
	return text
}

func (o Order) fields() map[string]any {
	var fields map[string]any
	decoder := json.NewDecoder(bytes.NewReader(o.Body))
	decoder.UseNumber() // A number too big for a float is still JSON.
	if !json.Valid(o.Body) || decoder.Decode(&fields) != nil {
		return nil
	}
	return fields
}

// Valid reports whether a worker may act on the order.
func (o Order) Valid() bool {
	known := func(class any) bool { return class == Standard || class == Express }
	fields := o.fields()
	return checkShape(fields) == nil && known(fields[PriorityClass]) && known(o.Headers[PriorityClass])
}

var errNotObject = errors.New("its body is not a JSON object")

func checkShape(fields map[string]any) error {
	if fields == nil {
		return errNotObject
	}
	for _, key := range []string{BusinessID, Name} {
		if text, _ := fields[key].(string); text == "" {
			return fmt.Errorf("its body has no text field %s", key)
		}
	}
	return nil
}

// Repaired returns the order made valid, or says why that needs a person.
func (o Order) Repaired() (Order, error) {
	if o = o.KeepingExpress(); o.Valid() {
		return o, nil
	}
	if err := checkShape(o.fields()); err != nil {
		return o, err
	}
	return o.WithHeader(PriorityClass, Standard).WithField(PriorityClass, Standard)
}

// KeepingExpress mends an invalid order that plainly asks for express: in any letter case or spacing, in
// its header or its body, with neither saying standard. The usual repair would downgrade it.
func (o Order) KeepingExpress() Order {
	names := func(class string) bool {
		return strings.EqualFold(strings.TrimSpace(o.Headers[PriorityClass]), class) ||
			strings.EqualFold(strings.TrimSpace(o.Field(PriorityClass)), class)
	}
	if !names(Express) || names(Standard) || o.Valid() || checkShape(o.fields()) != nil {
		return o
	}
	express, _ := o.WithHeader(PriorityClass, Express).WithField(PriorityClass, Express) // Its body is a JSON object.
	return express
}

// WithHeader returns the order with one header set.
func (o Order) WithHeader(key, value string) Order {
	headers := map[string]string{}
	maps.Copy(headers, o.Headers)
	headers[key] = value
	return Order{headers, o.Body}
}

// WithField returns the order with one field of its body set. Every other byte
// stays as the sender wrote it; decoding and encoding would reorder keys and round numbers.
func (o Order) WithField(key, value string) (Order, error) {
	fields := o.fields()
	if fields == nil {
		return o, errNotObject
	}
	encoded, _ := json.Marshal(value)
	if _, present := fields[key]; !present {
		member, _ := json.Marshal(key)
		if len(fields) > 0 {
			member = append([]byte{','}, member...)
		}
		end := bytes.LastIndexByte(o.Body, '}')
		return Order{o.Headers, slices.Concat(o.Body[:end], member, []byte{':'}, encoded, o.Body[end:])}, nil
	}
	var body []byte
	copied := 0
	decoder := json.NewDecoder(bytes.NewReader(o.Body))
	_, err := decoder.Token()
	for err == nil && decoder.More() {
		name, _ := decoder.Token()
		var old json.RawMessage
		if err = decoder.Decode(&old); name == key {
			end := int(decoder.InputOffset())
			body = slices.Concat(body, o.Body[copied:end-len(old)], encoded)
			copied = end
		}
	}
	return Order{o.Headers, append(body, o.Body[copied:]...)}, err
}
