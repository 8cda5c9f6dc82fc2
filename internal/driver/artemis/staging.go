package artemis

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/go-stomp/stomp/v3/frame"

	"acklab/internal/messaging/wire"
	"acklab/internal/stomp"
)

// staging is a hidden queue that makes an edit atomic, though STOMP's transactions do not cover taking a message.
// The edited copy is sent there first. The broker's move of the original to it is then the commit: a copy
// whose original is there goes on to its destination, and all else is dropped, by this run or the next.
//
// It takes one consumer, so a subscription is the lock on its source queue. All the work goes over
// that subscription's connection, so nothing of a killed run can still take effect once the lock is free.
type staging struct {
	*dialect
	queue string
	lock  *stomp.Inbox
}

const stagingPrefix = "lab.staging."

// A copy's tags. JMS clients do not list properties with this prefix.
const (
	stagedReplaces = "_AMQ_LAB_REPLACES" // the original's BrokerID
	stagedTo       = "_AMQ_LAB_TO"
)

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
		if s.lock, err = a.subscribe(s.queue, stomp.HeaderSelector, nothing); err == nil {
			return true, nil
		}
		refusals++
		if refusals == mostRefusals || !errors.Is(err, errNoSubscription) {
			return false, err
		}
		conn, err := wire.Dial(ctx, a.endpoint) // The refusal ended the connection.
		if err == nil {
			a.control, a.replies = conn, nil
		}
		return false, err
	})
	if err == nil && !locked {
		err = fmt.Errorf("Another lab is still replaying or discarding messages of %s. Run this again when it has ended.",
			source)
	}
	return s, err
}

// unlock may fail only with the connection, whose end frees the lock too.
func (s *staging) unlock() { _ = s.lock.Conn.Do(s.lock.Unsubscribe()) }

func (s *staging) putCopies(decisions []*decision) error {
	var frames []*frame.Frame
	for _, d := range decisions {
		if d.action.Edited != nil {
			out := d.Edited(*d.action.Edited, s.queue)
			out.Expires, d.outcome.ID = time.Time{}, out.ID // It must not expire here, and its move would clear the time anyway.
			frames = append(frames,
				sendFrame(out, stagedReplaces, d.BrokerID, stagedTo, d.action.To, frame.Transaction, wire.TransactionID))
		}
	}
	if len(frames) == 0 {
		return nil
	}
	// A refusal ends the connection, so the COMMIT's receipt vouches for them all.
	s.control.Post(slices.Insert(frames, 0, wire.TransactionFrame(frame.BEGIN))...)
	if err := s.control.Do(wire.TransactionFrame(frame.COMMIT)); err != nil {
		return fmt.Errorf("The broker did not take an edited message: %w. Check that your login may send to %s*.",
			explainRefusal(err), stagingPrefix)
	}
	return nil
}

// finish moves the copies with these IDs to their destinations, and then empties the queue.
func (s *staging) finish(ctx context.Context, copies map[string][]string) error {
	const idsInAFilter = longestFilter / 50
	for to, ids := range copies {
		for chunk := range slices.Chunk(ids, idsInAFilter) {
			literals := make([]string, len(chunk))
			for i, id := range chunk {
				literals[i] = quoted(id)
			}
			filter := neverMoved + " AND " + stomp.HeaderMessageID + " IN (" + strings.Join(literals, ",") + ")"
			moved, err := s.moveByFilter(ctx, s.queue, filter, to, len(chunk))
			if err != nil {
				return fmt.Errorf("Edited messages wait on %s until they can go to %s; make that queue if it is gone. %w",
					s.queue, to, err)
			} else if moved != len(chunk) {
				return fmt.Errorf("Artemis moved only %d of %d edited messages from %s to %s.", moved, len(chunk), s.queue, to)
			}
		}
	}
	emptied, err := wire.Poll(ctx, s.patience, func() (bool, error) {
		var left int
		err := s.manage(ctx, operation("queue."+s.queue, "removeMessages", ""), attribute(s.queue, "MessageCount", &left))
		return left == 0, err
	})
	if err == nil && !emptied {
		return fmt.Errorf("Artemis did not empty %s. Check it with `lab doctor`.", s.queue)
	}
	return err
}

// recover finishes what a killed run left.
func (s *staging) recover(ctx context.Context) error {
	var count int
	if err := s.manage(ctx, attribute(s.queue, "MessageCount", &count)); err != nil || count == 0 {
		return err
	}
	left, err := s.list(ctx)
	if err != nil {
		return err
	}
	arrived, copies := originals(left), map[string][]string{}
	for _, e := range left {
		if e.Original == "" && arrived[e.Replaces] { // An original may bear the tags of an earlier edit.
			copies[e.To] = append(copies[e.To], e.ID)
		}
	}
	return s.finish(ctx, copies)
}

func (s *staging) list(ctx context.Context) (staged []entry, err error) {
	complete, err := wire.Poll(ctx, s.patience, func() (bool, error) {
		queue, err := s.openSource(ctx, s.queue)
		if err != nil {
			return false, err
		}
		staged, err = queue.list(ctx, "")
		return len(staged) == queue.Total(), err
	})
	if err == nil && !complete {
		err = fmt.Errorf("Artemis does not list all that waits on %s. Run this again.", s.queue)
	}
	return staged, err
}

// originals are the IDs that the messages which were moved to a staging queue had on their source.
func originals(staged []entry) map[string]bool {
	ids := map[string]bool{}
	for _, e := range staged {
		ids[e.Original] = e.Original != ""
	}
	return ids
}

func (a *dialect) Staged(ctx context.Context, queues []string) (int, error) {
	rows, err := a.listQueues(ctx, stagingPrefix)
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
