// Package reset takes a station back to its start.
package reset

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"acklab/internal/broker/policy"
	"acklab/internal/event"
	"acklab/internal/home"
	"acklab/internal/messaging"
	"acklab/internal/shop/evidence"
	"acklab/internal/shop/order"
	"acklab/internal/station/scenario"
	"acklab/internal/teach/worksheet"
)

// Reset is what a reset acts on.
type Reset struct {
	Home   home.Home
	Prefix string
	Shared bool // the broker is not the home's own
	Emit   event.Sink
	Say    func(format string, args ...any)

	ArgumentOf func(*worksheet.Command) string // its first word that is no command, flag or flag's value
}

// Station clears the station's namespaces, empties the queues that it makes, and drops a global policy that it sets.
func (r Reset) Station(ctx context.Context, broker messaging.Broker, sheet *worksheet.Sheet) error {
	var namespaces []order.Namespace
	for _, name := range sheet.Namespaces() {
		namespace, err := order.NewNamespace(r.Prefix, name)
		if err != nil {
			return err
		}
		namespaces = append(namespaces, namespace)
	}
	global, err := broker.Overrides(ctx, order.Naming.Main)
	if reader, refused := order.WithoutManage(broker, err); refused {
		return r.emptyNamespaces(ctx, reader, namespaces)
	} else if err != nil {
		return err
	}
	for _, namespace := range namespaces {
		if err := r.CheckOtherEngine(namespace, true); err != nil {
			return err
		}
		cleared, err := scenario.Clear(ctx, broker, r.Home, namespace, true)
		if err != nil {
			return err
		}
		r.Emit(cleared)
	}
	if err := r.emptyCreatedQueues(ctx, broker, sheet); err != nil {
		return err
	}
	return r.resetGlobalPolicy(ctx, broker, sheet, global)
}

// QueuesStay tells a login without the manage permission what it could not remove.
const QueuesStay = "Note: your login lacks the manage permission, so the queues and their policies stay, " +
	"as does any order that a worker holds."

// emptyNamespaces takes them all at once, since each waits for its delayed orders.
func (r Reset) emptyNamespaces(ctx context.Context, reader messaging.Unmanaged, namespaces []order.Namespace) error {
	cleared, failures := make([]event.Event, len(namespaces)), make([]error, len(namespaces))
	var all sync.WaitGroup
	for i, namespace := range namespaces {
		all.Go(func() { cleared[i], failures[i] = scenario.Empty(ctx, reader, r.Home, namespace, true) })
	}
	all.Wait()
	for i, failure := range failures {
		if failure == nil {
			r.Emit(cleared[i])
		}
	}
	r.Say(QueuesStay)
	return cmp.Or(failures...)
}

// emptyCreatedQueues empties those that the station makes with `queue create`, and their side queues.
// Their names have no prefix, so on a shared broker they are everybody's.
func (r Reset) emptyCreatedQueues(ctx context.Context, broker messaging.Broker, sheet *worksheet.Sheet) error {
	for _, created := range sheet.CreatedQueues(r.ArgumentOf) {
		if r.Shared {
			r.Say("Note: %s was left as it is, since others may use it on this broker.", created)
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
			r.Say("%d message(s) were thrown away from %s.", discarded, queue)
			if left := present[queue].Total() - discarded; left > 0 {
				r.Say("Note: %d more are with a worker or waiting out a delay. End the worker, and run this again.", left)
			}
		}
	}
	return nil
}

// resetGlobalPolicy puts back a global policy that the station may have left. Any other would
// spoil the second try too, but is somebody's choice, and so gets a note.
func (r Reset) resetGlobalPolicy(
	ctx context.Context, admin messaging.Admin, sheet *worksheet.Sheet, global policy.Overrides,
) error {
	if global == (policy.Overrides{}) {
		return nil
	}
	if r.Shared || !slices.ContainsFunc(sheet.Commands(), (*worksheet.Command).ChangesGlobalPolicy) {
		r.Say("Note: the broker has a global policy (%s), and the stations expect none. If it is yours to drop: "+
			"lab policy reset --all", scenario.SettingNames(global))
		return nil
	}
	if err := scenario.ChangePolicy(ctx, admin, r.Home, order.Lane{}, scenario.DropPolicy); err != nil {
		return err
	}
	r.Say("The global policy (%s) is back at its defaults.", scenario.SettingNames(global))
	return nil
}

// CheckOtherEngine comes before a clear, which erases the only sign of orders on the engine that is not running.
func (r Reset) CheckOtherEngine(namespace order.Namespace, force bool) error {
	if r.Shared {
		return nil
	}
	orders, engine, err := evidence.LeftOnOtherEngine(r.Home, namespace)
	switch {
	case err != nil && !force:
		return fmt.Errorf("The evidence cannot be read, so nothing was removed; --force goes on without it. %w", err)
	case orders == 0:
		return nil
	case !force:
		return fmt.Errorf("%s still holds %d order(s) on the %s engine, so nothing was removed. "+
			"Stop this broker and run `lab broker start --engine %[3]s`; or remove all but those orders with --force.",
			namespace.Name(), orders, engine)
	}
	r.Say("Note: %d order(s) of %s stay on the %s engine. To clear them too, stop this broker, "+
		"run `lab broker start --engine %[3]s`, and then this command again.", orders, namespace.Name(), engine)
	return nil
}
