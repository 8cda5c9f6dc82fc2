package cli

import (
	"context"
	"errors"
	"io/fs"
	"time"

	"github.com/spf13/cobra"

	"acklab/internal/event"
	"acklab/internal/home"
	"acklab/internal/platform/exit"
	"acklab/internal/shop/order"
)

func (a *app) brokerLogCommand() *cobra.Command {
	waitFor, timeout := 0, defaultTimeout
	cmd := inHome("log", "Reprint the broker's events; with --namespace, its dead letters there since the last clear",
		func(ctx context.Context, h home.Home) error {
			namespace, err := a.namespace()
			if err != nil {
				return err
			}
			if !a.given("namespace") {
				namespace = ""
			}
			if a.brokerURL() != "" {
				a.say("Note: this is the log of your own broker. That of the one that you have named stays on its machine.")
			}
			printed, offset := 0, int64(0)
			for end := time.Now().Add(timeout); ctx.Err() == nil; time.Sleep(25 * time.Millisecond) {
				var fresh []event.Event
				fresh, offset, err = readBrokerLog(h, offset, namespace)
				for _, e := range fresh {
					a.emit(e)
				}
				printed += len(fresh)
				if errors.Is(err, fs.ErrNotExist) {
					a.say("This lab home's broker has logged nothing yet. Start it with `lab broker start`.")
					err, end = nil, time.Time{}
				}
				if err != nil || printed >= waitFor {
					return err
				}
				if time.Now().After(end) {
					a.emit(event.Of(event.Timeout{Received: printed, Wanted: waitFor}))
					return exit.Errorf(exit.Timeout,
						"The broker logged too few events in time. Check --namespace, or raise --timeout.")
				}
			}
			return ctx.Err()
		})
	boundedVar(cmd.Flags(), &waitFor, "wait-for", "wait until this many events are printed", 0, mostOrders)
	millisVar(cmd.Flags(), &timeout, "timeout", "how long --wait-for waits")
	return cmd
}

// readBrokerLog returns the events from an offset: those of a namespace since it was last cleared or, for "", all.
func readBrokerLog(h home.Home, offset int64, namespace order.Namespace) (events []event.Event, next int64, err error) {
	next, _, err = event.ReadLog(h.BrokerLog(), offset, func(e event.Event) {
		switch lane, _, _ := order.ParseQueue(event.As[event.DeadLetter](e).Queue); {
		case !e.Is(event.LogStart{}) && (namespace == "" || lane.Namespace == namespace):
			events = append(events, e)
		case namespace != "" && event.As[event.LogStart](e).Cleared == string(namespace):
			events = nil
		}
	})
	return events, next, err
}
