package cli

import (
	"context"

	"github.com/spf13/cobra"

	"acklab/internal/event"
	"acklab/internal/host/home"
	"acklab/internal/shop/ledger"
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
			subject := event.Subject{BusinessID: entry.BusinessID, Order: entry.Name}
			a.emit(event.Of(event.Entry{Subject: subject, MessageID: entry.MessageID, Number: i + 1}))
		}
		a.emit(event.Of(event.LedgerSummary{Effects: len(entries), Orders: len(ledger.ByBusinessID(entries))}))
		return nil
	})
}
