package crashtest

import (
	"slices"
	"time"

	"acklab/internal/event"
	"acklab/internal/shop/evidence"
)

// record logs what the worker, the shop or a fault did, after the deliveries that led to it.
func (c *campaign) record(e event.Event) {
	c.catchUp()
	c.log(e)
}

func (c *campaign) log(e event.Event) {
	if e.Time.IsZero() {
		e.Time = time.Now()
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.history = append(c.history, e)
	if e.Is(event.Receive{}) {
		id, attempt := event.As[event.Subject](e).BusinessID, int(event.As[event.Receive](e).Attempt)
		if attempt > max(1, c.mostAttempts[id]) && attempt <= serviceAttempts {
			c.mostAttempts[id] = attempt
			c.retries++
		}
	}
	if c.show != nil {
		c.show(e)
	}
}

// recordFault counts something that the lab did to the worker. With no order, it befalls all that are in hand.
func (c *campaign) recordFault(o *Order, reason string) {
	c.countFault()
	c.record(event.Of(event.Fault{Subject: o.subject(), Reason: reason}))
}

// story is what was seen of one order, with the faults that befell all orders while it was in hand, or just after.
func (c *campaign) story(o *Order) evidence.Order {
	c.catchUp()
	c.mu.Lock()
	defer c.mu.Unlock()
	story := evidence.Order{BusinessID: o.ID, Name: o.Name}
	var general []evidence.OrderStep
	for _, e := range c.history {
		step := evidence.OrderStep{Event: e}
		switch event.As[event.Subject](e).BusinessID {
		case o.ID:
			if e.Is(event.Send{}) || e.Is(event.Receive{}) {
				step.MessageID = event.As[event.Receive](e).MessageID
			}
			story.Steps = append(append(story.Steps, general...), step)
			general = nil
		case event.Unknown:
			if (e.Is(event.Fault{}) || e.Is(event.Crash{})) && Logged(story, event.Receive{}) {
				general = append(general, step)
			}
		}
	}
	if len(general) > 0 && general[0].Time.Sub(story.Steps[len(story.Steps)-1].Time) < time.Second {
		story.Steps = append(story.Steps, general[0])
	}
	slices.SortStableFunc(story.Steps, func(a, b evidence.OrderStep) int { return a.Time.Compare(b.Time) })
	return story
}

func isSettlement(step evidence.OrderStep) bool {
	return step.Is(event.Ack{}) || step.Is(event.Commit{})
}

func isRejection(step evidence.OrderStep) bool {
	return step.Is(event.Rollback{}) && event.As[event.Rollback](step.Event).Reason == event.Reject
}

// timeInHand is from an order's first delivery to its acknowledgement; 0 if it lacks either.
func timeInHand(story evidence.Order) time.Duration {
	received := slices.IndexFunc(story.Steps, func(step evidence.OrderStep) bool { return step.Is(event.Receive{}) })
	settled := slices.IndexFunc(story.Steps, isSettlement)
	if received < 0 || settled < 0 {
		return 0
	}
	return story.Steps[settled].Time.Sub(story.Steps[received].Time)
}

func countDeliveries(story evidence.Order) (count int) {
	for _, step := range story.Steps {
		if step.Is(event.Receive{}) {
			count++
		}
	}
	return count
}

// watch shows the events from now on; with nil, to nobody.
func (c *campaign) watch(line func(string)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.show = nil; line != nil {
		c.show = func(e event.Event) { line(e.String()) }
	}
}

// holdShowing keeps events back until its release, which shows them by their times: a send before its delivery.
func (c *campaign) holdShowing() (release func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	show, from := c.show, len(c.history)
	c.show = nil
	return func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		if c.show = show; show == nil {
			return
		}
		byTime := func(a, b event.Event) int { return a.Time.Compare(b.Time) }
		for _, e := range slices.SortedStableFunc(slices.Values(c.history[from:]), byTime) {
			show(e)
		}
	}
}
