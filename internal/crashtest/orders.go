package crashtest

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

// Kind says where an order belongs in the end.
type Kind int

// The kinds.
const (
	Valid      Kind = iota
	Invalid         // in the DLQ, with no effect
	Declined        // on the errors queue, as a notice
	Unworkable      // valid, but its work always fails: in the DLQ
	Poison          // its body cannot be parsed: anywhere but on the queue
)

// Order is one order of a check.
type Order struct {
	messaging.Content
	ID, Name string
	Kind     Kind
	Class    class
	Sends    int
	MayWait  bool // in the DLQ, since its work failed for long
}

// Plan is some of a check's orders.
type Plan struct {
	Orders []*Order
	Sends  []*Order // in the order of sending; an order that is sent twice is here twice
}

// class is an order's priorityClass, in its header and in its body. One of "" is left out.
type class struct {
	header, body string
	Flaw         string // what makes it invalid
}

var (
	standard = class{header: order.Standard, body: order.Standard}
	express  = class{header: order.Express, body: order.Express}

	validClasses = []class{standard, express}
)

// Flaws are the ways of being invalid.
var Flaws = []class{
	unknownClass(order.Invalid),
	unknownClass("overnight"),
	{order.Standard, "urgent", `its body's priorityClass is "urgent"`},
	{"bulk", order.Standard, `its priorityClass header is "bulk"`},
	{"", "", "it has no priorityClass"},
}

func unknownClass(name string) class {
	return class{name, name, fmt.Sprintf("its priorityClass is %q", name)}
}

// Planner makes orders. A seed picks what they are called, so that no answer can know them, and nothing else.
// Their IDs have one length and differ only in their middles, so none is a prefix of another, and a key made
// of either end fails. A seed only renames the digits there, so any part of an ID tells as much on every seed.
type Planner struct {
	Stem, tail string
	digits     []int
	flaws      []class
	form       IDForm
	draw       *rand.Rand // of IDs in another form than text
	numberFrom int        // the orders' names count on from here

	Made  []*Order
	turns map[Kind]int
}

// NewPlanner is for a Go answer, which reads each order through the kit.
func NewPlanner(seed int) *Planner {
	random := newRand(seed)
	return &Planner{
		Stem: randomWord(random), tail: randomWord(random), digits: random.Perm(10),
		flaws: Flaws, turns: map[Kind]int{},
	}
}

// newPlannerForAnyClient is for a worker that reads the message itself. Its flaws show in the header and in the
// body alike, since it may read only one. The seed picks a class and the names too, which it could learn by heart.
func newPlannerForAnyClient(seed int) *Planner {
	p := NewPlanner(seed)
	p.flaws = []class{unknownClass("overnight"), unknownClass("urgent"), unknownClass(p.Stem)}
	p.numberFrom = 100 + newRand(seed).IntN(800)
	return p
}

func newRand(seed int) *rand.Rand { return rand.New(rand.NewPCG(uint64(seed), 0)) }

// Plan makes an order of each kind. Each kind takes its classes in turn.
func (p *Planner) Plan(kinds ...Kind) Plan {
	var orders []*Order
	for _, k := range kinds {
		classes := validClasses
		if k == Invalid {
			classes = p.flaws
		}
		orders = append(orders, p.order(k, classes[p.turns[k]%len(classes)]))
		p.turns[k]++
	}
	return PlanOf(orders...)
}

// order makes one more.
func (p *Planner) order(k Kind, c class) *Order {
	n := len(p.Made) + 1
	o := &Order{Kind: k, Class: c, Sends: 1, Name: fmt.Sprint("order-", p.numberFrom+n)}
	o.ID = p.id(n)
	o.Content = o.write()
	p.Made = append(p.Made, o)
	return o
}

// PlanOf sends each order once.
func PlanOf(orders ...*Order) Plan { return Plan{Orders: orders, Sends: slices.Clone(orders)} }

// sendAgain puts a second copy of an order behind another order.
func (p *Plan) sendAgain(o, behind *Order) {
	o.Sends++
	p.Sends = slices.Insert(p.Sends, slices.Index(p.Sends, behind)+1, o)
}

// subject is unknown for nil.
func (o *Order) subject() event.Subject {
	if o == nil {
		return event.Subject{BusinessID: event.Unknown, Order: event.Unknown}
	}
	return event.Subject{BusinessID: o.ID, Order: o.Name}
}

func (o *Order) write() messaging.Content {
	written := messaging.Content{Headers: map[string]string{"content-type": "application/json"}, Body: []byte("{}")}
	headers := map[string]string{order.BusinessID: o.ID, order.Name: o.Name, order.PriorityClass: o.Class.header}
	fields := map[string]string{order.BusinessID: o.ID, order.Name: o.Name, order.PriorityClass: o.Class.body}
	if o.Kind == Declined {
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
