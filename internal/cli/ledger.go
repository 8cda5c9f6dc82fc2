package cli

import (
	"context"

	"github.com/spf13/cobra"

	"acklab/internal/event"
	"acklab/internal/host/home"
	"acklab/internal/shop/ledger"
	"acklab/internal/shop/order"
)

func (a *app) ledgerCommand() *cobra.Command {
	return inHome("ledger", "List the effects in the namespace's ledger", func(_ context.Context, h home.Home) error {
		namespace, err := a.namespace()
		if err != nil {
			return err
		}
		entries, err := ledger.Read(h, namespace)
		if err != nil {
			return err
		}
		for i, entry := range entries {
			a.emit(event.New("ENTRY", order.BusinessID, entry.BusinessID, order.Name, entry.Name, "JMSMessageID", entry.MessageID, "entry", i+1))
		}
		a.emit(event.New("SUMMARY", "effects", len(entries), "orders", len(ledger.ByBusinessID(entries))))
		return nil
	})
}
