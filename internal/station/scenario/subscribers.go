package scenario

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"acklab/internal/event"
	"acklab/internal/messaging"
	"acklab/internal/platform/exit"
	"acklab/internal/shop/order"
)

// Subscribe gives the lane's error topic a durable subscriber, unless it has that one.
func (r LaneRun) Subscribe(ctx context.Context, target order.Target) error {
	present, err := order.Subscribers(ctx, r.Broker, r.Lane)
	if reader, refused := order.WithoutManage(r.Broker, err); refused {
		return r.confirmPreset(ctx, reader, target)
	} else if err != nil {
		return err
	}
	if err := r.Broker.AddSubscriber(ctx, r.Lane.Queue(target)); err != nil {
		return err
	}
	if err := order.RefreshNotice(ctx, r.Broker, r.Lane); err != nil {
		return err
	}
	_, existed := present[target.Subscriber()]
	r.Emit(event.Of(event.Subscribed{
		Subscriber: target.Subscriber(), Topic: r.Lane.ErrorTopic(), Queue: r.Lane.Queue(target), Existed: existed,
	}))
	stats, err := r.Broker.Stats(ctx, r.Lane.Queue(order.Orders))
	if err == nil && !stats.Policy.Topic {
		r.Say("Note: no order goes to this topic until you run `lab policy set --on-exhausted topic --scenario %s "+
			"--namespace %s`.",
			r.Lane.Scenario, r.Lane.Namespace.Name())
	}
	return err
}

// confirmPreset is Subscribe for a login that can only find a subscriber, and make none.
func (r LaneRun) confirmPreset(ctx context.Context, reader messaging.Unmanaged, target order.Target) error {
	err := reader.Probe(ctx, r.Lane.Queue(target))
	if err != nil {
		return fmt.Errorf("No subscriber was made, and no preset one named %s was found. %w", target.Subscriber(), err)
	}
	r.Emit(event.Of(event.Subscribed{
		Subscriber: target.Subscriber(), Topic: r.Lane.ErrorTopic(), Queue: r.Lane.Queue(target), Existed: true,
	}))
	return nil
}

// Unsubscribe drops a subscriber. Unless forced, it refuses one that holds letters or is being read.
func (r LaneRun) Unsubscribe(ctx context.Context, target order.Target, force bool) error {
	name := target.Subscriber()
	counts, err := r.findSubscriber(ctx, name)
	switch {
	case err != nil:
		return err
	case counts.Consumers > 0:
		return fmt.Errorf(
			"Another command is reading the letters of %s, so nothing was removed. Run this again when it has ended.", name)
	case counts.Total() > 0 && !force:
		return fmt.Errorf(
			"%s still holds %d letter(s), so nothing was removed. Look with `%s`, or throw them away with --force.",
			name, counts.Total(), BrowseCommand(r.Lane, target))
	}
	if !force {
		if err := messaging.CheckNothingStaged(ctx, r.Broker, r.Lane.Queue(target)); err != nil {
			return err
		}
	}
	if err := r.Broker.Remove(ctx, []string{r.Lane.Queue(target)}, nil); err != nil {
		_, goneMeanwhile := r.findSubscriber(ctx, name) // Another terminal may have dropped it first.
		return cmp.Or(goneMeanwhile, err)
	}
	r.Emit(event.Of(event.Unsubscribed{Subscriber: name, Topic: r.Lane.ErrorTopic(), Messages: counts.Total()}))
	return order.RefreshNotice(ctx, r.Broker, r.Lane)
}

func (r LaneRun) findSubscriber(ctx context.Context, name string) (messaging.Counts, error) {
	present, err := order.Subscribers(ctx, r.Broker, r.Lane)
	if counts, found := present[name]; found || err != nil {
		return counts, err
	}
	advice := fmt.Sprintf("It has none; make one with `lab %s subscribe %s --namespace %s`.",
		r.Lane.Scenario, name, r.Lane.Namespace.Name())
	if len(present) > 0 {
		advice = "Choose one of " + strings.Join(slices.Sorted(maps.Keys(present)), ", ") + "."
	}
	return messaging.Counts{}, exit.Errorf(exit.Usage, "%s has no subscriber %s. %s", r.Lane.ErrorTopic(), name, advice)
}

// checkTarget refuses a subscriber that does not exist. Without the manage permission, using it is the test.
func (r LaneRun) checkTarget(ctx context.Context, target order.Target) error {
	if target.Subscriber() == "" {
		return nil
	}
	if _, err := r.findSubscriber(ctx, target.Subscriber()); !errors.Is(err, messaging.ErrCannotManage) {
		return err
	}
	return nil
}

// WithSubscribers adds the error topics' subscribers and their letters to the prefix's NAMESPACE events.
func WithSubscribers(ctx context.Context, admin messaging.Admin, prefix string, namespaces []event.Event) error {
	queues, err := order.QueuesOf(ctx, admin, prefix)
	subscribers, letters := map[string]int{}, map[string]int{}
	for queue, counts := range queues {
		if lane, target, _ := order.ParseQueue(queue); target.Subscriber() != "" {
			subscribers[lane.Namespace.Name()]++
			letters[lane.Namespace.Name()] += counts.Total()
		}
	}
	for i, e := range namespaces {
		if namespace := event.As[event.Namespace](e); subscribers[namespace.Name] > 0 {
			namespace.Subscribers, namespace.Letters = subscribers[namespace.Name], new(letters[namespace.Name])
			namespaces[i] = event.Of(namespace)
		}
	}
	return err
}
