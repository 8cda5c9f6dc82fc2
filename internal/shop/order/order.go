// Package order is the shop's reading of a message: an order, what makes it valid, and the names of its queues.
package order

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"acklab/internal/event"
	"acklab/internal/messaging"
	"acklab/internal/platform/exit"
)

// The fields that every order has, in its body and as headers.
const (
	BusinessID    = event.BusinessIDKey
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

// New makes the order with the given number, counted from 1.
func New(businessID string, number int, priorityClass string) messaging.Content {
	headers := map[string]string{BusinessID: businessID, Name: fmt.Sprint("order-", number), PriorityClass: priorityClass}
	body, _ := json.Marshal(headers)
	headers["content-type"] = "application/json"
	return messaging.Content{Headers: headers, Body: body}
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

// Valid reports whether a worker may act on the order.
func Valid(o messaging.Content) bool {
	known := func(class any) bool { return class == Standard || class == Express }
	fields := o.Fields()
	return checkShape(fields) == nil && known(fields[PriorityClass]) && known(o.Headers[PriorityClass])
}

func checkShape(fields map[string]any) error {
	if fields == nil {
		return messaging.ErrNotObject
	}
	for _, key := range []string{BusinessID, Name} {
		if text, _ := fields[key].(string); text == "" {
			return fmt.Errorf("its body has no text field %s", key)
		}
	}
	return nil
}

// Repaired returns the order made valid, or says why that needs a person.
func Repaired(o messaging.Content) (messaging.Content, error) {
	o = KeepingExpress(o)
	if Valid(o) {
		return o, nil
	}
	if err := checkShape(o.Fields()); err != nil {
		return o, err
	}
	return o.WithHeader(PriorityClass, Standard).WithField(PriorityClass, Standard)
}

// KeepingExpress mends an invalid order that plainly asks for express: in any letter case or spacing, in
// its header or its body, with neither saying standard. The usual repair would downgrade it.
func KeepingExpress(o messaging.Content) messaging.Content {
	names := func(class string) bool {
		return strings.EqualFold(strings.TrimSpace(o.Headers[PriorityClass]), class) ||
			strings.EqualFold(strings.TrimSpace(o.Field(PriorityClass)), class)
	}
	if !names(Express) || names(Standard) || Valid(o) || checkShape(o.Fields()) != nil {
		return o
	}
	express, _ := o.WithHeader(PriorityClass, Express).WithField(PriorityClass, Express) // Its body is a JSON object.
	return express
}

// Class is an order's priorityClass header, as events show it.
func Class(o messaging.Content) string { return cmp.Or(o.Headers[PriorityClass], event.Unknown) }

// Sent is the event for an order that the broker has confirmed.
func Sent(m messaging.Message) event.Declared {
	return event.Send{
		Subject: m.Subject(), MessageID: m.ID, PriorityClass: m.Label(PriorityClass), DeliveryOptions: m.Options(),
	}
}
