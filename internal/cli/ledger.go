package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"acklab/internal/event"
	"acklab/internal/home"
	"acklab/internal/shop/ledger"
	"acklab/internal/shop/order"
)

func (a *app) ledgerCommand(scenario string) *cobra.Command {
	var groupBy string
	cmd := inHome("ledger", "List the effects in the namespace's ledger", func(_ context.Context, h home.Home) error {
		keyOf, known := ledger.Keys[strings.TrimPrefix(groupBy, "headers.")] // as it is typed for `queue browse`
		if groupBy != "" && !known {
			return usagef("A ledger's rows have no %.80q. Give --group-by one of batch, businessId and order.", groupBy)
		}
		namespace, err := a.namespace()
		if err != nil {
			return err
		}
		entries, err := ledger.Read(h, namespace)
		if err != nil {
			return err
		}
		if known {
			for _, group := range ledger.Groups(entries, keyOf) {
				a.emit(event.Of(group))
			}
		}
		orders := map[string]bool{}
		for i, entry := range entries {
			if e, isEvent := order.ParseEvent(entry.BusinessID); isEvent && scenario == order.Ordering {
				orders[e.OrderID] = true
			} else {
				orders[entry.BusinessID] = true
			}
			if subject := (event.Subject{BusinessID: entry.BusinessID, Order: entry.Name}); !known {
				a.emit(event.Of(event.Entry{Subject: subject, MessageID: entry.MessageID, Number: i + 1}))
			}
		}
		a.emit(event.Of(event.LedgerSummary{Effects: len(entries), Orders: len(orders)}))
		return nil
	})
	cmd.Flags().StringVar(&groupBy, "group-by", "",
		"count the rows by this `field`: businessId, order, or batch, which is a business ID up to its last -")
	return cmd
}
