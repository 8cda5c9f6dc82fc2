package artemis

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/go-stomp/stomp/v3/frame"

	"acklab/internal/messaging"
	"acklab/internal/messaging/wire"
)

// staging is a hidden queue that makes an edit atomic, though only management can take one message out of a queue.
// The edited copy is sent there first. The broker's move of the original to it is then the commit: a copy
// whose original is there goes on to its destination, and all else is dropped, by this run or the next.
//
// It takes one consumer, so being that is the lock on its source queue. Every move goes over
// that consumer's connection, so none of a killed run's can still begin once the lock is free.
type staging struct {
	*dialect
	queue  string
	unlock func()
}

const stagingPrefix = "lab.staging."

// A copy's tags, over STOMP and over AMQP: its original's tag, and its destination.
const (
	stagedReplaces     = "_AMQ_LAB_REPLACES"
	stagedTo           = "_AMQ_LAB_TO"
	stagedReplacesNote = "x-opt-lab-replaces"
	stagedToNote       = "x-opt-lab-to"
)

// isCopy goes by the queue that a message left, since a large one that was paged loses the ID that it had there.
const isCopy = originalQueue + " IS NULL"

func stagingFor(queue string) string {
	digest := sha256.Sum256([]byte(queue))
	return fmt.Sprintf("%s%x", stagingPrefix, digest[:12])
}

func isStaging(queue string) bool {
	return strings.HasPrefix(queue, stagingPrefix) && len(queue) == len(stagingFor("")) && strings.Count(queue, ".") == 2
}

// origin is the queue that a message left. An edited copy is a new message, and has left none.
func origin(queue string) string {
	if isStaging(queue) {
		return ""
	}
	return queue
}

func (a *dialect) lockStaging(ctx context.Context, source string) (*staging, error) {
	s := &staging{dialect: a, queue: stagingFor(source)}
	configuration, _ := json.Marshal(map[string]any{
		"name": s.queue, "address": s.queue, "routing-type": "ANYCAST", "durable": true, "auto-create-address": true,
		"max-consumers": 1, "purge-on-no-consumers": false, "last-value": false, "non-destructive": false, "ring-size": -1,
		"auto-delete": true, "auto-delete-message-count": 0, "auto-delete-delay": time.Minute.Milliseconds(),
	})
	const mostRefusals = 10 // Each lost race is one; so is each try without the permission.
	refusals := 0
	locked, err := wire.Poll(ctx, 6*a.patience, func() (bool, error) {
		var consumers int
		err := a.manage(ctx, attribute(s.queue, "ConsumerCount", &consumers))
		if isMissingQueue(err) {
			// Another lab may be making it too, so what counts is that it is there afterwards.
			createErr := a.manage(ctx, operation("broker", "createQueue", string(configuration), true))
			if err = a.manage(ctx, attribute(s.queue, "ConsumerCount", &consumers)); err != nil && createErr != nil {
				err = createErr
			}
		}
		if err != nil || consumers > 0 {
			return false, err
		}
		if s.unlock, err = a.manager.lock(ctx, s.queue); !errors.Is(err, errLocked) {
			return err == nil, err
		}
		if refusals++; refusals == mostRefusals {
			return false, fmt.Errorf("%w on %s. Check that your login has the consume permission there.", err, s.queue)
		}
		return false, nil
	})
	if err == nil && !locked {
		err = fmt.Errorf("Another lab is still replaying or discarding messages of %s. Run this again when it has ended.",
			source)
	}
	return s, err
}

// inspect also refuses what would take a message away from here while its original is nowhere else.
func (s *staging) inspect(ctx context.Context, forEdits bool) (destination, error) {
	d, err := s.dialect.inspect(ctx, s.queue)
	d.Name, d.AutoDelete = "lab's staging queue, "+s.queue+",", false // It was made to be deleted only when empty.
	var clusters []string
	if err == nil && forEdits && d.RedistributionDelay >= 0 {
		err = s.manage(ctx, brokerAttribute("ClusterConnectionNames", &clusters))
	}
	const fix = "would not be safe under %s; add an address setting for " + stagingPrefix + "# that makes it -1"
	switch {
	case err != nil || !forEdits:
		return d, err
	case !d.NoExpiry && max(d.ExpiryDelay, d.MinExpiryDelay, d.MaxExpiryDelay) >= 0:
		return d, d.unfit(fix, "the expiry-delay (or its minimum or maximum) that it inherits")
	case len(clusters) > 0:
		return d, d.unfit(fix, "this cluster's redistribution-delay")
	case d.LastValueKey != "":
		return d, d.unfit("inherits a default-last-value-key; add an address setting for %s# without one", stagingPrefix)
	default:
		return d, nil
	}
}

func (s *staging) putCopies(ctx context.Context, decisions []*decision) error {
	copies := make([]messaging.Outgoing, len(decisions))
	for i, d := range decisions {
		copies[i] = d.editedCopy(*d.action.Edited, d.action.To)
		copies[i].Expires = time.Time{} // It must not expire here, and its move would clear the time anyway.
		d.outcome.ID = copies[i].ID
	}
	overAMQP, err := s.sendsOverAMQP(copies...)
	if err != nil {
		return err
	}
	if overAMQP {
		err = s.putOverAMQP(ctx, decisions, copies)
	} else {
		err = s.putOverSTOMP(decisions, copies)
	}
	if err != nil {
		return fmt.Errorf("The broker did not take an edited message: %w. Check that your login may send to %s*.",
			explainRefusal(err), stagingPrefix)
	}
	return nil
}

func (s *staging) putOverAMQP(ctx context.Context, decisions []*decision, copies []messaging.Outgoing) error {
	if err := s.beginAMQP(); err != nil {
		return err
	}
	here := route{s.queue + "::" + s.queue, "ANYCAST"} // By both names, which in a cluster keeps it on this node.
	_, err := pipeline(len(copies), func(i int) func() error {
		m, err := s.compose(ctx, copies[i], route{destination: s.describeOnce(ctx, copies[i].Queue).Address})
		if err != nil {
			return failed(err)
		}
		m.Annotations = withNote(m.Annotations, stagedReplacesNote, decisions[i].tag())
		m.Annotations = withNote(m.Annotations, stagedToNote, copies[i].Queue)
		return s.sendComposed(m, here, s.transaction)
	})
	return cmp.Or(err, s.endTransaction(err == nil))
}

func (s *staging) putOverSTOMP(decisions []*decision, copies []messaging.Outgoing) error {
	frames := []*frame.Frame{wire.TransactionFrame(frame.BEGIN)}
	for i, out := range copies {
		frames = append(frames, sendFrame(out, route{s.queue, "ANYCAST"},
			stagedReplaces, decisions[i].tag(), stagedTo, out.Queue, frame.Transaction, wire.TransactionID))
	}
	s.control.Post(frames...) // A refusal ends the connection, so the COMMIT's receipt vouches for them all.
	return s.control.Do(wire.TransactionFrame(frame.COMMIT))
}

// tag is what a message can be known by once it has been moved.
func (e *entry) tag() string { return cmp.Or(e.Digest, e.BrokerID) }

// isEmpty looks at the messages, since the count of a queue that has paged can be too low. It also waits for a move
// that a killed run began, since Artemis runs one such operation at a time.
func (s *staging) isEmpty(ctx context.Context) (bool, error) {
	var found int
	err := s.manage(ctx, operation("queue."+s.queue, "countMessages", everything).into(&found).slowly())
	return found == 0, err
}

// awaitArrivals waits until so many messages show, and reports whether there are no more.
func (s *staging) awaitArrivals(ctx context.Context, expected int) (exact bool, err error) {
	var count int
	if err := s.manage(ctx, attribute(s.queue, "MessageCount", &count)); err != nil || count == expected {
		return true, err
	}
	allShow, err := wire.Poll(ctx, s.patience, func() (bool, error) {
		copies, originals, err := s.list(ctx, false)
		count = len(copies) + len(originals)
		return count >= expected, err
	})
	if err == nil && !allShow {
		err = fmt.Errorf("Artemis shows only %d of the %d messages that it put on %s.", count, expected, s.queue)
	}
	return count == expected, err
}

// finish ends a step that put so many copies here, and so many originals.
func (s *staging) finish(ctx context.Context, copies, originals int, to string) error {
	if copies == 0 {
		return s.empty(ctx)
	}
	exact, err := s.awaitArrivals(ctx, copies+originals)
	if err != nil {
		return err
	}
	if !exact || copies != originals {
		return s.recover(ctx)
	}
	if err := s.forward(ctx, isCopy, to, copies); err != nil {
		return err
	}
	return s.empty(ctx)
}

func (s *staging) forward(ctx context.Context, filter, to string, count int) error {
	d, err := s.dialect.inspect(ctx, to)
	if flaw := d.flaw(); err == nil && flaw != "" {
		err = fmt.Errorf("%w.", d.unfit("%s", flaw))
	} else if r := d.room(); err == nil && (r.messages < count || r.bytes == 0) {
		err = fmt.Errorf("%w.", d.full(r))
	}
	moved := 0
	if err == nil {
		_, err = wire.Poll(ctx, s.patience, func() (bool, error) { // Artemis counts a page before it has written it.
			more, err := s.moveByFilter(ctx, s.queue, filter, to, count-moved)
			moved += more
			return moved == count, err
		})
	}
	if err != nil {
		return fmt.Errorf("Edited messages wait on %s until they can go to %s; make that queue if it is gone. %w",
			s.queue, to, err)
	} else if moved != count {
		return fmt.Errorf("Artemis moved only %d of %d edited messages from %s to %s.", moved, count, s.queue, to)
	}
	return s.recount(ctx, d, count)
}

func (s *staging) empty(ctx context.Context) error {
	emptied, err := wire.Poll(ctx, s.patience, func() (bool, error) {
		if err := s.manage(ctx, operation("queue."+s.queue, "removeMessages", "")); err != nil {
			return false, err
		}
		return s.isEmpty(ctx)
	})
	if err == nil && !emptied {
		return fmt.Errorf("Artemis did not empty %s. Check it with `lab doctor`.", s.queue)
	}
	return err
}

func (a *dialect) Staged(ctx context.Context, queues []string) (int, error) {
	rows, err := a.listQueues(ctx, "CONTAINS", stagingPrefix)
	held := map[string]int{}
	for _, row := range rows {
		held[row.Name] = row.MessageCount
	}
	total := 0
	for _, queue := range queues {
		total += held[stagingFor(queue)]
	}
	return total, err
}
