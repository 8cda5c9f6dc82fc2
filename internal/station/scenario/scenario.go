// Package scenario is what the s05, s06 and s09 commands do: produce, consume, browse and replay.
package scenario

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"acklab/internal/event"
	"acklab/internal/home"
	"acklab/internal/messaging"
	"acklab/internal/platform/exit"
	"acklab/internal/shop/evidence"
	"acklab/internal/shop/order"
	"acklab/internal/shop/outbox"
)

// LaneRun is one command's surroundings.
type LaneRun struct {
	Broker  messaging.Broker
	Connect messaging.Connect // a second connection
	Home    home.Home
	Lane    order.Lane
	Emit    event.Sink
	Say     func(format string, args ...any) // explanations and warnings
	Die     func()                           // ends the process with no goodbye
	// StartOver is optional. It says how to begin again the lesson that uses this namespace; "" if none does.
	StartOver func() string
}

func (r LaneRun) session(options messaging.Options) *messaging.Session {
	options.Die = r.Die
	return messaging.NewSession(r.Broker, r.Emit, options)
}

// closeAfter closes a job's session. The job's own error comes first, being the cause; a failure to close is then only
// mentioned.
func (r LaneRun) closeAfter(session *messaging.Session, jobErr error) error {
	closeErr := session.Close()
	if jobErr != nil && closeErr != nil {
		r.Say("Note: the session did not close cleanly. %v", closeErr)
	}
	return cmp.Or(jobErr, closeErr)
}

func (r LaneRun) emitTimeout(queue string, waited time.Duration, received, wanted int) {
	r.Emit(event.Of(event.Timeout{Queue: queue, Waited: &waited, Received: received, Wanted: wanted}))
}

// timedOut is the error after a TIMEOUT, which points to where orders are waiting.
func (r LaneRun) timedOut(ctx context.Context, queue string) error {
	if r.Lane == (order.Lane{}) {
		return exit.Errorf(exit.Timeout, "Nothing more came to %s in time. See `lab queue list`, or raise --timeout.", queue)
	}
	return exit.Errorf(exit.Timeout, "Nothing more came to %s in time. %s%s%s",
		queue, r.unusedNote(), r.whereOrdersWait(ctx, queue), r.startOverNote())
}

// explainEmpty tells a worker that waits on for its count when the queue has nothing left for it, and reports whether
// it did.
func (r LaneRun) explainEmpty(ctx context.Context, queue string) bool {
	if stats, err := r.Broker.Stats(ctx, queue); err != nil || stats.Total() > 0 {
		return false
	}
	r.Say("Note: %s is empty, so this waits until Ctrl-C or a new order. "+
		"`lab evidence --namespace %s` tells what became of earlier ones. %s%s%s",
		queue, r.Lane.Namespace.Name(), r.unusedNote(), r.whereOrdersWait(ctx, queue), r.startOverNote())
	return true
}

func (r LaneRun) startOverNote() string {
	if r.StartOver == nil {
		return ""
	}
	if advice := r.StartOver(); advice != "" {
		return "\n" + advice
	}
	return ""
}

// unusedNote catches a mistyped namespace, whose queues are as empty as a finished one's.
func (r LaneRun) unusedNote() string {
	if evidence.HasProduced(r.Home, r.Lane.Namespace) {
		return ""
	}
	return "You have not run produce in the namespace " + r.Lane.Namespace.Name() + ". "
}

func (r LaneRun) whereOrdersWait(ctx context.Context, watched string) string {
	if r.Lane.Scenario == order.OnceOnly {
		saved, _ := outbox.Read(r.Home, r.Lane.Namespace)
		if waiting := outbox.Summarise(saved).Waiting; waiting > 0 {
			return fmt.Sprintf("%d wait in the outbox: run `lab outbox relay --namespace %s`.", waiting, r.Lane.Namespace.Name())
		}
	}
	queues, err := order.QueuesOf(ctx, r.Broker, r.Lane.Namespace.Prefix())
	if errors.Is(err, messaging.ErrCannotManage) {
		return "Check the scenario and --namespace, or raise --timeout; " +
			"if a crashed worker's order never comes back, ask your instructor whether it is stranded."
	} else if err != nil {
		return "Check the scenario and --namespace, or raise --timeout."
	}
	switch here := queues[watched]; {
	case here.Scheduled > 0:
		return fmt.Sprintf("It has %d waiting out a redelivery delay: run this again, or raise --timeout.", here.Scheduled)
	case here.Delivering > 0 && here.Consumers == 0:
		return fmt.Sprintf("It has %d stranded, held for a consumer that is gone: only a restart of the broker frees them.",
			here.Delivering)
	case here.Delivering > 0:
		return fmt.Sprintf("Another worker holds %d of its messages.", here.Delivering)
	}
	var near, far []string
	for _, queue := range slices.Sorted(maps.Keys(queues)) {
		lane, target, _ := order.ParseQueue(queue)
		if queue == watched || queues[queue].Total() == 0 {
			continue
		}
		place := fmt.Sprintf("\n  %d in %s: %s", queues[queue].Total(), queue, BrowseCommand(lane, target))
		if lane.Namespace == r.Lane.Namespace {
			near = append(near, place)
		} else {
			far = append(far, place)
		}
	}
	if places := append(near, far...); len(places) > 0 {
		return "Orders are waiting elsewhere:" + strings.Join(places[:min(len(places), 5)], "")
	}
	if ready := queues[watched].Visible; ready > 0 {
		return fmt.Sprintf("It has %d ready now. If the broker is just busy, run this again, or raise --timeout.", ready)
	}
	return fmt.Sprintf("No other queue holds an order; send one with `lab %s produce --namespace %s`.",
		r.Lane.Scenario, r.Lane.Namespace.Name())
}

// BrowseCommand is what to type to look at a queue.
func BrowseCommand(lane order.Lane, target order.Target) string {
	command := "lab " + lane.Scenario + " browse"
	if name := target.Subscriber(); name != "" {
		command += " --subscriber " + name
	} else if target != order.Orders {
		command += " --target " + string(target)
	}
	return command + " --namespace " + lane.Namespace.Name()
}
