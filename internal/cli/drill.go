package cli

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/spf13/cobra"

	"acklab/internal/event"
	"acklab/internal/home"
	"acklab/internal/messaging"
	"acklab/internal/platform/exit"
	"acklab/internal/shop/evidence"
	"acklab/internal/shop/order"
	"acklab/internal/station/drill"
	"acklab/internal/station/scenario"
	"acklab/internal/teach/check"
	"acklab/internal/teach/progress"
	"acklab/internal/teach/record"
)

func (a *app) drillCommand() *cobra.Command {
	return group("drill", "Work an incident: three hundred dead letters with mixed causes",
		a.drillStartCommand(),
		a.onDrill("work", "Drain the drill's orders queue, with a worker that does not deduplicate", a.workDrill),
		a.onDrill("verify", "Judge the drill by the broker and the ledger; exit 0 only when all is right", a.verifyDrill))
}

// drillSite is where a drill's command runs.
type drillSite struct {
	home      home.Home
	namespace order.Namespace
	broker    messaging.Broker
}

// onDrill connects and keeps clear away. It makes no queue, so a mistyped namespace stays unmade.
func (a *app) onDrill(use, short string, action func(context.Context, drillSite) error) *cobra.Command {
	return inHome(use, short, func(ctx context.Context, h home.Home) error {
		namespace, err := a.namespace()
		if err != nil {
			return err
		}
		broker, err := a.connect(ctx)
		if err != nil {
			return err
		}
		defer broker.Close()
		return scenario.InNamespace(ctx, h, namespace, func(ctx context.Context) error {
			return action(ctx, drillSite{h, namespace, broker})
		})
	})
}

func (a *app) drillStartCommand() *cobra.Command {
	var seed int
	var cmd *cobra.Command
	cmd = a.onDrill("start", "Fill an unused namespace's s09 DLQ", func(ctx context.Context, at drillSite) error {
		if !cmd.Flags().Changed("seed") {
			seed = 1 + rand.IntN(999_999)
		}
		bar := a.startProgress("staging", drill.Ticks)
		stage := drill.Stage{
			Broker: at.broker, Home: at.home, Namespace: at.namespace, OwnBroker: a.brokerURL() == "", Say: a.say,
			Tick: bar.tick,
		}
		started, err := stage.Start(ctx, seed)
		bar.stop()
		if err != nil {
			return err
		}
		a.emit(event.Of(started))
		a.say("Get every real order worked exactly once, save what you discard, and leave the queues empty. "+
			"Look first: lab queue browse %s --limit 3 --headers --body", started.Queue)
		return nil
	})
	cmd.Example = "  lab drill start --namespace monday\n  lab drill start --seed 42 --namespace again"
	boundedVar(cmd.Flags(), &seed, "seed", "repeat the letters of an earlier drill; a new one is drawn unless given",
		0, math.MaxInt32)
	return cmd
}

func (a *app) workDrill(ctx context.Context, at drillSite) error {
	if _, err := drill.Load(at.home, at.namespace); err != nil {
		return err
	}
	if err := drill.CheckQueues(ctx, at.broker, at.namespace); err != nil {
		return err
	}
	lane := drill.Lane(at.namespace)
	recorder := evidence.RecordOn(lane.Queue(order.Orders), "drill work", at.home, evidence.Consume,
		a.brokerURL() == "", a.say)
	defer recorder.Close()
	bar := a.startProgress("working", unknownTotal)
	counts, err := drill.Work(ctx, scenario.LaneRun{Broker: at.broker, Home: at.home, Lane: lane, Say: a.say,
		Emit: func(e event.Event) {
			recorder.Add(e)
			if e.Is(event.Receive{}) {
				bar.tick()
			} else if e.Is(event.InDoubt{}) {
				a.emit(e)
			}
		}})
	bar.stop()
	a.emit(event.Of(counts))
	if counts.Rejected > 0 {
		a.say("A rejected letter is not a valid order, and goes back to %s. Compare its body with its headers.",
			lane.Queue(order.DLQ))
	} else if err == nil && counts.Worked == 0 {
		a.say("The orders queue was empty. Replay letters from %s first.", lane.Queue(order.DLQ))
	}
	return err
}

func (a *app) verifyDrill(ctx context.Context, at drillSite) error {
	d, err := drill.Load(at.home, at.namespace)
	if err != nil {
		return err
	}
	verdict, err := d.Verify(ctx, at.broker, at.home, at.namespace)
	if err != nil {
		return err
	}
	for _, mistake := range verdict.Mistakes {
		a.emit(event.Of(mistake.Mistake))
		a.say("  %s", mistake.Explanation)
	}
	a.emit(event.Of(verdict.Totals))
	a.recordDrill(at, d.Seed, verdict)
	if len(verdict.Mistakes) > 0 {
		a.say("The incident is not resolved. Mend what you can, and verify again. "+
			"To start over on the same letters, give `lab drill start --seed %d` another --namespace.", d.Seed)
		return exit.Silently(exit.Failure)
	}
	a.say("Resolved: every real order was worked exactly once, and the queues are empty.")
	return nil
}

// recordDrill makes a drill the exercise of each station that has one, unless the course shows the way for its seed.
func (a *app) recordDrill(at drillSite, seed int, verdict drill.Verdict) {
	known, err := record.Read(at.home)
	if err != nil || known.Student == nil {
		return
	}
	c, err := a.course()
	if err != nil {
		return // The record's other commands report that.
	}
	for _, sheet := range c.Stations {
		passed := progress.Of(c, sheet, known).Exercise == progress.Passed
		if !sheet.IsDrill() || passed || c.ShowsDrill(seed) { // More practice cannot cost a pass.
			continue
		}
		result := record.Check{Station: sheet.Name, Part: check.MainPart, Seed: seed, Passed: 1}
		if len(verdict.Mistakes) > 0 {
			worst := verdict.Mistakes[0]
			result.Passed, result.Failed = 0, len(verdict.Mistakes)
			result.Failure = &record.Failure{
				Text:   fmt.Sprintf("%d letter(s), such as %s: %s", worst.Count, worst.Example, worst.Explanation),
				Repeat: "lab drill verify --namespace " + at.namespace.Name(),
			}
		}
		a.keep(record.Entry{Check: &result})
	}
}
