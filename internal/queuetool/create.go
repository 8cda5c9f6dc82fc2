package queuetool

import (
	"context"

	"acklab/internal/broker/policy"
	"acklab/internal/event"
)

// sharedSettings is a broker on which other people make queues and settings too.
type sharedSettings interface {
	// CheckCreate refuses a queue if making it, or changing its settings, would take over anything of theirs.
	CheckCreate(ctx context.Context, queue string, changes bool) error
}

// Create makes a queue with its side queues, unless it exists, and changes those of its settings that are given.
func (t Tool) Create(ctx context.Context, queue string, settings policy.Overrides) error {
	found, err := t.Broker.Queues(ctx, func(name string) bool { return name == queue })
	if err != nil {
		return err
	}
	_, existed := found[queue]
	changes := settings != policy.Overrides{}
	if broker, shared := t.Broker.(sharedSettings); shared {
		if err := broker.CheckCreate(ctx, queue, changes); err != nil {
			return err
		}
	}
	question := "Create it?"
	if existed && changes {
		question = "Change its settings?"
	}
	if err := t.Ask("%s", question); err != nil {
		return err
	}
	if !existed || changes { // One that a send made may still lack the DLQ that its settings name.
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
