package evidence

import (
	"cmp"
	"slices"

	"acklab/internal/event"
)

// Report is the verdict on a namespace. Logs.Each and Logs.Pick give its orders.
type Report struct {
	Totals
	Damaged int // log lines that could not be read
}

// Totals count orders.
type Totals struct {
	Orders, Sent, Doubled, Replays int
	In                             map[State]int
}

// Add counts one order.
func (t *Totals) Add(o Order) { t.add(memoOf(o), 1) }

// add counts an order in, by 1, or out again, by -1.
func (t *Totals) add(m memo, by int) {
	state := states[m.state]
	if state == "" {
		return
	}
	if t.In == nil {
		t.In = map[State]int{}
	}
	t.In[state] += by
	if t.In[state] == 0 {
		delete(t.In, state)
	}
	t.Orders, t.Replays = t.Orders+by, t.Replays+by*int(m.replays)
	if m.sent {
		t.Sent += by
	}
	if m.doubled {
		t.Doubled += by
	}
}

// Event is the EVIDENCE line.
func (t Totals) Event() event.Event {
	return event.Of(event.Evidence{
		Sent: t.Sent, Done: t.In[Done], Pending: t.In[Pending], Dead: t.In[Dead], Expired: t.In[Expired],
		Reported: t.In[Reported], Lost: t.In[Lost], Doubled: t.Doubled, Unknown: t.In[Unknown],
		InDoubt: t.In[InDoubt], Unannounced: t.In[Unannounced], Phantom: t.In[Phantom], OutOfOrder: t.In[OutOfOrder],
	})
}

// states start with that of an entry which is no order, such as another client's message that has since left.
var states = []State{
	"", Pending, Dead, Expired, Done, Reported, Lost, Unknown, InDoubt, Unannounced, Phantom, OutOfOrder,
}

// memo is what a view keeps of an order's verdict.
type memo struct {
	state         uint8 // in states
	sent, doubled bool
	settled       bool // only a new step, another place or another basis can change it
	tested, found bool // against the filter
	replays       uint16
	places        digest
}

func memoOf(o Order) memo {
	m := memo{state: uint8(slices.Index(states, o.State)), sent: o.Sent, doubled: o.Doubled()}
	for _, step := range o.Steps {
		if step.Is(event.Replay{}) {
			m.replays++
		}
	}
	return m
}

// Read joins the broker's holdings, which are nil when it could not be asked, with the logs and the shop's databases.
// It reads those after the survey, so that they cover every message that had left the broker by then.
// damaged counts the lines that could not be read.
func (l *Logs) Read(holdings *Holdings) (damaged int, err error) {
	if err := l.refresh(); err != nil {
		return 0, err
	}
	l.holdings = holdings
	if holdings != nil {
		for _, listed := range holdings.listings {
			listed.claim(l.owners)
			for _, p := range listed.places {
				l.watch(l.number(p.order))
			}
		}
	}
	return l.damaged, l.readBooks()
}

// inOrder lists the entries by their first steps. Those with none come last, as they were found.
func (l *Logs) inOrder() []int32 {
	numbers := make([]int32, len(l.entries))
	for n := range numbers {
		numbers[n] = int32(n)
	}
	slices.SortFunc(numbers, l.compareAge)
	return numbers
}

func (l *Logs) compareAge(a, b int32) int {
	return cmp.Or(cmp.Compare(l.entries[a].began, l.entries[b].began), cmp.Compare(a, b))
}

// Each judges the orders that Read found, one at a time, in the order of their first events.
func (l *Logs) Each(visit func(Order) error) error {
	defer l.closeFiles()
	for _, n := range l.inOrder() {
		o, err := l.judgeEntry(n)
		if err == nil && o.State != "" {
			err = visit(o)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
