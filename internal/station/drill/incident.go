// Package drill stages an incident in a namespace's s09 DLQ, and judges how it was cleared up.
package drill

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"acklab/internal/messaging"
	"acklab/internal/shop/order"
)

// cause is why a letter died, and so what should be done with it.
type cause string

const (
	outage      cause = "outage"       // replay it as it is
	badField    cause = "bad-field"    // repair and replay it
	alreadyDone cause = "already-done" // discard it
	junk        cause = "junk"         // discard it
)

func (c cause) needsWork() bool { return c == outage || c == badField }

type letter struct {
	BusinessID string `json:"businessId"`
	Name       string `json:"order"`
	Cause      cause  `json:"cause"`

	content messaging.Content
}

// batch is a run of one producer. All its letters have one cause, which none of its values names.
type batch struct {
	name, producer string
	cause          cause
	size           int
}

const letterCount = 300

// incident draws a seed's letters. The worksheet quotes one seed's, so the order of the draws matters.
type incident struct {
	*rand.Rand
	spoiltClass string              // what the faulty producer meant
	misspell    func(string) string // and what it made of that
	testOrders  bool                // the junk would pass for orders
}

func lettersOf(seed int) []letter {
	in := incident{Rand: rand.New(rand.NewPCG(uint64(seed), 0))}
	in.spoiltClass, in.testOrders = in.pick(order.Standard, order.Express), in.IntN(3) > 0
	in.misspell = []func(string) string{
		strings.ToUpper,
		func(class string) string { return class[:3] },
		func(class string) string { return class + "-delivery" },
	}[in.IntN(3)]

	var arrivals []batch
	for _, b := range in.batches() {
		arrivals = append(arrivals, slices.Repeat([]batch{b}, b.size)...)
	}
	in.Shuffle(len(arrivals), func(i, j int) { arrivals[i], arrivals[j] = arrivals[j], arrivals[i] })
	letters, sent := make([]letter, len(arrivals)), map[string]int{}
	for i, b := range arrivals {
		sent[b.name]++
		letters[i] = in.letter(b, fmt.Sprint(b.name, "-", sent[b.name]), i+1)
	}
	return letters
}

func (in incident) pick(choices ...string) string { return choices[in.IntN(len(choices))] }

// batches has three or four causes. Any three make both "replay all" and "discard all" wrong.
func (in incident) batches() []batch {
	causes := []cause{outage, badField, alreadyDone, junk}
	if absent := in.IntN(2 * len(causes)); absent < len(causes) {
		causes = slices.Delete(causes, absent, absent+1)
	}
	names, versions := in.Perm(90), in.Perm(9)
	var batches []batch
	for _, c := range causes {
		for range 1 + in.IntN(2) {
			version := versions[1+in.IntN(2)]
			if c == badField {
				version = versions[0]
			}
			batches = append(batches,
				batch{name: fmt.Sprint("b", 10+names[len(batches)]), producer: fmt.Sprint("shop-2.", version), cause: c})
		}
	}
	left := letterCount
	for i := range batches {
		fair := left / (len(batches) - i)
		batches[i].size = fair
		if i < len(batches)-1 {
			batches[i].size = fair*2/3 + in.IntN(fair*2/3)
		}
		left -= batches[i].size
	}
	return batches
}

func (in incident) letter(b batch, businessID string, number int) letter {
	class := in.pick(order.Standard, order.Standard, order.Express)
	if b.cause == badField {
		class = in.spoiltClass
	}
	content := order.New(businessID, number, class).
		WithHeader("batch", b.name).WithHeader("producer", b.producer).WithHeader("region", in.pick("north", "south", "west"))
	fields := content.Fields()
	fields["customer"] = fmt.Sprint("c", 1000+in.IntN(9000))
	switch b.cause {
	case badField:
		fields[order.PriorityClass] = in.misspell(class)
	case junk:
		fields["customer"] = "load-test"
	}
	content.Body, _ = json.Marshal(fields) // They are all text.
	if b.cause == junk && !in.testOrders {
		content.Body = []byte("<html><h1>502 Bad Gateway</h1></html>")
	}
	return letter{BusinessID: businessID, Name: content.Headers[order.Name], Cause: b.cause, content: content}
}
