package cli

import (
	"cmp"
	"context"
	"time"

	"github.com/spf13/cobra"

	"acklab/internal/event"
	"acklab/internal/home"
	"acklab/internal/shop/evidence"
	"acklab/internal/shop/order"
	"acklab/internal/station/scenario"
)

const defaultTimeout = 5 * time.Second

func (a *app) scenarioCommand(name, short string) *cobra.Command {
	cmd := group(name, short, a.produceCommand(name), a.consumeCommand(name), a.browseCommand(name), a.replayCommand(name),
		a.statsCommand(),
		a.subscribeCommand(name), a.unsubscribeCommand())
	if name == order.OnceOnly {
		cmd.AddCommand(a.ledgerCommand(name), a.sampleCommand())
	}
	return cmd
}

// meter says what a command's progress bar counts.
type meter struct {
	event event.Declared // nil for none
	total int
}

// inLane is inLaneAs for a command under s05, s06 or s09.
func (a *app) inLane(cmd *cobra.Command, counts meter, action func(context.Context, scenario.LaneRun) error) error {
	return a.inLaneAs(cmd.Context(), cmd.Parent().Name(), cmd.Name(), counts, action)
}

// inLaneAs connects, makes the lane's queues on first use, and runs the action, logging its events as evidence.
func (a *app) inLaneAs(
	ctx context.Context, name, command string, counts meter, action func(context.Context, scenario.LaneRun) error,
) error {
	run, err := a.locateLane(name)
	if err != nil {
		return err
	}
	if run.Broker, err = a.connect(ctx); err != nil {
		return err
	}
	defer run.Broker.Close()
	return scenario.InNamespace(ctx, run.Home, run.Lane.Namespace, func(ctx context.Context) error {
		if err := scenario.Prepare(ctx, run.Broker, run.Home, run.Lane); err != nil {
			return err
		}
		return a.recorded(ctx, run, command, counts, action)
	})
}

// locateLane begins a run with the lab home and the scenario's lane.
func (a *app) locateLane(name string) (run scenario.LaneRun, err error) {
	run.Lane.Scenario = name
	if run.Lane.Namespace, err = a.namespace(); err == nil {
		run.Home, err = home.Locate()
	}
	return run, err
}

// recorded runs the action with its events going to the terminal, the evidence and the progress bar.
func (a *app) recorded(
	ctx context.Context, run scenario.LaneRun, command string, counts meter,
	action func(context.Context, scenario.LaneRun) error,
) error {
	recorder := evidence.Record(run.Home, run.Lane, command, a.brokerURL() == "", a.say)
	defer recorder.Close()
	bar := a.startProgress(command, cmp.Or(counts.total, unknownTotal))
	defer bar.stop()
	run.Connect, run.Say = a.connect, a.say
	run.StartOver = func() string { return a.startOverAdvice(run.Lane.Namespace) }
	run.Emit = func(e event.Event) {
		recorder.Add(e)
		a.emit(e)
		if counts.event != nil && e.Is(counts.event) {
			bar.tick()
		}
	}
	run.Die = func() {
		bar.stop()
		a.die()
	}
	return action(ctx, run)
}

func (a *app) browseCommand(name string) *cobra.Command {
	o := scenario.BrowseOptions{Target: order.Orders, Timeout: defaultTimeout}
	cmd := &cobra.Command{
		Use: "browse", Short: "List a queue's ready messages, consuming nothing", Args: takes(0, 0),
		Example: "  lab " + name + " browse --target dlq --namespace pilot-retry",
	}
	options := browseFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		if o.BrowseOptions, err = options(); err != nil {
			return err
		}
		return a.inLane(cmd, meter{event: event.Browse{}}, func(ctx context.Context, run scenario.LaneRun) error {
			return run.Browse(ctx, o)
		})
	}
	flags := cmd.Flags()
	choiceVar(flags, &o.Target, "target", "the queue to look at", order.Targets()...)
	subscriberFlag(cmd, &o.Target)
	boundedVar(flags, &o.WaitFor, "wait-for", "first wait until this many are visible", 0, mostOrders)
	millisVar(flags, &o.Timeout, "timeout", "how long --wait-for waits")
	return cmd
}

func (a *app) statsCommand() *cobra.Command {
	target := order.Orders
	cmd := &cobra.Command{
		Use: "stats", Short: "Show a queue's counts and settings", Args: takes(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			return a.inLane(cmd, meter{}, func(ctx context.Context, run scenario.LaneRun) error {
				return run.Stats(ctx, target)
			})
		},
	}
	choiceVar(cmd.Flags(), &target, "target", "the queue to look at", order.Targets()...)
	subscriberFlag(cmd, &target)
	return cmd
}

func checkID(cmd *cobra.Command, id string) error {
	if cmd.Flags().Changed("id") {
		return order.CheckBusinessID(id)
	}
	return nil
}
