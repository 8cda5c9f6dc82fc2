package scenario

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"strings"

	"acklab/internal/broker/policy"
	"acklab/internal/event"
	"acklab/internal/home"
	"acklab/internal/messaging"
	"acklab/internal/shop/order"
)

// PolicyChange makes a scope's new settings from its present ones. Applied twice, it changes nothing more.
type PolicyChange func(own policy.Overrides) policy.Overrides

// DropPolicy is the change that leaves a scope no settings of its own.
func DropPolicy(policy.Overrides) policy.Overrides { return policy.Overrides{} }

// ChangePolicy applies a change at a lane's scope, taking turns with the lab home's other commands.
func ChangePolicy(ctx context.Context, admin messaging.Admin, h home.Home, lane order.Lane, change PolicyChange) error {
	scope := lane.Scope()
	return withPolicyLock(ctx, h, lane.Namespace, exclusive, func() error {
		own, err := order.Overrides(ctx, admin, lane)
		if err != nil {
			return err
		}
		if err := admin.SetOverrides(ctx, scope, change(own)); errors.Is(err, messaging.ErrCannotManage) {
			if reflect.DeepEqual(own, change(own)) {
				return nil // It is preset.
			}
			return fmt.Errorf("That is not the policy that was preset for %s, so nothing was changed. %w", scope, err)
		} else if err != nil {
			return err
		}
		// The lock does not reach another lab home's commands.
		stored, err := admin.Overrides(ctx, scope)
		if err == nil && !reflect.DeepEqual(stored, change(stored)) {
			return fmt.Errorf("Somebody else changed the policy of %s at the same moment, and undid this change. Run it again.",
				scope)
		}
		return cmp.Or(err, order.RefreshNotice(ctx, admin, lane))
	})
}

// Prepare provisions a lane between policy changes: Artemis gives a new queue a copy of the policy in force.
func Prepare(ctx context.Context, admin messaging.Admin, h home.Home, lane order.Lane) error {
	return withPolicyLock(ctx, h, lane.Namespace, shared, func() error {
		return messaging.Prepare(ctx, admin, lane.Queue(order.Orders))
	})
}

// ShowPolicy reads the settings back from the broker, so that it prints only what is stored.
func (r LaneRun) ShowPolicy(ctx context.Context, lane order.Lane) error {
	var layers []policy.Overrides
	for _, link := range lane.Chain() {
		layer, err := order.Overrides(ctx, r.Broker, link)
		if err != nil {
			return err
		}
		layers = append(layers, layer)
	}
	merged := policy.Resolve(layers...)
	r.Emit(event.Of(event.Policy{
		Scope: string(lane.Scope()), RetrySettings: merged.Settings(), SetHere: SettingNames(layers[0]),
	}))
	if merged.MaxDelay < merged.Delay {
		r.Say("Note: the maximum is below the delay, so every delay is %d ms. Raise it with --max-delay.",
			merged.MaxDelay.Milliseconds())
	}
	return nil
}

// SettingNames lists a scope's own settings by their flags.
func SettingNames(own policy.Overrides) string {
	var names []string
	flags := []string{"max-attempts", "delay", "multiplier", "max-delay", "on-exhausted"}
	for i, set := range []bool{
		own.MaxAttempts != nil, own.DelayMs != nil, own.Multiplier != nil, own.MaxDelayMs != nil, own.Discard != nil,
	} {
		if set {
			names = append(names, flags[i])
		}
	}
	if len(names) == 0 {
		return "none"
	}
	return strings.Join(names, ",")
}
