package queuetool

import (
	"cmp"
	"context"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"acklab/internal/event"
	"acklab/internal/messaging"
	"acklab/internal/platform/exit"
)

// addressMark parts the address from the queue in a full name.
const addressMark = "::"

// addresses maps each queue to its address. It is empty on a broker that has none.
func (t Tool) addresses(ctx context.Context) (map[string]string, error) {
	if broker, hasAddresses := t.Broker.(messaging.Addressed); hasAddresses {
		return broker.Addresses(ctx)
	}
	return map[string]string{}, nil
}

// plainNames maps each ADDRESS::QUEUE to its queue, unless it is itself a queue's name.
func (t Tool) plainNames(ctx context.Context) (map[string]string, error) {
	addresses, err := t.addresses(ctx)
	plain := make(map[string]string, len(addresses))
	for queue, address := range addresses {
		full := address + addressMark + queue
		if _, taken := addresses[full]; !taken {
			plain[full] = queue
		}
	}
	return plain, err
}

// Find returns a queue's plain name and its counts, or an error with the nearest names. It never makes one.
func (t Tool) Find(ctx context.Context, typed string) (queue string, counts messaging.Counts, err error) {
	queue = typed
	if strings.Contains(typed, addressMark) {
		plain, err := t.plainNames(ctx)
		if err != nil {
			return queue, counts, err
		}
		queue = cmp.Or(plain[typed], typed)
	}
	counts, err = t.count(ctx, queue)
	return queue, counts, err
}

func (t Tool) count(ctx context.Context, queue string) (messaging.Counts, error) {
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

// List counts the queues whose names or addresses fit a pattern, where * stands for any text.
// Without one, any part of a name fits.
func (t Tool) List(ctx context.Context, pattern string) error {
	if !strings.Contains(pattern, "*") {
		pattern = "*" + pattern + "*"
	}
	fits, err := regexp.Compile("(?s)^" + strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, ".*") + "$")
	if err != nil {
		return exit.Errorf(exit.Usage,
			"The pattern is not text. Give a part of a queue's name, or one with *, such as 'payments.*'.")
	}
	addresses, err := t.addresses(ctx)
	if err != nil {
		return err
	}
	asksForBoth := strings.Contains(pattern, addressMark)
	queues, err := t.Broker.Queues(ctx, func(name string) bool {
		address, bound := addresses[name]
		return fits.MatchString(name) ||
			bound && (fits.MatchString(address) || asksForBoth && fits.MatchString(address+addressMark+name))
	})
	if err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(queues)) {
		q := queues[name]
		listed := event.Queue{
			Name: name, Visible: q.Visible, Scheduled: q.Scheduled, Delivering: q.Delivering, Consumers: q.Consumers,
		}
		if addresses[name] != name {
			listed.Address = addresses[name]
		}
		t.emit(listed)
	}
	if len(queues) == 0 {
		t.Say("No queue's name fits %s. Make one with `lab queue create NAME`.", pattern)
	}
	return nil
}
