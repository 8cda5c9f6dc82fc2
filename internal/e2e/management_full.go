//go:build full

package e2e

import (
	"encoding/json"
	"fmt"
	"maps"
	"strings"
	"time"

	"github.com/google/go-cmp/cmp"
)

// Settings are a queue's, an address's or a divert's, under the names that Artemis's JSON has.
type Settings map[string]any

// Manage calls Artemis's management through its own client. Settings among the arguments go as JSON text.
func (p Production) Manage(result any, resource, operation string, arguments ...any) {
	p.Helper()
	Must(p.T, p.manage(result, resource, operation, arguments...))
}

func (p Production) manage(result any, resource, operation string, arguments ...any) error {
	values := []any{}
	for _, argument := range arguments {
		if settings, are := argument.(Settings); are {
			argument = p.jsonOf(settings)
		}
		values = append(values, argument)
	}
	request := jmsRequest{Step: "manage", Name: resource, Operation: operation, Body: p.jsonOf(values)}
	return p.askJMS(request, &[]any{result})
}

func (p Production) jsonOf(value any) string {
	text, err := json.Marshal(value)
	Must(p.T, err)
	return string(text)
}

// MakeQueue makes a durable anycast queue on an address of its name, unless the settings say otherwise.
func (p Production) MakeQueue(name string, settings Settings) string {
	p.Helper()
	all := Settings{"name": name, "address": name, "routing-type": "ANYCAST", "durable": true}
	maps.Copy(all, settings)
	p.Manage(nil, "broker", "createQueue", all)
	return name
}

func (p Production) SetAddress(match string, settings Settings) {
	p.Helper()
	p.Manage(nil, "broker", "addAddressSettings", match, settings)
}

// MakeQueueAndDLQ makes two queues under the Prefix. The first gives each message one attempt.
func (p Production) MakeQueueAndDLQ() (queue, dlq string) {
	p.Helper()
	queue, dlq = p.MakeQueue(p.Prefix+".orders", nil), p.MakeQueue(p.Prefix+".dead", nil)
	p.SetAddress(queue, Settings{"deadLetterAddress": dlq, "maxDeliveryAttempts": 1})
	return queue, dlq
}

// RemoveQueues removes those under the Prefix, with their settings, since thousands would slow the broker.
func (p Production) RemoveQueues() {
	p.Helper()
	var names []string
	p.Manage(&names, "broker", "getQueueNames")
	for _, name := range names {
		if strings.HasPrefix(name+".", p.Prefix+".") {
			p.Manage(nil, "broker", "destroyQueue", name, true, true)
			p.Manage(nil, "broker", "removeAddressSettings", name)
		}
	}
}

// Kill has the broker dead-letter all that a queue holds.
func (p Production) Kill(queue string) {
	p.Helper()
	p.Manage(nil, "queue."+queue, "sendMessagesToDeadLetterAddress", "")
	p.Holds(queue, 0)
}

// Count asks management; but a browser, where every queue pages, since Artemis may then count too few.
func (p Production) Count(queue string) (count int) {
	p.Helper()
	if p.Pages {
		return len(p.JMS(Core).Browse(queue))
	}
	p.Manage(&count, "queue."+queue, "getMessageCount")
	return count
}

// Holds waits for a queue to have so many messages, with none of them in a client's hands.
func (p Production) Holds(queue string, count int) {
	p.Helper()
	type counts struct{ Messages, Delivering int }
	p.settles(queue, counts{Messages: count}, func() any {
		now := counts{Messages: p.Count(queue)}
		p.Manage(&now.Delivering, "queue."+queue, "getDeliveringCount")
		return now
	})
}

// settles gives the broker time to clear up after a client, but less than it takes to sweep idle addresses away.
func (p Production) settles(what string, want any, look func() any) {
	p.Helper()
	for deadline := time.Now().Add(15 * time.Second); ; time.Sleep(20 * time.Millisecond) {
		diff := cmp.Diff(want, look())
		if diff == "" {
			return
		} else if time.Now().After(deadline) {
			p.Fatalf("%s (-want +got):\n%s", what, diff)
		}
	}
}

// State is all that a read must leave alone.
type State struct {
	Queues   map[string]QueueState
	Settings map[string]string // of each address
}

type QueueState struct {
	Name, Address, Paused                                         string
	MessageCount, DeliveringCount, ScheduledCount, ConsumerCount  string
	MessagesAdded, MessagesAcked, MessagesKilled, MessagesExpired string
}

func (p Production) State() State {
	p.Helper()
	var listing string
	var queues struct{ Data []QueueState }
	p.settles("a listing", "<nil>", func() any { // It trips over a queue that is being removed.
		all := Settings{"field": "", "operation": "", "value": ""}
		return fmt.Sprint(p.manage(&listing, "broker", "listQueues", all, 1, 10_000))
	})
	Must(p.T, json.Unmarshal([]byte(listing), &queues))
	state := State{map[string]QueueState{}, map[string]string{}}
	for _, queue := range queues.Data {
		if !strings.HasPrefix(queue.Name, managementAddress) { // The Java client's own replies.
			state.Queues[queue.Name] = queue
		}
	}
	var addresses string
	p.Manage(&addresses, "broker", "listAddresses", "\n")
	for address := range strings.FieldsSeq(addresses) {
		if address != managementAddress { // Artemis makes it for whoever sends to it, and sweeps it away.
			var settings string
			p.Manage(&settings, "broker", "getAddressSettingsAsJSON", address)
			state.Settings[address] = settings
		}
	}
	return state
}

const managementAddress = "activemq.management"

// IsStill waits for the whole broker to be as it was, so no other test may be using it.
func (p Production) IsStill(before State, after string) {
	p.Helper()
	p.settles("the broker, after "+after, before, func() any { return p.State() })
}
