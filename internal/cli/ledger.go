package cli

import (
	"context"

	"github.com/spf13/cobra"

	"acklab/internal/event"
	"acklab/internal/home"
	"acklab/internal/shop/ledger"
	"acklab/internal/shop/order"
)

func (a *app) ledgerCommand(scenario string) *cobra.Command {
	return inHome("ledger", "List the effects in the namespace's ledger", func(_ context.Context, h home.Home) error {
		namespace, err := a.namespace()
		if err != nil {
			return err
		}
		entries, err := ledger.Read(h, namespace)
		if err != nil {
			return err
		}
		orders := map[string]bool{}
		for i, entry := range entries {
			if e, isEvent := order.ParseEvent(entry.BusinessID); isEvent && scenario == order.Ordering {
				orders[e.OrderID] = true
			} else {
				orders[entry.BusinessID] = true
			}
			subject := event.Subject{BusinessID: entry.BusinessID, Order: entry.Name}
			a.emit(event.Of(event.Entry{Subject: subject, MessageID: entry.MessageID, Number: i + 1}))
		}
		a.emit(event.Of(event.LedgerSummary{Effects: len(entries), Orders: len(orders)}))
		return nil
	})
}
