package check

import (
	"context"
	"encoding/json"
	"reflect"

	"acklab/internal/crashtest"
	"acklab/internal/event"
	"acklab/internal/messaging"
	"acklab/internal/shop/evidence"
	"acklab/internal/shop/order"
	"acklab/internal/shop/outbox"
)

// relayRows are enough for a first, a last and one between.
const relayRows = 5

var relayCrashes = []event.Point{
	{Point: string(outbox.AfterRead), Order: "order-1"},
	{Point: string(outbox.BeforeMark), Order: "order-2"},
	{Point: string(outbox.AfterMark), Order: "order-1"},
	{Point: string(outbox.AfterMark), Order: "order-5"},
}

// faultyRuns are those that a relay meets in the trial, before one with no fault.
func (t *trial) faultyRuns() (runs []ExerciseOptions) {
	failing := func(after, count int) {
		var o ExerciseOptions
		o.FailAfter, o.Conditions.FailFirst = after, count
		runs = append(runs, o)
	}
	switch t.Trial {
	case crashtest.Crash:
		var o ExerciseOptions
		o.Session.CrashAt = func(p messaging.Point) bool {
			return string(p.Step) == t.Where.Point && p.Delivery.Label(order.Name) == t.Where.Order
		}
		return []ExerciseOptions{o}
	case crashtest.FailingWork:
		failing(0, passingFaults)
		failing(relayRows/2, 1)
		failing(relayRows-1, 1)
	case crashtest.EndlessFault:
		failing(1, 2*mostFailedSends)
	}
	return runs
}

// playRelayProgram gives each faulty run new rows, so that a relay which mends its failures by itself meets them all.
func playRelayProgram(ctx context.Context, t *trial) error {
	if err := t.Allow(ctx, crashtest.Attempts); err != nil {
		return err
	}
	p := crashtest.NewPlanner(t.seed)
	place := func(rows int) error {
		return t.fillOutbox(ctx, p.Plan(crashtest.Times(rows, crashtest.Valid)...).Orders)
	}
	if t.Trial == crashtest.Clean {
		if err := place(crashtest.Backlog); err != nil {
			return err
		}
	}
	for _, o := range t.faultyRuns() {
		waiting, err := t.waitingRows()
		if err == nil {
			err = place(relayRows - waiting)
		}
		if err == nil {
			err = t.relayProgram(ctx, o)
		}
		if err != nil {
			return err
		}
	}
	if err := t.relayProgram(ctx, ExerciseOptions{}); err != nil {
		return err
	}
	if err := t.judgeOutbox(ctx, p.Made); err != nil {
		return err
	}
	return t.judgeAnnouncements(ctx, p.Made)
}

func (t *trial) waitingRows() (int, error) {
	saved, err := outbox.Read(t.Box.Home, t.Lane.Namespace)
	return outbox.Summarise(saved).Waiting, err
}

func (t *trial) relayProgram(ctx context.Context, o ExerciseOptions) error {
	return t.inScene(evidence.Relay, func(scene crashtest.Scene) error {
		host, err := relayOnce(ctx, scene, t.program, o)
		missedCrash := o.Session.CrashAt != nil && !host.crashed.Load()
		missedFailure := o.Conditions.FailFirst > 0 && host.failedSends.Load() == 0
		if err == nil && (missedCrash || missedFailure) {
			return crashtest.Found(crashtest.Untried, 0, "Your relay did not send and mark each of the %d rows that waited, "+
				"as it had in the clean trial, so the check could not place its fault.", relayRows)
		}
		return err
	})
}

// judgeAnnouncements looks at the messages themselves, which a Go relay has no part in making.
func (t *trial) judgeAnnouncements(ctx context.Context, placed []*crashtest.Order) error {
	bodies := map[string][]byte{}
	for _, o := range placed {
		bodies[o.ID] = o.Body
	}
	scan := messaging.ScanOptions{Queue: t.Lane.Queue(order.Orders), Bodies: true}
	var finding *crashtest.Finding
	_, err := t.Broker.Scan(ctx, scan, func(m messaging.Stored) error {
		switch id := m.Headers[order.BusinessID]; {
		case !sameJSON(m.Body, bodies[id]):
			finding = crashtest.Found(crashtest.Altered, 0,
				"A message is not the one that its row holds. Send the row's JSON as the body, and its businessId as a property.")
		case !m.Persistent || !m.Expires.IsZero():
			finding = crashtest.Found(Unannounced, 2, "A row is marked as sent, although the broker may yet lose its message: "+
				"that is not persistent, or has a time to live.")
		}
		return nil
	})
	if err == nil && finding != nil {
		return finding
	}
	return err
}

func sameJSON(a, b []byte) bool {
	var one, other any
	return json.Unmarshal(a, &one) == nil && json.Unmarshal(b, &other) == nil && reflect.DeepEqual(one, other)
}
