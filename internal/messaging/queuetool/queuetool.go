// Package queuetool browses, replays, exports and discards the messages of any queue. It assumes nothing about their bodies.
package queuetool

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"acklab/internal/broker/policy"
	"acklab/internal/event"
	"acklab/internal/messaging"
	"acklab/internal/platform/exit"
)

// Tool is one command's surroundings.
type Tool struct {
	Broker messaging.Broker
	Emit   event.Sink
	Say    func(format string, args ...any)
	Tick   func()     // optional; called for each message that is looked at
	Log    event.Sink // optional; gets an event for each message where Emit gets only their sum
}

func (t Tool) log(happened event.Declared) {
	if t.Log != nil {
		t.Log(event.Of(happened))
	}
}

func (t Tool) emit(happened event.Declared) { t.Emit(event.Of(happened)) }

// Find returns a queue's counts, or an error with the nearest names. It never makes one.
func (t Tool) Find(ctx context.Context, queue string) (messaging.Counts, error) {
	under, err := t.Broker.QueuesUnder(ctx, queue)
	if counts, exists := under[queue]; exists || err != nil {
		return counts, err
	}
	var names []string
	found, err := t.Broker.Queues(ctx, func(name string) bool {
		names = append(names, name)
		return name == queue
	})
	if counts, exists := found[queue]; exists || err != nil {
		return counts, err
	}
	advice := "`lab queue list` shows them all."
	if near := nearest(queue, names); len(near) > 0 {
		advice = "The nearest are " + strings.Join(near, ", ") + "; " + advice
	}
	return messaging.Counts{}, exit.Errorf(exit.Usage, "There is no queue %.300q. %s", queue, advice)
}

func nearest(typed string, names []string) []string {
	const most, longestCompared = 3, 300
	typed = strings.ToLower(typed[:min(len(typed), longestCompared)])
	distances := map[string]int{}
	for _, name := range names {
		distances[name] = levenshtein.ComputeDistance(typed, strings.ToLower(name))
	}
	near := slices.SortedFunc(maps.Keys(distances), func(a, b string) int { return cmp.Or(distances[a]-distances[b], strings.Compare(a, b)) })
	return near[:min(len(near), most)]
}

// List counts the queues whose names fit a pattern, where * stands for any text. Without one, any part of a name fits.
func (t Tool) List(ctx context.Context, pattern string) error {
	if !strings.Contains(pattern, "*") {
		pattern = "*" + pattern + "*"
	}
	fits, err := regexp.Compile("(?s)^" + strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, ".*") + "$")
	if err != nil {
		return exit.Errorf(exit.Usage, "The pattern is not text. Give a part of a queue's name, or one with *, such as 'payments.*'.")
	}
	queues, err := t.Broker.Queues(ctx, fits.MatchString)
	if err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(queues)) {
		q := queues[name]
		t.emit(event.Queue{Name: name, Visible: q.Visible, Scheduled: q.Scheduled, Delivering: q.Delivering, Consumers: q.Consumers})
	}
	if len(queues) == 0 {
		t.Say("No queue's name fits %s. Make one with `lab queue create NAME`.", pattern)
	}
	return nil
}

// selection is a filter at work on one queue, with what it has counted.
type selection struct {
	Tool
	options messaging.ScanOptions
	filter  Filter

	matched, kept, failed int
	firstFailure          error
}

func (t Tool) selecting(options messaging.ScanOptions, filter Filter) *selection {
	options.Bodies, options.Headers = options.Bodies || filter.needsBody(), filter.headers()
	return &selection{Tool: t, options: options, filter: filter}
}

// accepts counts a message on which the expression fails, and takes it for no match.
func (s *selection) accepts(ctx context.Context, m messaging.Stored) (bool, error) {
	if s.Tick != nil {
		s.Tick()
	}
	matches, err := s.filter.Matches(ctx, m)
	if matches {
		s.matched++
	}
	return matches, s.excuse(err)
}

func (s *selection) excuse(err error) error {
	if _, onThisMessage := errors.AsType[EvaluationError](err); onThisMessage {
		s.failed, s.firstFailure = s.failed+1, cmp.Or(s.firstFailure, err)
		return nil
	}
	return err
}

func (s *selection) keep(m messaging.Stored, why error) {
	s.kept++
	s.emit(event.Kept{Subject: m.Subject(), MessageID: m.ID, Reason: why.Error()})
}

// scan visits the messages that match.
func (s *selection) scan(ctx context.Context, visit func(messaging.Stored) error) (messaging.Scanned, error) {
	scanned, err := s.Broker.Scan(ctx, s.options, func(m messaging.Stored) error {
		if matches, err := s.accepts(ctx, m); !matches {
			return err
		}
		return visit(m)
	})
	if err == nil {
		s.explain(scanned)
	}
	return scanned, err
}

// transfer decides on the messages that match.
func (s *selection) transfer(ctx context.Context, t messaging.Transfer, enough func() bool) error {
	decide, done := t.Decide, t.Done
	t.Decide = func(m messaging.Stored) (messaging.Action, error) {
		if enough() {
			return messaging.Action{}, messaging.ErrEnough
		}
		if matches, err := s.accepts(ctx, m); !matches {
			return messaging.Action{}, err
		}
		return decide(m)
	}
	t.Done = func(m messaging.Stored, action messaging.Action, outcome messaging.Outcome) {
		switch {
		case errors.Is(outcome.Kept, messaging.ErrTaken):
			s.matched-- // It is no longer on the queue, so it was neither moved nor kept.
		case outcome.Kept != nil:
			s.keep(m, outcome.Kept)
		default:
			done(m, action, outcome)
		}
	}
	scanned, err := s.Broker.Transfer(ctx, s.options, t)
	if err == nil {
		s.explain(scanned)
	}
	return err
}

// explain says what the events do not.
func (s *selection) explain(scanned messaging.Scanned) {
	if scanned.Held {
		s.Say("Note: Artemis has no other way to show these, so they were held for a moment and given back. " +
			"No attempt was counted, but a running worker may get them in another order.")
	}
	if scanned.Moving {
		s.Say("Note: the queue kept changing while it was read, so this list may miss a message.")
	}
	if s.failed > 0 {
		s.Say("Note: the expression failed on %d message(s), which were left out. The first: %.200v", s.failed, s.firstFailure)
	}
	if s.matched == 0 && !s.filter.IsEmpty() {
		s.Say("Nothing matched, of the %d message(s) looked at on %s.", scanned.Seen, s.options.Queue)
	}
}

func (s *selection) keptError(verb string) error {
	if s.kept == 0 {
		return nil
	}
	return fmt.Errorf("%d message(s) could not be %s, and are still on %s. Each KEPT line says why.", s.kept, verb, s.options.Queue)
}

// Create makes a queue with its side queues, unless it exists, and changes those of its settings that are given.
func (t Tool) Create(ctx context.Context, queue string, settings policy.Overrides) error {
	found, err := t.Broker.Queues(ctx, func(name string) bool { return name == queue })
	if err != nil {
		return err
	}
	_, existed := found[queue]
	changes := settings != policy.Overrides{}
	// A queue that somebody else configured is left alone, unless it is to follow these settings and so needs the DLQ that they name.
	if !existed || changes {
		err = t.Broker.Provision(ctx, queue)
	}
	if err == nil && changes {
		var own policy.Overrides
		if own, err = t.Broker.Overrides(ctx, policy.Scope(queue)); err == nil {
			err = t.Broker.SetOverrides(ctx, policy.Scope(queue), settings.Over(own))
		}
	}
	if err == nil {
		t.emit(event.Created{Queue: queue, Existed: existed})
	}
	return err
}
