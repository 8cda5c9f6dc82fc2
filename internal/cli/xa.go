package cli

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"acklab/internal/driver"
	"acklab/internal/event"
	"acklab/internal/shop/evidence"
	"acklab/internal/shop/order"
	"acklab/internal/station/scenario"
	"acklab/internal/station/xa"
	"acklab/internal/teach/workspace"
)

func (a *app) xaCommand() *cobra.Command {
	return group(order.XA, "One transaction over Artemis and a database; needs Java and Maven",
		a.produceCommand(order.XA), a.xaConsumeCommand(), a.xaPreparedCommand(), a.xaRecoverCommand(), a.xaLedgerCommand(),
		a.xaRateCommand(),
		a.browseCommand(order.XA), a.statsCommand())
}

// withXAWorker runs an action in the namespace's xa lane. role is the command that the evidence takes it for.
func (a *app) withXAWorker(
	ctx context.Context, role, project string, action func(context.Context, xa.JavaWorker) error,
) error {
	if a.brokerURL() != "" {
		return usagef("XA runs only on a broker of your own: its crashes leave transactions there that only you can end. " +
			"Unset LAB_BROKER, leave out --broker, and run `lab broker start --engine artemis`.")
	}
	return a.inLaneAs(ctx, order.XA, role, meter{}, func(ctx context.Context, run scenario.LaneRun) (err error) {
		if !driver.Of(run.Broker).Can(driver.XA) {
			able := driver.With(driver.XA)
			return usagef("XA needs %s, and this is %s. Run %s, and send your orders again.",
				able.Title, driver.Of(run.Broker).Title, switchTo(able))
		}
		w := xa.JavaWorker{LaneRun: run}
		if w.Endpoint, err = a.endpoint(); err != nil {
			return err
		}
		if w.Program, err = a.workspace().XAProgram(ctx, project); err != nil {
			return err
		}
		return action(ctx, w)
	})
}

func (a *app) xaAction(use, short, role string, action func(context.Context, xa.JavaWorker) error) *cobra.Command {
	return &cobra.Command{Use: use, Short: short, Args: takes(0, 0), RunE: func(cmd *cobra.Command, _ []string) error {
		return a.withXAWorker(cmd.Context(), role, "", action)
	}}
}

func (a *app) xaConsumeCommand() *cobra.Command {
	c := xa.Consumer{Commit: xa.Global, Count: 1, Timeout: defaultTimeout}
	cmd := a.xaAction("consume", "Receive orders and charge them in the database, or die half-way",
		evidence.Consume, func(ctx context.Context, w xa.JavaWorker) error {
			received, err := w.Consume(ctx, c)
			if err == nil && received < c.Count {
				return w.TimedOut(ctx, c, received)
			} else if err == nil && c.Crash != "" {
				a.say("Note: the last delivery was rolled back before %s, so the worker did not crash.", c.Crash)
			}
			return err
		})
	cmd.Example = "  lab xa consume --crash=after-prepare --namespace demo"
	cmd.PreRunE = func(*cobra.Command, []string) error {
		if c.Crash != "" && !slices.Contains(c.Commit.Points(), c.Crash) {
			return usagef("--crash=%s contradicts --commit %s: only XA prepares and decides. Use --crash=%s.",
				c.Crash, c.Commit, xa.BetweenCommits)
		}
		return nil
	}
	flags := cmd.Flags()
	choiceVar(flags, &c.Commit, "commit", "one XA transaction, or the database's commit and then the broker's",
		xa.Global, xa.Separate)
	choiceVar(flags, &c.Crash, "crash", "die at this point of the last delivery, with exit code 17", xa.Global.Points()...)
	boundedVar(flags, &c.Count, "count", "how many deliveries, rolled-back ones included", 1, mostOrders)
	millisVar(flags, &c.Timeout, "timeout", "how long to wait for each delivery")
	boundedVar(flags, &c.FailFirst, "fail-first", "fail the first N charges of this run", 0, mostOrders)
	flags.BoolVar(&c.Ship, "ship", false, "after each charge, also call the shop over HTTP")
	return cmd
}

func (a *app) showUnfinished(state xa.State) {
	for _, e := range state.Unfinished {
		a.emit(e)
	}
	a.emit(event.Of(state.Summary))
}

func (a *app) xaPreparedCommand() *cobra.Command {
	return a.xaAction("prepared",
		"List the unfinished transactions of the broker, the database and the manager's log", "prepared",
		func(ctx context.Context, w xa.JavaWorker) error {
			state, err := w.Inspect(ctx)
			if err == nil {
				a.showUnfinished(state)
			}
			return err
		})
}

func (a *app) xaRecoverCommand() *cobra.Command {
	return a.xaAction("recover", "Have the transaction manager end what a crash left unfinished",
		evidence.Consume, func(ctx context.Context, w xa.JavaWorker) error {
			state, err := w.Recover(ctx)
			if err != nil {
				return err
			}
			a.showUnfinished(state)
			if !state.Settled() {
				return fmt.Errorf("Recovery could not end those. Run it again, or throw the namespace away: "+
					"lab clear --force --namespace %s", w.Lane.Namespace.Name())
			}
			return nil
		})
}

func (a *app) xaLedgerCommand() *cobra.Command {
	return a.xaAction("ledger", "List the charges that the database has committed",
		"ledger", func(ctx context.Context, w xa.JavaWorker) error {
			state, err := w.Inspect(ctx)
			if err != nil {
				return err
			}
			for i, entry := range state.Charges {
				a.emit(event.Of(event.Entry{
					Subject: event.Subject{BusinessID: entry.BusinessID, Order: entry.Name}, MessageID: entry.MessageID, Number: i + 1,
				}))
			}
			a.emit(event.Of(event.LedgerSummary{Effects: len(state.Charges), Orders: len(state.ChargesByID())}))
			return nil
		})
}

func (a *app) xaRateCommand() *cobra.Command {
	count := 200
	cmd := a.xaAction("rate", "Measure one worker's orders a second, with two separate commits and with XA",
		"rate", func(ctx context.Context, w xa.JavaWorker) error {
			bar := a.showProgress("measuring", xa.RateDeliveries(count))
			defer bar.stop()
			var rates []event.Event
			w.Emit = func(e event.Event) { rates = append(rates, e) }
			err := w.Rate(ctx, count, bar.tick)
			bar.stop()
			for _, rate := range rates {
				a.emit(rate)
			}
			return err
		})
	boundedVar(cmd.Flags(), &count, "count", "how many orders to time each way", 1, 20_000)
	return cmd
}

// exerciseXA recovers, and then runs the student's class until the queue is empty.
func (a *app) exerciseXA(cmd *cobra.Command, answer *workspace.Answer, failFirst int) error {
	for _, flag := range []string{"list-points", "follow", "batch", "crash-at"} {
		if cmd.Flags().Changed(flag) {
			return usagef("--%s is not for this exercise. To watch one crash, use `lab check xa --crash-at N`.", flag)
		}
	}
	project, err := a.workspace().XAProject(answer, "Running")
	if err != nil {
		return err
	}
	return a.withXAWorker(cmd.Context(), evidence.Consume, project, func(ctx context.Context, w xa.JavaWorker) error {
		_, err := w.Restart(ctx,
			xa.Consumer{Commit: xa.Exercise, Count: mostOrders, Timeout: time.Second, FailFirst: failFirst})
		return err
	})
}
