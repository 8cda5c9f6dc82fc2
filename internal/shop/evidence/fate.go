package evidence

import (
	"slices"
	"time"
)

// fate is what the logs say of one of an order's messages.
type fate struct {
	messageID string
	send      *Step     // nil when it came from elsewhere
	queued    time.Time // when it was last known to be on the orders queue
	worked    bool
	dead      bool      // it went to the DLQ
	replayed  bool      // another message took its place
	left      time.Time // when it left the broker; zero when the logs do not show that it did
	how       string
	expired   bool // before it left
}

// outage is a time without this home's broker. from is zero when it was killed, and so logged no end.
type outage struct{ from, until time.Time }

// fates follows each of an order's messages. Nothing is called lost unless they show
// how it left the broker: a worker on another machine may have taken it.
func (l *Logs) fates(steps []Step) []*fate {
	var fates []*fate
	byID := map[string]*fate{}
	for i, step := range steps {
		if step.MessageID == "" || step.Name == "REPORT" {
			continue
		}
		f := byID[step.MessageID]
		if f == nil {
			f = &fate{messageID: step.MessageID}
			fates, byID[step.MessageID] = append(fates, f), f
		}
		switch step.Name {
		case "SEND", "REPLAY":
			f.send, f.queued = &steps[i], step.Time
			if replaced := byID[step.Get("replaces")]; replaced != nil {
				replaced.replayed = true
			}
		case "RECEIVE":
			if step.Command == Consume {
				f.queued = step.Time
			}
		case "WORK":
			f.worked = true
		case "COMMIT", "ACK":
			f.left, f.how = step.Time, "it was confirmed with no work done"
		case "DEAD_LETTER":
			if f.dead = true; step.Get("to") == "discard" {
				f.left, f.how = step.Time, "it was discarded after its last attempt"
			}
		}
	}
	for _, f := range fates {
		l.applyRestart(f)
	}
	return fates
}

// applyRestart ends a message that was only in memory when this home's broker next stopped.
func (l *Logs) applyRestart(f *fate) {
	if !f.left.IsZero() || f.send == nil || f.send.Get("persistent") != "false" || !f.send.run.ownBroker {
		return
	}
	next := slices.IndexFunc(l.outages, func(o outage) bool { return o.until.After(f.send.Time) })
	if next < 0 {
		return
	}
	down := l.outages[next]
	f.left, f.how = down.until, "it was not persistent, and the broker restarted"
	expires, err := time.Parse(time.RFC3339, f.send.Get("expires"))
	switch {
	case err != nil || f.dead: // A dead letter no longer expires.
	case expires.Before(down.from):
		f.expired, f.how = true, "it expired; it was not persistent, so a restart then took it off the expiry queue"
	case down.from.IsZero() && expires.Before(down.until):
		f.expired, f.how = true, "its time ran out before the killed broker was back; it was not persistent, so it is on no queue"
	}
}

func (f *fate) unaccounted() bool { return f.left.IsZero() }

// lastLoss is how the last of the messages left the broker, a replayed one aside.
func lastLoss(fates []*fate) string {
	last := &fate{}
	for _, f := range fates {
		if !f.replayed && !f.left.Before(last.left) {
			last = f
		}
	}
	return last.how
}
