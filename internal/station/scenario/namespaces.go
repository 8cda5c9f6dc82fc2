package scenario

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"

	"acklab/internal/broker/policy"
	"acklab/internal/event"
	"acklab/internal/home"
	"acklab/internal/messaging"
	"acklab/internal/shop/evidence"
	"acklab/internal/shop/order"
	"acklab/internal/shop/outbox"
)

// Namespaces describes each namespace of the prefix that has queues, or files in the lab home.
// With messaging.ErrCannotManage it still returns the latter, their counts unknown.
func Namespaces(ctx context.Context, admin messaging.Admin, h home.Home, prefix string) ([]event.Event, error) {
	mine := func(namespace order.Namespace) bool { return namespace.Prefix() == prefix }
	queues, refusal := order.QueuesOf(ctx, admin, prefix)
	if refusal != nil && !errors.Is(refusal, messaging.ErrCannotManage) {
		return nil, refusal
	}
	local, err := evidence.UsedNamespaces(h)
	if err != nil {
		return nil, err
	}
	totals := map[order.Namespace]map[order.Target]int{}
	for _, namespace := range local {
		if mine(namespace) {
			totals[namespace] = map[order.Target]int{}
		}
	}
	for queue, counts := range queues {
		lane, target, _ := order.ParseQueue(queue)
		if totals[lane.Namespace] == nil {
			totals[lane.Namespace] = map[order.Target]int{}
		}
		totals[lane.Namespace][target] += counts.Total()
	}
	var events []event.Event
	for _, namespace := range slices.Sorted(maps.Keys(totals)) {
		count := func(target order.Target) event.Count {
			if refusal != nil {
				return messaging.Unknown
			}
			return event.Count(totals[namespace][target])
		}
		events = append(events, event.Of(event.Namespace{
			Name: namespace.Name(), Orders: count(order.Orders), DLQ: count(order.DLQ), Expiry: count(order.Expiry),
			Errors: count(order.Errors),
		}))
	}
	return events, refusal
}

// Clear removes a namespace: its queues, its policies and its folder. Unless forced, it refuses
// one that holds messages, on a queue or on their way to one, or is in use.
// The event has existed=false when there was nothing to remove.
func Clear(
	ctx context.Context, admin messaging.Admin, h home.Home, namespace order.Namespace, force bool,
) (event.Event, error) {
	return whileClaimed(ctx, h, namespace, force, func() (event.Cleared, error) {
		return clearClaimed(ctx, admin, h, namespace, force)
	})
}

// Empty is Clear for a login without the manage permission: the queues and policies stay.
func Empty(
	ctx context.Context, reader messaging.Unmanaged, h home.Home, namespace order.Namespace, force bool,
) (event.Event, error) {
	return whileClaimed(ctx, h, namespace, force, func() (event.Cleared, error) {
		queues, err := order.Count(ctx, reader, namespace, force)
		if err != nil {
			return event.Cleared{}, err
		}
		messages := 0
		for _, count := range queues {
			messages += count
		}
		if messages > 0 && !force {
			return event.Cleared{}, stillHolds(namespace, fmt.Sprint(messages, " message(s)"))
		}
		_, statErr := os.Lstat(h.NamespaceDir(string(namespace)))
		return clearFolder(h, namespace, messages, len(queues) > 0 || statErr == nil)
	})
}

func whileClaimed(
	ctx context.Context, h home.Home, namespace order.Namespace, force bool, remove func() (event.Cleared, error),
) (event.Event, error) {
	release, err := claimNamespace(ctx, h, namespace, force)
	defer release()
	if errors.Is(err, errInUse) {
		return event.Event{}, inUse(namespace)
	} else if err != nil {
		return event.Event{}, err
	}
	saved, err := outbox.Read(h, namespace)
	waiting := outbox.Summarise(saved).Waiting
	switch {
	case force: // Also past a database that cannot be read.
	case err != nil:
		return event.Event{}, err
	case waiting > 0:
		return event.Event{}, stillHolds(namespace, fmt.Sprintf("%d order(s) that wait in its outbox", waiting))
	}
	var cleared event.Cleared
	err = withPolicyLock(ctx, h, namespace, exclusive, func() error {
		cleared, err = remove()
		return err
	})
	if err != nil {
		return event.Event{}, err
	}
	cleared.Outbox = waiting
	return event.Of(cleared), nil
}

func stillHolds(namespace order.Namespace, what string) error {
	return fmt.Errorf("%s still holds %s, so nothing was removed. "+
		"To throw them away: lab clear --force --namespace %[1]s", namespace.Name(), what)
}

func inUse(namespace order.Namespace) error {
	return fmt.Errorf("A worker or another command is still running in %s, so nothing was removed. "+
		"End it with Ctrl-C, or go ahead anyway: lab clear --force --namespace %[1]s", namespace.Name())
}

func clearClaimed(
	ctx context.Context, admin messaging.Admin, h home.Home, namespace order.Namespace, force bool,
) (event.Cleared, error) {
	queues, err := order.QueuesIn(ctx, admin, namespace)
	if err != nil {
		return event.Cleared{}, err
	}
	messages, consumers := 0, 0
	for _, counts := range queues {
		messages += counts.Total()
		consumers += counts.Consumers
	}
	if consumers > 0 && !force { // Another lab home's, or another client.
		return event.Cleared{}, inUse(namespace)
	}
	if messages > 0 && !force {
		return event.Cleared{}, stillHolds(namespace, fmt.Sprint(messages, " message(s)"))
	}
	if !force {
		if err := messaging.CheckNothingStaged(ctx, admin, slices.Collect(maps.Keys(queues))...); err != nil {
			return event.Cleared{}, err
		}
	}
	_, statErr := os.Lstat(h.NamespaceDir(string(namespace)))
	existed := len(queues) > 0 || statErr == nil
	if !existed {
		if existed, err = hasPolicy(ctx, admin, namespace); err != nil {
			return event.Cleared{}, err
		}
	}
	// The broker first: if it fails, the evidence for what it still holds is kept.
	if _, usedXA := queues[order.Lane{Namespace: namespace, Scenario: order.XA}.Queue(order.Orders)]; usedXA {
		if err := order.RollBackPrepared(ctx, admin, namespace); err != nil {
			return event.Cleared{}, err
		}
	}
	if err := order.RemoveListed(ctx, admin, namespace, queues); err != nil {
		return event.Cleared{}, err
	}
	return clearFolder(h, namespace, messages, existed)
}

func clearFolder(h home.Home, namespace order.Namespace, messages int, existed bool) (event.Cleared, error) {
	name := namespace.Name()
	if err := errors.Join(markCleared(h, namespace), os.RemoveAll(h.NamespaceDir(string(namespace)))); err != nil {
		return event.Cleared{}, fmt.Errorf("The messages are gone, but not the evidence and ledger (%w). "+
			"End every lab command that uses them, then run: lab clear --namespace %s", err, name)
	}
	cleared := event.Cleared{Namespace: name, Messages: messages}
	if !existed {
		cleared.Existed = new(false)
	}
	return cleared, nil
}

// markCleared notes in the broker's log that the namespace's earlier lines are out of date.
func markCleared(h home.Home, namespace order.Namespace) error {
	if _, err := os.Stat(h.BrokerLog()); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	log, err := event.OpenLog(h.BrokerLog(), event.LogStart{Cleared: string(namespace)})
	if err != nil {
		return err
	}
	return log.Close()
}

func hasPolicy(ctx context.Context, admin messaging.Admin, namespace order.Namespace) (bool, error) {
	for _, scope := range namespace.Scopes() {
		overrides, err := admin.Overrides(ctx, scope)
		if err != nil || overrides != (policy.Overrides{}) {
			return err == nil, err
		}
	}
	return false, nil
}
