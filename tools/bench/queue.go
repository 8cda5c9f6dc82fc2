package main

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"

	"acklab/internal/messaging"
	"acklab/internal/messaging/wire"
	"acklab/internal/shop/order"
)

// queueJob is a command, and how it leaves the letters.
type queueJob struct {
	command []string
	moves   bool
}

func (b *broker) queueJobs() (replay, edit, byHeader, byBody queueJob) {
	job := func(verb string, flags ...string) queueJob {
		return queueJob{append([]string{b.box.Binary, "queue", verb, letterQueue}, flags...), verb == "replay"}
	}
	return job("replay", "--all", "--to", homeQueue), job("replay", "--all", "--to", homeQueue, "--set-field",
			"currency=EUR"),
		job("browse", "--match", "headers.tenant=t0"), job("browse", "--where", `.body.tenant == "t0"`)
}

// measureQueue times `lab queue` beside Artemis's own tools.
func measureQueue(ctx context.Context, r *rig) ([]row, error) {
	d, err := r.startDuel(ctx)
	if err != nil {
		return nil, err
	}
	url := d.jmsURL()
	transfer := queueJob{moves: true, command: []string{
		d.script, "transfer", "--silent", "--message-count", strconv.Itoa(r.letters), "--source-queue", letterQueue,
		"--target-queue", homeQueue,
		"--source-url", url, "--source-user", d.endpoint.User, "--source-password", d.endpoint.Password,
		"--target-url", url, "--target-user", d.endpoint.User, "--target-password", d.endpoint.Password,
	}}
	browser := queueJob{command: d.artemisOn(letterQueue, "browser", r.letters/tenants, "--filter", "tenant='t0'")}
	replay, edit, byHeader, byBody := d.queueJobs()
	jobs := []queueJob{byHeader, byBody, browser, replay, edit, transfer}
	seconds := make([]series, len(jobs))
	for round := range 1 + r.samples {
		for i, job := range jobs {
			c, err := d.onLetters(ctx, r.letters, job)
			if err != nil {
				return nil, err
			}
			if round > 0 { // The first warms the broker up.
				seconds[i] = append(seconds[i], c.wall.Seconds())
			}
		}
	}
	against := func(name string, ours, theirs series, goal target) row {
		return row{
			name: fmt.Sprintf(name, grouped(r.letters)), unit: "s",
			byClient: map[string]series{labClient: ours, artemisClient: theirs}, target: goal,
		}
	}
	return []row{
		against("Replay %s letters, beside `transfer`", seconds[3], seconds[5], ratioAtMost(1.0/2)),
		against("Edit and replay %s letters, beside `transfer`", seconds[4], seconds[5], ratioAtMost(1)),
		against("Browse %s letters by a header, beside `browser`", seconds[0], seconds[2], ratioAtMost(1.0/3)),
		against("Browse %s letters by jq on the body, beside `browser` by a header", seconds[1], seconds[2],
			ratioAtMost(0.6)),
	}, nil
}

// measureDeepQueue compares a queue with one ten times as deep, in one sample each, since that is slow to fill.
func measureDeepQueue(ctx context.Context, r *rig) ([]row, error) {
	const deeper = 10
	var rows []row
	record := func(engine, name, unit string, value float64, goal target) {
		at := slices.IndexFunc(rows, func(r row) bool { return r.name == name })
		if at < 0 {
			at, rows = len(rows), append(rows, row{name: name, unit: unit, byEngine: map[string]series{}, target: goal})
		}
		rows[at].byEngine[engine] = series{value}
	}
	for _, engine := range r.engines {
		b, err := r.start(ctx, engine)
		if err != nil {
			return nil, err
		}
		replay, edit, _, byBody := b.queueJobs()
		jobs := []queueJob{byBody, replay, edit}
		costs := map[int][]cost{}
		for _, letters := range []int{r.letters, r.letters, deeper * r.letters} { // The first warms the broker up.
			costs[letters] = nil
			for _, job := range jobs {
				c, err := b.onLetters(ctx, letters, job)
				if err != nil {
					return nil, err
				}
				costs[letters] = append(costs[letters], c)
			}
		}
		for i, job := range []string{"Browse by body", "Replay", "Edit and replay"} {
			shallow, deep := costs[r.letters][i], costs[deeper*r.letters][i]
			name, over := job+", "+grouped(deeper*r.letters)+" letters, ", " over that of "+grouped(r.letters)
			record(engine, name+"time", "s", deep.wall.Seconds(), target{})
			record(engine, name+"time"+over, "×", deep.wall.Seconds()/shallow.wall.Seconds(), bothAtMost(12))
			if shallow.peakKiB > 0 {
				record(engine, name+"peak memory", "MiB", float64(deep.peakKiB)/1024, target{})
				record(engine, name+"peak memory"+over, "×", float64(deep.peakKiB)/float64(shallow.peakKiB), bothAtMost(2))
			}
		}
		if err := r.closeBrokers(); err != nil {
			return nil, err
		}
	}
	return rows, nil
}

// onLetters meters a job on so many letters, and then asks the broker where they are.
func (b *broker) onLetters(ctx context.Context, letters int, job queueJob) (c cost, err error) {
	endpoint, err := b.box.Endpoint()
	if err != nil {
		return c, err
	}
	admin, err := order.Connect(ctx, endpoint)
	if err != nil {
		return c, err
	}
	defer admin.Close()
	if awaitCount(ctx, admin, letterQueue, letters, 0) != nil {
		if err := b.makeLetters(ctx, admin, letters); err != nil {
			return c, err
		}
	}
	if c, err = meter(ctx, b.box, job.command); err != nil {
		return c, err
	}
	if job.moves {
		return c, awaitCount(ctx, admin, homeQueue, letters, time.Second)
	}
	return c, awaitCount(ctx, admin, letterQueue, letters, time.Second)
}

func awaitCount(ctx context.Context, admin messaging.Admin, queue string, want int, patience time.Duration) error {
	var stats messaging.Stats
	reached, err := wire.Poll(ctx, patience, func() (_ bool, err error) {
		stats, err = admin.Stats(ctx, queue)
		return stats.Visible == want, err
	})
	if err == nil && !reached {
		return fmt.Errorf("%s has %d messages, not %d", queue, stats.Visible, want)
	}
	return err
}
