package cli

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"acklab/internal/scenario"
)

func (a *app) consumeCommand(name string) *cobra.Command {
	o := scenario.ConsumeOptions{Count: 1, Timeout: defaultTimeout}
	cmd := &cobra.Command{
		Use: "consume", Short: "Receive orders, work on them and confirm them, or fail to", Args: takes(0, 0),
		Example: "  lab " + name + " consume --count 1 --crash --namespace demo",
		RunE: func(cmd *cobra.Command, _ []string) error {
			if o.Follow && !cmd.Flags().Changed("count") {
				o.Count = 0
			}
			if err := checkConsume(cmd, o); err != nil {
				return err
			}
			return a.inLane(cmd, meter{"RECEIVE", o.Count}, func(ctx context.Context, run scenario.Run) error { return run.Consume(ctx, o) })
		},
	}
	flags := cmd.Flags()
	boundedVar(flags, &o.Count, "count", "how many deliveries, rolled-back ones included", 1, mostOrders)
	millisVar(flags, &o.Timeout, "timeout", "how long to wait for each delivery")
	flags.BoolVar(&o.Follow, "follow", false, "keep waiting after a TIMEOUT, until --count if given, else until Ctrl-C")
	millisVar(flags, &o.Work.WorkTime, "work", "how long the work on each order takes")
	flags.BoolVar(&o.Work.FailAll, "rollback", false, "fail every delivery")
	boundedVar(flags, &o.Work.FailFirst, "fail-first", "fail the first N deliveries of this run", 0, mostOrders)
	flags.BoolVar(&o.NoAck, "no-ack", false, "receive, then close cleanly without working or confirming")
	choiceVar(flags, &o.Crash, "crash", "die on the last delivery, with exit code 17", scenario.CrashBeforeWork, scenario.CrashAfterWork)
	flags.Lookup("crash").NoOptDefVal = scenario.CrashBeforeWork
	return cmd
}

func checkConsume(cmd *cobra.Command, o scenario.ConsumeOptions) error {
	switch {
	case o.Timeout < time.Millisecond:
		return usagef("--timeout 0 leaves no time for a delivery. Give a longer one, or add --follow to wait without end.")
	case o.Crash != "" && o.Count == 0:
		return usagef("--crash dies on the last delivery, and --follow alone has none. Add --count.")
	}
	return refuseClashes(cmd,
		clash{"crash", []string{"rollback", "no-ack"}, "a process that dies tells the broker nothing"},
		clash{"rollback", []string{"fail-first"}, "--rollback already fails every delivery"},
		clash{"no-ack", []string{"rollback", "fail-first", "work"}, "--no-ack only receives and closes"})
}
