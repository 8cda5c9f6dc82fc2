package scenario

import (
	"context"
	"fmt"
	"reflect"

	"acklab/internal/broker/policy"
	"acklab/internal/host/home"
	"acklab/internal/messaging"
	"acklab/internal/shop/order"
)

// PolicyChange makes a scope's new settings from its present ones. Applied twice, it changes nothing more.
type PolicyChange func(own policy.Overrides) policy.Overrides

// DropPolicy is the change that leaves a scope no settings of its own.
func DropPolicy(policy.Overrides) policy.Overrides { return policy.Overrides{} }

// ChangePolicy applies a change, taking turns with the lab home's other commands.
func ChangePolicy(ctx context.Context, admin messaging.Admin, h home.Home, scope policy.Scope, change PolicyChange) error {
	return withPolicyLock(ctx, h, scope.Namespace, exclusive, func() error {
		own, err := admin.Overrides(ctx, scope)
		if err != nil {
			return err
		}
		if err := admin.SetOverrides(ctx, scope, change(own)); err != nil {
			return err
		}
		// The lock does not reach another lab home's commands.
		stored, err := admin.Overrides(ctx, scope)
		if err == nil && !reflect.DeepEqual(stored, change(stored)) {
			return fmt.Errorf("Somebody else changed the policy of %s at the same moment, and undid this change. Run it again.", scope.Match())
		}
		return err
	})
}

// Prepare provisions a lane between policy changes: Artemis gives a new queue a copy of the policy in force.
func Prepare(ctx context.Context, admin messaging.Admin, h home.Home, lane order.Lane) error {
	return withPolicyLock(ctx, h, lane.Namespace, shared, func() error { return messaging.Prepare(ctx, admin, lane) })
}
