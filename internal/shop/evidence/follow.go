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
	reader := trace.Reader{Dir: h.Trace(), QueuePrefix: queue}
	_ = reader.SkipToEnd() // `lab evidence` explains a trace that cannot be read.
	var turn sync.Mutex
	catchUp = func() {
		turn.Lock()
		defer turn.Unlock()
		_ = reader.Read(func(r trace.Record) {
			if r.Queue == queue && r.Kind != trace.Sent && ctx.Err() == nil {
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
