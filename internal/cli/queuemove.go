package cli

import (
	"cmp"
	"context"
	"math"
	"strings"

	"github.com/spf13/cobra"

	"acklab/internal/queuetool"
	"acklab/internal/shop/evidence"
)

func (a *app) queueReplayCommand() *cobra.Command {
	var o queuetool.ReplayOptions
	var all bool
	var toPath string
	cmd := &cobra.Command{
		Use: "replay QUEUE", Short: "Send messages back to the queue that they came from, edited if need be",
		Args: takes(1, 1),
		Example: "  lab queue replay payments.dlq --count 1 --dry-run\n" +
			"  lab queue replay payments.dlq --all --match body.currency=eur --set-field currency=EUR --rate 20",
	}
	filter, edits := filterFlags(cmd), editFlags(cmd)
	cmd.Flag("set-header").Usage = "set the header `NAME=TEXT`, or NAME:=VALUE for a number or a boolean; may be repeated"
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		switch {
		case all == (o.Count > 0):
			return usagef("Say how many to replay, with either --all or --count N.")
		case cmd.Flags().Changed("to") && (o.To == "" || o.To == args[0]):
			return errToItself
		}
		if err := refuseClashes(cmd, clash{"to", []string{"to-path"}, "each says where they go"}); err != nil {
			return err
		}
		if cmd.Flags().Changed("to-path") {
			if o.ToPath, err = queuetool.ParseToPath(toPath); err != nil {
				return err
			}
		}
		if o.Filter, err = filter(); err != nil {
			return err
		}
		if o.Edits, err = edits(); err != nil {
			return err
		}
		return a.replayQueue(cmd, args[0], o)
	}
	flags := cmd.Flags()
	flags.BoolVar(&all, "all", false, "every matching message that is there now")
	boundedVar(flags, &o.Count, "count", "only this many", 1, mostOrders)
	flags.StringVar(&o.To, "to", "", "send them to this `queue` instead")
	flags.StringVar(&toPath, "to-path", "", "send each to the queue named at this `path`, such as headers.FailedQueue")
	boundedVar(flags, &o.Rate, "rate", "at most this many a second", 1, mostOrders)
	flags.BoolVar(&o.DryRun, "dry-run", false, "show what would happen, and touch nothing")
	yesFlag(cmd)
	return cmd
}

var errToItself = usagef("--to must name another queue. Leave it out to send each message back where it came from.")

func (a *app) replayQueue(cmd *cobra.Command, typed string, o queuetool.ReplayOptions) error {
	use := queueUse{changes: true, role: evidence.Replay, moves: cmp.Or(o.Count, math.MaxInt)}
	if o.DryRun {
		use = queueUse{}
	}
	return a.onQueue(cmd, typed, use, func(ctx context.Context, tool queuetool.Tool, source string) (err error) {
		if o.To != "" {
			if o.To, _, err = tool.Find(ctx, o.To); err != nil {
				return err
			}
		}
		if o.To == source {
			return errToItself
		}
		if !a.mustAsk(cmd, source) { // Otherwise the one question about the source covers all.
			o.Allow = func(queue string) error {
				return a.confirmChange(cmd, queue, "Replay messages of "+source+" to it?")
			}
		}
		return tool.Replay(ctx, source, o)
	})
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
		return a.onQueue(cmd, args[0], use, func(ctx context.Context, tool queuetool.Tool, queue string) error {
			return tool.Discard(ctx, queue, o)
		})
	}
	cmd.Flags().BoolVar(&all, "all", false, "every message that is ready now, unless a filter narrows that")
	cmd.Flags().StringVar(&o.Save, "save", "", "first add them to this `file`, as an export, and sync it")
	cmd.Flags().BoolVar(&o.DryRun, "dry-run", false, "show what would go, and touch nothing")
	yesFlag(cmd)
	return cmd
}

// editFlags adds the flags that change a message, and returns what reads them.
func editFlags(cmd *cobra.Command) func() (queuetool.Edits, error) {
	var typed queuetool.EditFlags
	flags := cmd.Flags()
	flags.StringArrayVar(&typed.SetFields, "set-field", nil,
		"in a JSON or map body, set `PATH=TEXT`, or PATH:=JSON for any other value; may be repeated")
	flags.StringArrayVar(&typed.Replacements, "replace", nil,
		"in the body, replace every `OLD=NEW` as plain text, with \\= for an = in either; may be repeated")
	flags.StringArrayVar(&typed.SetHeaders, "set-header", nil, "set the header `NAME=VALUE`; may be repeated")
	flags.StringArrayVar(&typed.RemoveHeaders, "remove-header", nil, "drop the header with this `name`; may be repeated")
	return func() (queuetool.Edits, error) { return queuetool.ParseEdits(typed) }
}
