package evidence

import (
	"slices"
	"time"

	"acklab/internal/broker/policy"
	"acklab/internal/event"
)

// fate is what the logs say of one of an order's messages.
type fate struct {
	messageID string
	send      *OrderStep // nil when it came from elsewhere
	queued    time.Time  // when it was last known to be on the orders queue
	worked    bool
	dead      bool      // it went to the DLQ, or to the error topic
	published bool      // to the error topic
	replayed  bool      // another message took its place
	movedBack bool      // since it last died, it was replayed under the same ID
	left      time.Time // when it left the broker; zero when the logs do not show that it did
	how       string    // the way in which it left, worded for the `why` of an ORDER event
	expired   bool      // before it left
	last      *OrderStep
}

// outage is a time without this home's broker. from is zero when it was killed, and so logged no end.
type outage struct {
	from, until time.Time
	engine      string // the one that started at its end
}

// fates follows each of an order's messages. An order is called lost only if the logs show
// how each left the broker, since a worker on another machine may have taken it.
func (l *Logs) fates(steps []OrderStep) []*fate {
	var fates []*fate
	byID := map[string]*fate{}
	for i, step := range steps {
		if step.MessageID == "" || step.Is(event.Report{}) {
			continue
		}
		f := byID[step.MessageID]
		if f == nil {
			f = &fate{messageID: step.MessageID}
			fates, byID[step.MessageID] = append(fates, f), f
		}
		f.last = &steps[i]
		switch {
		case step.Is(event.Send{}):
			f.send, f.queued = &steps[i], step.Time
			if step.Command == Import { // It brings a message back, under the ID that it had.
				f.left, f.how = time.Time{}, ""
			}
		case step.Is(event.MessageDiscarded{}):
			// A subscriber's copy says nothing of a message that was replayed from another's.
			if !f.movedBack || step.run.target.Subscriber() == "" {
				f.left, f.how = step.Time, "`lab queue discard` removed it"
			}
		case step.Is(event.Replay{}):
			f.send, f.queued, f.movedBack = &steps[i], step.Time, f.dead
			if replaced := byID[event.As[event.Replay](step.Event).Replaces]; replaced != nil && replaced != f {
				// A move keeps the ID.
				replaced.replayed = true
			}
		case step.Is(event.Receive{}):
			if step.ByWorker() {
				f.queued = step.Time
			}
		case step.Is(event.Work{}):
			f.worked = true
		case step.Is(event.Commit{}, event.Ack{}):
			f.left, f.how = step.Time, "it was confirmed with no work done"
			if event.As[event.Ack](step.Event).Nack {
				f.how = discardedByNack
			} else if step.Command == Consume && !step.run.doesWork() {
				f.how = "`lab queue consume` took it, which does not do its work"
			}
		case step.Is(event.DeadLetter{}):
			to := event.As[event.DeadLetter](step.Event).To
			f.dead, f.published, f.movedBack = true, policy.IsErrorTopic(to), false
			switch to {
			case event.Discard:
				f.left, f.how = step.Time, "it was discarded after its last attempt"
			case event.NoSubscriber:
				f.left, f.how = step.Time, "it went to the error topic after its last attempt, and that had no subscriber"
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
	if !f.left.IsZero() || f.send == nil || !f.send.run.ownBroker {
		return
	}
	options := event.As[event.DeliveryOptions](f.send.Event)
	if options.Persistent == nil || *options.Persistent {
		return
	}
	next := slices.IndexFunc(l.outages, func(o outage) bool { return o.until.After(f.send.Time) })
	if next < 0 {
		return
	}
	down := l.outages[next]
	f.left, f.how = down.until, "it was not persistent, and the broker restarted"
	expires, err := time.Parse(time.RFC3339, options.Expires)
	switch {
	case err != nil || f.dead: // A dead letter no longer expires.
	case expires.Before(down.from):
		f.expired, f.how = true, "it expired; it was not persistent, so a restart then took it off the expiry queue"
	case down.from.IsZero() && expires.Before(down.until):
		f.expired, f.how = true,
			"its time ran out before the killed broker was back; it was not persistent, so it is on no queue"
	}
}

func (f *fate) unaccounted() bool { return f.left.IsZero() }

// open reports whether a broker may still hold the message.
func (f *fate) open() bool { return f.unaccounted() && !f.replayed }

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
