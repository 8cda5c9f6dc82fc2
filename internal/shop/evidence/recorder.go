// Package evidence records what each command saw, and joins that with what the broker holds.
package evidence

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"acklab/internal/event"
	"acklab/internal/home"
	"acklab/internal/shop/order"
)

// The commands whose events bear on an order's fate.
const (
	Produce = "produce"
	Consume = "consume"
	Replay  = "replay"
	Shop    = "shop" // takes another client's work
	Place   = "place"
	Relay   = "relay"
	Discard = "discard"
	Import  = "import"
)

// signed are the commands of which it matters whether they still run.
var signed = []string{Shop, Place, Relay}

func logDir(h home.Home, namespace order.Namespace) string {
	return filepath.Join(h.NamespaceDir(string(namespace)), "evidence")
}

// HasProduced reports whether produce or place has run in the namespace from this lab home.
func HasProduced(h home.Home, namespace order.Namespace) bool {
	files, _ := os.ReadDir(logDir(h, namespace))
	return slices.ContainsFunc(files, func(file fs.DirEntry) bool { return isLogOf(file, Produce, Place) })
}

// LastUsed is when a command last began in the namespace; zero for never.
func LastUsed(h home.Home, namespace order.Namespace) time.Time {
	if info, err := os.Stat(logDir(h, namespace)); err == nil {
		return info.ModTime()
	}
	return time.Time{}
}

func isLogOf(file fs.DirEntry, commands ...string) bool {
	return slices.ContainsFunc(commands, func(command string) bool {
		return strings.HasSuffix(file.Name(), "-"+command+".jsonl")
	})
}

// Recorder logs one command's events in a file of its own, so that terminals never interleave.
type Recorder struct {
	log  *event.Log
	warn func(format string, args ...any)
	open *flock.Flock // a signed command's
}

// Record starts a command's log. ownBroker says that it talks to this home's broker.
// A log that cannot be written gets a warning, and does not stop the command.
func Record(h home.Home, lane order.Lane, command string, ownBroker bool, warn func(string, ...any)) *Recorder {
	return record(h, lane.Namespace,
		event.LogStart{Command: command, Scenario: lane.Scenario, OwnBroker: &ownBroker}, warn)
}

// RecordOn is Record for a command, such as "queue send", that plays the part of a scenario's on one of its queues.
func RecordOn(queue, via string, h home.Home, command string, ownBroker bool, warn func(string, ...any)) *Recorder {
	lane, target, _ := order.ParseQueue(queue)
	start := event.LogStart{
		Command: command, Scenario: lane.Scenario, OwnBroker: &ownBroker, Via: via, Target: string(target),
	}
	return record(h, lane.Namespace, start, warn)
}

func record(h home.Home, namespace order.Namespace, start event.LogStart, warn func(string, ...any)) *Recorder {
	command := start.Command
	r, dir := &Recorder{warn: warn}, logDir(h, namespace)
	err := os.MkdirAll(dir, 0o700)
	path := filepath.Join(dir,
		fmt.Sprintf("%s-%d-%s.jsonl", time.Now().UTC().Format("20060102T150405.000000"), os.Getpid(), command))
	if err == nil && slices.Contains(signed, command) {
		r.open = openSign(path, os.O_CREATE|os.O_RDWR)
		err = r.open.Lock()
	}
	if err == nil {
		r.log, err = event.OpenLog(path, start)
	}
	r.giveUpOn(err)
	return r
}

// openSign is locked for as long as a signed command logs. Silence in a shop's log then means that no work was done.
func openSign(log string, flag int) *flock.Flock { return flock.New(log+".lock", flock.SetFlag(flag)) }

func signIsUp(log string) bool {
	sign := openSign(log, os.O_RDONLY)
	defer sign.Close()
	free, err := sign.TryRLock()
	return err == nil && !free
}

func (r *Recorder) takeSignDown() {
	if r.open != nil {
		_ = r.open.Close()
		_ = os.Remove(r.open.Path()) // One that is left behind unlocked says the same.
	}
}

// giveUpOn ends the log at its first failure: one with a hole would mislead.
func (r *Recorder) giveUpOn(err error) {
	if err != nil {
		r.log = nil
		r.takeSignDown()
		r.warn("Note: evidence cannot be written (%v), so `lab evidence` will not know of this command. "+
			"Check LAB_HOME and its disk.", err)
	}
}

// Add logs one event.
func (r *Recorder) Add(e event.Event) {
	if r.log != nil {
		r.giveUpOn(r.log.Append(e))
	}
}

// Close marks the command as finished.
func (r *Recorder) Close() {
	r.Add(event.Of(event.LogEnd{}))
	if r.log != nil {
		r.giveUpOn(r.log.Close())
	}
	r.takeSignDown()
}
