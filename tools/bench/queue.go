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

// The letters are sent straight to the DLQ, since failing each would take longer than what is measured.
var letterQueue, homeQueue = duelLane.Queue(order.DLQ), duelLane.Queue(order.Orders)

// tenants is how many values the letters' tenant header has. A filtered browse picks one.
const tenants = 10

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

// measureQueue times `lab queue` beside Artemis's own tools, and reads its memory on a queue and on ten times that.
func measureQueue(ctx context.Context, r *rig) ([]row, error) {
	var rows []row
	var err error
	if slices.Contains(r.engines, artemis) {
		if rows, err = queueSpeed(ctx, r); err != nil {
			return nil, err
		}
	}
	if err := r.closeBrokers(); err != nil {
		return nil, err
	}
	memory, err := queueMemory(ctx, r)
	return append(rows, memory...), err
}

func queueSpeed(ctx context.Context, r *rig) ([]row, error) {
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
		against("Browse %s letters by jq on the body, beside `browser` by a header", seconds[1], seconds[2], target{}),
	}, nil
}

// queueMemory takes one sample of each, since a deep queue is slow to fill and a peak varies little.
func queueMemory(ctx context.Context, r *rig) ([]row, error) {
	const deeper = 10
	brokers, err := r.startEach(ctx)
	if err != nil {
		return nil, err
	}
	peaks := map[int]map[string]series{r.letters: {}, deeper * r.letters: {}}
	growth := map[string]series{}
	for engine, b := range brokers {
		_, edit, _, byBody := b.queueJobs()
		for _, letters := range []int{r.letters, deeper * r.letters} {
			var peakKiB int64
			for _, job := range []queueJob{byBody, edit} {
				c, err := b.onLetters(ctx, letters, job)
				if err != nil || c.peakKiB == 0 {
					return nil, err
				}
				peakKiB = max(peakKiB, c.peakKiB)
			}
			peaks[letters][engine] = series{float64(peakKiB) / 1024}
		}
		growth[engine] = series{peaks[deeper*r.letters][engine][0] / peaks[r.letters][engine][0]}
	}
	peak := func(letters int) row {
		return row{
			name: fmt.Sprintf("Peak memory to browse by body, or edit and replay, %s letters", grouped(letters)), unit: "MiB",
			byEngine: peaks[letters],
		}
	}
	return []row{
		peak(r.letters), peak(deeper * r.letters),
		{name: "Memory on the deep queue over the shallow", unit: "×", byEngine: growth, target: bothAtMost(2)},
	}, nil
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
		if err := makeLetters(ctx, admin, letters); err != nil {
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

func makeLetters(ctx context.Context, admin messaging.Broker, count int) error {
	if err := order.Remove(ctx, admin, duelLane.Namespace); err != nil {
		return err
	}
	if err := admin.Provision(ctx, homeQueue); err != nil {
		return err
	}
	const atOnce = 10_000
	var waits []func() error
	for i := range count {
		tenant := fmt.Sprint("t", i%tenants)
		content, err := order.New(fmt.Sprint("letter-", i), i, order.Standard).WithHeader("tenant", tenant).
			WithField("tenant", tenant)
		if err != nil {
			return err
		}
		m := messaging.NewMessage(content)
		waits = append(waits, admin.Send(messaging.Outgoing{Message: m, Queue: letterQueue}))
		if len(waits) < atOnce && i < count-1 {
			continue
		}
		for _, wait := range waits {
			if err := wait(); err != nil {
				return err
			}
		}
		if err := awaitCount(ctx, admin, letterQueue, i+1, time.Minute); err != nil {
			return err
		}
		waits = nil
	}
	return nil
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
