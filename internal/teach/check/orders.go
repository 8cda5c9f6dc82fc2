package check

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"

	"acklab/internal/event"
	"acklab/internal/messaging"
	"acklab/internal/shop/order"
)

// kind says where an order belongs in the end.
type kind int

const (
	valid      kind = iota
	invalid         // in the DLQ, with no effect
	declined        // on the errors queue, as a notice
	unworkable      // valid, but its work always fails: in the DLQ
)

// planned is one order of a check.
type planned struct {
	messaging.Content
	id, name string
	kind     kind
	class    class
	sends    int
}

// plan is some of a check's orders.
type plan struct {
	orders []*planned
	sends  []*planned // in the order of sending; an order that is sent twice is here twice
}

// class is an order's priorityClass, in its header and in its body. One of "" is left out.
type class struct {
	header, body string
	flaw         string // what makes it invalid
}

var (
	standard = class{header: order.Standard, body: order.Standard}
	express  = class{header: order.Express, body: order.Express}

	validClasses = []class{standard, express}
)

// flaws are the ways of being invalid.
var flaws = []class{
	unknownClass(order.Invalid),
	unknownClass("overnight"),
	{order.Standard, "urgent", `its body's priorityClass is "urgent"`},
	{"bulk", order.Standard, `its priorityClass header is "bulk"`},
	{"", "", "it has no priorityClass"},
}

func unknownClass(name string) class {
	return class{name, name, fmt.Sprintf("its priorityClass is %q", name)}
}

// planner makes orders. A seed picks what they are called, so that no answer can know them, and nothing else.
// Their IDs have one length and differ only in their middles, so none is a prefix of another, and a key made
// of either end fails. A seed only renames the digits there, so any part of an ID tells as much on every seed.
type planner struct {
	stem, tail string
	digits     []int
	flaws      []class
	numberFrom int // the orders' names count on from here

	made  []*planned
	turns map[kind]int
}

func newPlanner(seed int) *planner {
	random := newRand(seed)
	return &planner{
		stem: randomWord(random), tail: randomWord(random), digits: random.Perm(10),
		flaws: flaws, turns: map[kind]int{},
	}
}

// newPlannerForAnyClient is for a worker that reads the message itself. Its flaws show in the header and in the
// body alike, since it may read only one. The seed picks a class and the names too, which it could learn by heart.
func newPlannerForAnyClient(seed int) *planner {
	p := newPlanner(seed)
	p.flaws = []class{unknownClass("overnight"), unknownClass("urgent"), unknownClass(p.stem)}
	p.numberFrom = 100 + newRand(seed).IntN(800)
	return p
}

func newRand(seed int) *rand.Rand { return rand.New(rand.NewPCG(uint64(seed), 0)) }

// plan makes an order of each kind. Each kind takes its classes in turn.
func (p *planner) plan(kinds ...kind) plan {
	var orders []*planned
	for _, k := range kinds {
		classes := validClasses
		if k == invalid {
			classes = p.flaws
		}
		orders = append(orders, p.order(k, classes[p.turns[k]%len(classes)]))
		p.turns[k]++
	}
	return planOf(orders...)
}

func (p *planner) order(k kind, c class) *planned {
	n := len(p.made) + 1
	o := &planned{kind: k, class: c, sends: 1, name: fmt.Sprint("order-", p.numberFrom+n)}
	o.id = fmt.Sprintf("%s-%d%d%d-%s", p.stem, p.digits[n/100], p.digits[n/10%10], p.digits[n%10], p.tail)
	o.Content = o.write()
	p.made = append(p.made, o)
	return o
}

func planOf(orders ...*planned) plan { return plan{orders: orders, sends: slices.Clone(orders)} }

// sendAgain puts a second copy of an order behind another order.
func (p *plan) sendAgain(o, behind *planned) {
	o.sends++
	p.sends = slices.Insert(p.sends, slices.Index(p.sends, behind)+1, o)
}

func (o *planned) subject() event.Subject { return event.Subject{BusinessID: o.id, Order: o.name} }

func (o *planned) write() messaging.Content {
	written := messaging.Content{Headers: map[string]string{"content-type": "application/json"}, Body: []byte("{}")}
	headers := map[string]string{order.BusinessID: o.id, order.Name: o.name, order.PriorityClass: o.class.header}
	fields := map[string]string{order.BusinessID: o.id, order.Name: o.name, order.PriorityClass: o.class.body}
	if o.kind == declined {
		fields[order.Card] = order.Declined
	}
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		if fields[key] != "" {
			written, _ = written.WithField(key, fields[key]) // The body is a JSON object.
		}
		if headers[key] != "" {
			written = written.WithHeader(key, headers[key])
		}
	}
	return written
}

func randomWord(random *rand.Rand) string {
	const consonants, vowels = "bdfgklmnprstvz", "aeiou"
	var word strings.Builder
	for range 3 {
		word.WriteByte(consonants[random.IntN(len(consonants))])
		word.WriteByte(vowels[random.IntN(len(vowels))])
	}
	return word.String()
}
