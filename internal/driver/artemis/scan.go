package artemis

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/go-stomp/stomp/v3/frame"

	"acklab/internal/broker/policy"
	"acklab/internal/messaging"
	"acklab/internal/messaging/wire"
	"acklab/internal/stomp"
)

func (a *dialect) Scan(
	ctx context.Context, options messaging.ScanOptions, visit func(messaging.Stored) error,
) (messaging.Scanned, error) {
	s, err := a.openSource(ctx, options.Queue)
	if err == nil && options.Whole && s.Delivering > 0 { // Another reader may be about to give them back.
		if err = wire.AwaitReturns(ctx, a, options.Queue); err == nil {
			s, err = a.openSource(ctx, options.Queue)
		}
	}
	if errors.Is(err, messaging.ErrCannotManage) {
		return a.scanUnmanaged(ctx, options, visit)
	} else if err != nil {
		return messaging.Scanned{}, err
	}
	return s.scan(ctx, options, func(e entry) error { return visit(e.Stored) })
}

// scan visits a snapshot, which is complete before the first visit. No message is held during one.
func (s *source) scan(
	ctx context.Context, options messaging.ScanOptions, visit func(entry) error,
) (messaging.Scanned, error) {
	scanned, bodies := messaging.Scanned{Counts: s.Counts}, options.Bodies || options.Whole
	if bodies && s.Visible > 0 {
		if err := s.checkBodies(ctx); err != nil {
			return scanned, err
		}
	}
	hint := hintFilter(options.Headers)
	listed, err := s.snapshot(ctx, hint)
	if err != nil {
		return scanned, err
	}
	defer listed.close()
	if len(hint) > 0 {
		scanned.Seen = max(0, s.Visible-listed.size)
	} else {
		scanned.Moving = listed.size < s.Visible
	}
	for !listed.isEmpty() {
		page, err := nextPage(listed)
		if err == nil && bodies {
			wanted := len(page)
			scanned.Held = scanned.Held || slices.ContainsFunc(page, func(e entry) bool { return e.Readable })
			page, err = s.withBodies(ctx, page)
			scanned.Moving = scanned.Moving || len(page) < wanted
		}
		if err != nil {
			return scanned, err
		}
		for _, e := range page {
			e.BodyUnknown = !e.Readable
			if !options.Whole {
				e.Opaque = ""
			}
			if err := ctx.Err(); err != nil {
				return scanned, err
			}
			if err := visit(e); errors.Is(err, messaging.ErrEnough) {
				return scanned, nil
			} else if err != nil {
				return scanned, err
			}
			scanned.Seen++
		}
	}
	return scanned, nil
}

// A page's bodies are in memory together.
const (
	pageMessages   = 1000
	pageLargeBytes = 16 << 20
)

func nextPage(listed *snapshot) (page []entry, err error) {
	for large := 0; !listed.isEmpty() && len(page) < pageMessages && large < pageLargeBytes; {
		e, err := listed.next()
		if err != nil {
			return nil, err
		}
		page, large = append(page, e), large+e.LargeSize
	}
	return page, nil
}

// withBodies reads a page's bodies, and leaves out the messages that another client keeps.
func (s *source) withBodies(ctx context.Context, page []entry) ([]entry, error) {
	missing := map[string]*entry{}
	for i, e := range page {
		if e.Readable {
			missing[e.BrokerID] = &page[i]
		}
	}
	for before := 0; len(missing) > 0 && len(missing) != before; {
		// Two readers at once each get a part, and must let go of it.
		before = len(missing)
		if err := s.readBodies(ctx, missing); err != nil {
			return nil, err
		}
	}
	return slices.DeleteFunc(page, func(e entry) bool { return missing[e.BrokerID] != nil }), nil
}

// readBodies holds messages just long enough to read them, and takes those that it read out of missing.
func (s *source) readBodies(ctx context.Context, missing map[string]*entry) error {
	before, err := s.activity(ctx)
	if err != nil {
		return err
	}
	destination := s.queue
	if s.address != s.queue && s.address != policy.ErrorTopicOf(s.queue) {
		destination = s.address + "::" + s.queue
	}
	filter := filterFor(slices.Collect(maps.Values(missing)))
	inbox, err := s.subscribe(destination, "consumer-window-size", "-1", stomp.HeaderSelector, filter)
	if err != nil {
		return err
	}
	for silence := time.Second; len(missing) > 0; silence = 200 * time.Millisecond {
		var f *frame.Frame
		if f, err = s.nextBody(ctx, inbox, silence); f == nil {
			break
		}
		_, id, _ := strings.Cut(f.Header.Get(frame.MessageId), ",")
		if e, wanted := missing[id]; wanted {
			e.complete(f)
			delete(missing, id)
		}
	}
	return cmp.Or(s.release(context.WithoutCancel(ctx), inbox, before), err)
}

// errNoSubscription is Artemis's refusal of a SUBSCRIBE, which gives no cause, and ends the connection.
var errNoSubscription = errors.New("Artemis refused a subscription")

func (a *dialect) subscribe(queue string, headers ...string) (*stomp.Inbox, error) {
	inbox, err := subscribeToQueue(a.control, queue, headers...)
	if err != nil && strings.Contains(err.Error(), "AMQ339016") {
		return nil, fmt.Errorf("%w to %s. Check that your login has the consume permission there.", errNoSubscription, queue)
	}
	return inbox, err
}

// nextBody takes silence for the end only where another client may have the rest. It then returns nil.
func (s *source) nextBody(ctx context.Context, inbox *stomp.Inbox, silence time.Duration) (*frame.Frame, error) {
	contested := false
	for end := time.Now().Add(silence + s.patience); contested || time.Now().Before(end); {
		f, err := inbox.Next(ctx, silence)
		if !errors.Is(err, stomp.ErrNoMessage) {
			return f, err
		} else if contested {
			return nil, nil
		}
		now, err := s.activity(context.WithoutCancel(ctx))
		if err != nil {
			return nil, err
		}
		contested = now.consumers > 1 || now.departed != s.departures
	}
	return nil, fmt.Errorf("Artemis lists messages on %s that it does not deliver, so their bodies cannot be read. "+
		"Run this again, or pick messages by their headers.", s.queue)
}

// release gives held messages back uncounted, and waits until they are in line again.
func (s *source) release(ctx context.Context, inbox *stomp.Inbox, before activity) error {
	if err := s.control.Do(inbox.Unsubscribe()); err != nil {
		return fmt.Errorf("%s could not be read to its end: %w. One message may be charged an attempt; run this again.",
			s.queue, err)
	}
	_, err := wire.Poll(ctx, s.patience, func() (bool, error) {
		now, err := s.activity(ctx)
		return now.consumers > 0 || now.delivering <= before.delivering, err
	})
	return err
}
