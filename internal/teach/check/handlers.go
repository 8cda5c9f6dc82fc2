package check

import (
	"context"
	"fmt"

	"acklab/internal/event"
	"acklab/internal/shop/evidence"
	"acklab/internal/shop/order"
)

const (
	attempts      = 3 // as at the stations
	passingFaults = attempts - 1
)

// playHandler feeds orders to a handler, round by round, and holds each result against the exercise's promise.
func playHandler(ctx context.Context, t *trial) error {
	if err := t.allow(ctx, attempts); err != nil {
		return err
	}
	p := newPlanner(t.seed)
	for _, round := range handlerRounds(p, t.exercise.keeps, t.Trial) {
		if err := t.handleRound(ctx, round); err != nil {
			return err
		}
		if err := t.judgeRound(ctx, round.plan, p.made); err != nil {
			return err
		}
	}
	return nil
}

// handlerRound is some orders, and the flags that make their work fail.
type handlerRound struct {
	plan
	faults string
}

// handlerRounds gives the crashes the first of the clean trial's rounds, in which it numbers its points.
func handlerRounds(p *planner, promise Promise, trial string) []handlerRound {
	if trial == EndlessFault {
		return []handlerRound{{p.plan(times(sweep, unworkable)...), fmt.Sprint(" --fail-first ", lineLimit)}}
	}
	rounds := []handlerRound{{plan: p.eachKind(promise)}}
	switch trial {
	case Clean:
		rounds = append(rounds,
			handlerRound{plan: p.eachPair(promise)},
			handlerRound{plan: p.plan(valid)},
			handlerRound{plan: p.plan(append(times(backlog, valid), invalid)...)})
	case FailingWork:
		rounds[0].faults = fmt.Sprint(" --fail-first ", passingFaults)
		rounds = append(rounds, handlerRound{p.plan(times(sweep, valid)...), " --fail-each"})
	}
	return rounds
}

func (t *trial) handleRound(ctx context.Context, round handlerRound) error {
	if err := t.send(ctx, order.Orders, round.plan); err != nil {
		return err
	}
	command := "exercise " + t.exercise.Name
	if t.exercise.batch {
		command += fmt.Sprint(" --batch ", len(round.sends))
	}
	return t.work(ctx, order.Orders, func(start int) string {
		if start == 0 || t.Trial == EndlessFault {
			return command + round.faults
		}
		return command
	})
}

func (t *trial) judgeRound(ctx context.Context, drawn plan, placed []*planned) error {
	seen, err := t.observe(ctx, placed)
	if err != nil {
		return err
	}
	for _, o := range drawn.orders {
		story, f := seen.stories[o.id], seen.fateOf(o)
		if t.Trial == Crash {
			f.faults = 1
		}
		problem := t.exercise.keeps.judge(o, f)
		if problem == "" {
			problem = judgeThrift(o, f, story.Deliveries-t.provoked(story))
		}
		if problem != "" {
			hint, text := t.explain(problem, o, f, story)
			return &Finding{Problem: problem, Text: o.name + text, Hint: hint, about: o.id}
		}
	}
	return nil
}

// provoked is how many of an order's deliveries the trial's faults may have caused.
func (t *trial) provoked(story evidence.Order) int {
	switch {
	case t.Trial == Crash:
		return 1
	case t.Trial != FailingWork || (t.exercise.batch && !logged(story, event.Failed{})):
		return 0 // In a batch, a neighbour's fault is no reason.
	default:
		return passingFaults
	}
}

// judgeThrift counts a Go handler's attempts and notices exactly. It has no prefetched
// neighbours to excuse an attempt, and its notices are part of its transaction.
func judgeThrift(o *planned, f fate, unprovokedDeliveries int) Problem {
	switch {
	case o.kind != valid && o.kind != declined:
		return ""
	case (o.kind == valid && f.notices > 0) || f.notices > o.sends+f.faults:
		return Misreported
	case unprovokedDeliveries > o.sends:
		return Retried
	default:
		return ""
	}
}

// explain says why a handler broke its promise, in words that follow the order's name, and which hint helps.
func (t *trial) explain(problem Problem, o *planned, f fate, story evidence.Order) (hint int, text string) {
	confirmed, worked, hint := "committed", "shipped", 1
	if t.exercise.batch {
		confirmed, hint = "acknowledged", 2
	}
	if t.exercise.keeps.Once {
		worked, hint = "charged", 2
	}
	switch problem {
	case InvalidWorked:
		if t.exercise.keeps.Once {
			hint = 0 // Its starter validates already, so no hint is about that.
		}
		return hint, explainInvalidWork(o, story, worked)
	case Doubled:
		return 1, fmt.Sprintf(" was %s %d times: %s", worked, f.effects, t.whyDoubled(o, f, story))
	case Stuck:
		return hint, " was never finished: it is still on the queue."
	case Dead:
		return hint, t.whyDead(o, f, confirmed)
	case Unreported:
		return 2, "'s card was declined, and nobody was told: it was committed with no notice."
	case Misreported:
		if o.kind == declined {
			return 2, fmt.Sprintf(" was sent once, and reported %d times.", f.notices)
		}
		return 2, " was reported, although it was " + worked + "." + onlyForDeclined
	case Retried:
		return hint, whyRetried(o)
	}
	switch {
	case o.kind == invalid && t.exercise.batch:
		return 2, " was acknowledged although its work failed, so it is lost."
	case o.kind == invalid:
		return 1, " was committed although it is invalid (" + o.class.flaw + "), so it never reached the DLQ."
	case f.notices > 0 && o.kind == valid && t.Trial == FailingWork:
		return 2, " was reported, although its fault would have passed. Roll such an order back."
	case o.kind == unworkable:
		return hint, " was lost: its work kept failing, and it was " + confirmed + " all the same. Leave it to the broker's attempt limit."
	case logged(story, event.Work{}):
		return 1, " was never charged: its key is the same as another order's."
	case t.Trial == Crash:
		return 1, " was lost: it was " + confirmed + " before its work was done, and the worker died in between."
	default:
		return hint, " was lost: it was " + confirmed + " although its work had not been done."
	}
}

const onlyForDeclined = " A notice is only for a declined card."

func whyRetried(o *planned) string {
	if o.kind == declined {
		return " was given back, although no retry can mend a declined card. Report it at once."
	}
	return " was given back although nothing was wrong with it. That spends an attempt which a real fault may need."
}

func explainInvalidWork(o *planned, story evidence.Order, worked string) string {
	although := " although it is invalid (" + o.class.flaw + ")"
	switch {
	case workedAfterRollback(story):
		return " was rolled back, and then " + worked + " all the same. Write return before session.Rollback."
	case logged(story, event.Commit{}):
		return " was " + worked + " and committed" + although + ", so it never reached the DLQ."
	default:
		return " was " + worked + although + ". A rollback cannot undo work: validate first."
	}
}

func (t *trial) whyDoubled(o *planned, f fate, story evidence.Order) string {
	switch {
	case f.effects > story.Deliveries:
		return "the work was done more than once for one delivery."
	case t.Trial == Crash && t.exercise.keeps.Once:
		return "after the crash, the new worker did not know of the first charge."
	case o.sends > 1 && story.Deliveries == o.sends:
		return "it was sent twice, with one business ID and two message IDs."
	default:
		return "its work was done, but it was not confirmed, so it came back."
	}
}

func (t *trial) whyDead(o *planned, f fate, confirmed string) string {
	switch {
	case o.kind == declined:
		return " was retried until it reached the DLQ, although no retry can mend a declined card. Report it and commit: a rollback drops the notice."
	case f.effects > 0:
		return " was worked on but never " + confirmed + ", so it came back until it reached the DLQ."
	case t.exercise.batch:
		return " is good, but was never worked on, and ended in the DLQ. Carry on after a failure."
	default:
		return " ended in the DLQ, although nothing is wrong with it."
	}
}
