package cli

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"acklab/internal/broker/policy"
	"acklab/internal/event"
	"acklab/internal/home"
	"acklab/internal/messaging"
	"acklab/internal/shop/order"
	"acklab/internal/station/scenario"
	"acklab/internal/teach/worksheet"
)

func (a *app) resetStation(ctx context.Context, sheet *worksheet.Sheet) error {
	h, err := home.Locate()
	if err != nil {
		return err
	}
	broker, err := a.connect(ctx)
	if err != nil {
		return err
	}
	defer broker.Close()
	var namespaces []order.Namespace
	for _, name := range sheet.Namespaces() {
		namespace, err := order.NewNamespace(a.prefix(), name)
		if err != nil {
			return err
		}
		namespaces = append(namespaces, namespace)
	}
	global, err := broker.Overrides(ctx, order.Naming.Main)
	if reader, refused := order.WithoutManage(broker, err); refused {
		return a.emptyNamespaces(ctx, reader, h, namespaces)
	} else if err != nil {
		return err
	}
	for _, namespace := range namespaces {
		if err := a.checkOtherEngine(h, namespace, true); err != nil {
			return err
		}
		if err := a.report(scenario.Clear(ctx, broker, h, namespace, true)); err != nil {
			return err
		}
	}
	if err := a.emptyCreatedQueues(ctx, broker, sheet); err != nil {
		return err
	}
	return a.resetGlobalPolicy(ctx, broker, h, sheet, global)
}

const queuesStay = "Note: your login lacks the manage permission, so the queues and their policies stay, as does any order that a worker holds."

// emptyNamespaces takes them all at once, since each waits for its delayed orders.
func (a *app) emptyNamespaces(ctx context.Context, reader messaging.Unmanaged, h home.Home, namespaces []order.Namespace) error {
	cleared, failures := make([]event.Event, len(namespaces)), make([]error, len(namespaces))
	var all sync.WaitGroup
	for i, namespace := range namespaces {
		all.Go(func() { cleared[i], failures[i] = scenario.Empty(ctx, reader, h, namespace, true) })
	}
	all.Wait()
	for i, failure := range failures {
		if failure == nil {
			a.emit(cleared[i])
		}
	}
	a.say(queuesStay)
	return cmp.Or(failures...)
}

// emptyCreatedQueues empties those that the station makes with `queue create`, and their side queues.
// Their names have no prefix, so on a shared broker they are everybody's.
func (a *app) emptyCreatedQueues(ctx context.Context, broker messaging.Broker, sheet *worksheet.Sheet) error {
	for _, created := range sheet.CreatedQueues() {
		if a.brokerURL() != "" {
			a.say("Note: %s was left as it is, since others may use it on this broker.", created)
			continue
		}
		present, err := broker.QueuesUnder(ctx, created)
		if err != nil {
			return err
		}
		for _, queue := range append([]string{created}, order.Naming.SideQueues(created)...) {
			if present[queue].Total() == 0 {
				continue
			}
			discarded := 0
			if _, err := broker.Transfer(ctx, messaging.ScanOptions{Queue: queue}, messaging.Transfer{
				Decide: func(messaging.Stored) (messaging.Action, error) { return messaging.Action{Discard: true}, nil },
				Done: func(_ messaging.Stored, _ messaging.Action, outcome messaging.Outcome) {
					if outcome.Kept == nil {
						discarded++
					}
				},
			}); err != nil {
				return err
			}
			a.say("%d message(s) were thrown away from %s.", discarded, queue)
			if left := present[queue].Total() - discarded; left > 0 {
				a.say("Note: %d more are with a worker or waiting out a delay. End the worker, and run this again.", left)
			}
		}
	}
	return nil
}

// resetGlobalPolicy puts back a global policy that the station may have left. Any other would
// spoil the second try too, but is somebody's choice, and so gets a note.
func (a *app) resetGlobalPolicy(ctx context.Context, admin messaging.Admin, h home.Home, sheet *worksheet.Sheet, global policy.Overrides) error {
	if global == (policy.Overrides{}) {
		return nil
	}
	if a.brokerURL() != "" || !slices.ContainsFunc(sheet.Commands(), (*worksheet.Command).ChangesGlobalPolicy) {
		a.say("Note: the broker has a global policy (%s), and the stations expect none. If it is yours to drop: lab policy reset --all", scenario.SettingNames(global))
		return nil
	}
	if err := scenario.ChangePolicy(ctx, admin, h, order.Lane{}, scenario.DropPolicy); err != nil {
		return err
	}
	a.say("The global policy (%s) is back at its defaults.", scenario.SettingNames(global))
	return nil
}
