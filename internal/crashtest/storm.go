package crashtest

import (
	"context"
	"sync"
	"time"

	"acklab/internal/platform/proxy"
)

// A storm has its most kills; or its fewest, if the worker is slow to start.
const (
	mostKills, fewestKills = 24, 8
	longestStorm           = 30 * time.Second
	stormBacklog           = 24
)

func backlog(c *campaign) Plan { return c.planner.Plan(Times(stormBacklog, Valid)...) }

// storm kills at random moments of a backlog. It fills the queue while the worker is dead, so that each life is busy.
func storm(ctx context.Context, c *campaign, w *wave) (*Finding, error) {
	w.begin()
	w.end()
	c.killOver(nil, Storm)
	more, began := w.Plan, time.Now()
	for kills := 0; kills < mostKills && (kills < fewestKills || time.Since(began) < longestStorm); kills++ {
		if err := c.send(ctx, more); err != nil {
			return nil, err
		}
		killed := make(chan struct{})
		c.filterBroker(atRandomMoment(c.planner.draw.Float64(), sync.OnceFunc(func() {
			c.filterBroker(nil)
			c.killOver(nil, Storm)
			close(killed)
		})))
		if stuck, err := c.superviseOneLife(ctx, killed); stuck != nil || err != nil {
			return stuck, err
		}
		more = c.planner.Plan(Times(max(0, stormBacklog-c.observed.counts.Total()), Valid)...)
		w.Orders = append(w.Orders, more.Orders...)
	}
	return nil, nil
}

// atRandomMoment waits until the worker has written a few times, and so is warm and has shown its pace.
// One that writes seldom is struck a while after its first delivery.
func atRandomMoment(chance float64, strike func()) brokerFilter {
	const warmWrites, measuredWrites = 3, 4
	var mu sync.Mutex
	var writes []time.Time
	var fallback *time.Timer
	return func(direction proxy.Direction, written []byte) bool {
		mu.Lock()
		defer mu.Unlock()
		if fallback == nil && isDelivery(direction, written) {
			fallback = time.AfterFunc(time.Second+time.Duration(chance*float64(time.Second)), strike)
		}
		if fallback == nil || direction == proxy.ToClient {
			return true
		}
		if writes = append(writes, time.Now()); len(writes) == warmWrites+measuredWrites && fallback.Stop() {
			time.AfterFunc(time.Duration(chance*float64(time.Since(writes[warmWrites]))), strike)
		}
		return true
	}
}
