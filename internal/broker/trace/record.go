// Package trace is a broker's own account of what it did for clients that keep no log, in files of a bounded size.
// docs/formats.md describes them.
package trace

import (
	"fmt"
	"strconv"
	"time"

	"acklab/internal/event"
)

// Kind is what happened to a message.
type Kind string

// The kinds.
const (
	Sent         Kind = "sent"
	Delivered    Kind = "delivered"
	Acknowledged Kind = "acknowledged"
	Committed    Kind = "committed" // acknowledged in a transaction
	Returned     Kind = "returned"  // its Detail is the reason
	Dead         Kind = "dead"      // its Detail is where it went
)

// Details.
const (
	NonPersistent = "non-persistent" // of a send
	Nack          = "nack"           // of a return; or of an acknowledgement, on a broker that discards on a NACK
)

// Record is one thing that the broker made final.
type Record struct {
	Time    time.Time
	Kind    Kind
	Queue   string
	Attempt int   // 0 for a send
	Expires int64 // of a send, in milliseconds since 1970; 0 for never
	event.Subject
	MessageID string
	Detail    string
}

// Sink takes records in the order in which they happened. It does not keep the slice.
type Sink func(...Record)

// OfDeadLetter is the record of a DEAD_LETTER event.
func OfDeadLetter(e event.Event) Record {
	dead := event.As[event.DeadLetter](e)
	return Record{
		Time: e.Time, Kind: Dead, Queue: dead.Queue, Attempt: int(dead.Attempts), Subject: dead.Subject,
		MessageID: dead.MessageID, Detail: dead.To,
	}
}

// Event is the record as a worker or a producer would have printed it.
func (r Record) Event() event.Event {
	e := event.Of(r.declared())
	e.Time = r.Time
	return e
}

func (r Record) declared() event.Declared {
	switch r.Kind {
	case Sent:
		send := event.Send{Subject: r.Subject, MessageID: r.MessageID}
		if r.Detail == NonPersistent {
			send.Persistent = new(false)
		}
		if r.Expires > 0 {
			send.Expires = event.Moment(time.UnixMilli(r.Expires))
		}
		return send
	case Delivered:
		return event.Receive{
			Subject: r.Subject, MessageID: r.MessageID, Redelivered: r.Attempt > 1, Attempt: event.Count(r.Attempt),
		}
	case Acknowledged:
		return event.Ack{Subject: r.Subject, Nack: r.Detail == Nack}
	case Committed:
		return event.Commit{Subject: r.Subject}
	case Returned:
		return event.Rollback{Subject: r.Subject, Reason: r.Detail}
	default:
		return event.DeadLetter{
			Subject: r.Subject, MessageID: r.MessageID, Queue: r.Queue, Attempts: event.Count(r.Attempt), To: r.Detail,
		}
	}
}

// appendTo writes a plain line, since an event's JSON would cost the broker many times as much.
func (r Record) appendTo(line []byte) []byte {
	line = append(strconv.AppendInt(line, r.Time.UnixMicro(), 10), ' ')
	line = append(append(line, r.Kind...), ' ')
	line = strconv.AppendInt(line, int64(r.Attempt), 10)
	line = strconv.AppendInt(append(line, ' '), r.Expires, 10)
	for _, text := range [...]string{r.Queue, r.MessageID, r.BusinessID, r.Order, r.Detail} {
		line = appendQuoted(append(line, ' '), text)
	}
	return append(line, '\n')
}

// appendQuoted is strconv.AppendQuote, with a short cut for the usual text, which needs no escapes.
func appendQuoted(line []byte, text string) []byte {
	for i := range len(text) {
		if c := text[i]; c < ' ' || c > '~' || c == '"' || c == '\\' {
			return strconv.AppendQuote(line, text)
		}
	}
	return append(append(append(line, '"'), text...), '"')
}

func parse(line []byte) (r Record, ok bool) {
	var micros int64
	_, err := fmt.Sscanf(string(line), "%d %s %d %d %q %q %q %q %q\n",
		&micros, &r.Kind, &r.Attempt, &r.Expires, &r.Queue, &r.MessageID, &r.BusinessID, &r.Order, &r.Detail)
	r.Time = time.UnixMicro(micros)
	switch r.Kind {
	case Sent, Delivered, Acknowledged, Committed, Returned, Dead:
		return r, err == nil
	default:
		return r, false
	}
}
