// Package queuetool browses, replays, exports and discards the messages of any queue.
// It assumes nothing about their bodies.
package queuetool

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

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

	// Confirm is optional. It is asked before a change, which its error prevents.
	Confirm func(question string) error
	// Saved is optional. It hears of messages once a file holds their copies.
	Saved func([]event.Subject) error
}

func (t Tool) tick() {
	if t.Tick != nil {
		t.Tick()
	}
}

// Ask puts a question to Confirm, if there is one.
func (t Tool) Ask(format string, args ...any) error {
	if t.Confirm == nil {
		return nil
	}
	return t.Confirm(fmt.Sprintf(format, args...))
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
	near := slices.SortedFunc(maps.Keys(distances), func(a, b string) int {
		return cmp.Or(distances[a]-distances[b], strings.Compare(a, b))
	})
	return near[:min(len(near), most)]
}

// List counts the queues whose names fit a pattern, where * stands for any text. Without one, any part of a name fits.
func (t Tool) List(ctx context.Context, pattern string) error {
	if !strings.Contains(pattern, "*") {
		pattern = "*" + pattern + "*"
	}
	fits, err := regexp.Compile("(?s)^" + strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, ".*") + "$")
	if err != nil {
		return exit.Errorf(exit.Usage,
			"The pattern is not text. Give a part of a queue's name, or one with *, such as 'payments.*'.")
	}
	queues, err := t.Broker.Queues(ctx, fits.MatchString)
	if err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(queues)) {
		q := queues[name]
		t.emit(event.Queue{
			Name: name, Visible: q.Visible, Scheduled: q.Scheduled, Delivering: q.Delivering, Consumers: q.Consumers,
		})
	}
	if len(queues) == 0 {
		t.Say("No queue's name fits %s. Make one with `lab queue create NAME`.", pattern)
	}
	return nil
}
