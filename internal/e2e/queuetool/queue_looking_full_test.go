//go:build full

package queuetool_test

import (
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/go-stomp/stomp/v3/frame"

	"acklab/internal/e2e"
	"acklab/internal/platform/exit"
)

// These compare the whole broker, so they have one of their own, and take turns.
func TestLookingAtAProductionBrokerChangesNothing(t *testing.T) {
	t.Parallel()
	broker := e2e.NewProduction(t, func(string) {})
	for name, test := range map[string]func(e2e.Production){
		"any read":           readsLeaveNothing,
		"a lowered limit":    aLoweredLimitKillsNothing,
		"a long listing":     aLongListingSetsNothing,
		"special queues":     specialQueuesAreLeftAlone,
		"a killed export":    aKilledExportTakesNothing,
		"a fault at a frame": interruptedReadsLeaveNothing,
	} {
		t.Run(name, func(t *testing.T) { test(broker.For(t)) })
	}
}

// oneAttemptLeft makes a queue on which any failed delivery is a message's last.
func oneAttemptLeft(p e2e.Production, count int) string {
	queue, _ := p.MakeQueueAndDLQ()
	p.JMS(e2e.Core).Send(queue, 0, count, "{}")
	return queue
}

func noneWasDelivered(p e2e.Production, queue string) {
	p.Helper()
	letters := p.JMS(e2e.Core).TakeAll(queue)
	if len(letters) == 0 || slices.ContainsFunc(letters, func(m e2e.Letter) bool { return m.Redelivered }) {
		p.Errorf("an attempt was counted: %+v", letters)
	}
}

func readsLeaveNothing(p e2e.Production) {
	queue := oneAttemptLeft(p, 3)
	before := p.State()
	for _, scheme := range []string{"amqp", "stomp"} {
		for _, command := range []string{
			"list %s", "browse %s", "browse %s --body --limit 1", "browse %s --group-by body.sum",
			"export %s all.jsonl --force", "discard %s --all --dry-run", "replay %s --all --to DLQ --set-field a=b --dry-run",
		} {
			p.IsStill(before, p.Over(scheme, p.Admin.Host).OK("queue "+fmt.Sprintf(command, queue)).String())
		}
		p.IsStill(before, p.Over(scheme, p.Admin.Host).Exec("queue browse --body mistyped").Is(exit.Usage).String())
	}
	noneWasDelivered(p, queue)
}

func aLoweredLimitKillsNothing(p e2e.Production) {
	queue := p.MakeQueue(p.Prefix, nil)
	p.JMS(e2e.Core).Send(queue, 0, 2, "{}")
	for range 3 {
		p.JMS(e2e.Core).Fail(queue, 2)
	}
	p.SetAddress(queue, e2e.Settings{"maxDeliveryAttempts": 2})
	p.Holds(queue, 2)
	before := p.State()
	export := p.Exec("queue export " + queue + " all.jsonl")
	p.IsStill(before, export.String())
	export.Is(exit.OK, "EXPORTED messages=2")
}

func aLongListingSetsNothing(p e2e.Production) {
	const count = 250 // Artemis lists 200.
	plain, limited := p.MakeQueue(p.Prefix+".plain", nil), p.MakeQueue(p.Prefix+".limited", nil)
	p.SetAddress(limited, e2e.Settings{"managementBrowsePageSize": 2})
	for _, queue := range []string{plain, limited} {
		p.JMS(e2e.Core).Send(queue, 0, count, "{}")
		before := p.State()
		p.Through(func(f *frame.Frame) e2e.Verdict {
			if operation := f.Header.Get("_AMQ_OperationName"); strings.HasSuffix(operation, "AddressSettings") {
				p.Errorf("a listing called %s", operation)
			}
			return e2e.Pass
		}).OK("queue browse "+queue+" --group-by headers.parity", "GROUP count=125", "GROUP count=125", "SUMMARY")
		p.IsStill(before, "a listing")
	}
}

func aKilledExportTakesNothing(p e2e.Production) {
	queue := oneAttemptLeft(p, 3)
	before := p.State()
	var deliveries atomic.Int64
	killedAt(p.Lab, func(f *frame.Frame) bool {
		return f.Command == frame.MESSAGE && f.Header.Get("parity") != "" && deliveries.Add(1) == 2
	}, "queue export "+queue+" all.jsonl")
	p.IsStill(before, "a killed export")
	noneWasDelivered(p, queue)
}

func interruptedReadsLeaveNothing(p e2e.Production) {
	queue := oneAttemptLeft(p, 3)
	before := p.State()
	for command, scheme := range map[string]string{"export %s all.jsonl --force": "amqp", "browse %s --body": "stomp"} {
		l, command := p.Over(scheme, p.Admin.Host).Lab, "queue "+fmt.Sprintf(command, queue)
		healthy, frames := interruptedAt(l, 0, false, command)
		healthy.Is(exit.OK)
		for _, at := range fewerFramesToFault(frames) {
			for fault, kills := range faults {
				read, _ := interruptedAt(l, at, kills, command)
				p.IsStill(before, fmt.Sprint("a ", fault, " at frame ", at, " of\n", read))
				if read.Code == exit.OK && len(read.Events) != len(healthy.Events) {
					p.Errorf("a %s at frame %d passed for a whole read:\n%s", fault, at, read)
				}
			}
		}
	}
	noneWasDelivered(p, queue)
}

// specialQueuesAreLeftAlone accepts a refusal, but no part of a queue for the whole.
func specialQueuesAreLeftAlone(p e2e.Production) {
	for name, settings := range map[string]e2e.Settings{
		"purging": {"purge-on-no-consumers": true}, "disabled": {"enabled": false}, "exclusive": {"exclusive": true},
		"closed": {"max-consumers": 0}, "waiting": {"consumers-before-dispatch": 2}, "paused": nil,
	} {
		queue := p.MakeQueue(p.Prefix+"."+name, nil)
		p.JMS(e2e.Core).Send(queue, 0, 2, "{}")
		if settings == nil {
			p.Manage(nil, "queue."+queue, "pause")
		} else {
			settings["name"] = queue
			p.Manage(nil, "broker", "updateQueue", settings)
		}
		before := p.State()
		p.IsStill(before, p.OK("queue browse "+queue, "BROWSE", "BROWSE", "SUMMARY visible=2").String())
		export := p.Exec("queue export " + queue + " all.jsonl --force")
		p.IsStill(before, export.String())
		if export.Code == exit.OK {
			export.Is(exit.OK, "EXPORTED messages=2")
		}
	}
}
