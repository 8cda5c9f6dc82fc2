package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"acklab/internal/event"
	"acklab/internal/home"
	"acklab/internal/messaging"
	"acklab/internal/shop/order"
	"acklab/internal/station/scenario"
	"acklab/internal/teach/reset"
	"acklab/internal/teach/worksheet"
)

func (a *app) namespacesCommand() *cobra.Command {
	return inHome("namespaces", "List your namespaces, with the messages that each holds",
		func(ctx context.Context, h home.Home) error {
			prefix, err := a.ownPrefix()
			if err != nil {
				return err
			}
			broker, err := a.connect(ctx)
			if err != nil {
				return err
			}
			defer broker.Close()
			namespaces, err := scenario.Namespaces(ctx, broker, h, prefix)
			if err == nil {
				err = scenario.WithSubscribers(ctx, broker, prefix, namespaces)
			}
			for _, namespace := range namespaces {
				a.emit(namespace)
			}
			switch {
			case errors.Is(err, messaging.ErrCannotManage):
				a.say("Note: your login lacks the broker's manage permission, " +
					"so only namespaces with files in this lab home are listed. " +
					"Look into one with `browse`.")
				return nil
			case err == nil && len(namespaces) == 0:
				a.say("You have no namespace yet. Make one with `lab s05 produce --namespace demo`.")
			}
			return err
		})
}

func (a *app) clearCommand() *cobra.Command {
	var force bool
	cmd := inHome("clear", "Remove a namespace, with its queues, policy, evidence and ledger",
		func(ctx context.Context, h home.Home) error {
			namespace, err := a.namespace()
			if err != nil {
				return err
			}
			if err := a.guardSteps(h, namespace.Name()); err != nil {
				return err
			}
			broker, err := a.connect(ctx)
			if err != nil {
				return err
			}
			defer broker.Close()
			if err := a.resetIn(h).CheckOtherEngine(namespace, force); err != nil {
				return err
			}
			cleared, err := scenario.Clear(ctx, broker, h, namespace, force)
			if reader, refused := order.WithoutManage(broker, err); refused {
				if cleared, err = scenario.Empty(ctx, reader, h, namespace, force); err == nil {
					a.say(reset.QueuesStay)
				}
			}
			if event.As[event.Cleared](cleared).Existed != nil {
				a.say("There is no namespace %s, so there was nothing to remove. `lab namespaces` lists yours.", namespace.Name())
			}
			return a.report(cleared, err)
		})
	cmd.Example = "  lab clear --namespace pilot-ack"
	// A name typed as an argument must never be taken for "clear the default namespace".
	cmd.Args = func(_ *cobra.Command, args []string) error {
		if len(args) > 0 {
			return usagef("%q was not expected here. Name the namespace with a flag, as in `lab clear --namespace pilot-ack`.",
				args[0])
		}
		return nil
	}
	cmd.Flags().BoolVar(&force, "force", false,
		"remove it even while its queues or its outbox hold messages, and end your commands that run in it")
	return cmd
}

func (a *app) resetIn(h home.Home) reset.Reset {
	return reset.Reset{
		Home: h, Prefix: a.prefix(), Shared: a.brokerURL() != "", Emit: a.emit, Say: a.say, ArgumentOf: a.argumentOf,
	}
}

func (a *app) resetStation(ctx context.Context, sheet *worksheet.Sheet) error {
	h, err := home.Locate()
	if err == nil && len(sheet.Namespaces()) > 0 {
		err = a.guardSteps(h, sheet.Namespaces()...)
	}
	if err != nil {
		return err
	}
	broker, err := a.connect(ctx)
	if err != nil {
		return err
	}
	defer broker.Close()
	return a.resetIn(h).Station(ctx, broker, sheet)
}
