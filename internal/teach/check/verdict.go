package check

import (
	"bytes"
	"context"
	"slices"
	"time"

	"acklab/internal/messaging"
	"acklab/internal/shop/order"
)

const (
	// quietTime passes with the queue empty before any verdict: Artemis counts a returning message as nothing for a moment.
	quietTime = 200 * time.Millisecond
	// lateWorkTime is allowed after that for an effect or a notice that another thread, or the next life, still owes.
	lateWorkTime = 3 * time.Second
)

// awaitVerdict lets the worker finish the wave, and judges every order so far.
func (c *campaign) awaitVerdict(ctx context.Context, w *wave) (*Finding, error) {
	s := &c.watch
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
			if ended, _, _ := c.process.ended(); ended && s.idleExits == 0 {
				continue // The next life may finish the work, and has yet to start.
			}
			if owedSince.IsZero() && (s.subscribed || s.idleExits > 0) {
				owedSince = time.Now()
			}
			if owedSince.IsZero() || time.Since(owedSince) < lateWorkTime || (!s.subscribed && s.idleExits == 0) {
				continue
			}
		}
		for _, sent := range c.sent {
			sent.failed = sent.failed || slices.Contains(w.orders, sent.planned) || sent == o
		}
		text, err := c.explain(ctx, w, o, f, problem)
		return &Finding{Problem: problem, Text: o.name + text, about: o.id}, err
	}
}

// findNeedlessRetry sends the like of each good order that came back, by itself. Among the others it may only have
// been in the worker's hands beside one that failed.
func (c *campaign) findNeedlessRetry(ctx context.Context, w *wave) (*Finding, error) {
	stories, err := c.stories(nil)
	if err != nil {
		return nil, err
	}
	for _, o := range w.orders {
		if o.kind == invalid || !cameBack(stories[o.id]) {
			continue
		}
		like, err := c.sendAlone(ctx, o)
		if err != nil {
			return nil, err
		}
		story, err := c.story(ctx, like.id)
		if err != nil {
			return nil, err
		}
		if cameBack(story) {
			return &Finding{Problem: Retried, Text: like.name + whyRetried(like), about: like.id}, nil
		}
	}
	return nil, nil
}

// sendAlone sends a new order of the same kind and class, and lets the worker finish it.
func (c *campaign) sendAlone(ctx context.Context, o *planned) (like *planned, err error) {
	like = c.planner.order(o.kind, o.class)
	if err := c.launch(ctx, &wave{plan: planOf(like)}); err != nil {
		return nil, err
	}
	_, err = c.supervise(ctx, c.watch.drained)
	return like, err
}

// judgeAll returns the order with the gravest problem: a wrong effect before a wrong place, and that before Stuck.
func (c *campaign) judgeAll(ctx context.Context) (worst *sentOrder, itsFate fate, itsProblem Problem, err error) {
	fates, err := c.fates(ctx)
	if err != nil {
		return nil, fate{}, "", err
	}
	gravity := []Problem{"", Stuck, Misreported, Unreported, Lost, Dead, Doubled, InvalidWorked}
	for i, o := range c.sent {
		if problem := c.Promise.judge(o.planned, fates[i]); !o.failed && slices.Index(gravity, problem) > slices.Index(gravity, itsProblem) {
			worst, itsFate, itsProblem = o, fates[i], problem
		}
	}
	return worst, itsFate, itsProblem, nil
}

// fates reads the broker before the effects: whatever had left it by then has had its chance to take effect.
func (c *campaign) fates(ctx context.Context) ([]fate, error) {
	held := map[order.Target]map[string]int{}
	for _, target := range []order.Target{order.Orders, order.DLQ, order.Errors} {
		var err error
		if held[target], err = c.count(ctx, target); err != nil {
			return nil, err
		}
	}
	effects, err := c.countEffects(ctx)
	if err != nil {
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	var fates []fate
	for _, o := range c.sent {
		fates = append(fates, fate{
			effects: effects[o.id], faults: c.faults - o.faultsBefore,
			queued: held[order.Orders][o.id], dead: held[order.DLQ][o.id], notices: held[order.Errors][o.id],
		})
	}
	return fates, nil
}

// count counts a queue's messages by order. One that the worker wrote itself may have its business ID only in its body.
func (c *campaign) count(ctx context.Context, target order.Target) (map[string]int, error) {
	byID, err := c.list(ctx, target, messaging.AllHeaders)
	if err == nil && len(byID[""]) > 0 && target != order.Orders {
		byID, err = c.list(ctx, target, messaging.ReadyBodies)
	}
	counts := map[string]int{}
	for _, o := range c.sent {
		counts[o.id] = len(byID[o.id])
		for _, m := range byID[""] {
			if bytes.Contains(m.Body, []byte(o.id)) {
				counts[o.id]++
			}
		}
	}
	return counts, err
}
