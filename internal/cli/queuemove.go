package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"acklab/internal/queuetool"
	"acklab/internal/shop/evidence"
)

func (a *app) queueReplayCommand() *cobra.Command {
	var o queuetool.ReplayOptions
	var all bool
	cmd := &cobra.Command{
		Use: "replay QUEUE", Short: "Send messages back to the queue that they came from, edited if need be",
		Args: takes(1, 1),
		Example: "  lab queue replay payments.dlq --count 1 --dry-run\n" +
			"  lab queue replay payments.dlq --all --match body.currency=eur --set-field currency=EUR --rate 20",
	}
	filter, edits := filterFlags(cmd), editFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		switch {
		case all == (o.Count > 0):
			return usagef("Say how many to replay, with either --all or --count N.")
		case cmd.Flags().Changed("to") && (o.To == "" || o.To == args[0]):
			return usagef("--to must name another queue. Leave it out to send each message back where it came from.")
		}
		if o.Filter, err = filter(); err != nil {
			return err
		}
		if o.Edits, err = edits(); err != nil {
			return err
		}
		use := queueUse{changes: !o.DryRun}
		if !o.DryRun {
			use.role = evidence.Replay
		}
		if !a.mustAsk(cmd, args[0]) { // Otherwise the one question about the source covers all.
			o.Allow = func(queue string) error {
				return a.confirmChange(cmd, queue, "Replay messages of "+args[0]+" to it?")
			}
		}
		return a.onQueue(cmd, args[0], use, func(ctx context.Context, tool queuetool.Tool) error {
			if o.To != "" {
				if _, err := tool.Find(ctx, o.To); err != nil {
					return err
				}
			}
			return tool.Replay(ctx, args[0], o)
		})
	}
	flags := cmd.Flags()
	flags.BoolVar(&all, "all", false, "every matching message that is there now")
	boundedVar(flags, &o.Count, "count", "only this many", 1, mostOrders)
	flags.StringVar(&o.To, "to", "", "send them to this `queue` instead")
	boundedVar(flags, &o.Rate, "rate", "at most this many a second", 1, mostOrders)
	flags.BoolVar(&o.DryRun, "dry-run", false, "show what would happen, and touch nothing")
	yesFlag(cmd)
	return cmd
}

func (a *app) queueDiscardCommand() *cobra.Command {
	var all bool
	var o queuetool.DiscardOptions
	cmd := &cobra.Command{
		Use: "discard QUEUE", Short: "Throw messages away, saving them first if asked", Args: takes(1, 1),
		Example: "  lab queue discard payments.dlq --match headers.tenant=test --save junk.jsonl",
	}
	filter := filterFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		o.Filter, err = filter()
		switch {
		case err != nil:
			return err
		case o.Filter.IsEmpty() && !all:
			return usagef("Say what to discard, with --where, --match or --all.")
		case cmd.Flags().Changed("save") && (o.Save == "" || o.Save == "-"):
			return usagef("--save names no file, so nothing was discarded. Give one, as in --save junk.jsonl.")
		case strings.HasPrefix(o.Save, "--"):
			return usagef("--save took %s for its file, so nothing was discarded. "+
				"Give one, as in --save junk.jsonl.", o.Save)
		}
		use := queueUse{changes: true, role: evidence.Discard}
		if o.DryRun {
			use = queueUse{}
		}
		return a.onQueue(cmd, args[0], use, func(ctx context.Context, tool queuetool.Tool) error {
			return tool.Discard(ctx, args[0], o)
		})
	}
	cmd.Flags().BoolVar(&all, "all", false, "every message that is ready now, unless a filter narrows that")
	cmd.Flags().StringVar(&o.Save, "save", "", "first add them to this `file`, as an export, and sync it")
	cmd.Flags().BoolVar(&o.DryRun, "dry-run", false, "show what would go, and touch nothing")
	yesFlag(cmd)
	return cmd
}

// editFlags adds --set-field and --set-header, and returns what reads them.
func editFlags(cmd *cobra.Command) func() (queuetool.Edits, error) {
	var fields, headers []string
	cmd.Flags().StringArrayVar(&fields, "set-field", nil,
		"in the JSON body, set `PATH=TEXT`, or PATH:=JSON for any other value; may be repeated")
	cmd.Flags().StringArrayVar(&headers, "set-header", nil, "set the header `NAME=VALUE`; may be repeated")
	return func() (queuetool.Edits, error) { return queuetool.ParseEdits(fields, headers) }
}
