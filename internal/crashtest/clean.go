package crashtest

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"acklab/internal/event"
	"acklab/internal/platform/exit"
)

// playClean tries the worker with no fault, and learns its habits.
func (c *campaign) playClean(ctx context.Context, trial *Outcome) (err error) {
	together := c.Promise
	together.Once = together.Once && !c.isThorough()
	w := newWave(nil, c.planner.EachPair(together), nil)
	w.isClean = true
	trial.Finding, err = c.tryWave(ctx, w)
	if trial.Finding == nil && err == nil && c.Promise.Once && !together.Once {
		trial.Finding, err = c.tryWave(ctx, c.lateCopies(w))
	}
	if err != nil {
		return err
	}
	if finding := trial.Finding; finding != nil {
		return c.reconsider(ctx, finding)
	}
	c.learnEndpoints(w)
	if c.Promise.Thrifty {
		trial.Finding, err = c.findNeedlessRetry(ctx, w)
	}
	if trial.Finding != nil || err != nil || !c.isThorough() {
		return err
	}
	if c.habits.ownQueues, err = c.otherSubscriptions(ctx); err != nil {
		return err
	}
	if err := c.listenToLinks(ctx); err != nil {
		return err
	}
	trial.Finding, err = c.survey(ctx)
	trial.Caveats = c.caveats()
	return err
}

// lateCopies repeats orders that are finished. Copies that meet in several listeners are the race trial's: here the
// verdict would depend on chance. A new order follows, whose effect shows that work which trails has been done.
func (c *campaign) lateCopies(finished *wave) *wave {
	plan := c.planner.Plan(Valid)
	for _, o := range finished.Orders[1:3] {
		o.Sends++
		plan.Sends = slices.Insert(plan.Sends, len(plan.Sends)-1, o)
	}
	w := newWave(nil, plan, nil)
	w.isClean = true
	return w
}

// reconsider looks again at a service's first failure, which may only show that the check does not fit it.
func (c *campaign) reconsider(ctx context.Context, finding *Finding) error {
	switch {
	case !c.isThorough():
		return nil
	case c.observed.falseStarts >= mostFalseStarts && c.first.broker.Accepted() == 0:
		return exit.Errorf(exit.Usage, "%s Nothing was checked; try the command by itself. It printed:\n%s", finding.Text,
			event.Printable(cmp.Or(c.output.firstError(nil), c.output.String(), "nothing")))
	case len(c.lost) == 0:
		return nil
	}
	var err error
	for end := time.Now().Add(lateTime); err == nil && len(c.lost) > 0 && time.Now().Before(end); {
		if _, err = c.waitFor(ctx, quietTime, func() bool { return false }); err == nil {
			err = c.noteLateEffects(ctx)
		}
	}
	return err
}

// learnEndpoints finds those that every clean order reached. An order that lacks one of them is half done.
func (c *campaign) learnEndpoints(w *wave) {
	reached, orders := map[string]int{}, 0
	for _, o := range w.Orders {
		if o.Kind != Valid {
			continue
		}
		orders++
		for endpoint := range c.shop.Visits(o.ID).ByEndpoint {
			reached[endpoint]++
		}
	}
	maps.DeleteFunc(reached, func(_ string, count int) bool { return count < orders })
	c.everReached = slices.Sorted(maps.Keys(reached))
}

// listenToLinks learns what the worker says there with no order in hand.
func (c *campaign) listenToLinks(ctx context.Context) error {
	const listeningTime = 1100 * time.Millisecond
	for i, link := range c.Links {
		if c.first.links[i].Accepted() == 0 {
			return exit.Errorf(exit.Usage, "The worker never connected through --link %s, so its steps there cannot be seen. "+
				"Point it at %s and %s, as in --env 'DATABASE_PORT={%[3]s}'.",
				link.Name, link.variable("HOST"), link.variable("PORT"))
		}
	}
	if len(c.Links) == 0 {
		return nil
	}
	listen := func(listening bool) {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.habits.listening = listening
	}
	listen(true)
	defer listen(false)
	_, err := c.waitFor(ctx, listeningTime, func() bool { return false })
	return err
}

// survey sends orders one at a time, to see their steps.
func (c *campaign) survey(ctx context.Context) (*Finding, error) {
	for _, class := range c.classes(&fault{trial: Crash}) {
		o := c.planner.order(Valid, class)
		w := newWave(nil, PlanOf(o), o)
		w.surveys = true
		if finding, err := c.tryWave(ctx, w); finding != nil || err != nil {
			return finding, err
		}
		inHand := timeInHand(c.story(o))
		c.mu.Lock()
		h := &c.habits
		h.steps, h.timeInHand = append(h.steps, w.steps...), inHand
		h.hasChildren = h.hasChildren || w.sawChildren.Load()
		named := slices.IndexFunc(w.steps, func(s *step) bool { return s.named })
		h.namesOrders = h.namesOrders || slices.ContainsFunc(w.steps, func(s *step) bool { return s.named && !s.atShop })
		counted := w.steps
		if h.namesOrders {
			counted = w.steps[max(0, named):]
		}
		h.stepsToCount = append(h.stepsToCount, countAnswered(counted))
		c.mu.Unlock()
	}
	return nil, nil
}

func countAnswered(steps []*step) (count int) {
	for _, s := range steps {
		if s.answered.Load() {
			count++
		}
	}
	return count
}

// caveats are what no trial of this check can rule out.
func (c *campaign) caveats() (caveats []string) {
	if seesNoStep(c) {
		caveats = append(caveats,
			"a moment too short for the storm to hit, such as between an acknowledgement and the effect (--link)")
	} else if c.Effects != "" && len(c.Links) == 0 {
		caveats = append(caveats, "a fault between the steps to its own database (--link)")
	}
	if c.Output == "" {
		caveats = append(caveats, "a lost or false event, if it publishes any (--output)")
	}
	return caveats
}
