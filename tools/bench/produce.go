package main

import (
	"context"
	"fmt"
	"strconv"
)

// measureProduce times whole processes that fill an empty queue with persistent messages.
// lab pipelines its sends, and Artemis's producer awaits each unless it is given a batch, so both ways are shown.
func measureProduce(ctx context.Context, r *rig) ([]row, error) {
	d, err := r.startDuel(ctx)
	if err != nil {
		return nil, err
	}
	batch := r.bulk / 10
	var pipelined, blocking, batched series
	ways := []struct {
		command []string
		rates   *series
	}{
		{d.lab("produce", r.bulk), &pipelined},
		{d.producer(r.bulk), &blocking},
		{d.producer(r.bulk, "--commit-interval", strconv.Itoa(batch)), &batched},
	}
	for round := range 1 + r.samples {
		for _, way := range ways {
			c, err := d.run(ctx, way.command, r.bulk)
			if err == nil {
				err = d.reset(ctx)
			}
			if err != nil {
				return nil, err
			}
			if round > 0 { // The first warms the broker up.
				*way.rates = append(*way.rates, float64(r.bulk)/c.wall.Seconds())
			}
		}
	}
	against := func(way string, theirs series) row {
		return row{
			name: fmt.Sprintf("Produce %s persistent messages, `artemis` %s", grouped(r.bulk), way), unit: "messages/s",
			byClient: map[string]series{labClient: pipelined, artemisClient: theirs}, target: ratioAtLeast(1.5),
		}
	}
	return []row{against("awaiting each", blocking), against("committing every "+grouped(batch), batched)}, nil
}
