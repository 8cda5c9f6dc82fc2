package evidence

import (
	"context"
	"sync"
	"time"

	"acklab/internal/broker/trace"
	"acklab/internal/event"
	"acklab/internal/home"
)

const followPeriod = 20 * time.Millisecond

// Follow emits, in order, what this home's broker does from now on with a queue's messages: other clients' RECEIVE,
// COMMIT, ACK and ROLLBACK, and each DEAD_LETTER. It stops when ctx ends. catchUp returns once all that is
// in the trace has been emitted. emit must not call it.
func Follow(ctx context.Context, h home.Home, queue string, emit event.Sink) (catchUp func()) {
	return follow(ctx, h, queue, emit, func(kind trace.Kind) bool { return kind != trace.Sent })
}

// FollowSends is Follow for other clients' SEND alone.
func FollowSends(ctx context.Context, h home.Home, queue string, emit event.Sink) (catchUp func()) {
	return follow(ctx, h, queue, emit, func(kind trace.Kind) bool { return kind == trace.Sent })
}

func follow(
	ctx context.Context, h home.Home, queue string, emit event.Sink, wanted func(trace.Kind) bool,
) (catchUp func()) {
	reader := trace.Reader{Dir: h.Trace(), QueuePrefix: queue}
	_ = reader.SkipToEnd() // `lab evidence` explains a trace that cannot be read.
	var turn sync.Mutex
	catchUp = func() {
		turn.Lock()
		defer turn.Unlock()
		_ = reader.Read(func(r trace.Record) {
			if r.Queue == queue && wanted(r.Kind) && ctx.Err() == nil {
				emit(r.Event())
			}
		})
	}
	go func() {
		for ticks := time.Tick(followPeriod); ; {
			select {
			case <-ticks:
				catchUp()
			case <-ctx.Done():
				return
			}
		}
	}()
	return catchUp
}
