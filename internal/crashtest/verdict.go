package crashtest

import (
	"context"
	"slices"
	"time"
)

const (
	// quietTime passes with the queue empty before any verdict: Artemis counts a returning message as nothing for a
	// moment.
	quietTime = 200 * time.Millisecond
	// lateWorkTime is allowed after that for an effect or a notice that another thread, or the next life, still owes.
	lateWorkTime = 3 * time.Second
)

// awaitVerdict lets the worker finish the wave, and judges every order so far.
func (c *campaign) awaitVerdict(ctx context.Context, w *wave) (*Finding, error) {
	s := &c.observed
	var owedSince time.Time
	for {
		next := time.Now().Add(quietTime / 2)
		stuck, err := c.supervise(ctx, func() bool { return s.drained() && !w.striking() && time.Now().After(next) })
		if err != nil {
			return nil, err
		}
		hadBegun := w.began.Load()
		o, f, problem, err := c.judgeAll(ctx)
		switch {
		case err != nil:
			return nil, err
		case stuck != nil && (problem == "" || problem == Stuck):
			return stuck, nil
		case stuck == nil && (problem == Stuck || hadBegun != w.began.Load()):
			continue // Something moved while it was being judged.
		case problem == "":
			return nil, nil
		case stuck == nil && (problem == Lost || problem == Unreported):
			if ended, _, _ := c.process.ended(); s.idleExits == 0 && (ended || !s.subscribed) {
				continue // The next life may finish the work, and has yet to start.
			}
			if owedSince.IsZero() {
				owedSince = time.Now()
			}
			if time.Since(owedSince) < lateWorkTime {
				continue
			}
		}
		for _, sent := range c.sent {
			sent.failed = sent.failed || slices.Contains(w.Orders, sent.Order) || sent == o
		}
		text, err := c.explain(ctx, w, o, f, problem)
		return &Finding{Problem: problem, Text: o.Name + text, About: o.ID}, err
	}
}

// findNeedlessRetry sends the like of each good order that came back, by itself. Among the others it may only have
// been in the worker's hands beside one that failed.
func (c *campaign) findNeedlessRetry(ctx context.Context, w *wave) (*Finding, error) {
	stories, err := c.Stories(nil)
	if err != nil {
		return nil, err
	}
	for _, o := range w.Orders {
		if o.Kind == Invalid || !cameBack(stories[o.ID]) {
			continue
		}
		like, err := c.sendAlone(ctx, o)
		if err != nil {
			return nil, err
		}
		story, err := c.Story(ctx, like.ID)
		if err != nil {
			return nil, err
		}
		if cameBack(story) {
			return &Finding{Problem: Retried, Text: like.Name + WhyRetried(like), About: like.ID}, nil
		}
	}
	return nil, nil
}

// sendAlone sends a new order of the same kind and class, and lets the worker finish it.
func (c *campaign) sendAlone(ctx context.Context, o *Order) (like *Order, err error) {
	like = c.planner.order(o.Kind, o.Class)
	if err := c.launch(ctx, &wave{Plan: PlanOf(like)}); err != nil {
		return nil, err
	}
	_, err = c.supervise(ctx, c.observed.drained)
	return like, err
}

// judgeAll returns the order with the gravest problem: a wrong effect before a wrong place, and that before Stuck.
func (c *campaign) judgeAll(ctx context.Context) (worst *sentOrder, itsFate Fate, itsProblem Problem, err error) {
	fates, err := c.fates(ctx)
	if err != nil {
		return nil, Fate{}, "", err
	}
	gravity := []Problem{"", Stuck, Misreported, Unreported, Lost, Dead, Doubled, InvalidWorked}
	for _, o := range c.sent {
		problem := c.Promise.Judge(o.Order, fates[o.ID])
		if !o.failed && slices.Index(gravity, problem) > slices.Index(gravity, itsProblem) {
			worst, itsFate, itsProblem = o, fates[o.ID], problem
		}
	}
	return worst, itsFate, itsProblem, nil
}

// fates has one for each order that was sent.
func (c *campaign) fates(ctx context.Context) (map[string]Fate, error) {
	var orders []*Order
	for _, o := range c.sent {
		orders = append(orders, o.Order)
	}
	fates, err := c.Census(ctx, orders, c.countEffects)
	if err != nil {
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, o := range c.sent {
		f := fates[o.ID]
		f.Faults = c.faults - o.faultsBefore
		fates[o.ID] = f
	}
	return fates, nil
}
