package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"acklab/internal/event"
	"acklab/internal/home"
	"acklab/internal/messaging"
	"acklab/internal/platform/exit"
	"acklab/internal/shop/evidence"
	"acklab/internal/shop/order"
)

type evidenceOptions struct {
	strict, complete bool
	draw             bool
	steps            event.Sink // takes the STEP events
}

func (a *app) evidenceCommand() *cobra.Command {
	var o evidenceOptions
	cmd := &cobra.Command{
		Use: "evidence [ID or order-N]", Short: "Join what every terminal logged with what the broker holds now",
		Args:    takes(0, 1),
		Example: "  lab evidence order-2 --namespace pilot-retry",
		RunE: func(cmd *cobra.Command, args []string) error {
			o.draw, o.steps = a.timelineForm(cmd, o.draw)
			return a.showEvidence(cmd.Context(), args, o)
		},
	}
	cmd.Flags().BoolVar(&o.strict, "strict", false,
		"exit 1 if an order was lost, doubled, unannounced, a phantom or out of order")
	cmd.Flags().BoolVar(&o.complete, "complete", false,
		"as --strict, and also exit 1 if there are no orders, or any is unknown or in doubt")
	cmd.Flags().BoolVar(&o.draw, "draw", false,
		"draw the timeline instead of printing STEP events (the default on a terminal)")
	return cmd
}

// drawVariable is how `lab demo` asks for the drawing through its pipe.
const drawVariable = "LAB_DRAW"

// timelineForm says whether to draw, and where the STEP events go. Only the flag takes them away: a record and a
// transcript see the same events whatever the screen shows.
func (a *app) timelineForm(cmd *cobra.Command, asked bool) (draw bool, steps event.Sink) {
	chosen := cmd.Flags().Changed("draw")
	switch {
	case a.printer.JSON, chosen && !asked:
		return false, a.emit
	case chosen:
		return true, func(event.Event) {}
	case os.Getenv(drawVariable) != "":
		return true, a.emit
	case isTerminal(os.Stdout):
		return true, a.hear
	default:
		return false, a.emit
	}
}

func (a *app) showEvidence(ctx context.Context, wanted []string, o evidenceOptions) error {
	namespace, err := a.namespace()
	if err != nil {
		return err
	}
	evidence.CollectOften()
	logs, damaged, err := a.gatherEvidence(ctx, namespace, o.strict || o.complete)
	if err != nil {
		return err
	}
	var totals evidence.Totals
	if err := logs.Each(func(found evidence.Order) error {
		if len(wanted) > 0 {
			if found.BusinessID != wanted[0] && found.Name != wanted[0] {
				return ctx.Err()
			}
			a.showTimeline(found, o)
		}
		totals.Add(found)
		a.emit(found.Event())
		return ctx.Err()
	}); err != nil {
		return err
	}
	if totals.Orders == 0 && len(wanted) > 0 {
		return usagef("The namespace %s has no order %q. "+
			"Check --namespace against `lab namespaces`, or leave the argument out.", namespace.Name(), wanted[0])
	} else if totals.Orders == 0 {
		a.say("The namespace %s has no orders. `lab namespaces` lists those that do.", namespace.Name())
	}
	a.emit(totals.Event())
	if !o.strict && !o.complete {
		return nil
	}
	if harm := describeHarm(totals); harm != "" {
		return fmt.Errorf("%s. See how with `lab evidence ID --namespace %s`.", harm, namespace.Name())
	}
	var gap string
	switch {
	case totals.Orders == 0:
		gap = "there is no order to judge"
	case totals.In[evidence.Unknown] > 0:
		gap = fmt.Sprintf("%d order(s) are unknown, and may be lost", totals.In[evidence.Unknown])
	case totals.In[evidence.InDoubt] > 0:
		gap = fmt.Sprintf("%d order(s) are in doubt until their transactions are recovered", totals.In[evidence.InDoubt])
	case damaged > 0:
		gap = "a part of the logs cannot be read"
	default:
		return nil
	}
	if o.complete {
		return fmt.Errorf("The evidence is not complete: %s. Check --namespace, and each order's `why`.", gap)
	}
	a.say("Warning: --strict proves little here: %s. Use --complete to exit 1 on that.", gap)
	return nil
}

// describeHarm counts the orders on which --strict fails; "" for none.
func describeHarm(totals evidence.Totals) string {
	var harms []string
	if totals.In[evidence.Lost]+totals.Doubled > 0 {
		harms = append(harms, fmt.Sprintf("%d lost and %d doubled", totals.In[evidence.Lost], totals.Doubled))
	}
	for _, state := range []evidence.State{evidence.Unannounced, evidence.Phantom, evidence.OutOfOrder} {
		if totals.In[state] > 0 {
			harms = append(harms, fmt.Sprint(totals.In[state], " ", state))
		}
	}
	return strings.Join(harms, ", ")
}

func (a *app) showTimeline(found evidence.Order, o evidenceOptions) {
	if o.draw {
		a.print(found.Draw())
	}
	for _, step := range found.StepEvents() {
		o.steps(step)
	}
}

func (a *app) gatherEvidence(
	ctx context.Context, namespace order.Namespace, strict bool,
) (logs *evidence.Logs, damaged int, err error) {
	h, err := home.Locate()
	if err != nil {
		return nil, 0, err
	}
	bar := a.startProgress("reading evidence", unknownTotal)
	defer bar.stop()
	endpoint, _ := a.endpoint() // The survey reports its faults.
	logs = &evidence.Logs{Home: h, Namespace: namespace, Progress: bar.tick, Shared: endpoint.Guest}
	holdings, err := logs.Survey(ctx, a.connect)
	if errors.Is(err, messaging.ErrCannotManage) {
		a.say(
			"Note: your login may not list the broker's queues, so their ready messages are held for a moment and given back. " +
				"An unfinished order that is not among them is unknown.")
		if holdings, err = logs.Peek(ctx, a.connect); err != nil && !strict {
			a.say("Note: that failed too, so unfinished orders are unknown. %v", err)
			err = nil
		}
	}
	switch {
	case exit.CodeOf(err) == exit.NoBroker && !strict: // With no broker, --strict could only pass blindly.
		a.say("Note: unfinished orders are unknown. %v", err)
	case err != nil:
		return nil, 0, err
	}
	if damaged, err = logs.Read(holdings); damaged > 0 {
		a.say("Note: %d line(s) of the logs cannot be read, so counts may be low and nothing is called lost.", damaged)
	}
	return logs, damaged, cmp.Or(err, ctx.Err())
}
