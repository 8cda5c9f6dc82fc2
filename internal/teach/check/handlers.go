package check

import (
	"context"
	"fmt"

	"acklab/internal/crashtest"
	"acklab/internal/event"
	"acklab/internal/shop/evidence"
	"acklab/internal/shop/order"
)

const passingFaults = crashtest.Attempts - 1

// playHandler feeds orders to a handler, round by round, and holds each result against the exercise's promise.
func playHandler(ctx context.Context, t *trial) error {
	if err := t.Allow(ctx, crashtest.Attempts); err != nil {
		return err
	}
	p := crashtest.NewPlanner(t.seed)
	for _, round := range handlerRounds(p, t.exercise.keeps, t.Trial) {
		if err := t.handleRound(ctx, round); err != nil {
			return err
		}
		if err := t.judgeRound(ctx, round.Plan, p.Made); err != nil {
			return err
		}
	}
	return nil
}

// handlerRound is some orders, and the flags that make their work fail.
type handlerRound struct {
	crashtest.Plan
	faults string
}

// handlerRounds gives the crashes the first of the clean trial's rounds, in which it numbers its points.
func handlerRounds(p *crashtest.Planner, promise crashtest.Promise, trial string) []handlerRound {
	if trial == crashtest.EndlessFault {
		return []handlerRound{
			{p.Plan(crashtest.Times(crashtest.Sweep, crashtest.Unworkable)...), fmt.Sprint(" --fail-first ", lineLimit)},
		}
	}
	rounds := []handlerRound{{Plan: p.EachKind(promise)}}
	switch trial {
	case crashtest.Clean:
		rounds = append(rounds,
			handlerRound{Plan: p.EachPair(promise)},
			handlerRound{Plan: p.Plan(crashtest.Valid)},
			handlerRound{Plan: p.Plan(append(crashtest.Times(crashtest.Backlog, crashtest.Valid), crashtest.Invalid)...)})
	case crashtest.FailingWork:
		rounds[0].faults = fmt.Sprint(" --fail-first ", passingFaults)
		rounds = append(rounds, handlerRound{p.Plan(crashtest.Times(crashtest.Sweep, crashtest.Valid)...), " --fail-each"})
	}
	return rounds
}

func (t *trial) handleRound(ctx context.Context, round handlerRound) error {
	if err := t.Send(ctx, order.Orders, round.Plan); err != nil {
		return err
	}
	command := "exercise " + t.exercise.Name
	if t.exercise.batch {
		command += fmt.Sprint(" --batch ", len(round.Sends))
	}
	return t.work(ctx, order.Orders, func(start int) string {
		if start == 0 || t.Trial == crashtest.EndlessFault {
			return command + round.faults
		}
		return command
	})
}

func (t *trial) judgeRound(ctx context.Context, drawn crashtest.Plan, placed []*crashtest.Order) error {
	seen, err := t.observe(ctx, placed)
	if err != nil {
		return err
	}
	for _, o := range drawn.Orders {
		story, f := seen.stories[o.ID], seen.fates[o.ID]
		if t.Trial == crashtest.Crash {
			f.Faults = 1
		}
		problem := t.exercise.keeps.Judge(o, f)
		if problem == "" {
			problem = judgeThrift(o, f, story.Deliveries-t.provoked(story))
		}
		if problem != "" {
			hint, text := t.explain(problem, o, f, story)
			return &crashtest.Finding{Problem: problem, Text: o.Name + text, Hint: hint, About: o.ID}
		}
	}
	return nil
}

// provoked is how many of an order's deliveries the trial's faults may have caused.
func (t *trial) provoked(story evidence.Order) int {
	switch {
	case t.Trial == crashtest.Crash:
		return 1
	case t.Trial != crashtest.FailingWork || (t.exercise.batch && !crashtest.Logged(story, event.Failed{})):
		return 0 // In a batch, a neighbour's fault is no reason.
	default:
		return passingFaults
	}
}

// judgeThrift counts a Go handler's attempts and notices exactly. It has no prefetched
// neighbours to excuse an attempt, and its notices are part of its transaction.
func judgeThrift(o *crashtest.Order, f crashtest.Fate, unprovokedDeliveries int) crashtest.Problem {
	switch {
	case o.Kind != crashtest.Valid && o.Kind != crashtest.Declined:
		return ""
	case (o.Kind == crashtest.Valid && f.Notices > 0) || f.Notices > o.Sends+f.Faults:
		return crashtest.Misreported
	case unprovokedDeliveries > o.Sends:
		return crashtest.Retried
	default:
		return ""
	}
}

// explain says why a handler broke its promise, in words that follow the order's name, and which hint helps.
func (t *trial) explain(
	problem crashtest.Problem, o *crashtest.Order, f crashtest.Fate, story evidence.Order,
) (hint int, text string) {
	confirmed, worked, hint := "committed", "shipped", 1
	if t.exercise.batch {
		confirmed, hint = "acknowledged", 2
	}
	if t.exercise.keeps.Once {
		worked, hint = "charged", 2
	}
	switch problem {
	case crashtest.InvalidWorked:
		if t.exercise.keeps.Once {
			hint = 0 // Its starter validates already, so no hint is about that.
		}
		return hint, explainInvalidWork(o, story, worked)
	case crashtest.Doubled:
		return 1, fmt.Sprintf(" was %s %d times: %s", worked, f.Effects, t.whyDoubled(o, f, story))
	case crashtest.Stuck:
		return hint, " was never finished: it is still on the queue."
	case crashtest.Dead:
		return hint, t.whyDead(o, f, confirmed)
	case crashtest.Unreported:
		return 2, "'s card was declined, and nobody was told: it was committed with no notice."
	case crashtest.Misreported:
		if o.Kind == crashtest.Declined {
			return 2, fmt.Sprintf(" was sent once, and reported %d times.", f.Notices)
		}
		return 2, " was reported, although it was " + worked + "." + crashtest.OnlyForDeclined
	case crashtest.Retried:
		return hint, crashtest.WhyRetried(o)
	}
	switch {
	case o.Kind == crashtest.Invalid && t.exercise.batch:
		return 2, " was acknowledged although its work failed, so it is lost."
	case o.Kind == crashtest.Invalid:
		return 1, " was committed although it is invalid (" + o.Class.Flaw + "), so it never reached the DLQ."
	case f.Notices > 0 && o.Kind == crashtest.Valid && t.Trial == crashtest.FailingWork:
		return 2, " was reported, although its fault would have passed. Roll such an order back."
	case o.Kind == crashtest.Unworkable:
		return hint, " was lost: its work kept failing, and it was " + confirmed +
			" all the same. Leave it to the broker's attempt limit."
	case crashtest.Logged(story, event.Work{}):
		return 1, " was never charged: its key is the same as another order's."
	case t.Trial == crashtest.Crash:
		return 1, " was lost: it was " + confirmed + " before its work was done, and the worker died in between."
	default:
		return hint, " was lost: it was " + confirmed + " although its work had not been done."
	}
}

func explainInvalidWork(o *crashtest.Order, story evidence.Order, worked string) string {
	although := " although it is invalid (" + o.Class.Flaw + ")"
	switch {
	case crashtest.WorkedAfterRollback(story):
		return " was rolled back, and then " + worked + " all the same. Write return before session.Rollback."
	case crashtest.Logged(story, event.Commit{}):
		return " was " + worked + " and committed" + although + ", so it never reached the DLQ."
	default:
		return " was " + worked + although + ". A rollback cannot undo work: validate first."
	}
}

func (t *trial) whyDoubled(o *crashtest.Order, f crashtest.Fate, story evidence.Order) string {
	switch {
	case f.Effects > story.Deliveries:
		return "the work was done more than once for one delivery."
	case t.Trial == crashtest.Crash && t.exercise.keeps.Once:
		return "after the crash, the new worker did not know of the first charge."
	case o.Sends > 1 && story.Deliveries == o.Sends:
		return "it was sent twice, with one business ID and two message IDs."
	default:
		return "its work was done, but it was not confirmed, so it came back."
	}
}

func (t *trial) whyDead(o *crashtest.Order, f crashtest.Fate, confirmed string) string {
	switch {
	case o.Kind == crashtest.Declined:
		return " was retried until it reached the DLQ, although no retry can mend a declined card. Report it and commit: " +
			"a rollback drops the notice."
	case f.Effects > 0:
		return " was worked on but never " + confirmed + ", so it came back until it reached the DLQ."
	case t.exercise.batch:
		return " is good, but was never worked on, and ended in the DLQ. Carry on after a failure."
	default:
		return " ended in the DLQ, although nothing is wrong with it."
	}
}
