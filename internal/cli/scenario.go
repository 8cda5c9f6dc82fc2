package cli

import (
	"context"
	"os"
	"time"

	"github.com/spf13/cobra"

	"acklab/internal/exit"
	"acklab/internal/messaging"
	"acklab/internal/order"
	"acklab/internal/scenario"
)

const defaultTimeout = 5 * time.Second

func (a *app) scenarioCommand(name, short string) *cobra.Command {
	return group(name, short, a.produceCommand(name), a.consumeCommand(name), a.browseCommand(name), a.replayCommand(name))
}

// inLane connects, makes the lane's queues on first use, and runs the action.
func (a *app) inLane(ctx context.Context, name string, action func(scenario.Run) error) error {
	namespace, err := a.namespace()
	if err != nil {
		return err
	}
	broker, err := a.connect(ctx)
	if err != nil {
		return err
	}
	defer broker.Close()
	run := scenario.Run{
		Broker: broker, Connect: a.connect, Lane: order.Lane{Namespace: namespace, Scenario: name},
		Course: a.course, Emit: a.emit, Say: a.say, Die: func() { os.Exit(int(exit.Crash)) },
	}
	if err := messaging.Prepare(ctx, broker, run.Lane); err != nil {
		return err
	}
	return action(run)
}

func (a *app) browseCommand(name string) *cobra.Command {
	o := scenario.BrowseOptions{Target: order.Orders, Timeout: defaultTimeout}
	cmd := &cobra.Command{
		Use: "browse", Short: "List a queue's ready messages, consuming nothing", Args: takes(0, 0),
		Example: "  lab " + name + " browse --target dlq --namespace pilot-retry",
		RunE: func(cmd *cobra.Command, _ []string) error {
			return a.inLane(cmd.Context(), name, func(run scenario.Run) error { return run.Browse(cmd.Context(), o) })
		},
	}
	flags := cmd.Flags()
	choiceVar(flags, &o.Target, "target", "the queue to look at", order.Targets()...)
	flags.BoolVar(&o.Body, "body", false, "show each message's body")
	boundedVar(flags, &o.WaitFor, "wait-for", "first wait until this many are visible", 0, mostOrders)
	millisVar(flags, &o.Timeout, "timeout", "how long --wait-for waits")
	return cmd
}

func checkID(cmd *cobra.Command, id string) error {
	if cmd.Flags().Changed("id") {
		return order.CheckBusinessID(id)
	}
	return nil
}
