package cli

import (
	"context"

	"github.com/spf13/cobra"

	"acklab/internal/shop/order"
	"acklab/internal/station/scenario"
)

func (a *app) subscribeCommand(name string) *cobra.Command {
	cmd := a.onSubscriber("subscribe NAME", "Add a durable subscriber to the error topic", scenario.LaneRun.Subscribe)
	cmd.Example = "  lab " + name +
		" subscribe alerts --namespace demo\n  lab policy set --on-exhausted topic --namespace demo"
	return cmd
}

func (a *app) unsubscribeCommand() *cobra.Command {
	var force bool
	cmd := a.onSubscriber("unsubscribe NAME", "Drop a subscriber of the error topic",
		func(run scenario.LaneRun, ctx context.Context, target order.Target) error {
			return run.Unsubscribe(ctx, target, force)
		})
	cmd.Flags().BoolVar(&force, "force", false, "drop it even while it holds letters")
	return cmd
}

func (a *app) onSubscriber(
	use, short string, action func(scenario.LaneRun, context.Context, order.Target) error,
) *cobra.Command {
	return &cobra.Command{Use: use, Short: short, Args: takes(1, 1), RunE: func(cmd *cobra.Command, args []string) error {
		target, err := order.NewSubscriber(args[0])
		if err != nil {
			return err
		}
		return a.inLane(cmd, meter{}, func(ctx context.Context, run scenario.LaneRun) error {
			return action(run, ctx, target)
		})
	}}
}

// subscriberFlag adds --subscriber as another way to set a command's --target.
func subscriberFlag(cmd *cobra.Command, target *order.Target) {
	name := cmd.Flags().String("subscriber", "",
		"the letters of the error topic's subscriber with this `NAME`, in place of --target")
	cmd.PreRunE = func(cmd *cobra.Command, _ []string) (err error) {
		if !cmd.Flags().Changed("subscriber") {
			return nil
		}
		if *target, err = order.NewSubscriber(*name); err != nil {
			return err
		}
		return refuseClashes(cmd, clash{"subscriber", []string{"target"}, "each names a queue"})
	}
}
