package queuetool

import (
	"context"

	"acklab/internal/broker/policy"
	"acklab/internal/event"
)

// Create makes a queue with its side queues, unless it exists, and changes those of its settings that are given.
func (t Tool) Create(ctx context.Context, queue string, settings policy.Overrides) error {
	found, err := t.Broker.Queues(ctx, func(name string) bool { return name == queue })
	if err != nil {
		return err
	}
	_, existed := found[queue]
	changes := settings != policy.Overrides{}
	question := "Create it?"
	if existed && changes {
		question = "Change its settings?"
	}
	if err := t.Ask("%s", question); err != nil {
		return err
	}
	// A queue that somebody else configured is left alone, unless it is to follow these settings and so needs the DLQ that
	// they name.
	if !existed || changes {
		err = t.Broker.Provision(ctx, queue)
	}
	if err == nil && changes {
		var own policy.Overrides
		if own, err = t.Broker.Overrides(ctx, policy.Scope(queue)); err == nil {
			err = t.Broker.SetOverrides(ctx, policy.Scope(queue), settings.Over(own))
		}
	}
	if err == nil {
		t.emit(event.Created{Queue: queue, Existed: existed})
	}
	return err
}
