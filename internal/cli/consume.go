package cli

import (
	"context"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"acklab/internal/event"
	"acklab/internal/kit"
	"acklab/internal/messaging"
	"acklab/internal/shop/order"
	"acklab/internal/shop/worker"
	"acklab/internal/station/scenario"
	"acklab/internal/teach/check"
)

// The values of --crash and --on-invalid.
const (
	crashBeforeWork = "before-work"
	crashAfterWork  = "after-work"
	invalidRollback = "rollback"
	invalidReport   = "report"
)

// consumeFlags go no further than the CLI.
type consumeFlags struct {
	Count, Workers            int
	Timeout                   time.Duration
	Follow, Drain, NoAck      bool
	Crash, AckOnly, OnInvalid string
	Dedupe                    worker.Dedupe
	Session                   messaging.Options
	Work                      worker.Conditions
}

func (a *app) consumeCommand(name string) *cobra.Command {
	o := consumeFlags{
		Count: 1, Workers: 1, Timeout: defaultTimeout, OnInvalid: invalidRollback, Dedupe: worker.ByBusinessID,
	}
	o.Session = messaging.Options{Mode: messaging.Transacted, Batch: 1}
	var plan func() messaging.CrashPlan
	cmd := &cobra.Command{
		Use: "consume", Short: "Receive orders, work on them and confirm them, or fail to", Args: takes(0, 0),
		Example: "  lab " + name + " consume --count 1 --crash --namespace demo",
		RunE: func(cmd *cobra.Command, _ []string) error {
			o.Drain = o.Drain || (o.Workers > 1 && !o.Follow)
			if (o.Follow || o.Drain) && !cmd.Flags().Changed("count") {
				o.Count = 0
			}
			if err := checkConsume(cmd, o); err != nil {
				return err
			}
			o.Session.CrashAt = plan()
			handler, err := a.handler(name, o)
			if err != nil {
				return err
			}
			consumer := o.consumer(handler)
			return a.inLane(cmd, meter{event.Receive{}, o.Count}, func(ctx context.Context, run scenario.LaneRun) error {
				return run.ConsumeTogether(ctx, consumer, o.Workers)
			})
		},
	}
	flags := cmd.Flags()
	plan = a.crashPoints(cmd)
	o.addCommon(cmd)
	flags.BoolVar(&o.Follow, "follow", false, "keep waiting after a TIMEOUT, until --count if given, else until Ctrl-C")
	millisVar(flags, &o.Work.WorkTime, "work", "how long the work on each order takes")
	boundedVar(flags, &o.Work.FailFirst, "fail-first", "fail the first N deliveries of this run", 0, mostOrders)
	millisVar(flags, &o.Work.FailFor, "fail-for", "fail the deliveries of an outage this long, which begins at the first")
	flags.TimeVar(&o.Work.FailUntil, "fail-until", time.Time{}, []string{time.RFC3339Nano},
		"fail the deliveries until this `moment`, as in 2030-01-31T09:00:00Z")
	flags.BoolVar(&o.NoAck, "no-ack", false, "receive, then close cleanly without working or confirming")
	choiceVar(flags, &o.Session.Mode, "ack", "how deliveries are confirmed",
		messaging.Transacted, messaging.Auto, messaging.DupsOK, messaging.Client, messaging.Individual)
	flags.BoolVar(&o.Session.Listener, "listener", false,
		"work in a listener: auto then confirms after the work, and a failure is redelivered")
	boundedVar(flags, &o.Session.Batch, "batch",
		"deliveries to one commit or acknowledgement (transacted, dups-ok, client)", 1, 100_000)
	flags.StringVar(&o.AckOnly, "ack-only", "",
		"receive all, then work on and acknowledge only this `order` (client, individual)")
	millisVar(flags, &o.Session.AckTimeout, "ack-timeout",
		"give back a delivery left unacknowledged this long (client, individual)")
	if name != order.Acknowledgement {
		choiceVar(flags, &o.OnInvalid, "on-invalid", "roll an invalid order back, or commit it with a notice on errors",
			invalidRollback, invalidReport)
	}
	if name == order.Ordering {
		boundedVar(flags, &o.Workers, "workers", "how many work side by side; several go on until the queue is empty", 1, 16)
		choiceVar(flags, &o.Work.SlowEvent, "slow", "make the work on this event take two seconds", order.EventNames()...)
	}
	if name == order.OnceOnly {
		choiceVar(flags, &o.Dedupe, "dedupe", "the key by which the ledger spots a repeat",
			worker.ByBusinessID, worker.ByMessageID, worker.NoDedupe)
	}
	return cmd
}

// addCommon adds the flags that mean the same on any queue.
func (o *consumeFlags) addCommon(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.BoolVar(&o.Drain, "drain", false, "go on until the queue is empty, waiting out any delay")
	boundedVar(flags, &o.Count, "count", "how many deliveries, rolled-back ones included", 1, mostOrders)
	millisVar(flags, &o.Timeout, "timeout", "how long to wait for each delivery")
	flags.BoolVar(&o.Work.FailAll, "rollback", false, "fail every delivery")
	crashFlag(cmd, &o.Crash, "die on the last delivery, with exit code 17", crashBeforeWork, crashAfterWork)
}

// consumer turns the flags into the value that the scenario runs.
func (o consumeFlags) consumer(handler worker.Handler) scenario.Consumer {
	c := scenario.Consumer{
		Intake: scenario.Intake{Count: o.Count, Timeout: o.Timeout}, Session: o.Session, Conditions: o.Work,
	}
	if o.Follow {
		c.Intake.WhenIdle = scenario.Follow
	} else if o.Drain {
		c.Intake.WhenIdle = scenario.Drain
	}
	if o.Crash != "" {
		c.Session.CrashAt = crashOnDelivery(o.Count, o.Crash)
	}
	if o.AckOnly != "" {
		c.Routine = worker.HandleOnly(o.AckOnly, handler)
	} else if !o.NoAck {
		c.Routine = worker.HandleEach(handler)
	}
	return c
}

func crashOnDelivery(number int, when string) messaging.CrashPlan {
	steps := []messaging.Step{messaging.AfterReceive}
	if when == crashAfterWork { // An order that fails has no work to crash after, and must not be settled either.
		steps = []messaging.Step{messaging.AfterWork, messaging.OnFailure, messaging.AfterSend}
	}
	return func(p messaging.Point) bool { return p.Received == number && slices.Contains(steps, p.Step) }
}

// handler is the exercise's, unless a flag asks for what only the stock one does.
func (a *app) handler(name string, o consumeFlags) (worker.Handler, error) {
	transacted := o.Session.Mode == messaging.Transacted
	switch plain := transacted && o.OnInvalid == invalidRollback && o.Dedupe == worker.ByBusinessID; {
	case plain && name == order.Retry:
		return kit.Adapt(a.answers.Handle), a.sayWhose("dead-letters", check.MainPart)
	case plain && name == order.OnceOnly:
		return kit.Adapt(a.answers.HandleOnce), a.sayWhose("once-only", check.MainPart)
	case a.answers.Training:
		a.sayUnlessChecked("Running a stock handler, not your code: only plain s06 and s09 consume call yours.")
	}
	// s05 is about acknowledgement alone, so it accepts any order.
	stock := worker.Stock{Validate: name != order.Acknowledgement, Dedupe: o.Dedupe}
	if o.OnInvalid == invalidReport {
		stock.Report = append(stock.Report, worker.ErrInvalidOrder)
	}
	if transacted {
		stock.Report = append(stock.Report, worker.ErrDeclined)
	}
	return stock.Handle, nil
}

func checkConsume(cmd *cobra.Command, o consumeFlags) error {
	switch {
	case o.Timeout < time.Millisecond:
		return usagef("--timeout 0 leaves no time for a delivery. Give a longer one, or add --follow to wait without end.")
	case o.Workers > 1 && (o.Count > 0 || cmd.Flags().Changed("crash-at") || cmd.Flags().Changed("list-points")):
		return usagef("--count, --crash-at and --list-points count one worker's steps. Drop them, or --workers.")
	case o.AckOnly == "" && cmd.Flags().Changed("ack-only"):
		return usagef("--ack-only names no order. Give one, as in --ack-only order-2.")
	case o.AckOnly != "" && o.Count == 0:
		return usagef("--ack-only waits for the last delivery, and without --count there is none. Add --count.")
	case o.Crash != "" && o.Count == 0:
		return usagef("--crash dies on the last delivery, and without --count there is none. Add --count.")
	}
	if err := checkMode(o); err != nil {
		return err
	}
	return refuseClashes(cmd,
		clash{"crash", []string{"rollback", "no-ack"}, "a process that dies tells the broker nothing"},
		clash{"crash", []string{"crash-at", "list-points"}, "each says where to die"},
		clash{"drain", []string{"follow"}, "one ends on an empty queue, and the other waits"},
		clash{"rollback", []string{"fail-first", "fail-for", "fail-until"}, "--rollback already fails every delivery"},
		clash{
			"no-ack", []string{"rollback", "fail-first", "fail-for", "fail-until", "work", "ack-only", "batch", "listener"},
			"--no-ack only receives and closes",
		},
		clash{"ack-only", []string{"batch", "listener"}, "--ack-only receives all first, and acknowledges once"})
}

// checkMode refuses a flag that means nothing in the chosen acknowledgement mode.
func checkMode(o consumeFlags) error {
	in := func(modes ...messaging.Mode) bool { return slices.Contains(modes, o.Session.Mode) }
	byHand := in(messaging.Client, messaging.Individual)
	for _, rule := range []struct {
		broken    bool
		flag, why string
	}{
		{
			o.Work.FailAll && !in(messaging.Transacted), "--rollback",
			"only a transaction can roll back. Use --fail-first N to fail the work",
		},
		{o.OnInvalid == invalidReport &&
			!in(messaging.Transacted), "--on-invalid report", "the notice needs a transaction. Drop --ack"},
		{o.NoAck && in(messaging.Auto, messaging.DupsOK), "--no-ack", "that mode acknowledges by itself. Use --ack client"},
		{
			o.Session.Batch > 1 && in(messaging.Auto, messaging.Individual), "--batch",
			"that mode confirms one at a time. Use --ack dups-ok or client",
		},
		{o.AckOnly != "" &&
			!byHand, "--ack-only", "the worker must choose what to acknowledge. Use --ack client or individual"},
		{o.Session.AckTimeout > 0 &&
			!byHand, "--ack-timeout", "it times a worker's own acknowledgement. Use --ack client or individual"},
	} {
		if rule.broken {
			return usagef("%s contradicts --ack %s: %s.", rule.flag, o.Session.Mode, rule.why)
		}
	}
	return nil
}
