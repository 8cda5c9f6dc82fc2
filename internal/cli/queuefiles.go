package cli

import (
	"context"
	"io"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"acklab/internal/home"
	"acklab/internal/platform/proc"
	"acklab/internal/queuetool"
	"acklab/internal/shop/evidence"
	"acklab/internal/shop/order"
)

// largestBody is the most that lab reads of a file to send.
const largestBody = 100 << 20

// contentFlags adds --body, --file and --header, and returns what reads them. The body is nil if none was given.
func (a *app) contentFlags(cmd *cobra.Command) func() (body []byte, headers []queuetool.Header, err error) {
	text := cmd.Flags().String("body", "", "the message's body, as `text`")
	path := cmd.Flags().String("file", "", "take the body from this `file`, byte for byte; - for stdin")
	pairs := cmd.Flags().StringArray("header", nil, "add the header `NAME=VALUE`; may be repeated")
	return func() (body []byte, headers []queuetool.Header, err error) {
		headers, err = queuetool.ParseHeaders("--header", *pairs)
		switch given := cmd.Flags().Changed; {
		case err != nil:
			return nil, nil, err
		case given("body") && given("file"):
			return nil, nil, usagef("--body contradicts --file: each gives the body. Drop one of them.")
		case given("body"):
			return []byte(*text), headers, nil
		case !given("file"):
			return nil, headers, nil
		case *path == "-":
			body, err = io.ReadAll(io.LimitReader(a.stdin, largestBody+1))
		default:
			body, err = proc.ReadAtMost(*path, largestBody+1)
		}
		if err != nil {
			return nil, nil, usagef("The file after --file cannot be read (%w). Check its path.", err)
		} else if len(body) > largestBody {
			return nil, nil, usagef("The body is larger than %d MiB. Send a smaller one.", largestBody>>20)
		}
		return body, headers, nil
	}
}

func (a *app) queueSendCommand() *cobra.Command {
	count := 1
	cmd := &cobra.Command{
		Use: "send QUEUE", Short: "Send a message", Args: takes(1, 1),
		Example: "  lab queue send payments --file payment.json --header tenant=north --header priority=7",
	}
	content := a.contentFlags(cmd)
	cmd.Flag("header").Usage = "add the header `NAME=TEXT`, or NAME:=VALUE for a number or a boolean; may be repeated"
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		body, headers, err := content()
		if err == nil && body == nil {
			err = usagef("There is nothing to send. Give --body TEXT or --file FILE.")
		}
		if err != nil {
			return err
		}
		m, err := queuetool.Compose(body, headers)
		if err != nil {
			return err
		}
		return a.onQueue(cmd, args[0], queueUse{changes: true, role: evidence.Produce, total: count},
			func(ctx context.Context, tool queuetool.Tool, queue string) error {
				return tool.Send(ctx, queue, m, count)
			})
	}
	boundedVar(cmd.Flags(), &count, "count", "how many copies, each with its own JMSMessageID", 1, mostOrders)
	yesFlag(cmd)
	return cmd
}

func (a *app) queueExportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "export QUEUE FILE", Short: "Write a queue's messages to a file of JSON Lines, consuming nothing",
		Args: takes(2, 2),
	}
	var o queuetool.ExportOptions
	filter := filterFlagsFor(cmd, queuetool.ToLook)
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		o.Path = args[1]
		o.Filter, err = filter()
		if err == nil && o.Path == "-" {
			err = usagef("An export needs a file, since its events go to stdout. " +
				"For a pipe, use `lab queue browse --headers --body --json`.")
		}
		if err != nil {
			return err
		}
		return a.onQueue(cmd, args[0], queueUse{}, func(ctx context.Context, tool queuetool.Tool, queue string) error {
			return tool.Export(ctx, queue, o)
		})
	}
	cmd.Flags().BoolVar(&o.Force, "force", false, "replace the file if it is there")
	return cmd
}

func (a *app) queueImportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "import QUEUE FILE", Short: "Send the messages of an export, or finish an import that was cut short",
		Args: takes(2, 2),
		RunE: func(cmd *cobra.Command, args []string) error {
			// Before it is opened, which on a pipe could wait for ever.
			if info, err := os.Stat(args[1]); err != nil || !info.Mode().IsRegular() {
				return usagef("%s is not a file. Check its path; "+
					"an import reads its file again, so a pipe will not do.", args[1])
			}
			h, err := home.Locate()
			if err != nil {
				return err
			}
			use := queueUse{changes: true, role: evidence.Import, total: unknownTotal}
			return a.onQueue(cmd, args[0], use, func(ctx context.Context, tool queuetool.Tool, queue string) error {
				return tool.Import(ctx, queue, queuetool.ImportOptions{Path: args[1], Journals: importJournals(h, queue)})
			})
		},
	}
	yesFlag(cmd)
	return cmd
}

// importJournals puts a scenario's in its namespace's folder, so that `clear` forgets an import with its messages.
func importJournals(h home.Home, queue string) string {
	const folder = "imports"
	if lane, _, ofTheCourse := order.ParseQueue(queue); ofTheCourse {
		return filepath.Join(h.NamespaceDir(string(lane.Namespace)), folder)
	}
	return h.Path(folder)
}
