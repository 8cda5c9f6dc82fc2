package crashtest

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"acklab/internal/platform/proxy"
)

// A storm has its most kills; or its fewest, if the worker is slow to start.
const (
	mostKills, fewestKills = 32, 12
	longestStorm           = time.Minute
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
		for _, o := range more.Orders { // A queue of the worker's own may allow fewer deliveries than there are kills.
			o.MayWait = c.leased != nil
		}
		if err := c.send(ctx, more); err != nil {
			return nil, err
		}
		killed := make(chan struct{})
		c.filterBroker(atRandomMoment(stormAim(kills%stormAims), c.planner.draw.Float64(), sync.OnceFunc(func() {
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

// stormAim is the stretch in which a kill falls. On a busy machine a worker mostly waits for the broker,
// so two kills in three go where it is likely to be at work.
type stormAim int

const (
	whileInHand    stormAim = iota // from a delivery to the next write
	justAfterWrite                 // which may be an early acknowledgement
	anyMoment

	stormAims = 3
)

// atRandomMoment waits until the worker has written a few times, and so is warm and has shown its pace.
// One that writes seldom is struck a while after its first delivery. strike must bear being called again.
func atRandomMoment(aim stormAim, chance float64, strike func()) brokerFilter {
	const warmWrites, measuredWrites = 3, 4
	var mu sync.Mutex
	var writes []time.Time
	var delivered time.Time    // zero after a write
	var inHand []time.Duration // none if it has prefetched the backlog
	var fallback *time.Timer
	var aiming atomic.Bool
	strikeWithin := func(span time.Duration) {
		if aiming.Swap(true) {
			return
		}
		due := time.Now().Add(time.Duration(chance * float64(span)))
		time.AfterFunc(time.Until(due), func() {
			// If the lab itself was held up, the worker has run out of work meanwhile. The next order will do.
			if time.Since(due) > max(span/4, 2*time.Millisecond) {
				aiming.Store(false)
			} else {
				strike()
			}
		})
	}
	return func(direction proxy.Direction, written []byte) bool {
		mu.Lock()
		defer mu.Unlock()
		if isDelivery(direction, written) {
			if delivered = time.Now(); fallback == nil {
				fallback = time.AfterFunc(time.Second+time.Duration(chance*float64(time.Second)), strike)
			}
			if aim == whileInHand && len(writes) >= warmWrites+measuredWrites && len(inHand) > 0 {
				strikeWithin(slices.Min(inHand))
			}
		}
		if fallback == nil || direction == proxy.ToClient {
			return true
		}
		if len(writes) >= warmWrites && !delivered.IsZero() {
			inHand = append(inHand, time.Since(delivered))
		}
		writes, delivered = append(writes, time.Now()), time.Time{}
		if len(writes) < warmWrites+measuredWrites {
			return true
		}
		measured := writes[warmWrites+measuredWrites-1].Sub(writes[warmWrites])
		if aim == justAfterWrite {
			strikeWithin(measured / (4 * measuredWrites))
		} else if aim == anyMoment || len(inHand) == 0 {
			strikeWithin(measured)
		}
		return true
	}
}
