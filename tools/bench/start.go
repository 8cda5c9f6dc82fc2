package main

import (
	"context"
	"errors"
)

// measureStart times the first start in a new lab home, with nothing else running.
func measureStart(ctx context.Context, r *rig) ([]row, error) {
	once := func(engine string) (float64, error) {
		b, err := r.start(ctx, engine)
		if err = errors.Join(err, r.closeBrokers()); err != nil {
			return 0, err
		}
		return milliseconds(b.startup), nil
	}
	for _, engine := range r.engines { // Unmeasured: it reads the programs into the page cache.
		if _, err := once(engine); err != nil {
			return nil, err
		}
	}
	taken, err := r.sample(once)
	return []row{
		{name: "Process start to `BROKER_READY`", unit: "ms", byEngine: taken, target: ratioAtMost(1.0 / 30)},
	}, err
}
