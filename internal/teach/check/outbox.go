package check

import (
	"context"
	"fmt"
	"slices"

	"acklab/internal/event"
	"acklab/internal/kit"
	"acklab/internal/messaging"
	"acklab/internal/shop/evidence"
	"acklab/internal/shop/order"
	"acklab/internal/shop/outbox"
	"acklab/internal/station/scenario"
	"acklab/internal/teach/training"
)

// Unannounced is a relay's problem: an order's row was marked as sent, and the broker never had it.
const Unannounced Problem = "unannounced"

func outboxExercise() Exercise {
	return Exercise{
		Name: "outbox", Part: MainPart, Scenario: order.OnceOnly,
		Answer: training.Answer{File: "outbox/relay.go", Function: "Relay", Signature: "(kit.Outbox) error"},
		Promise: "No order is left unannounced, whatever crashes or fails, and one is sent again only after a crash. " +
			"A run with no fault leaves no row waiting. If sends keep failing, the relay gives up, and their rows still wait.",
		Run: runRelay, Role: evidence.Relay, faults: []string{FailingWork, EndlessFault}, play: playRelay,
	}
}

func runRelay(ctx context.Context, r scenario.Run, p Practice) error {
	failing := outbox.FailingSends{After: p.FailAfter, Count: p.Conditions.FailFirst}
	return r.Relay(ctx, scenario.RelayOptions{Relay: kit.AdaptRelay(p.Course.Relay), Failing: failing, CrashAt: p.Session.CrashAt})
}

// relayRound is so many rows, of which so many are sent well before the trial's fault.
type relayRound struct{ rows, goodSends int }

// relayRounds put a failing send at every place of a sweep, and at the end of a backlog:
// a relay may heed the errors of only some of its rows.
func relayRounds(trial string) []relayRound {
	const few = 4
	switch trial {
	case Clean:
		return []relayRound{{rows: few}, {rows: 1}, {rows: backlog}}
	case FailingWork:
		var rounds []relayRound
		for place := range sweep {
			rounds = append(rounds, relayRound{rows: place + passingFaults + 1, goodSends: place})
		}
		return append(rounds, relayRound{rows: 1}, relayRound{rows: backlog, goodSends: backlog - 1})
	case EndlessFault:
		return []relayRound{{rows: few}, {rows: sweep, goodSends: sweep - 2}}
	default:
		return []relayRound{{rows: few}}
	}
}

// playRelay fills the outbox for each round, runs the relay into the trial's fault, and then once more without it.
func playRelay(ctx context.Context, t *trial) error {
	if err := t.allow(ctx, attempts); err != nil {
		return err
	}
	p := newPlanner(t.seed)
	for _, round := range relayRounds(t.Trial) {
		if err := t.fillOutbox(ctx, p.plan(times(round.rows, valid)...).orders); err != nil {
			return err
		}
		if err := t.relayIntoFault(ctx, round.goodSends); err != nil {
			return err
		}
		if err := t.judgeOutbox(ctx, p.made); err != nil {
			return err
		}
	}
	return nil
}

func (t *trial) judgeOutbox(ctx context.Context, placed []*planned) error {
	seen, err := t.observe(ctx, placed)
	if err != nil {
		return err
	}
	saved, err := outbox.Read(t.box.Home, t.lane.Namespace)
	if err != nil {
		return err
	}
	for _, o := range placed {
		marked := slices.ContainsFunc(saved, func(row outbox.Saved) bool { return row.BusinessID == o.id && row.Outbox == outbox.Sent })
		if finding := t.judgeRelayed(marked, seen.fateOf(o).queued, seen.stories[o.id]); finding != nil {
			finding.Text, finding.about = o.name+finding.Text, o.id
			return finding
		}
	}
	return nil
}

func (t *trial) relayIntoFault(ctx context.Context, goodSends int) error {
	command := "exercise " + t.exercise.Name
	failedSends := map[string]int{FailingWork: passingFaults, EndlessFault: lineLimit}[t.Trial]
	err := t.firstRun(ctx, fmt.Sprint(command, " --fail-after ", goodSends, " --fail-first ", failedSends))
	if err == nil && t.Trial != Clean {
		_, err = t.student(ctx, command)
	}
	return err
}

func (t *stage) fillOutbox(ctx context.Context, drawn []*planned) error {
	recorder := evidence.Record(t.box.Home, t.lane, evidence.Place, true, ignoreWarning)
	defer recorder.Close()
	store, err := outbox.Open(t.box.Home, t.lane.Namespace)
	if err != nil {
		return err
	}
	defer store.Close()
	var orders []messaging.Content
	for _, o := range drawn {
		orders = append(orders, o.Content)
	}
	return outbox.Shop{Store: store, Lane: t.lane, Emit: recorder.Add}.Place(ctx, outbox.ViaOutbox, orders)
}

func (t *trial) judgeRelayed(marked bool, copies int, story evidence.Order) *Finding {
	allowed := 1
	if t.Trial == Crash {
		allowed++
	}
	switch {
	case marked && copies == 0 && logged(story, event.Failed{}):
		return found(Unannounced, 2, " was never announced: its send failed, and its row was marked as sent all the same.")
	case marked && copies == 0 && t.Trial == Crash:
		return found(Unannounced, 1, " was never announced: its row was marked before it was sent, and the relay died in between.")
	case marked && copies == 0:
		return found(Unannounced, 1, " was never announced: its row was marked as sent, but nothing sent it.")
	case copies > allowed && marked && t.Trial != Clean && t.Trial != Crash:
		return found(Doubled, 1, " was sent %d times, which no crash explains. Another row's send failed, "+
			"and the relay had not marked this one. "+
			"Mark each row that the broker has, also before you give up.", copies)
	case copies > allowed:
		return found(Doubled, 1, " was sent %d times, which no crash explains. Send a row once, and mark it when the broker has it.", copies)
	case !marked && copies > 0:
		return found(Stuck, 1, " was sent, but its row was never marked, so every run of the relay will send it again.")
	case !marked:
		return found(Stuck, 0, " still waits in the outbox after a run with no fault. Send every row that waits.")
	default:
		return nil
	}
}
