package dialect

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"acklab/internal/broker/policy"
	"acklab/internal/shop/order"
)

// addressSettings is Artemis's merged view of one name.
type addressSettings struct {
	MaxDeliveryAttempts   int
	RedeliveryDelay       int64
	RedeliveryMultiplier  float64
	MaxRedeliveryDelay    int64
	DeadLetterAddress     string
	ExpiryAddress         string
	DeadLetterQueuePrefix string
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
		Delay:    time.Duration(s.RedeliveryDelay) * time.Millisecond,
		MaxDelay: time.Duration(s.MaxRedeliveryDelay) * time.Millisecond,
	}
}

// scopeNote keeps a scope's own overrides, which Artemis's merged view cannot give back.
// It lives in a setting that lab's queues do not use, and names its scope because it is inherited too.
type scopeNote struct {
	Match     string           `json:"match"`
	Overrides policy.Overrides `json:"overrides"`
}

const noteSetting = "deadLetterQueuePrefix"

func noteFor(match string, overrides policy.Overrides) string {
	note, _ := json.Marshal(scopeNote{match, overrides})
	return string(note)
}

// ownNote returns the overrides noted on this very match, and whether it has a note that is not inherited.
func (s addressSettings) ownNote(match string) (overrides policy.Overrides, noted bool) {
	var note scopeNote
	if json.Unmarshal([]byte(s.DeadLetterQueuePrefix), &note) != nil || note.Match != match {
		return policy.Overrides{}, false
	}
	return note.Overrides, true
}

// layers reads the overrides of the scope and of those around it, narrowest first.
func (a *artemis) layers(ctx context.Context, scope policy.Scope) ([]policy.Overrides, error) {
	var matches []string
	for _, link := range scope.Chain() {
		matches = append(matches, link.Match())
	}
	settings, err := readEach[addressSettings](ctx, a, matches)
	if err != nil {
		return nil, err
	}
	layers := make([]policy.Overrides, len(matches))
	for i, match := range matches {
		layers[i], _ = settings[i].ownNote(match)
	}
	return layers, nil
}

func (a *artemis) Overrides(ctx context.Context, scope policy.Scope) (policy.Overrides, error) {
	layers, err := a.layers(ctx, scope)
	if err != nil {
		return policy.Overrides{}, err
	}
	return layers[0], nil
}

// laneSettings makes the call that writes a lane's merged policy on its orders queue.
func (a *artemis) laneSettings(ctx context.Context, lane order.Lane) (call, error) {
	layers, err := a.layers(ctx, policy.Scope(lane))
	if err != nil {
		return call{}, err
	}
	return ordersSettings(lane, layers), nil
}

func ordersSettings(lane order.Lane, layers []policy.Overrides) call {
	merged := policy.Resolve(layers...)
	settings := queueSettings(merged)
	settings[noteSetting] = noteFor(policy.Scope(lane).Match(), layers[0])
	settings["expiryAddress"] = lane.Queue(order.Expiry)
	settings["deadLetterAddress"] = lane.Queue(order.DLQ)
	if merged.Discard {
		settings["deadLetterAddress"] = "" // null would fall through to the broker's own DLQ
	}
	return addSettings(lane.Queue(order.Orders), settings)
}

func (a *artemis) SetOverrides(ctx context.Context, scope policy.Scope, overrides policy.Overrides) error {
	if scope.Scenario != "" {
		layers, err := a.layers(ctx, scope)
		if err != nil {
			return err
		}
		layers[0] = overrides
		return a.manage(ctx, ordersSettings(order.Lane(scope), layers))
	}
	if err := a.manage(ctx, addSettings(scope.Match(), map[string]any{noteSetting: noteFor(scope.Match(), overrides)})); err != nil {
		return err
	}
	queues, err := a.queueNames(ctx, func(lane order.Lane) bool { return slices.Contains(policy.Scope(lane).Chain(), scope) })
	if err != nil {
		return err
	}
	for _, queue := range queues {
		if lane, target, _ := order.ParseQueue(queue); target == order.Orders {
			settings, err := a.laneSettings(ctx, lane)
			if err == nil {
				err = a.manage(ctx, settings)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}
