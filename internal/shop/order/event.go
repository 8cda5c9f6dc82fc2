package order

import (
	"slices"
	"strconv"
	"strings"

	"acklab/internal/messaging"
)

// The events of an order in the ordering scenario.
const (
	Created = "created"
	Paid    = "paid"
	Shipped = "shipped"
)

// EventNames lists an order's events in the sequence in which they happen.
func EventNames() []string { return []string{Created, Paid, Shipped} }

// Event is one thing that happened to an order.
// Each has a business ID of its own, so that each can be lost or repeated alone.
type Event struct {
	OrderID  string
	Sequence int // from 1
}

// EventsOf lists an order's events in sequence.
func EventsOf(orderID string) (events []Event) {
	for i := range EventNames() {
		events = append(events, Event{orderID, i + 1})
	}
	return events
}

// Name is created, paid or shipped.
func (e Event) Name() string { return EventNames()[e.Sequence-1] }

// BusinessID is the order's ID and the event's name, as in parcel.paid.
func (e Event) BusinessID() string { return e.OrderID + "." + e.Name() }

// ParseEvent is the inverse of BusinessID.
func ParseEvent(businessID string) (e Event, ok bool) {
	dot := strings.LastIndexByte(businessID, '.')
	e = Event{businessID[:max(dot, 0)], 1 + slices.Index(EventNames(), businessID[dot+1:])}
	return e, e.OrderID != "" && e.Sequence > 0
}

// Content is the event's message, for the order with the given number.
func (e Event) Content(number int, priorityClass string) messaging.Content {
	content := New(e.BusinessID(), number, priorityClass)
	content, _ = content.WithField("orderId", e.OrderID) // Its body is a JSON object.
	content, _ = content.WithValue([]string{"sequence"}, []byte(strconv.Itoa(e.Sequence)))
	return content
}
