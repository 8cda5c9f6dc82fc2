package evidence

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"acklab/internal/event"
	"acklab/internal/home"
	"acklab/internal/order"
)

// Step is one event in an order's life.
type Step struct {
	event.Event
	Command   string // produce, consume or replay; "" for the broker's own
	MessageID string // the send that it concerns; "" when the log does not say

	run *run
}

// run is one command's log, as far as it has been read.
type run struct {
	offset    int64
	command   string
	ownBroker bool
	ended     bool
	held      map[string][]string // by business ID: the message IDs in hand, oldest first
}

// Logs are what a namespace's commands, and this home's broker, have logged.
type Logs struct {
	Home      home.Home
	Namespace order.Namespace
	Progress  func() // optional; called for each event read

	runs         map[string]*run
	steps        map[string][]Step // by business ID
	deadLetters  map[string][]Step // by JMSMessageID
	lastStart    time.Time         // of this home's broker
	brokerOffset int64
	damaged      int
}

// Refresh reads what has been logged since the last call.
func (l *Logs) Refresh() error {
	dir := logDir(l.Home, l.Namespace)
	files, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	files = slices.DeleteFunc(files, func(file fs.DirEntry) bool {
		return !isLogOf(file, Produce) && !isLogOf(file, Consume) && !isLogOf(file, Replay)
	})
	if l.runs == nil || l.lostAny(files) {
		*l = Logs{
			Home: l.Home, Namespace: l.Namespace, Progress: l.Progress,
			runs: map[string]*run{}, steps: map[string][]Step{}, deadLetters: map[string][]Step{},
		}
	}
	for _, file := range files {
		r := l.runs[file.Name()]
		if r == nil {
			r = &run{held: map[string][]string{}}
			l.runs[file.Name()] = r
		}
		if r.ended {
			continue
		}
		var damaged int
		r.offset, damaged, err = event.ReadLog(filepath.Join(dir, file.Name()), r.offset, func(e event.Event) { l.add(r, e) })
		if l.damaged += damaged; err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	l.brokerOffset, _, err = event.ReadLog(l.Home.BrokerLog(), l.brokerOffset, l.addFromBroker)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// lostAny reports whether a log that was read is gone, as after `lab clear`.
func (l *Logs) lostAny(files []fs.DirEntry) bool {
	known := 0
	for _, file := range files {
		if l.runs[file.Name()] != nil {
			known++
		}
	}
	return known < len(l.runs)
}

func (l *Logs) add(r *run, e event.Event) {
	if l.Progress != nil {
		l.Progress()
	}
	if e.Name == event.LogStart {
		r.command, r.ownBroker = e.Get("command"), e.Get("ownBroker") == "true"
	}
	r.ended = r.ended || e.Name == end || strings.HasPrefix(e.Name, "CRASH")
	id, concernsOrder := e.Lookup(order.BusinessID)
	if !concernsOrder || e.Name == "DRY_RUN" || (r.command == Produce && (e.Name == "COMMIT" || e.Name == "ROLLBACK")) {
		return
	}
	step := Step{Event: e, Command: r.command, MessageID: e.Get("JMSMessageID"), run: r}
	held := r.held[id]
	switch e.Name {
	case "RECEIVE":
		r.held[id] = append(slices.DeleteFunc(held, func(m string) bool { return m == step.MessageID }), step.MessageID)
	case "COMMIT", "ACK", "ROLLBACK", "ACK_TIMEOUT":
		if len(held) > 0 {
			step.MessageID, r.held[id] = held[0], held[1:]
		}
	}
	l.steps[id] = append(l.steps[id], step)
}

func (l *Logs) addFromBroker(e event.Event) {
	switch lane, _, _ := order.ParseQueue(e.Get("queue")); {
	case e.Name == "BROKER_READY":
		l.lastStart = e.Time
	case e.Name == "DEAD_LETTER" && lane.Namespace == l.Namespace:
		id := e.Get("JMSMessageID")
		l.deadLetters[id] = append(l.deadLetters[id], Step{Event: e, MessageID: id})
	}
}

// Knows reports whether any command has logged the business ID.
func (l *Logs) Knows(businessID string) bool { return len(l.steps[businessID]) > 0 }

// timeline is everything logged about an order, in the order in which it happened.
func (l *Logs) timeline(businessID string) []Step {
	steps, seen := slices.Clone(l.steps[businessID]), map[string]bool{}
	for _, step := range l.steps[businessID] {
		// By message ID, so that the dead letters of a namespace that was cleared stay out.
		if !seen[step.MessageID] {
			seen[step.MessageID], steps = true, append(steps, l.deadLetters[step.MessageID]...)
		}
	}
	slices.SortStableFunc(steps, func(a, b Step) int { return a.Time.Compare(b.Time) })
	// Each process logs when it hears, so an effect can be logged an instant before its cause.
	for i := 1; i < len(steps); i++ {
		for j := i; j > 0 && causes(steps[j], steps[j-1]); j-- {
			steps[j].Time = steps[j-1].Time
			steps[j], steps[j-1] = steps[j-1], steps[j]
		}
	}
	return steps
}

func causes(later, earlier Step) bool {
	if later.Time.Sub(earlier.Time) > time.Second || later.run == earlier.run {
		return false
	}
	switch later.Name {
	case "SEND", "REPLAY":
		return earlier.Command == Consume && (earlier.MessageID == later.MessageID || earlier.MessageID == "")
	case "ROLLBACK", "ACK_TIMEOUT":
		return earlier.Name == "DEAD_LETTER" && later.Command == Consume
	default:
		return false
	}
}
