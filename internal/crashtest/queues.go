package crashtest

import (
	"context"
	"maps"
	"slices"
	"strings"

	"acklab/internal/messaging"
	"acklab/internal/shop/order"
)

// countMentions counts a queue's messages by the business IDs in their headers and bodies.
func (c *campaign) countMentions(ctx context.Context, queue string, orders []*Order) (map[string]int, error) {
	counts := map[string]int{}
	_, err := c.Broker.Scan(ctx, messaging.ScanOptions{Queue: queue, Bodies: true}, func(m messaging.Stored) error {
		text := append([]byte(strings.Join(slices.Collect(maps.Values(m.Headers)), "\n")+"\n"), m.Body...)
		for _, o := range orders {
			if c.IDs.holds(text, o.ID) {
				counts[o.ID]++
			}
		}
		return nil
	})
	return counts, err
}

func (c *campaign) countAnnouncements(ctx context.Context, orders []*Order) error {
	if c.Output == "" {
		return nil
	}
	counts, err := c.countMentions(ctx, c.Output, orders)
	for id, count := range counts {
		c.announced[id] = max(c.announced[id], count)
	}
	return err
}

// findParked counts an order that may wait as dead-lettered, if the worker has put it on a queue of its own.
func (c *campaign) findParked(ctx context.Context, orders []*Order, fates map[string]Fate) error {
	for _, o := range orders {
		f := fates[o.ID]
		if !o.MayWait || f.Dead+f.Queued > 0 {
			continue
		}
		if c.armed != nil && c.armed.victim == o && !c.parked[o.ID] {
			others, err := c.Broker.Queues(ctx, func(name string) bool {
				return name != c.queue(order.Orders) && name != c.Output
			})
			for name, counts := range others {
				if err == nil && counts.Visible > 0 {
					var mentions map[string]int
					mentions, err = c.countMentions(ctx, name, orders)
					// A queue that the first clean order reached too is for events, not for failures.
					c.parked[o.ID] = c.parked[o.ID] || (mentions[o.ID] > 0 && mentions[orders[0].ID] == 0)
				}
			}
			if err != nil {
				return err
			}
		}
		if c.parked[o.ID] {
			f.Dead++
			fates[o.ID] = f
		}
	}
	return nil
}
