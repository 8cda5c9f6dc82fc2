package evidence

import (
	"cmp"
	"fmt"
	"hash/maphash"
	"math"
	"os"
	"runtime/debug"
	"slices"

	"acklab/internal/event"
)

// key names an order. Scenarios share no queue, so one business ID in two of them is two orders.
type key struct{ scenario, businessID string }

// digest stands for a key or a message ID, so that memory does not have to hold their texts.
type digest uint64

var digestSeed = maphash.MakeSeed()

func digestOf[T key | string](value T) digest { return digest(maphash.Comparable(digestSeed, value)) }

// index says where in the logs each order's steps are. They are read again when the order is judged.
type index struct {
	entries []entry
	numbers map[digest]int32 // of each order's entry
	// the entries whose verdicts may change: the unsettled, and those with a message on the broker
	watched     []int32
	links       []link
	deadLetters map[digest]int32 // by message ID: its last link
	sources     []*commandLog
	traced      []OrderStep // the trace has a limit, and its files come and go, so its steps stay in memory
	files       map[*commandLog]*os.File
}

// entry is all that memory holds of one order.
type entry struct {
	order   digest
	began   int64 // the time of its first step, in microseconds
	last    int32 // its last link
	watched bool
	memo
}

// link is one step's place in a log, or among the traced steps. A link's number starts at 1, so that 0 is none.
type link struct {
	at               int64
	source, previous int32
}

// number finds or makes an order's entry.
func (x *index) number(order digest) int32 {
	n, known := x.numbers[order]
	if !known {
		n = int32(len(x.entries))
		x.numbers[order], x.entries = n, append(x.entries, entry{order: order, began: math.MaxInt64})
		x.watch(n)
	}
	return n
}

func (x *index) hasSteps(k key) bool {
	n, known := x.numbers[digestOf(k)]
	return known && x.entries[n].last > 0
}

// unsettle has an order judged again, if there is one.
func (x *index) unsettle(k key) {
	if n, known := x.numbers[digestOf(k)]; known {
		x.reopen(n)
	}
}

func (x *index) reopen(n int32) {
	x.entries[n].settled = false
	x.watch(n)
}

func (x *index) watch(n int32) {
	if e := &x.entries[n]; !e.watched {
		e.watched, x.watched = true, append(x.watched, n)
	}
}

func (x *index) addSource(r *commandLog) *commandLog {
	r.number, x.sources = int32(len(x.sources)), append(x.sources, r)
	return r
}

func (x *index) chain(r *commandLog, at int64, previous int32) int32 {
	x.links = append(x.links, link{at, r.number, previous})
	return int32(len(x.links))
}

func (x *index) addStep(r *commandLog, e event.Event, at int64) {
	n := x.number(digestOf(key{r.scenario, e.Get(event.BusinessIDKey)}))
	o := &x.entries[n]
	o.began, o.last = min(o.began, e.Time.UnixMicro()), x.chain(r, at, o.last)
	x.reopen(n)
}

// load reads a chain of steps, in the order in which they were indexed.
func (x *index) load(last int32) (steps []OrderStep, err error) {
	for ; last > 0; last = x.links[last-1].previous {
		at, r := x.links[last-1].at, x.sources[x.links[last-1].source]
		if r.command == Client {
			steps = append(steps, x.traced[at])
			continue
		}
		e, err := x.readAt(r, at)
		if err != nil {
			return nil, fmt.Errorf("The evidence changed while it was read (%w), as it does in a `lab clear`. Run this again.",
				err)
		}
		steps = append(steps, OrderStep{Event: e, Command: r.command, MessageID: event.As[event.Message](e).ID, run: r})
	}
	slices.Reverse(steps)
	trackDeliveries(steps)
	return steps, nil
}

// trackDeliveries gives each step of lab's own commands to the delivery that it belongs to.
func trackDeliveries(steps []OrderStep) {
	trackers := map[*commandLog]*deliveryTracker{}
	for i := range steps {
		step := &steps[i]
		if step.Command == "" || step.Command == Client || step.Command == Shop ||
			step.Is(event.Send{}, event.Replay{}, event.MessageDiscarded{}) {
			continue
		}
		if trackers[step.run] == nil {
			trackers[step.run] = &deliveryTracker{}
		}
		step.Delivery = trackers[step.run].track(*step)
		if step.Delivery != nil {
			step.MessageID = cmp.Or(step.MessageID, step.Delivery.messageID)
		}
	}
}

const mostOpenFiles = 64

func (x *index) readAt(r *commandLog, at int64) (event.Event, error) {
	if x.files[r] == nil {
		if len(x.files) == mostOpenFiles {
			x.closeFiles()
		}
		file, err := os.Open(r.path)
		if err != nil {
			return event.Event{}, err
		}
		x.files[r] = file
	}
	return event.ReadAt(x.files[r], at)
}

// closeFiles ends each reading, since Windows could not clear a log that is open.
func (x *index) closeFiles() {
	for _, file := range x.files {
		_ = file.Close()
	}
	clear(x.files)
}

// CollectOften suits a process whose heap is mostly an index: that has no pointers, so collecting is cheap.
func CollectOften() { debug.SetGCPercent(25) }
