package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/spf13/cobra"

	"acklab/internal/broker/policy"
	"acklab/internal/broker/protocol"
	"acklab/internal/event"
	"acklab/internal/home"
	"acklab/internal/messaging"
	"acklab/internal/queuetool"
	"acklab/internal/shop/evidence"
	"acklab/internal/shop/order"
	"acklab/internal/shop/worker"
	"acklab/internal/station/drill"
	"acklab/internal/station/scenario"
)

func (a *app) queueCommand() *cobra.Command {
	return group("queue", "Browse, repair and replay any queue, by its full name",
		a.queueListCommand(), a.queueCreateCommand(), a.queueSendCommand(), a.queueConsumeCommand(), a.queueBrowseCommand(),
		a.queueReplayCommand(), a.queueExportCommand(), a.queueImportCommand(), a.queueDiscardCommand())
}

// queueUse says what a command does to its queue.
type queueUse struct {
	changes bool
	role    string // the command that evidence takes it for, on a scenario's queue; "" logs nothing
	total   int    // for the progress bar; 0 for the queue's ready messages
	moves   int    // the most letters that a replay will take
}

// queueAction is a command's work. It gets the queue's plain name, however the user wrote it.
type queueAction func(ctx context.Context, tool queuetool.Tool, queue string) error

// onQueue connects, makes sure that the queue exists, and runs the action.
func (a *app) onQueue(cmd *cobra.Command, typed string, use queueUse, action queueAction) error {
	return a.withTool(cmd.Context(), func(ctx context.Context, tool queuetool.Tool) error {
		queue, counts, err := tool.Find(ctx, typed)
		// No broker of the lab's makes one of its queues on demand, so using it is the test.
		if errors.Is(err, messaging.ErrCannotManage) && strings.HasPrefix(queue, order.QueuePrefix) {
			err, counts.Visible = nil, messaging.Unknown
		}
		if err != nil {
			return err
		}
		bar := a.showProgress(cmd.Name(), cmp.Or(use.total, counts.Visible, unknownTotal))
		defer bar.stop()
		if counts.Visible != messaging.Unknown {
			use.moves = min(use.moves, counts.Visible)
		}
		emit, flush := a.tallied(use.moves, bar, bar.yieldingTo(tool.Emit))
		defer flush()
		tool.Tick, tool.Emit = bar.tick, emit
		tool.Say = func(format string, args ...any) {
			bar.stop()
			a.say(format, args...)
		}
		if use.changes && a.mustAsk(cmd, queue) {
			tool.Confirm = func(question string) error { return a.confirmChange(cmd, queue, question) }
		}
		lane, _, ours := order.ParseQueue(queue)
		if !ours {
			return action(ctx, tool, queue)
		}
		h, err := home.Locate()
		if err != nil {
			return err
		}
		tool.Saved = drill.CopyNotes(h, lane.Namespace)
		if use.role == "" {
			return action(ctx, tool, queue)
		}
		recorder := evidence.RecordOn(queue, "queue "+cmd.Name(), h, use.role, a.brokerURL() == "", a.say)
		defer recorder.Close()
		show := tool.Emit
		tool.Log = recorder.Add
		tool.Emit = func(e event.Event) {
			recorder.Add(e)
			show(e)
		}
		return action(ctx, tool, queue)
	})
}

func (a *app) withTool(ctx context.Context, action func(context.Context, queuetool.Tool) error) error {
	endpoint, err := a.endpoint()
	if err != nil {
		return err
	}
	endpoint.AnyMessage = true
	broker, err := order.Connect(ctx, endpoint)
	if err != nil {
		return err
	}
	defer broker.Close()
	emit, flush := a.tabulated()
	defer flush()
	return action(ctx, queuetool.Tool{Broker: broker, Emit: emit, Say: a.say})
}

func yesFlag(cmd *cobra.Command) {
	cmd.Flags().Bool("yes", false,
		"do not ask before changing a queue that is not the course's, on somebody else's broker")
}

// mustAsk is true of a queue that is neither one of the course's nor on this home's broker.
func (a *app) mustAsk(cmd *cobra.Command, queue string) bool {
	yes, _ := cmd.Flags().GetBool("yes")
	_, _, ofTheCourse := order.ParseQueue(queue)
	return !yes && a.brokerURL() != "" && !ofTheCourse
}

// confirmChange asks, where it must, before a change to a queue.
func (a *app) confirmChange(cmd *cobra.Command, queue, question string) error {
	if !a.mustAsk(cmd, queue) {
		return nil
	}
	endpoint, err := a.endpoint()
	if err != nil {
		return err
	}
	agreed, err := a.agrees(cmd.Context(), fmt.Sprintf("This changes %s on %s. %s", queue, endpoint, question))
	if err == nil && !agreed {
		err = usagef("%s was not changed. Answer yes, or pass --yes.", queue)
	}
	return err
}

// filterFlags adds --where and --match to a command that changes what they pick, and returns what reads them.
func filterFlags(cmd *cobra.Command) func() (queuetool.Filter, error) {
	return filterFlagsFor(cmd, queuetool.ToChange)
}

func filterFlagsFor(cmd *cobra.Command, purpose queuetool.Purpose) func() (queuetool.Filter, error) {
	wheres := cmd.Flags().StringArray("where", nil,
		"only messages that pass this jq `test`, over {id, headers, body, from, sentAt, size}; may be repeated")
	matches := cmd.Flags().StringArray("match", nil,
		"only messages with this `PATH=VALUE`, such as headers.tenant=north; may be repeated")
	return func() (queuetool.Filter, error) { return queuetool.ParseFilter(purpose, *wheres, *matches) }
}

func (a *app) queueListCommand() *cobra.Command {
	return &cobra.Command{
		Use: "list [PATTERN]", Short: "List the queues with their counts; * in the pattern stands for any text",
		Args: takes(0, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.withTool(cmd.Context(), func(ctx context.Context, tool queuetool.Tool) error {
				return tool.List(ctx, append(args, "*")[0])
			})
		},
	}
}

var newQueueName = regexp.MustCompile(`^[\w~-]+(\.[\w~-]+)*$`)

func checkNewQueueName(queue string) error {
	if len(queue) > 248 || !newQueueName.MatchString(queue) || order.Naming.SideQueues(queue) == nil ||
		queue == protocol.AdminQueue {
		return usagef("%.300q cannot be a new queue. Use up to 248 letters, digits and _ - ~, with dots between words; "+
			"a .dlq or .expiry queue comes with the one that it serves.", queue)
	}
	return nil
}

func (a *app) queueCreateCommand() *cobra.Command {
	var settings policy.Overrides
	cmd := &cobra.Command{
		Use: "create QUEUE", Short: "Make a queue, with QUEUE.dlq and QUEUE.expiry", Args: takes(1, 1),
		Example: "  lab queue create payments --max-attempts 5 --delay 1s",
		RunE: func(cmd *cobra.Command, args []string) error {
			queue := args[0]
			if err := checkNewQueueName(queue); err != nil {
				return err
			}
			return a.withTool(cmd.Context(), func(ctx context.Context, tool queuetool.Tool) error {
				tool.Confirm = func(question string) error { return a.confirmChange(cmd, queue, question) }
				return tool.Create(ctx, queue, settings)
			})
		},
	}
	addPolicyFlags(cmd.Flags(), &settings)
	yesFlag(cmd)
	return cmd
}

func (a *app) queueConsumeCommand() *cobra.Command {
	o := consumeFlags{Count: 1, Timeout: defaultTimeout, Session: messaging.Options{Mode: messaging.Transacted, Batch: 1}}
	cmd := &cobra.Command{
		Use: "consume QUEUE", Short: "Receive messages and commit them, or fail to", Args: takes(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if o.Drain && !cmd.Flags().Changed("count") {
				o.Count = 0
			}
			if err := checkConsume(cmd, o); err != nil {
				return err
			}
			consumer := o.consumer(worker.Stock{}.Handle)
			return a.onQueue(cmd, args[0], queueUse{changes: true, role: evidence.Consume, total: o.Count},
				func(ctx context.Context, tool queuetool.Tool, queue string) error {
					consumer.Queue = queue
					share := "every message"
					if o.Count > 0 {
						share = queuetool.Messages(o.Count)
					}
					if err := tool.Ask("Consume %s, with no copy saved?", share); err != nil {
						return err
					}
					emit := func(e event.Event) {
						tool.Emit(e)
						if e.Is(event.Receive{}) {
							tool.Tick()
						}
					}
					return scenario.LaneRun{Broker: tool.Broker, Emit: emit, Say: a.say, Die: a.die}.Consume(ctx, consumer)
				})
		},
	}
	o.addCommon(cmd)
	yesFlag(cmd)
	return cmd
}

// browseFlags adds the flags that every browse has, and returns what reads them.
func browseFlags(cmd *cobra.Command) func() (queuetool.BrowseOptions, error) {
	var o queuetool.BrowseOptions
	filter, flags := filterFlagsFor(cmd, queuetool.ToLook), cmd.Flags()
	boundedVar(flags, &o.Limit, "limit", "show at most this many messages or groups", 1, mostOrders)
	flags.BoolVar(&o.Headers, "headers", false, "show each message's headers")
	flags.BoolVar(&o.Body, "body", false, "show each message's body")
	groupBy := flags.String("group-by", "", "count by this jq `expression`, or by a path such as headers.tenant")
	return func() (_ queuetool.BrowseOptions, err error) {
		if o.Filter, err = filter(); err == nil && flags.Changed("group-by") {
			o.GroupBy, err = queuetool.ParseExpression("--group-by", *groupBy)
		}
		return o, cmp.Or(err,
			refuseClashes(cmd, clash{"group-by", []string{"headers", "body"}, "it shows counts, not messages"}))
	}
}

func (a *app) queueBrowseCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "browse QUEUE", Short: "List or count a queue's ready messages, consuming nothing", Args: takes(1, 1),
		Example: "  lab queue browse payments.dlq --group-by headers.tenant\n" +
			"  lab queue browse payments.dlq --where '.body.sum > 100' --body",
	}
	options := browseFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		o, err := options()
		if err != nil {
			return err
		}
		return a.onQueue(cmd, args[0], queueUse{}, func(ctx context.Context, tool queuetool.Tool, queue string) error {
			return tool.Browse(ctx, queue, o)
		})
	}
	return cmd
}
