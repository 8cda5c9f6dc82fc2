package artemis

import (
	"context"
	"encoding/json"
	"math"

	"acklab/internal/broker/policy"
)

func (a *dialect) Provision(ctx context.Context, queue string) error {
	// The queue is made last, so its settings vouch for its side queues too.
	_, expiryQueue := a.naming.Addresses(queue)
	var expiry jsonText
	err := a.manage(ctx, attribute(queue, "ExpiryAddress", &expiry))
	if string(expiry) == expiryQueue || (err != nil && !isMissingQueue(err)) {
		return err
	}
	settings, err := a.inheritedSettings(ctx, queue)
	if err != nil {
		return err
	}
	sides := a.naming.SideQueues(queue)
	calls, err := a.sideSettings(ctx, sides)
	if err != nil {
		return err
	}
	calls = append(calls, settings)
	for _, name := range append(sides, queue) {
		calls = append(calls, createQueue(name, name == queue))
	}
	return a.create(ctx, calls)
}

// createQueue leaves message groups off on a side queue, where holding one letter would hide the rest of its group.
func createQueue(name string, grouping bool) call {
	buckets := 0
	if grouping {
		buckets = -1
	}
	_, routingType := addressed(name)
	configuration, _ := json.Marshal(map[string]any{
		"name": name, "address": addressOf(name), "routing-type": routingType, "durable": true, "auto-create-address": true,
		"auto-delete":   false,
		"group-buckets": buckets,
	})
	return operation("broker", "createQueue", string(configuration), true)
}

func addSettings(match string, settings map[string]any) call {
	encoded, _ := json.Marshal(settings)
	return operation("broker", "addAddressSettings", match, string(encoded))
}

// queueSettings is a whole entry for an exact name, since adding one replaces the last.
func queueSettings(p policy.Policy) map[string]any {
	return map[string]any{
		"maxDeliveryAttempts":      p.MaxAttempts,
		"redeliveryDelay":          p.Delay.Milliseconds(),
		"redeliveryMultiplier":     p.Multiplier,
		"maxRedeliveryDelay":       p.MaxDelay.Milliseconds(),
		"managementBrowsePageSize": math.MaxInt32,
		// Without these a listing cuts long headers, and a peek stalls on a paged queue.
		"managementMessageAttributeSizeLimit": -1,
		"maxReadPageBytes":                    -1,
		"maxReadPageMessages":                 -1,
	}
}
