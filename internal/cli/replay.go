package cli

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"acklab/internal/event"
	"acklab/internal/kit"
	"acklab/internal/messaging"
	"acklab/internal/queuetool"
	"acklab/internal/shop/order"
	"acklab/internal/station/scenario"
	"acklab/internal/teach/check"
)

func (a *app) replayCommand(name string) *cobra.Command {
	o := scenario.ReplayOptions{From: order.DLQ, Count: 1, Timeout: defaultTimeout}
	var noRepair, crash bool
	var filter func() (queuetool.Filter, error)
	var edits func() (queuetool.Edits, error)
	cmd := &cobra.Command{
		Use: "replay", Short: "Repair dead letters and send them back to the orders queue", Args: takes(0, 0),
		Example: "  lab " + name + " replay --all --dry-run --namespace pilot-retry",
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			if o.Filter, err = filter(); err != nil {
				return err
			}
			if o.Edits, err = edits(); err != nil {
				return err
			}
			if err := cmp.Or(o.Edits.CheckTextOnly(), checkID(cmd, o.ID), refuseClashes(cmd,
				clash{"all", []string{"count"}, "each says how many to replay"},
				clash{"crash", []string{"rollback"}, "a process that dies tells the broker nothing"},
				clash{"dry-run", []string{"crash", "rollback"}, "a dry run starts no transaction"},
			)); err != nil {
				return err
			}
			if !noRepair {
				o.Repair = kit.Adapt(a.answers.Replay)
			}
			if crash {
				o.CrashAt = func(point messaging.Point) bool { return point.Step == messaging.AfterSend }
			}
			if !o.DryRun && !noRepair && !o.Rollback {
				if err := a.sayWhose("dead-letters", check.ReplayPart); err != nil {
					return err
				}
			}
			return a.inLane(cmd, meter{event: event.Replay{}}, func(ctx context.Context, run scenario.LaneRun) error {
				return run.Replay(ctx, o)
			})
		},
	}
	flags := cmd.Flags()
	filter, edits = filterFlags(cmd), editFlags(cmd)
	choiceVar(flags, &o.From, "target", "the queue to take them from", order.DLQ, order.Expiry)
	subscriberFlag(cmd, &o.From)
	boundedVar(flags, &o.Count, "count", "how many dead letters", 1, mostOrders)
	flags.BoolVar(&o.All, "all", false, "every dead letter that is there now")
	flags.StringVar(&o.ID, "id", "", "only dead letters with this business `ID`")
	millisVar(flags, &o.Timeout, "timeout", "how long to wait for each dead letter")
	flags.BoolVar(&o.DryRun, "dry-run", false, "show the change, and touch nothing")
	flags.BoolVar(&noRepair, "no-repair", false, "send them back as they are")
	flags.BoolVar(&o.Rollback, "rollback", false, "roll back instead of committing")
	flags.BoolVar(&crash, "crash", false, "die after issuing the first new send, before its dead letter is confirmed")
	return cmd
}
