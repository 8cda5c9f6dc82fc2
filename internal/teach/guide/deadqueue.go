package guide

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"time"

	"acklab/internal/event"
	"acklab/internal/messaging"
	"acklab/internal/remote"
	"acklab/internal/shop/order"
)

// deepestDLQ is in letters. Past it the panel would keep the broker from its workers.
const deepestDLQ = 5000

// deadQueues are a namespace's DLQs and the subscribers of its error topics. A look makes new ones, and changes none.
type deadQueues struct {
	byName  map[string]*deadQueue // nil until they have been listed
	current bool                  // the last look listed them
	failed  bool                  // it tried to, in vain
}

// deadQueue is one listing, with the bodies that have been read so far.
type deadQueue struct {
	counts   messaging.Counts
	letters  []deadLetter
	bodies   map[string]*readBody // by handle
	failedAt time.Time            // when bodies last could not be read
}

// deadLetter has no body.
type deadLetter struct {
	messaging.Stored
	handle string
}

// handleOfLetter takes more than the broker's ID, which a broker that was reset gives out again.
func handleOfLetter(queue string, m messaging.Stored) string {
	return handleOf(fmt.Sprintln(queue, m.BrokerID, m.ID, m.Sent.UnixMilli()))
}

func holdsDeadLetters(queue string) bool {
	_, target, _ := order.ParseQueue(queue)
	return target == order.DLQ || target.Subscriber() != ""
}

// outdated keeps the letters, so that the reader has their place and their bodies when a look next succeeds.
func (d deadQueues) outdated(failed bool) deadQueues {
	return deadQueues{byName: d.byName, failed: failed}
}

// relisted lists those of the surveyed queues that hold dead letters, and reads the wanted bodies that it lacks.
func (d deadQueues) relisted(
	ctx context.Context, connect messaging.Connect, surveyed map[string]messaging.Counts, wanted bodiesWanted,
) deadQueues {
	broker, err := connect(ctx)
	if err != nil {
		return d.outdated(true)
	}
	defer broker.Close()
	listed := map[string]*deadQueue{}
	for name, counts := range surveyed {
		if !holdsDeadLetters(name) || counts.Total() == 0 {
			continue
		}
		q := &deadQueue{counts: counts}
		listed[name] = q
		if q.isTooDeep() {
			continue
		}
		if err := q.list(ctx, broker, name); err != nil {
			return d.outdated(true)
		}
		q.inherit(d.byName[name])
	}
	for name, q := range listed {
		q.readBodies(ctx, broker, name, wanted)
	}
	return deadQueues{byName: listed, current: true}
}

func (q *deadQueue) isTooDeep() bool { return q.counts.Visible > deepestDLQ }

func (q *deadQueue) list(ctx context.Context, broker messaging.Broker, name string) error {
	scanned, err := broker.Scan(ctx, messaging.ScanOptions{Queue: name}, func(m messaging.Stored) error {
		q.letters = append(q.letters, deadLetter{m, handleOfLetter(name, m)})
		return nil
	})
	q.counts, q.bodies = scanned.Counts, map[string]*readBody{}
	return err
}

// inherit takes over what an earlier listing, which may be nil, knew of the letters.
func (q *deadQueue) inherit(earlier *deadQueue) {
	if earlier == nil {
		return
	}
	present := map[string]bool{}
	for _, l := range q.letters {
		present[l.handle] = true
	}
	someHeld := len(q.letters) < q.counts.Total()
	if someHeld && len(earlier.letters) == q.counts.Total() { // Somebody is only reading them.
		q.letters = earlier.letters
	}
	q.failedAt = earlier.failedAt
	maps.Copy(q.bodies, earlier.bodies)
	if !someHeld {
		maps.DeleteFunc(q.bodies, func(handle string, _ *readBody) bool { return !present[handle] })
	}
}

// retryBodiesAfter spares a queue that will not give its bodies, as on a port with only STOMP.
const retryBodiesAfter = 10 * time.Second

func (q *deadQueue) bodiesFailed() bool { return time.Since(q.failedAt) < retryBodiesAfter }

// readBodies scans only when a body is missing, and leaves those that it cannot have now to a later look.
func (q *deadQueue) readBodies(ctx context.Context, broker messaging.Broker, name string, wanted bodiesWanted) {
	missing := map[string]bool{}
	for _, l := range q.letters {
		body := q.bodies[l.handle].keyedBy(ctx, wanted.paths)
		if body != nil {
			q.bodies[l.handle] = body
		}
		if wanted.lacks(l.handle, body) {
			missing[l.handle] = true
		}
	}
	if len(missing) == 0 || q.bodiesFailed() {
		return
	}
	waiting := map[string][]string{}
	for _, l := range q.letters {
		waiting[likeness(l.Stored)] = append(waiting[likeness(l.Stored)], l.handle)
	}
	_, err := broker.Scan(ctx, messaging.ScanOptions{Queue: name, Bodies: true}, func(m messaging.Stored) error {
		if handles := waiting[likeness(m)]; len(handles) > 0 {
			if waiting[likeness(m)] = handles[1:]; missing[handles[0]] {
				q.bodies[handles[0]] = newReadBody(ctx, m, wanted.paths)
			}
		}
		return nil
	})
	if err != nil && !errors.Is(err, remote.ErrLost) {
		q.failedAt = time.Now()
	}
}

// likeness pairs a letter with its body, whose scan may not tell the broker's ID.
func likeness(m messaging.Stored) string {
	if m.ID == m.BrokerID || m.ID == event.Unknown {
		return fmt.Sprint(m.Sent.UnixMilli())
	}
	return fmt.Sprint(m.Sent.UnixMilli(), " ", m.ID)
}
