package xa

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"net/url"
	"strconv"
	"strings"
	"time"

	"acklab/internal/event"
	"acklab/internal/shop/ledger"
	"acklab/internal/shop/order"
)

const (
	longestLine = 1 << 20
	keptLines   = 15
)

// reports reads the Java program's output: its own lines, `acklab:NAME?key=value&...`, among its libraries'.
type reports struct {
	emit     event.Sink
	subjects map[string]event.Subject // by xid

	partial []byte
	others  []string
	current event.Subject

	received          int
	took              time.Duration
	unfinished        []event.Event
	charges           []ledger.Entry
	crashed, finished bool
	failure           string

	ended    time.Time
	onBroker []order.Prepared
}

// shortXID stands for a transaction's 28-byte ID, of which no one part tells it from the next.
func shortXID(uid []byte) string { return fmt.Sprintf("%.4x", sha256.Sum256(uid)) }

func (r *reports) Write(output []byte) (int, error) {
	for line := range bytes.Lines(output) {
		r.partial = append(r.partial, line...)
		if bytes.HasSuffix(line, []byte("\n")) || len(r.partial) > longestLine {
			r.read(strings.TrimRight(string(r.partial), "\r\n"))
			r.partial = r.partial[:0]
		}
	}
	return len(output), nil
}

func (r *reports) read(line string) {
	if report, ours := strings.CutPrefix(line, "acklab:"); ours {
		name, query, _ := strings.Cut(report, "?")
		fields, _ := url.ParseQuery(query)
		r.take(name, fields.Get)
	} else if line != "" && !isLibraryFrame(line) && len(r.others) < keptLines {
		r.others = append(r.others, fmt.Sprintf("%.300s", line))
	}
}

func isLibraryFrame(line string) bool {
	return strings.HasPrefix(line, "\tat ") && !strings.HasPrefix(line, "\tat shop.Worker.")
}

func (r *reports) take(name string, field func(key string) string) {
	number := func(key string) int { n, _ := strconv.Atoi(field(key)); return n }
	branch := event.Branch{Resource: field("resource")}
	if uid, _ := hex.DecodeString(field("xid")); len(uid) > 0 {
		branch.XID = shortXID(uid)
	}
	owner := cmp.Or(r.subjects[branch.XID], event.Subject{BusinessID: event.Unknown, Order: event.Unknown})
	emit := func(d event.Declared) { r.emit(event.Of(d)) }
	switch name {
	case "RECEIVE":
		r.received++
		r.current = event.SubjectOf(field)
		emit(event.Receive{
			Subject: r.current, MessageID: field("JMSMessageID"), Redelivered: field("JMSRedelivered") == "true",
			Attempt: event.Count(number("attempt")),
		})
	case "WORK":
		emit(event.Work{Subject: r.current})
	case "SHIP":
		emit(event.Ship{Subject: r.current})
	case "PREPARE":
		emit(event.Prepare{Subject: r.current, Branch: branch})
	case "DECISION":
		emit(event.Decision{Subject: r.current, Branch: branch, Outcome: field("outcome")})
	case "COMMIT":
		emit(event.BranchCommit{Subject: r.current, Branch: branch})
	case "ROLLBACK":
		emit(event.BranchRollback{Subject: r.current, Branch: branch, Reason: field("reason")})
	case "CRASH":
		r.crashed = true
		emit(event.Crash{Subject: r.current, Point: field("point")})
	case "RECOVER":
		emit(event.Recover{Subject: owner, Branch: branch, Outcome: field("outcome")})
	case "PREPARED":
		r.unfinished = append(r.unfinished, event.Of(event.Prepared{Subject: owner, Branch: branch}))
	case "LOGGED":
		r.unfinished = append(r.unfinished, event.Of(event.Logged{Subject: owner, Branch: branch, Outcome: field("outcome")}))
	case "ENTRY":
		r.charges = append(r.charges,
			ledger.Entry{BusinessID: field(order.BusinessID), Name: field(order.Name), MessageID: field("JMSMessageID")})
	case "TIMED":
		r.took = time.Duration(number("micros")) * time.Microsecond
	case "ERROR":
		r.failure = field("reason")
	case "END":
		r.finished = true
	}
}

// outcome is nil only if the program said that it had done all its tasks.
func (r *reports) outcome(exitCode int) error {
	switch {
	case r.crashed:
		return ErrCrashed
	case r.finished:
		return nil
	default:
		return &Failure{
			Reason: cmp.Or(r.failure, fmt.Sprint("it ended with code ", exitCode)), Output: strings.Join(r.others, "\n"),
		}
	}
}
