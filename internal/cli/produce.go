package cli

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"acklab/internal/event"
	"acklab/internal/messaging"
	"acklab/internal/queuetool"
	"acklab/internal/shop/order"
	"acklab/internal/station/scenario"
)

func (a *app) produceCommand(name string) *cobra.Command {
	o := scenario.ProduceOptions{Count: 1, Priority: messaging.DefaultPriority}
	if name == order.Retry {
		o.Invalid = 2
	}
	var content func() ([]byte, []queuetool.Header, error)
	cmd := &cobra.Command{
		Use: "produce", Short: "Send orders", Args: takes(0, 0),
		Example: "  lab " + name + " produce --count 3 --namespace demo",
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			var headers []queuetool.Header
			if o.Body, headers, err = content(); err != nil {
				return err
			}
			o.Headers, err = queuetool.TextHeaders(headers)
			if err := cmp.Or(err, checkProduce(cmd, o)); err != nil {
				return err
			}
			return a.inLane(cmd, meter{event.Send{}, o.Sends()}, func(ctx context.Context, run scenario.LaneRun) error {
				return run.Produce(ctx, o)
			})
		},
	}
	flags := cmd.Flags()
	content = a.contentFlags(cmd)
	boundedVar(flags, &o.Count, "count", "how many orders", 1, mostOrders)
	flags.StringVar(&o.ID, "id", "", "the business `ID`; with several orders, ID-1, ID-2, ...")
	boundedVar(flags, &o.Invalid, "invalid", "give order-N priorityClass=invalid; 0 for none", 0, mostOrders)
	if name == order.OnceOnly {
		boundedVar(flags, &o.Declined, "declined", "give order-N a card that is declined", 0, mostOrders)
	}
	flags.BoolVar(&o.NonPersistent, "non-persistent", false, "keep the orders in the broker's memory only")
	millisVar(flags, &o.TTL, "ttl", "time to live, after which an order moves to the expiry queue")
	boundedVar(flags, &o.Priority, "priority", "0 to 9; higher is delivered first", 0, 9)
	flags.BoolVar(&o.Duplicate, "duplicate", false, "send each order twice: one business ID, two JMSMessageIDs")
	flags.BoolVar(&o.Transacted, "transacted", false, "send in one transaction, and look at the queue before its commit")
	flags.BoolVar(&o.Rollback, "rollback", false, "send in one transaction, and roll it back")
	return cmd
}

func checkProduce(cmd *cobra.Command, o scenario.ProduceOptions) error {
	for flag, number := range map[string]int{"invalid": o.Invalid, "declined": o.Declined} {
		if cmd.Flags().Changed(flag) && number > o.Count {
			return usagef("--%s %d names an order that --count %d does not send. Raise --count, or lower --%[1]s.",
				flag, number, o.Count)
		}
	}
	return checkID(cmd, o.ID)
}
