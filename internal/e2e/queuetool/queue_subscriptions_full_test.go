//go:build full

package queuetool_test

import (
	"fmt"
	"slices"
	"testing"

	"acklab/internal/e2e"
	"acklab/internal/platform/exit"
)

func queuesOn(p e2e.Production, address string) (names []string) {
	p.Helper()
	p.Manage(&names, "address."+address, "getQueueNames")
	return names
}

// isListedAndBrowsed checks a queue under both of its names.
func isListedAndBrowsed(p e2e.Production, address, queue string, count int) {
	p.Helper()
	names := p.OK("queue list").Values("QUEUE", "name")
	if !slices.Contains(names, queue) && !slices.Contains(names, address+"::"+queue) {
		p.Errorf("%s is not listed", queue)
	}
	for _, name := range []string{queue, address + "::" + queue} {
		shown := ends(p.OK("queue browse --body "+name), exit.OK, fmt.Sprint("SUMMARY visible=", count))
		if !slices.Equal(shown.Values("BROWSE", "body"), slices.Repeat([]string{"{}"}, count)) {
			p.Error(shown)
		}
	}
	p.Holds(queue, count)
}

// waysHome each empty a DLQ into the queues that its letters came from.
var waysHome = map[string][]string{
	"unedited": {"replay %s --all --yes"},
	"edited":   {"replay %s --all --yes --set-field mended=yes"},
	"saved":    {"discard %s --all --yes --save s.jsonl", "import %s s.jsonl --yes", "replay %s --all --yes"},
}

func runOn(p e2e.Production, queue string, commands []string) {
	p.Helper()
	for _, command := range commands {
		p.OK("queue " + fmt.Sprintf(command, queue))
	}
}

func TestASubscriptionsLetterGoesBackToItAlone(t *testing.T) {
	t.Parallel()
	for name, subscription := range map[string]struct {
		client e2e.Client
		make   func(j e2e.JMS, topic, name string)
	}{
		"core/durable": {e2e.Core, e2e.JMS.Subscribe}, "core/shared": {e2e.Core, e2e.JMS.Share},
		"qpid/durable": {e2e.Qpid, e2e.JMS.Subscribe}, "qpid/shared": {e2e.Qpid, e2e.JMS.Share},
		"openwire/durable": {e2e.OpenWire, e2e.JMS.Subscribe},
	} {
		t.Run(name, func(t *testing.T) {
			p := e2e.OnProduction(t)
			client, topic, dlq := p.JMS(subscription.client), p.Prefix+".events", p.MakeQueue(p.Prefix+".dead", nil)
			p.SetAddress(topic, e2e.Settings{"deadLetterAddress": dlq})
			subscription.make(client, topic, p.Prefix+".billing")
			billing := queuesOn(p, topic)[0]
			audit := p.MakeQueue(p.Prefix+".audit", e2e.Settings{"address": topic, "routing-type": "MULTICAST"})
			client.OnTopics().Send(topic, 0, 3, "{}")
			isListedAndBrowsed(p, topic, billing, 3)
			for _, way := range []string{"unedited", "saved", "edited"} {
				p.Kill(billing)
				p.Holds(dlq, 3)
				runOn(p, dlq, waysHome[way])
				for queue, count := range map[string]int{dlq: 0, billing: 3, audit: 3} {
					p.Holds(queue, count)
				}
			}
			p.OK("queue send "+topic+"::"+billing+" --yes --body {}", "SEND")
			p.Holds(billing, 4)
			p.OK("queue discard "+topic+"::"+billing+" --all --yes", "DISCARDED messages=4")
			p.Holds(billing, 0)
			p.Holds(audit, 3)
		})
	}
}

func TestArtemissOwnDLQForAnAddressIsWorked(t *testing.T) {
	t.Parallel()
	for way, commands := range waysHome {
		t.Run(way, func(t *testing.T) {
			p := e2e.OnProduction(t)
			dead, queue, other := p.Prefix+"-dead", p.MakeQueue(p.Prefix+".a", nil), p.MakeQueue(p.Prefix+".b", nil)
			p.SetAddress(p.Prefix+".#", e2e.Settings{
				"deadLetterAddress": dead, "autoCreateDeadLetterResources": true, "maxDeliveryAttempts": 1,
			})
			for _, name := range []string{queue, other} {
				p.JMS(e2e.Core).Send(name, 0, 3, "{}")
				p.JMS(e2e.Core).Fail(name, 3)
				p.Holds(name, 0)
			}
			isListedAndBrowsed(p, dead, "DLQ."+queue, 3)
			runOn(p, "DLQ."+queue, commands)
			holdNumbers(p, upTo(3), queue)
			p.Holds("DLQ."+queue, 0)
			p.Holds("DLQ."+other, 3)
		})
	}
}
