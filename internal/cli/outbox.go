package cli

import (
	"context"

	"github.com/spf13/cobra"

	"acklab/internal/event"
	"acklab/internal/home"
	"acklab/internal/kit"
	"acklab/internal/messaging"
	"acklab/internal/shop/evidence"
	"acklab/internal/shop/order"
	"acklab/internal/shop/outbox"
	"acklab/internal/station/scenario"
	"acklab/internal/teach/check"
)

// mostPlaced is lower than mostOrders, since each order waits for the disk.
const mostPlaced = 100_000

func (a *app) outboxCommand() *cobra.Command {
	return group("outbox", "The producer's crash: save an order, and announce it to s09",
		a.placeCommand(), a.relayCommand(), a.showOutboxCommand())
}

func (a *app) placeCommand() *cobra.Command {
	o := scenario.PlaceOptions{Count: 1, Way: outbox.ViaOutbox}
	cmd := &cobra.Command{
		Use: "place", Short: "Save orders in the shop's database, and send them or leave them in its outbox",
		Args:    takes(0, 0),
		Example: "  lab outbox place --way save-then-send --crash --namespace demo",
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := checkID(cmd, o.ID); err != nil {
				return err
			}
			counts := meter{event.OrderSaved{}, o.Count}
			place := func(ctx context.Context, run scenario.LaneRun) error { return run.Place(ctx, o) }
			if o.Way == outbox.ViaOutbox {
				return a.placeWithoutBroker(cmd.Context(), counts, place)
			}
			return a.inLaneAs(cmd.Context(), order.OnceOnly, evidence.Place, counts, place)
		},
	}
	flags := cmd.Flags()
	choiceVar(flags, &o.Way, "way", "the order's two writes; outbox needs no broker",
		outbox.SaveThenSend, outbox.SendThenSave, outbox.ViaOutbox)
	boundedVar(flags, &o.Count, "count", "how many orders", 1, mostPlaced)
	flags.StringVar(&o.ID, "id", "", "the business `ID`; with several orders, ID-1, ID-2, ...")
	crashFlag(cmd, &o.Crash, "die between the last order's two writes, or after them",
		outbox.BetweenWrites, outbox.AfterWrites)
	return cmd
}

func (a *app) placeWithoutBroker(
	ctx context.Context, counts meter, place func(context.Context, scenario.LaneRun) error,
) error {
	run, err := a.locateLane(order.OnceOnly)
	if err != nil {
		return err
	}
	return scenario.InNamespace(ctx, run.Home, run.Lane.Namespace, func(ctx context.Context) error {
		return a.recorded(ctx, run, evidence.Place, counts, place)
	})
}

func (a *app) relayCommand() *cobra.Command {
	var o scenario.RelayOptions
	var crash messaging.Step
	var markFirst bool
	cmd := &cobra.Command{
		Use: "relay", Short: "Send each row that waits in the outbox, and mark it as sent", Args: takes(0, 0),
		Example: "  lab outbox relay --crash=after-send --namespace demo",
		RunE: func(cmd *cobra.Command, _ []string) error {
			o.Relay, o.CrashAt = outbox.MarkFirst, func(p messaging.Point) bool { return p.Step == crash }
			if !markFirst {
				o.Relay = kit.AdaptRelay(a.answers.Relay)
				if err := a.sayWhose("outbox", check.MainPart); err != nil {
					return err
				}
			}
			return a.inLaneAs(cmd.Context(), order.OnceOnly, evidence.Relay, meter{event: event.Send{}},
				func(ctx context.Context, run scenario.LaneRun) error {
					return run.Relay(ctx, o)
				})
		},
	}
	crashFlag(cmd, &crash, "die at the first such point", messaging.AfterSend, outbox.AfterMark, outbox.AfterRead)
	cmd.Flags().BoolVar(&markFirst, "mark-first", false, "mark each row before sending it, which is the mistake")
	boundedVar(cmd.Flags(), &o.Failing.Count, "fail-first", "fail the first N sends", 0, mostOrders)
	return cmd
}

func (a *app) showOutboxCommand() *cobra.Command {
	return inHome("show", "List the orders in the shop's database, each with its outbox row",
		func(_ context.Context, h home.Home) error {
			namespace, err := a.namespace()
			if err != nil {
				return err
			}
			orders, err := outbox.Read(h, namespace)
			if err != nil {
				return err
			}
			for _, o := range orders {
				a.emit(event.Of(event.SavedOrder{Subject: o.Subject, Outbox: string(o.Outbox)}))
			}
			a.emit(event.Of(outbox.Summarise(orders)))
			return nil
		})
}
