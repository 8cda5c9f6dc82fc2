package main

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"acklab/internal/event"
	"acklab/internal/kit"
	"acklab/internal/messaging"
	"acklab/internal/shop/order"
	"acklab/internal/shop/worker"
	"acklab/internal/station/scenario"
	"acklab/solutions/deadletters"
)

// crowd is the number of competing workers.
const crowd = 16

var benchLane = order.Lane{Namespace: "bench", Scenario: order.Retry}

// open is what `lab s06 ...` sets up before it runs, with a sink in place of the terminal.
func (b *broker) open(ctx context.Context, emit event.Sink) (scenario.LaneRun, error) {
	run := scenario.LaneRun{
		Lane: benchLane,
		Emit: emit, Say: func(string, ...any) {},
	}
	endpoint, err := b.box.Endpoint()
	if err != nil {
		return run, err
	}
	if run.Broker, err = order.Connect(ctx, endpoint); err != nil {
		return run, err
	}
	if err = messaging.Prepare(ctx, run.Broker, run.Lane.Queue(order.Orders)); err != nil {
		run.Broker.Close()
	}
	return run, err
}

// produce queues valid, persistent orders.
func (b *broker) produce(ctx context.Context, count int) error {
	run, err := b.open(ctx, func(event.Event) {})
	if err != nil {
		return err
	}
	defer run.Broker.Close()
	return run.Produce(ctx, scenario.ProduceOptions{Count: count, Priority: messaging.DefaultPriority})
}

// consume times workers that each commit that many orders, one to a transaction. Connecting is not timed.
func (b *broker) consume(ctx context.Context, workers, each int) (time.Duration, error) {
	var commits atomic.Int64
	count := func(e event.Event) {
		if e.Is(event.Commit{}) {
			commits.Add(1)
		}
	}
	consumer := scenario.Consumer{
		Intake: scenario.Intake{Count: each, Timeout: time.Minute}, Routine: worker.HandleEach(kit.Adapt(deadletters.Handle)),
	}
	var runs []scenario.LaneRun
	for range workers {
		run, err := b.open(ctx, count)
		if err != nil {
			return 0, err
		}
		defer run.Broker.Close()
		runs = append(runs, run)
	}
	group, ctx := errgroup.WithContext(ctx)
	began := time.Now()
	for _, run := range runs {
		group.Go(func() error { return run.Consume(ctx, consumer) })
	}
	err := group.Wait()
	took := time.Since(began)
	if err == nil && commits.Load() != int64(workers*each) {
		err = fmt.Errorf("%d of %d deliveries were committed", commits.Load(), workers*each)
	}
	return took, err
}

// cycle queues orders and times their consumption, which leaves the queue as deep as it was.
func (b *broker) cycle(ctx context.Context, workers, each int) (perMessage time.Duration, err error) {
	if err := b.produce(ctx, workers*each); err != nil {
		return 0, err
	}
	took, err := b.consume(ctx, workers, each)
	return took / time.Duration(workers*each), err
}

// startWarm gives both engines the same unmeasured work, so that the JVM has compiled what is then measured.
func (r *rig) startWarm(ctx context.Context) (map[string]*broker, error) {
	brokers, err := r.startEach(ctx)
	if err != nil {
		return nil, err
	}
	for _, engine := range r.engines {
		if _, err = brokers[engine].cycle(ctx, crowd, r.warmUp/crowd); err == nil {
			_, err = brokers[engine].cycle(ctx, 1, r.batch)
		}
		if err != nil {
			return nil, fmt.Errorf("warming %s up: %w", engine, err)
		}
	}
	return brokers, nil
}
