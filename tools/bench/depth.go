package main

import (
	"context"
	"fmt"
)

// flat is the most that a tenfold backlog may multiply a message's cost by. It leaves room for noise.
const flat = 1.25

// measureDepth times one worker at the head of a queue that never falls below each depth.
func measureDepth(ctx context.Context, r *rig) ([]row, error) {
	brokers, err := r.startWarm(ctx)
	if err != nil {
		return nil, err
	}
	var rows []row
	queued := 0
	for _, depth := range []int{r.shallow, r.deep} {
		for _, b := range brokers {
			if err := b.produce(ctx, depth-queued); err != nil {
				return nil, err
			}
		}
		queued = depth
		taken, err := r.sample(func(engine string) (float64, error) {
			perMessage, err := brokers[engine].cycle(ctx, 1, r.batch)
			return milliseconds(perMessage), err
		})
		if err != nil {
			return nil, err
		}
		rows = append(rows,
			row{name: fmt.Sprintf("Cost of a message, %s queued", grouped(depth)), unit: "ms", byEngine: taken})
	}
	growth := map[string]series{}
	for _, engine := range r.engines {
		growth[engine] = series{rows[1].byEngine[engine].median() / rows[0].byEngine[engine].median()}
	}
	return append(rows, row{
		name: "Cost on the deep queue over the shallow", unit: "×", byEngine: growth, target: builtinAtMost(flat),
	}), nil
}
