package scenario

import (
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"acklab/internal/event"
	"acklab/internal/messaging"
	"acklab/internal/shop/order"
)

// Student is a prefix, with the lanes that its stations use.
type Student struct {
	Prefix  string
	Lanes   []order.Lane
	Presets []Preset
}

// Preset is a station's step that needs the manage permission, and so is taken for the student ahead of time.
type Preset struct {
	Lane       order.Lane   // for a policy, it may be a whole namespace
	Policy     PolicyChange // or nil
	Subscriber order.Target // or ""
}

// preset takes the student's steps, and posts what the broker then reports for their namespaces.
func (s Student) preset(ctx context.Context, admin messaging.Admin) error {
	var scopes []order.Lane
	for _, p := range s.Presets {
		if err := p.apply(ctx, admin); err != nil {
			return err
		}
		for _, lane := range append([]order.Lane{p.Lane, {Namespace: p.Lane.Namespace}}, s.Lanes...) {
			if lane.Namespace == p.Lane.Namespace && !slices.Contains(scopes, lane) {
				scopes = append(scopes, lane)
			}
		}
	}
	for _, scope := range scopes {
		if err := order.PostNotice(ctx, admin, scope); err != nil {
			return err
		}
	}
	return nil
}

func (p Preset) apply(ctx context.Context, admin messaging.Admin) error {
	if p.Policy == nil {
		return admin.AddSubscriber(ctx, p.Lane.Queue(p.Subscriber))
	}
	own, err := admin.Overrides(ctx, p.Lane.Scope())
	if err != nil || reflect.DeepEqual(own, p.Policy(own)) {
		return err
	}
	return admin.SetOverrides(ctx, p.Lane.Scope(), p.Policy(own))
}

// Provision makes whichever of the class's lanes are missing, and presets their policies and subscribers.
func Provision(ctx context.Context, admin messaging.Admin, class []Student, emit event.Sink) error {
	wanted := map[order.Lane]bool{}
	for _, student := range class {
		for _, lane := range student.Lanes {
			wanted[lane] = true
		}
	}
	existing, err := order.Queues(ctx, admin, func(lane order.Lane) bool { return wanted[lane] })
	if err != nil {
		return err
	}
	if slices.ContainsFunc(class, func(s Student) bool { return len(s.Presets) > 0 }) {
		if err := order.PostNotice(ctx, admin, order.Lane{}); err != nil {
			return err
		}
	}
	allCreated := 0
	for _, student := range class {
		namespaces, created := map[order.Namespace]bool{}, 0
		for _, lane := range student.Lanes {
			if err := admin.Provision(ctx, lane.Queue(order.Orders)); err != nil {
				return err
			}
			namespaces[lane.Namespace] = true
			if _, existed := existing[lane.Queue(order.Orders)]; !existed {
				created += len(order.Targets())
			}
		}
		if err := student.preset(ctx, admin); err != nil {
			return err
		}
		allCreated += created
		emit(event.Of(event.Provisioned{
			Prefix: student.Prefix, Namespaces: len(namespaces), Queues: len(student.Lanes) * len(order.Targets()),
			Created: created,
		}))
	}
	emit(event.Of(event.Provision{Students: len(class), Queues: len(wanted) * len(order.Targets()), Created: allCreated}))
	return nil
}

// Unprovision removes from the broker those of the prefixes' namespaces that chosen accepts.
// Unless forced, it removes none while any holds a message.
func Unprovision(
	ctx context.Context, admin messaging.Admin, prefixes []string, chosen func(order.Namespace) bool, force bool,
	emit event.Sink,
) error {
	queues, err := order.Queues(ctx, admin, func(lane order.Lane) bool {
		return slices.Contains(prefixes, lane.Namespace.Prefix()) && chosen(lane.Namespace)
	})
	if err != nil {
		return err
	}
	held := map[order.Namespace]int{}
	for _, queue := range slices.Sorted(maps.Keys(queues)) {
		lane, _, _ := order.ParseQueue(queue)
		held[lane.Namespace] += queues[queue].Total()
		if held[lane.Namespace] > 0 && !force {
			return fmt.Errorf("%s still holds %d message(s), so nothing was removed. Add --force to throw them away.",
				queue, queues[queue].Total())
		}
	}
	allMessages := 0
	for _, prefix := range prefixes {
		namespaces, messages := 0, 0
		for namespace, count := range held {
			if namespace.Prefix() != prefix {
				continue
			}
			if err := order.RemoveListed(ctx, admin, namespace, queues); err != nil {
				return err
			}
			namespaces, messages = namespaces+1, messages+count
		}
		allMessages += messages
		emit(event.Of(event.Unprovisioned{Prefix: prefix, Namespaces: namespaces, Messages: messages}))
	}
	emit(event.Of(event.Unprovision{Students: len(prefixes), Namespaces: len(held), Messages: allMessages}))
	return nil
}
