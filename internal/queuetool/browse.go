package queuetool

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"acklab/internal/amqp"
	"acklab/internal/event"
	"acklab/internal/messaging"
	"acklab/internal/platform/exit"
)

// BrowseOptions say what to show of a queue.
type BrowseOptions struct {
	Filter        Filter
	Limit         int // 0 for none
	Headers, Body bool
	GroupBy       *Expression // nil lists the messages themselves

	// Undecided is optional. Each tells it of every message on which the filter fails.
	Undecided func(messaging.Stored, error)
}

// Each visits the matching messages, up to the limit, and counts all that match.
func (t Tool) Each(
	ctx context.Context, queue string, o BrowseOptions, visit func(messaging.Stored),
) (event.MatchSummary, error) {
	if err := t.refuseAbsentFields(ctx, queue, o.Filter); err != nil {
		return event.MatchSummary{}, err
	}
	s, shown := t.selecting(messaging.ScanOptions{Queue: queue, Bodies: o.Body}, o.Filter), 0
	s.onUndecided = o.Undecided
	skipRest := false // All match, so the broker's count will do for them, if it gives one.
	if o.Limit > 0 && o.Filter.IsEmpty() {
		_, err := t.Broker.Stats(ctx, queue)
		skipRest = err == nil
	}
	scanned, err := s.scan(ctx, func(m messaging.Stored) error {
		shown++
		if o.Limit == 0 || shown <= o.Limit {
			visit(m)
		} else if skipRest {
			return messaging.ErrEnough
		}
		return nil
	})
	summary := s.summary(scanned)
	if skipRest && shown > o.Limit {
		summary.Visible, summary.Matched = event.Count(scanned.Visible), scanned.Visible
	}
	return summary, err
}

func (s *selection) summary(scanned messaging.Scanned) event.MatchSummary {
	return event.MatchSummary{
		Queue: s.options.Queue, Visible: event.Count(scanned.Seen), Matched: s.matched, Undecided: s.undecided,
		Scheduled: event.Count(scanned.Scheduled), Delivering: event.Count(scanned.Delivering),
	}
}

// Show emits the groups or, as describe words them, the messages. It leaves the summary to the caller.
func (t Tool) Show(
	ctx context.Context, queue string, o BrowseOptions, describe func(messaging.Stored) event.Declared,
) (event.MatchSummary, error) {
	if o.GroupBy == nil {
		return t.Each(ctx, queue, o, func(m messaging.Stored) { t.emit(describe(m)) })
	}
	groups, summary, err := t.Groups(ctx, queue, o.Filter, o.GroupBy)
	for i := 0; err == nil && i < len(groups) && (o.Limit == 0 || i < o.Limit); i++ {
		t.emit(groups[i])
	}
	return summary, err
}

// Browse lists a queue's ready messages, consuming nothing.
func (t Tool) Browse(ctx context.Context, queue string, o BrowseOptions) error {
	summary, err := t.Show(ctx, queue, o, func(m messaging.Stored) event.Declared {
		browsed := event.MessageBrowsed{
			Subject: m.Subject(), MessageID: m.ID, Persistent: m.Persistent, Priority: m.Priority, From: m.From,
			SentAt: sentAt(m),
		}
		if o.Headers {
			browsed.Headers, browsed.Types = m.Headers, shownTypes(m.Form)
		}
		if o.Body {
			browsed.Body = ShownBody(m)
		}
		if o.Headers || o.Body {
			browsed.Kind = string(m.Kind)
		}
		return browsed
	})
	if err == nil {
		t.emit(summary)
	}
	return err
}

// ShownBody lets neither a body that the broker cannot show, nor the lack of one, pass for an empty one.
func ShownBody(m messaging.Stored) event.Body {
	switch {
	case m.BodyUnknown:
		return event.Body{Text: new(event.Unknown)}
	case m.Kind == messaging.NoBody:
		return event.Body{}
	default:
		return event.BodyOf(m.Body)
	}
}

// shownTypes is nil if every header is a string.
func shownTypes(form messaging.Form) event.Headers {
	shown := event.Headers{}
	for name, kind := range form.Types {
		if kind != amqp.String {
			shown[name] = string(kind)
		}
	}
	if len(shown) == 0 {
		return nil
	}
	return shown
}

// What the groups may take of the memory.
const (
	mostGroups     = 100_000
	mostGroupBytes = 16 << 20
)

// Groups counts the matching messages by an expression's value, largest first.
func (t Tool) Groups(
	ctx context.Context, queue string, filter Filter, by *Expression,
) ([]event.Group, event.MatchSummary, error) {
	s, counts, keyBytes := t.selecting(messaging.ScanOptions{Queue: queue, Bodies: by.needsBody},
		filter), map[string]int{}, 0
	scanned, err := s.scan(ctx, func(m messaging.Stored) error {
		key, err := by.Key(ctx, m)
		if err != nil {
			s.matched--
			return s.excuse(m, err)
		}
		counts[key]++
		if counts[key] == 1 {
			keyBytes += len(key)
		}
		if len(counts) > mostGroups || keyBytes > mostGroupBytes {
			return exit.Errorf(exit.Usage,
				"--group-by gives more than %d different values, or %d MiB of them. Group by something that messages share.",
				mostGroups, mostGroupBytes>>20)
		}
		return nil
	})
	var groups []event.Group
	for key, count := range counts {
		groups = append(groups, event.Group{Key: key, Count: count})
	}
	slices.SortFunc(groups, func(a, b event.Group) int { return cmp.Or(b.Count-a.Count, strings.Compare(a.Key, b.Key)) })
	return groups, s.summary(scanned), err
}
