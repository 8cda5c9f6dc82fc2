package artemis

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"regexp"
	"strings"
	"unicode/utf8"

	"acklab/internal/messaging"
	"acklab/internal/stomp"
)

// source is a queue that is being scanned.
type source struct {
	*dialect
	queue, address string
	limits         limits
	messaging.Counts
	departures int  // what departed should be, if only we take messages
	loaded     bool // its pages are in the broker's memory
}

// limits are the address settings that bound what a client can see.
type limits struct {
	ManagementBrowsePageSize            int
	ManagementMessageAttributeSizeLimit int
	MaxReadPageBytes                    int
	MaxReadPageMessages                 int
}

// defaultLimits stand where a broker's settings are silent.
var defaultLimits = limits{200, 256, 20 << 20, -1}

func (a *dialect) openSource(ctx context.Context, queue string) (*source, error) {
	s := &source{dialect: a, queue: queue, limits: defaultLimits}
	if err := a.manage(ctx, attribute(queue, "Address", &s.address)); err != nil {
		return nil, err
	}
	now, err := s.activity(ctx)
	if err != nil {
		return nil, err
	}
	counts, err := a.steadyCounts(ctx, queue)
	if err != nil {
		return nil, err
	}
	s.Counts, s.departures = counts[0], now.departed
	return s, a.manage(ctx, readSettings(s.address, &s.limits))
}

// activity shows what other clients do on a queue.
type activity struct{ departed, delivering, consumers int }

func (s *source) activity(ctx context.Context) (now activity, err error) {
	var acknowledged, expired, killed int
	err = s.manage(ctx, attribute(s.queue, "MessagesAcknowledged", &acknowledged),
		attribute(s.queue, "MessagesExpired", &expired),
		attribute(s.queue, "MessagesKilled", &killed), attribute(s.queue, "DeliveringCount", &now.delivering),
		attribute(s.queue, "ConsumerCount", &now.consumers))
	now.departed = acknowledged + expired + killed
	return now, err
}

// cutShort is how a listing ends a long value.
var cutShort = regexp.MustCompile(`, \+ \d+ more"`)

// list reads the ready messages that pass a filter, in delivery order.
func (s *source) list(ctx context.Context, filter string) ([]entry, error) {
	var listing string
	list := operation("queue."+s.queue, "listMessagesAsJSON", filter)
	list.result, list.slow = &listing, true
	fits := s.Visible <= s.limits.ManagementBrowsePageSize
	if fits {
		if err := s.manage(ctx, list); err != nil {
			return nil, err
		}
	}
	if !fits || (s.limits.ManagementMessageAttributeSizeLimit >= 0 && cutShort.MatchString(listing)) {
		if err := s.withLimitsLifted(ctx, list); err != nil {
			return nil, err
		}
	}
	return decodeListing(listing)
}

// withLimitsLifted makes a call between adding and removing an address setting of lab's own, in one write. Its match
// is one that nobody would use, so it replaces none. It holds only the two limits, so the rest is inherited as before.
// Any narrower setting wins over it, even one that is silent about the page size.
func (s *source) withLimitsLifted(ctx context.Context, list call) error {
	_, last := utf8.DecodeLastRuneInString(s.address)
	match := s.address[:len(s.address)-last] + "*#" // DL*# for DLQ
	lift := addSettings(match,
		map[string]any{"managementBrowsePageSize": math.MaxInt32, "managementMessageAttributeSizeLimit": -1})
	for range 5 { // Another lab may remove it under us.
		during := defaultLimits
		err := s.manage(context.WithoutCancel(ctx), lift, list, readSettings(s.address, &during),
			operation("broker", "removeAddressSettings", match))
		if err != nil || (during.ManagementBrowsePageSize >= s.Visible &&
			(during.ManagementMessageAttributeSizeLimit < 0 || !cutShort.MatchString(*list.result.(*string)))) {
			return err
		}
	}
	return fmt.Errorf("Artemis lists only the first %d of the %d message(s) on %s, or cuts their headers short. "+
		"In the address setting for %s, "+
		"raise management-browse-page-size and set management-message-attribute-size-limit to -1.",
		min(s.limits.ManagementBrowsePageSize, s.Visible), s.Visible, s.queue, s.address)
}

func decodeListing(listing string) ([]entry, error) {
	decoder := json.NewDecoder(strings.NewReader(listing))
	decoder.UseNumber()
	_, err := decoder.Token()
	type identity struct {
		timestamp int64
		mark      string
	}
	var entries []entry
	alike, userIDAt, row := map[identity]int{}, map[int64]bool{}, typedRow{}
	for err == nil && decoder.More() {
		clear(row)
		err = decoder.Decode(&row)
		e := row.entry()
		alike[identity{e.Timestamp, e.Mark}]++
		userIDAt[e.Timestamp] = userIDAt[e.Timestamp] || e.markedByUserID()
		entries = append(entries, e)
	}
	if err != nil {
		return nil, managementError{"listMessagesAsJSON", "its answer cannot be read (" + err.Error() + ")"}
	}
	for i, e := range entries {
		mayPickUserID := userIDAt[e.Timestamp] && strings.HasPrefix(e.Mark, stomp.HeaderMessageID)
		entries[i].Twin = e.Mark == "" || mayPickUserID || alike[identity{e.Timestamp, e.Mark}] > 1 ||
			alike[identity{e.Timestamp, ""}] > 0
	}
	return entries, nil
}

// errPagedOut is why a message on the broker's disk is out of reach.
var errPagedOut = errors.New("is paged to disk")

// load has the broker read a paged queue into its memory, where alone a selector or an ID can reach a message.
// It stays within what the broker's own settings allow.
func (s *source) load(ctx context.Context) error {
	if s.loaded {
		return nil
	}
	var paging bool
	var size int
	err := s.manage(ctx, call{resource: "address." + s.address, kind: "_AMQ_Attribute", name: "Paging", result: &paging},
		attribute(s.queue, "PersistentSize", &size))
	switch most := s.limits; {
	case err != nil:
		return err
	case !paging:
	case most.MaxReadPageBytes > 0 && size > most.MaxReadPageBytes:
		return fmt.Errorf("%s %w, and its %d bytes are more than max-read-page-bytes lets Artemis read back",
			s.queue, errPagedOut, size)
	case most.MaxReadPageMessages > 0 && s.Visible > most.MaxReadPageMessages:
		return fmt.Errorf("%s %w, and its %d messages are more than max-read-page-messages lets Artemis read back",
			s.queue, errPagedOut, s.Visible)
	case s.Visible > mostPeeked || size > mostLoadedBytes:
		return fmt.Errorf("%s %w, and Artemis could run out of memory reading back more than %d messages or %d MiB",
			s.queue, errPagedOut, mostPeeked, mostLoadedBytes>>20)
	default:
		pass := operation("queue."+s.queue, "removeMessages", nothing) // It keeps in memory what it passes over.
		pass.slow = true
		err = s.manage(ctx, pass)
	}
	s.loaded = err == nil
	return err
}

// mostLoadedBytes is a quarter of the heap of lab's own Artemis, and of a stock one.
const mostLoadedBytes = 512 << 20

// checkBodies refuses a queue whose bodies a consumer would wait for in vain.
func (s *source) checkBodies(ctx context.Context) error {
	var paused bool
	if err := s.manage(ctx, attribute(s.queue, "Paused", &paused)); err != nil || paused {
		return cmp.Or(err, fmt.Errorf(
			"%s is paused, and Artemis gives bodies only to a consumer. Resume it, or pick messages by their headers.", s.queue))
	}
	err := s.load(ctx)
	if errors.Is(err, errPagedOut) {
		return fmt.Errorf(
			"The bodies cannot be read: %w. Nothing was changed. Headers can still be browsed, and messages picked by them "+
				"and replayed unedited; make the queue shorter that way, or raise the limit.", err)
	}
	return err
}
