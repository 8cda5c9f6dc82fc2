package cli

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"acklab/internal/event"
	"acklab/internal/shop/order"
	"acklab/internal/station/scenario"
)

func (a *app) orderingCommand() *cobra.Command {
	const name = order.Ordering
	return group(name, "Retry against order: created, paid and shipped, in sequence",
		a.produceEventsCommand(), a.consumeCommand(name), a.browseCommand(name), a.replayCommand(name), a.statsCommand(),
		a.ledgerCommand(name))
}

func (a *app) produceEventsCommand() *cobra.Command {
	o := scenario.EventOptions{Count: 1}
	cmd := &cobra.Command{
		Use: "produce", Short: "Send each order's three events", Args: takes(0, 0),
		Example: "  lab ordering produce --id parcel --group --namespace demo",
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := cmp.Or(checkID(cmd, o.ID),
				checkID(cmd, order.Event{OrderID: o.ID, Sequence: 1}.BusinessID())); err != nil {
				return err
			}
			return a.inLane(cmd, meter{event.Send{}, o.Count * len(order.EventNames())},
				func(ctx context.Context, run scenario.LaneRun) error {
					return run.ProduceEvents(ctx, o)
				})
		},
	}
	flags := cmd.Flags()
	boundedVar(flags, &o.Count, "count", "how many orders", 1, mostOrders/len(order.EventNames()))
	flags.StringVar(&o.ID, "id", "", "the order's `ID`; its events are ID.created, ID.paid and ID.shipped")
	flags.BoolVar(&o.Group, "group", false, "make each order a message group, with its ID as JMSXGroupID")
	choiceVar(flags, &o.Invalid, "invalid", "give this event of order-1 priorityClass=invalid", order.EventNames()...)
	return cmd
}
