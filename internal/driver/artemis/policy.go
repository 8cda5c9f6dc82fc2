package artemis

import (
	"context"
	"strings"
	"time"

	"acklab/internal/broker/policy"
)

// addressSettings is Artemis's merged view of one name.
type addressSettings struct {
	MaxDeliveryAttempts  int
	RedeliveryDelay      int64
	RedeliveryMultiplier float64
	MaxRedeliveryDelay   int64
	DeadLetterAddress    string
	ExpiryAddress        string
}

func readSettings(match string, into any) call {
	return operation("broker", "getAddressSettingsAsJSON", match).intoEmbedded(into)
}

func (s addressSettings) policy() policy.Policy {
	attempts := s.MaxDeliveryAttempts
	if attempts <= 0 {
		attempts = policy.Unlimited
	}
	return policy.Policy{
		MaxAttempts: attempts, Multiplier: s.RedeliveryMultiplier, Discard: s.DeadLetterAddress == "",
		Topic:    policy.IsErrorTopic(s.DeadLetterAddress),
		Delay:    time.Duration(s.RedeliveryDelay) * time.Millisecond,
		MaxDelay: time.Duration(s.MaxRedeliveryDelay) * time.Millisecond,
	}
}

// layers reads the overrides of the scope and of those around it, narrowest first.
func (a *dialect) layers(ctx context.Context, scope policy.Scope) ([]policy.Overrides, error) {
	var matches []string
	for _, link := range a.naming.Chain(scope) {
		matches = append(matches, string(link))
	}
	layers := make([]policy.Overrides, len(matches))
	views, err := a.readNoted(ctx, matches[:1])
	if err != nil || views[0].noteIn(noteSetting).Match == "" { // A wider scope's note would be inherited.
		return layers, err
	}
	wider, err := a.readNoted(ctx, matches[1:])
	if err != nil {
		return nil, err
	}
	views = append(views, wider...)
	for i, match := range matches {
		layers[i], _ = views[i].ownNote(match)
	}
	return layers, nil
}

func (a *dialect) Overrides(ctx context.Context, scope policy.Scope) (policy.Overrides, error) {
	layers, err := a.layers(ctx, scope)
	if err != nil {
		return policy.Overrides{}, err
	}
	return layers[0], nil
}

// inheritedSettings makes the call that writes a queue's merged policy on it.
func (a *dialect) inheritedSettings(ctx context.Context, queue string) (call, error) {
	layers, err := a.layers(ctx, policy.Scope(queue))
	if err != nil {
		return call{}, err
	}
	return a.mergedSettings(queue, layers), nil
}

func (a *dialect) mergedSettings(queue string, layers []policy.Overrides) call {
	merged := policy.Resolve(layers...)
	settings := queueSettings(merged)
	_, settings["expiryAddress"] = a.naming.Addresses(queue)
	// To discard, "": null would fall through to the broker's own DLQ.
	settings["deadLetterAddress"] = a.naming.Exhausted(queue, merged)
	return addNoted(queue, settings, layers[0])
}

func (a *dialect) SetOverrides(ctx context.Context, scope policy.Scope, overrides policy.Overrides) error {
	if scope.IsQueue() {
		layers, err := a.layers(ctx, scope)
		if err != nil {
			return err
		}
		layers[0] = overrides
		return a.manage(ctx, a.mergedSettings(string(scope), layers))
	}
	if err := a.manage(ctx, addNoted(string(scope), nil, overrides)); err != nil {
		return err
	}
	fixed, _, _ := strings.Cut(string(scope), "*")
	queues, err := a.census(ctx, fixed)
	if err != nil {
		return err
	}
	for queue := range queues {
		if !scope.Matches(queue) {
			continue
		}
		settings, err := a.inheritedSettings(ctx, queue)
		if err == nil {
			err = a.manage(ctx, settings)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
