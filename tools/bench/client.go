package main

import "context"

// measureClient times whole processes that move one order, as somebody at a terminal waits for them.
func measureClient(ctx context.Context, r *rig) ([]row, error) {
	d, err := r.startDuel(ctx)
	if err != nil {
		return nil, err
	}
	steps := []struct {
		name       string
		commands   map[string][]string
		queued     int // afterwards
		wall, peak map[string]series
	}{
		{
			name: "Produce one order", queued: 1,
			commands: map[string][]string{labClient: d.lab("produce", 1), artemisClient: d.producer(1)},
		},
		{
			name:     "Consume one order",
			commands: map[string][]string{labClient: d.lab("consume", 1), artemisClient: d.artemis("consumer", 1)},
		},
	}
	for i := range steps {
		steps[i].wall, steps[i].peak = map[string]series{}, map[string]series{}
	}
	for round := range 1 + r.samples {
		for _, client := range []string{labClient, artemisClient} {
			for _, step := range steps {
				c, err := d.run(ctx, step.commands[client], step.queued)
				if err != nil {
					return nil, err
				}
				if round == 0 { // It fills the page cache, and has the broker load each protocol's classes.
					continue
				}
				step.wall[client] = append(step.wall[client], milliseconds(c.wall))
				if c.peakKiB > 0 {
					step.peak[client] = append(step.peak[client], float64(c.peakKiB)/1024)
				}
			}
		}
	}
	var rows []row
	for _, step := range steps {
		rows = append(rows,
			row{name: step.name + ", wall time", unit: "ms", byClient: step.wall, target: ratioAtMost(1.0 / 50)},
			row{name: step.name + ", peak resident memory", unit: "MiB", byClient: step.peak, target: ratioAtMost(1.0 / 6)})
	}
	return rows, nil
}
