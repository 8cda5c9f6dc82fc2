package queuetool

import (
	"context"
	"runtime/metrics"
	"time"

	"acklab/internal/platform/exit"
)

// What an expression may take on one message.
const (
	evaluationTime  = 2 * time.Second
	evaluationBytes = 128 << 20
)

// run shows each the expression's results for a view, until it has had enough.
// One step of jq can be endless and deaf, so it runs aside: a refusal ends the command, and the step with it.
func (e *Expression) run(ctx context.Context, view map[string]any, each func(result any) (enough bool)) error {
	if e.code == nil {
		each(follow(view, e.path))
		return nil
	}
	limited, cancel := context.WithCancel(ctx)
	defer cancel()
	ended := make(chan error, 1)
	go func() { ended <- e.runToEnd(limited, view, each) }()
	return e.watch(ctx, ended)
}

func (e *Expression) runToEnd(ctx context.Context, view map[string]any, each func(any) bool) error {
	for results := e.code.RunWithContext(ctx, view); ; {
		result, more := results.Next()
		if failure, failed := result.(error); failed {
			return undecided{failure}
		}
		if !more || each(result) {
			return nil
		}
	}
}

func (e *Expression) watch(ctx context.Context, ended <-chan error) error {
	const interval = 2 * time.Millisecond
	checks := time.NewTicker(interval)
	defer checks.Stop()
	began, memoryAtFirst := time.Now(), uint64(0) // Most end before the first check.
	for {
		select {
		case err := <-ended:
			if ctx.Err() != nil {
				return ctx.Err()
			}
			return err
		case <-ctx.Done():
			return ctx.Err()
		case <-checks.C:
		}
		memory := processMemory()
		if memoryAtFirst == 0 {
			memoryAtFirst = memory
		}
		if memory > memoryAtFirst+evaluationBytes || time.Since(began) > evaluationTime {
			return exit.Errorf(exit.Usage, "The expression %.200q took more than %v or %d MiB on one message, "+
				"and was stopped. Look for a loop in it.", e.text, evaluationTime, evaluationBytes>>20)
		}
	}
}

func processMemory() uint64 {
	sample := []metrics.Sample{{Name: "/memory/classes/total:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}
