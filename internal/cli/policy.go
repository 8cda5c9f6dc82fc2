package cli

import (
	"errors"
	"slices"
	"strconv"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"acklab/internal/broker/policy"
	"acklab/internal/home"
	"acklab/internal/shop/order"
	"acklab/internal/station/scenario"
)

func (a *app) policyCommand() *cobra.Command {
	var changes policy.Overrides
	set := a.atScope("set", "Change some settings of a scope, and leave its others",
		func(own policy.Overrides) policy.Overrides { return changes.Over(own) })
	set.Example = "  lab policy set --max-attempts 5 --delay 1s --multiplier 2 --namespace demo"
	addPolicyFlags(set.Flags(), &changes)
	set.PreRunE = func(*cobra.Command, []string) error {
		if changes == (policy.Overrides{}) {
			return usagef("There is nothing to set. Give --max-attempts, --delay, --multiplier, --max-delay or --on-exhausted.")
		}
		return nil
	}
	return group("policy", "Show or change how the broker retries", set,
		a.atScope("show", "Show the settings in force at a scope", nil),
		a.atScope("reset", "Drop a scope's own settings, so that the wider ones apply", scenario.DropPolicy))
}

func addPolicyFlags(flags *pflag.FlagSet, into *policy.Overrides) {
	setting := func(name, usage string, parse func(text string) error) {
		flags.Func(name, usage, func(text string) error {
			if err := parse(text); err != nil {
				return err
			}
			return into.Check()
		})
	}
	delay := func(ms **int64) func(string) error {
		return func(text string) error {
			var d millis
			err := d.Set(text)
			*ms = new(time.Duration(d).Milliseconds())
			return err
		}
	}
	setting("max-attempts", "attempts in total: `N` or unlimited (3 unless set)", func(text string) error {
		n, _ := strconv.Atoi(text)
		n = max(n, 0)
		if text == "unlimited" {
			n = policy.Unlimited
		}
		into.MaxAttempts = &n
		return nil
	})
	setting("delay", "the `time` between a failure and the next attempt (500 unless set)", delay(&into.DelayMs))
	setting("max-delay", "the `time` at which the delay stops growing (ten delays unless set)", delay(&into.MaxDelayMs))
	setting("multiplier", "each delay is the last one times this `number` (1 unless set)", func(text string) error {
		factor, _ := strconv.ParseFloat(text, 64)
		into.Multiplier = &factor
		return nil
	})
	setting("on-exhausted", "where an order goes after its last attempt: `dlq|discard|topic` (dlq unless set)",
		func(text string) error {
			into.Discard, into.Topic = new(text == "discard"), text == "topic"
			if !slices.Contains([]string{"dlq", "discard", "topic"}, text) {
				return errors.New("choose dlq, discard or topic")
			}
			return nil
		})
}

// atScope is a policy command: it applies change, if there is one, and shows the result.
func (a *app) atScope(use, short string, change scenario.PolicyChange) *cobra.Command {
	var all bool
	var scope order.Lane
	cmd := &cobra.Command{Use: use, Short: short, Args: takes(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			if err := refuseClashes(cmd, clash{"all", []string{"namespace", "scenario"}, "each names a scope"}); err != nil {
				return err
			}
			if !all {
				if scope.Namespace, err = a.namespace(); err != nil {
					return err
				}
			}
			broker, err := a.connect(cmd.Context())
			if err != nil {
				return err
			}
			defer broker.Close()
			if change != nil {
				h, err := home.Locate()
				if err == nil {
					err = scenario.ChangePolicy(cmd.Context(), broker, h, scope, change)
				}
				if err != nil {
					return err
				}
			}
			return scenario.LaneRun{Broker: broker, Emit: a.emit, Say: a.say}.ShowPolicy(cmd.Context(), scope)
		}}
	cmd.Flags().BoolVar(&all, "all", false, "every namespace; on the built-in broker, every other queue too")
	choiceVar(cmd.Flags(), &scope.Scenario, "scenario", "only this scenario's queue in the namespace",
		order.Scenarios()...)
	return cmd
}
