package crashtest

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"acklab/internal/driver"
)

// quietTime passes with the queue empty before a verdict: Artemis counts a returning message as nothing for a moment.
const quietTime = 200 * time.Millisecond

// quiet is shorter where the counts are exact, and so many waves follow that a late repeat still shows.
func (c *campaign) quiet(w *wave) time.Duration {
	if c.isThorough() && w.victim != nil && w.victim.Sends == 1 && !w.surveys && c.driver.Can(driver.ExactCounts) {
		return quietTime / 4
	}
	return quietTime
}

// awaitVerdict lets the worker finish the wave, and judges every order so far.
func (c *campaign) awaitVerdict(ctx context.Context, w *wave) (*Finding, error) {
	s, quiet := &c.observed, c.quiet(w)
	rest := quiet / 2 // between two judgements, each of which may run --effects
	var owedSince time.Time
	var owedAfterFault bool // A fault that strikes trailing work starts the wait anew.
	for {
		next := time.Now().Add(rest)
		stuck, err := c.supervise(ctx, func() bool { return s.emptyFor(quiet) && !w.striking() && time.Now().After(next) })
		if err != nil {
			return nil, err
		}
		hadBegun := w.hasBegun()
		o, f, problem, err := c.judgeAll(ctx)
		switch {
		case err != nil:
			return nil, err
		case stuck != nil && (problem == "" || problem == Stuck):
			return c.blame(stuck, w, o), nil
		case stuck == nil && (problem == Stuck || hadBegun != w.hasBegun()):
			continue // Something moved while it was being judged.
		case problem == "":
			if w.fault == nil && !owedSince.IsZero() {
				c.habits.trail = max(c.habits.trail, time.Since(owedSince))
			}
			if w.conclude(hadBegun) {
				return nil, nil
			}
			continue
		case stuck == nil && slices.Contains([]Problem{Lost, Unreported, Unannounced, Phantom}, problem):
			if ended, _, _ := c.first.ended(); s.idleExits == 0 && (ended || !s.subscribed) {
				continue // The next life may finish the work, and has yet to start.
			}
			if owedSince.IsZero() || hadBegun != owedAfterFault {
				owedSince, owedAfterFault = time.Now(), hadBegun
			}
			if owedFor := time.Since(owedSince); owedFor < c.patienceFor(w, problem) {
				s.progressed, rest = time.Now(), max(rest, min(owedFor/4, time.Second))
				continue
			}
		}
		for _, sent := range c.sent {
			sent.failed = sent.failed || slices.Contains(w.Orders, sent.Order) || sent == o
		}
		text, err := c.explain(ctx, w, o, f, problem)
		finding := &Finding{Problem: problem, Text: text, About: o.ID}
		if problem == Lost && o.Kind == Valid {
			c.lost = append(c.lost, finding)
		}
		return finding, err
	}
}

// lateTime is how long a service's first failure is watched, in case the service is only slow.
const lateTime = 10 * time.Second

// patienceFor is how long work may be owed once the queue is empty. One that polls gets time for two more rounds.
func (c *campaign) patienceFor(w *wave, problem Problem) time.Duration {
	_, owed := w.left()
	patience := c.Settle + min(owed, c.Settle)
	if problem == Unannounced && w.fault == nil { // An outbox's relay may come round only every few seconds.
		patience += lateTime
	}
	if c.isThorough() {
		patience += 2 * c.habits.trail
	}
	return patience
}

// blame gives a stuck worker's finding the order that it is stuck on, where that is known.
func (c *campaign) blame(stuck *Finding, w *wave, queued *sentOrder) *Finding {
	if stuck.About != "" || !c.isThorough() || !c.observed.everSubscribed {
		return stuck
	}
	if poison := slices.IndexFunc(w.Orders, func(o *Order) bool { return o.Kind == Poison }); poison >= 0 {
		stuck.About = w.Orders[poison].ID
	} else if queued != nil {
		stuck.About = queued.ID
	}
	return stuck
}

// noteLateEffects adds to each lost order's finding, if its effect has come after all.
func (c *campaign) noteLateEffects(ctx context.Context) error {
	if len(c.lost) == 0 {
		return nil
	}
	fates, err := c.fates(ctx)
	c.lost = slices.DeleteFunc(c.lost, func(finding *Finding) bool {
		f := fates[finding.About]
		came := f.Effects > 0 && f.Unreached == ""
		if came {
			finding.Text += fmt.Sprintf(" Its effect did come in the end, more than %v after it had left the queue. "+
				"If this service stores an order first and works later, allow for that with a longer --settle.", c.Settle)
		}
		return came
	})
	return err
}

// findNeedlessRetry sends the like of each good order that came back, by itself. Among the others it may only have
// been in the worker's hands beside one that failed.
func (c *campaign) findNeedlessRetry(ctx context.Context, w *wave) (*Finding, error) {
	for _, o := range w.Orders {
		if o.Kind == Invalid || !cameBack(c.story(o)) {
			continue
		}
		like, err := c.sendAlone(ctx, o)
		if err != nil {
			return nil, err
		}
		if cameBack(c.story(like)) {
			return &Finding{Problem: Retried, Text: like.Name + WhyRetried(like), About: like.ID}, nil
		}
	}
	return nil, nil
}

// sendAlone sends a new order of the same kind and class, and lets the worker finish it.
func (c *campaign) sendAlone(ctx context.Context, o *Order) (like *Order, err error) {
	like = c.planner.order(o.Kind, o.Class)
	if err := c.send(ctx, PlanOf(like)); err != nil {
		return nil, err
	}
	_, err = c.supervise(ctx, c.observed.drained)
	return like, err
}

// gravity puts a wrong effect before a wrong place, and that before Stuck.
var gravity = []Problem{"", Stuck, Misreported, Unreported, Unannounced, Phantom, Lost, Dead, Doubled, InvalidWorked}

// judgeAll returns the first order with the gravest problem.
func (c *campaign) judgeAll(ctx context.Context) (worst *sentOrder, itsFate Fate, itsProblem Problem, err error) {
	fates, err := c.fates(ctx)
	if err != nil {
		return nil, Fate{}, "", err
	}
	for _, o := range c.sent {
		problem := c.Promise.Judge(o.Order, fates[o.ID])
		if !o.failed && slices.Index(gravity, problem) > slices.Index(gravity, itsProblem) {
			worst, itsFate, itsProblem = o, fates[o.ID], problem
		}
	}
	return worst, itsFate, itsProblem, nil
}

// listedByEffects stands among the shop's endpoints for what --effects lists.
const listedByEffects = "--effects"

// fates has one for each order that was sent.
func (c *campaign) fates(ctx context.Context) (map[string]Fate, error) {
	orders := c.orders()
	if c.Output != "" {
		counts, err := c.count(ctx, c.Output, orders)
		if err != nil {
			return nil, err
		}
		maps.Copy(c.announced, counts)
	}
	fates, err := c.census(ctx, orders, c.listedEffects)
	if err != nil {
		return nil, err
	}
	c.mu.Lock()
	faults := c.faults
	c.mu.Unlock()
	for _, o := range c.sent {
		f, visits := fates[o.ID], c.shop.Visits(o.ID)
		f.Faults, f.Announcements = faults-o.faultsBefore, c.announced[o.ID]
		if c.Effects != "" && f.Effects == 0 {
			f.Unreached = listedByEffects
		}
		if c.Effects == "" || c.isThorough() {
			f.Effects = max(f.Effects, visits.Effects)
			for _, endpoint := range c.everReached {
				if visits.ByEndpoint[endpoint] == 0 {
					f.Unreached = endpoint
				}
			}
		}
		fates[o.ID], c.anyEffect = f, c.anyEffect || f.Effects > 0
	}
	if c.isThorough() {
		err = c.findParked(ctx, fates)
	}
	return fates, err
}
