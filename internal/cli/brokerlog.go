package cli

import (
	"context"
	"errors"
	"io/fs"
	"time"

	"github.com/spf13/cobra"

	"acklab/internal/event"
	"acklab/internal/exit"
	"acklab/internal/home"
	"acklab/internal/order"
)

func (a *app) brokerLogCommand() *cobra.Command {
	waitFor, timeout := 0, defaultTimeout
	cmd := inHome("log", "Reprint the broker's events; with --namespace, its dead letters there", func(ctx context.Context, h home.Home) error {
		namespace, err := a.namespace()
		if err != nil {
			return err
		}
		printed, offset := 0, int64(0)
		for end := time.Now().Add(timeout); ctx.Err() == nil; time.Sleep(25 * time.Millisecond) {
			offset, _, err = event.ReadLog(h.BrokerLog(), offset, func(e event.Event) {
				lane, _, _ := order.ParseQueue(e.Get("queue"))
				if e.Name != event.LogStart && (!a.given("namespace") || lane.Namespace == namespace) {
					a.emit(e)
					printed++
				}
			})
			if errors.Is(err, fs.ErrNotExist) {
				a.say("This lab home's broker has logged nothing yet. Start it with `lab broker start`.")
				err, end = nil, time.Time{}
			}
			if err != nil || printed >= waitFor {
				return err
			}
			if time.Now().After(end) {
				a.emit(event.New("TIMEOUT", "received", printed, "wanted", waitFor))
				return exit.Errorf(exit.Timeout, "The broker logged too few events in time. Check --namespace, or raise --timeout.")
			}
		}
		return ctx.Err()
	})
	boundedVar(cmd.Flags(), &waitFor, "wait-for", "wait until this many events are printed", 0, mostOrders)
	millisVar(cmd.Flags(), &timeout, "timeout", "how long --wait-for waits")
	return cmd
}
