package evidence

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"acklab/internal/broker/trace"
	"acklab/internal/event"
	"acklab/internal/home"
	"acklab/internal/shop/order"
)

// OrderStep is one event in an order's life.
type OrderStep struct {
	event.Event
	Command   string    // the part that its command plays, such as consume, or client; "" for the broker's own
	MessageID string    // the send that it concerns; "" when the log does not say
	Delivery  *Delivery // shared by a RECEIVE and what came of it; nil for other steps

	run *commandLog
}

// commandLog is one command's log, as far as it has been read.
type commandLog struct {
	number    int32
	path      string
	offset    int64
	command   string
	via       string
	target    order.Target // of a command that has a via; "" if its log does not say
	scenario  string
	ownBroker bool
	ended     bool

	began, latest time.Time // of its first and last lines
	running       bool      // known only of a signed command
}

// Logs are what a namespace's commands, and this home's broker, have logged. One goroutine at a time uses them.
type Logs struct {
	Home      home.Home
	Namespace order.Namespace
	Progress  func() // optional; called for each event read
	Shared    bool   // the broker that is asked is not this home's

	index
	runs    map[string]*commandLog
	broker  *commandLog
	outages []outage  // of this home's broker
	stopped time.Time // when it logged its end, unless it has started since
	damaged int
	owners  map[digest]digest // by message ID: the order of a message whose business ID may be only in its body

	refreshed        time.Time // when the last refresh began
	shops            []*commandLog
	trace            trace.Reader
	witnesses        map[string]*commandLog // by scenario: of every step from the trace
	cleared          time.Time              // the trace before this is void
	unlabelledNotice map[string]time.Time   // by scenario: when another client last sent one with no business ID

	books
	holdings *Holdings
	judged   basis  // of the settled memos
	totals   Totals // of all memos
	filter   string // of the memos' matches
}

func (l *Logs) startAfresh() {
	*l = Logs{
		Home: l.Home, Namespace: l.Namespace, Progress: l.Progress, Shared: l.Shared,
		index:  index{numbers: map[digest]int32{}, deadLetters: map[digest]int32{}, files: map[*commandLog]*os.File{}},
		owners: map[digest]digest{},
		runs:   map[string]*commandLog{}, witnesses: map[string]*commandLog{}, unlabelledNotice: map[string]time.Time{},
		trace: trace.Reader{Dir: l.Home.Trace(), QueuePrefix: order.Naming.Prefix() + string(l.Namespace) + "."},
		books: books{effects: map[digest]effect{}, saved: map[digest]savedRow{}, unlogged: map[digest]event.Subject{}},
	}
	l.broker = l.addSource(&commandLog{path: l.Home.BrokerLog()})
}

func (l *Logs) logFiles() ([]fs.DirEntry, error) {
	files, err := os.ReadDir(logDir(l.Home, l.Namespace))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	return slices.DeleteFunc(files, func(file fs.DirEntry) bool {
		return !isLogOf(file, Produce, Consume, Replay, Shop, Place, Relay, Discard, Import)
	}), nil
}

// refresh indexes what has been logged since the last call.
func (l *Logs) refresh() error {
	dir, began := logDir(l.Home, l.Namespace), time.Now()
	files, err := l.logFiles()
	if err != nil {
		return err
	}
	if l.runs == nil || l.anyLogDeleted(files) {
		l.startAfresh()
	}
	l.refreshed = began
	for _, file := range files {
		r := l.runs[file.Name()]
		if r == nil {
			r = l.addSource(&commandLog{path: filepath.Join(dir, file.Name())})
			l.runs[file.Name()] = r
		}
		if r.ended {
			continue
		}
		r.running = isLogOf(file, signed...) && signIsUp(r.path)
		var damaged int
		r.offset, damaged, err = event.IndexLog(r.path, r.offset, func(e event.Event, at int64) { l.add(r, e, at) })
		l.damaged += damaged
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	cleared := l.cleared
	l.broker.offset, _, err = event.IndexLog(l.broker.path, l.broker.offset, l.addFromBroker)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if l.cleared.After(cleared) && len(l.traced) > 0 { // Those steps are void.
		l.startAfresh()
		return l.refresh()
	}
	return l.trace.Read(l.addFromTrace)
}

// anyLogDeleted reports whether a log that was read is gone, as after `lab clear`, or the broker's is shorter, as after
// a reset.
func (l *Logs) anyLogDeleted(files []fs.DirEntry) bool {
	known := 0
	for _, file := range files {
		if l.runs[file.Name()] != nil {
			known++
		}
	}
	info, err := os.Stat(l.broker.path)
	return known < len(l.runs) || (l.broker.offset > 0 && (err != nil || info.Size() < l.broker.offset))
}

func (l *Logs) add(r *commandLog, e event.Event, at int64) {
	if l.Progress != nil {
		l.Progress()
	}
	if e.Is(event.LogStart{}) {
		start := event.As[event.LogStart](e)
		r.command, r.scenario, r.ownBroker = start.Command, start.Scenario, start.OwnBroker != nil && *start.OwnBroker
		r.via, r.target = start.Via, order.Target(start.Target)
		r.began = e.Time
		if r.command == Shop {
			l.shops = append(l.shops, r)
		}
	}
	r.latest = e.Time
	if r.command == Shop {
		l.addFromShop(r, e, at)
		return
	}
	r.ended = r.ended || e.Is(event.LogEnd{}, event.Crash{}, event.CrashBeforeCommit{})
	_, concernsOrder := e.Lookup(event.BusinessIDKey)
	switch {
	case !concernsOrder, e.Is(event.DryRun{}):
	case r.command == Produce && e.Is(event.Commit{}, event.Rollback{}):
	case e.Is(event.Work{}) && !r.doesWork():
	default:
		l.noteOwner(r, e)
		l.addStep(r, e, at)
	}
}

// takesOrders is false for a `queue consume` of dead letters, expired orders or notices.
func (r *commandLog) takesOrders() bool { return r.target == "" || r.target == order.Orders }

// doesWork is false for a `queue consume` where the work is an entry in the shop's books, of which it knows nothing.
func (r *commandLog) doesWork() bool {
	keepsNoBooks := r.scenario == order.Acknowledgement || r.scenario == order.Retry
	return r.via != "queue consume" || (r.takesOrders() && keepsNoBooks)
}

// noteOwner passes over what a scenario has produced, which has its business ID as a header.
func (l *Logs) noteOwner(r *commandLog, e event.Event) {
	k := key{r.scenario, e.Get(event.BusinessIDKey)}
	mayLackHeader := r.via != "" || e.Is(event.Replay{}) || (e.Is(event.Receive{}) && !l.hasSteps(k))
	if mayLackHeader && e.Is(event.Send{}, event.Replay{}, event.Receive{}) {
		l.owners[digestOf(event.As[event.Message](e).ID)] = digestOf(k)
	}
}

// addFromShop takes effects and kills. A crash there is the worker's, and does not end the log.
func (l *Logs) addFromShop(r *commandLog, e event.Event, at int64) {
	if e.Is(event.LogEnd{}) {
		r.ended, r.running = true, false
	}
	if e.Get(event.BusinessIDKey) != "" && e.Is(event.Work{}, event.Failed{}, event.Crash{}) {
		l.addStep(r, e, at)
	}
}

func (l *Logs) addFromBroker(e event.Event, at int64) {
	switch {
	case e.Is(event.LogStart{}) && event.As[event.LogStart](e).Cleared == string(l.Namespace):
		l.cleared = e.Time
		clear(l.unlabelledNotice)
	case e.Is(event.BrokerReady{}):
		l.outages = append(l.outages, outage{l.stopped, e.Time, event.As[event.BrokerReady](e).Engine})
		l.stopped = time.Time{}
	case e.Is(event.BrokerStopped{}, event.BrokerCrashed{}):
		l.stopped = e.Time
	case e.Is(event.DeadLetter{}):
		dead := event.As[event.DeadLetter](e)
		if lane, _, _ := order.ParseQueue(dead.Queue); lane.Namespace == l.Namespace {
			message := digestOf(dead.MessageID)
			l.deadLetters[message] = l.chain(l.broker, at, l.deadLetters[message])
			l.unsettle(key{lane.Scenario, dead.BusinessID})
		}
	}
}

// timeline is everything logged about an order, in the order in which it happened.
func (l *Logs) timeline(logged []OrderStep) ([]OrderStep, error) {
	steps, seen := logged, map[string]bool{}
	for _, step := range logged {
		// Dead letters are matched by message ID, so that those from before a `lab clear` stay out.
		if !seen[step.MessageID] {
			dead, err := l.load(l.deadLetters[digestOf(step.MessageID)])
			if err != nil {
				return nil, err
			}
			seen[step.MessageID], steps = true, append(steps, dead...)
		}
	}
	slices.SortStableFunc(steps, func(a, b OrderStep) int { return a.Time.Compare(b.Time) })
	joinDeliveries(steps)
	// Each process logs an event when the broker's answer reaches it, so an effect can be logged an instant before its
	// cause.
	for i := 1; i < len(steps); i++ {
		for j := i; j > 0 && causes(steps[j], steps[j-1]) && !isSentAgain(steps[j], steps[:j]); j-- {
			steps[j].Time = steps[j-1].Time
			steps[j], steps[j-1] = steps[j-1], steps[j]
		}
	}
	return steps, nil
}

// isSentAgain reports whether the step is a send under an ID that was used before, as when a client copies every
// header.
func isSentAgain(step OrderStep, before []OrderStep) bool {
	return step.Command == Client && slices.ContainsFunc(before, func(s OrderStep) bool {
		return s.MessageID == step.MessageID && s.Is(event.Send{}, event.Replay{})
	})
}

// causes reports whether the step that was logged later must have happened first.
func causes(later, earlier OrderStep) bool {
	if later.Time.Sub(earlier.Time) > time.Second || (later.run == earlier.run && later.Command != Client) {
		return false
	}
	switch {
	case later.Is(event.Send{}, event.Replay{}):
		if earlier.Command == Client || earlier.Command == Shop {
			return earlier.MessageID == later.MessageID
		}
		return earlier.Command == Consume && (earlier.MessageID == later.MessageID || earlier.MessageID == "")
	case later.Is(event.Rollback{}, event.AckTimeout{}):
		return earlier.Is(event.DeadLetter{}) && later.Command == Consume && earlier.MessageID == later.MessageID
	default:
		return false
	}
}
