package check

import (
	"context"
	"fmt"
	"slices"

	"acklab/internal/crashtest"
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
const Unannounced crashtest.Problem = "unannounced"

func outboxExercise() Exercise {
	return Exercise{
		Name: "outbox", Part: MainPart, Scenario: order.OnceOnly,
		Answer: training.Answer{File: "outbox/relay.go", Function: "Relay", Signature: "(kit.Outbox) error"},
		Promise: "No order is left unannounced, whatever crashes or fails, and one is sent again only after a crash. " +
			"A run with no fault leaves no row waiting. If sends keep failing, the relay gives up, and their rows still wait.",
		Run: runRelay, Role: evidence.Relay, faults: []string{crashtest.FailingWork, crashtest.EndlessFault}, play: playRelay,
		program: asProgram{points: relayCrashes, play: playRelayProgram, run: runRelayProgram},
	}
}

func runRelay(ctx context.Context, r scenario.LaneRun, p ExerciseOptions) error {
	failing := outbox.FailingSends{After: p.FailAfter, Count: p.Conditions.FailFirst}
	return r.Relay(ctx, scenario.RelayOptions{
		Relay: kit.AdaptRelay(p.Course.Relay), Failing: failing, CrashAt: p.Session.CrashAt,
	})
}

// relayRound is so many rows, of which so many are sent well before the trial's fault.
type relayRound struct{ rows, goodSends int }

// relayRounds put a failing send at every place of a sweep, and at the end of a backlog:
// a relay may heed the errors of only some of its rows.
func relayRounds(trial string) []relayRound {
	const few = 4
	switch trial {
	case crashtest.Clean:
		return []relayRound{{rows: few}, {rows: 1}, {rows: crashtest.Backlog}}
	case crashtest.FailingWork:
		var rounds []relayRound
		for place := range crashtest.Sweep {
			rounds = append(rounds, relayRound{rows: place + passingFaults + 1, goodSends: place})
		}
		return append(rounds, relayRound{rows: 1}, relayRound{rows: crashtest.Backlog, goodSends: crashtest.Backlog - 1})
	case crashtest.EndlessFault:
		return []relayRound{{rows: few}, {rows: crashtest.Sweep, goodSends: crashtest.Sweep - 2}}
	default:
		return []relayRound{{rows: few}}
	}
}

// playRelay fills the outbox for each round, runs the relay into the trial's fault, and then once more without it.
func playRelay(ctx context.Context, t *trial) error {
	if err := t.Allow(ctx, crashtest.Attempts); err != nil {
		return err
	}
	p := crashtest.NewPlanner(t.seed)
	for _, round := range relayRounds(t.Trial) {
		if err := t.fillOutbox(ctx, p.Plan(crashtest.Times(round.rows, crashtest.Valid)...).Orders); err != nil {
			return err
		}
		if err := t.relayIntoFault(ctx, round.goodSends); err != nil {
			return err
		}
		if err := t.judgeOutbox(ctx, p.Made); err != nil {
			return err
		}
	}
	return nil
}

func (t *trial) judgeOutbox(ctx context.Context, placed []*crashtest.Order) error {
	seen, err := t.observe(ctx, placed)
	if err != nil {
		return err
	}
	saved, err := outbox.Read(t.Box.Home, t.Lane.Namespace)
	if err != nil {
		return err
	}
	for _, o := range placed {
		marked := slices.ContainsFunc(saved, func(row outbox.Saved) bool {
			return row.BusinessID == o.ID && row.Outbox == outbox.Sent
		})
		if finding := t.judgeRelayed(marked, seen.fates[o.ID].Queued, seen.stories[o.ID]); finding != nil {
			finding.Text, finding.About = o.Name+finding.Text, o.ID
			return finding
		}
	}
	return nil
}

func (t *trial) relayIntoFault(ctx context.Context, goodSends int) error {
	command := "exercise " + t.exercise.Name
	failedSends := map[string]int{crashtest.FailingWork: passingFaults, crashtest.EndlessFault: lineLimit}[t.Trial]
	err := t.firstRun(ctx, fmt.Sprint(command, " --fail-after ", goodSends, " --fail-first ", failedSends))
	if err == nil && t.Trial != crashtest.Clean {
		_, err = t.student(ctx, command)
	}
	return err
}

func (t *trial) fillOutbox(ctx context.Context, drawn []*crashtest.Order) error {
	recorder := evidence.Record(t.Box.Home, t.Lane, evidence.Place, true, crashtest.IgnoreWarning)
	defer recorder.Close()
	store, err := outbox.Open(t.Box.Home, t.Lane.Namespace)
	if err != nil {
		return err
	}
	defer store.Close()
	var orders []messaging.Content
	for _, o := range drawn {
		orders = append(orders, o.Content)
	}
	return outbox.Shop{Store: store, Lane: t.Lane, Emit: recorder.Add}.Place(ctx, outbox.ViaOutbox, orders)
}

func (t *trial) judgeRelayed(marked bool, copies int, story evidence.Order) *crashtest.Finding {
	allowed := 1
	if t.Trial == crashtest.Crash {
		allowed++
	}
	switch {
	case marked && copies == 0 && crashtest.Logged(story, event.Failed{}):
		return crashtest.Found(Unannounced, 2,
			" was never announced: its send failed, and its row was marked as sent all the same.")
	case marked && copies == 0 && t.Trial == crashtest.Crash:
		return crashtest.Found(Unannounced, 1,
			" was never announced: its row was marked before it was sent, and the relay died in between.")
	case marked && copies == 0:
		return crashtest.Found(Unannounced, 1, " was never announced: its row was marked as sent, but nothing sent it.")
	case copies > allowed && marked && t.Trial != crashtest.Clean && t.Trial != crashtest.Crash:
		return crashtest.Found(crashtest.Doubled, 1,
			" was sent %d times, which no crash explains. Another row's send failed, "+
				"and the relay had not marked this one. "+
				"Mark each row that the broker has, also before you give up.", copies)
	case copies > allowed:
		return crashtest.Found(crashtest.Doubled, 1,
			" was sent %d times, which no crash explains. Send a row once, and mark it when the broker has it.", copies)
	case !marked && copies > 0:
		return crashtest.Found(crashtest.Stuck, 1,
			" was sent, but its row was never marked, so every run of the relay will send it again.")
	case !marked:
		return crashtest.Found(crashtest.Stuck, 0,
			" still waits in the outbox after a run with no fault. Send every row that waits.")
	default:
		return nil
	}
}
