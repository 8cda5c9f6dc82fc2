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
	"acklab/internal/shop/scenario"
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

// playRelay fills the outbox, runs the relay into the trial's fault, and then once more without it.
func playRelay(ctx context.Context, t *trial) error {
	random := newPlanner(t.seed, flaws)
	rows := 4 + random.IntN(3)
	faultsAfter := []int{0}
	if t.Trial == FailingWork { // A relay may heed only its first send's error, or only its last.
		faultsAfter = []int{0, 1 + random.IntN(rows-2), rows - 1}
	}
	if err := t.allow(ctx, attempts); err != nil {
		return err
	}
	drawn := random.plan(slices.Repeat([]kind{valid}, rows*len(faultsAfter))...)
	for round, after := range faultsAfter {
		if err := t.fillOutbox(ctx, drawn.orders[round*rows:][:rows]); err != nil {
			return err
		}
		if err := t.relayIntoFault(ctx, after); err != nil {
			return err
		}
	}
	seen, err := t.observe(ctx, drawn)
	if err != nil {
		return err
	}
	saved, err := outbox.Read(t.box.Home, t.lane.Namespace)
	if err != nil {
		return err
	}
	for _, o := range drawn.orders {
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
